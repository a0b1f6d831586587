//! Detections as a COCO label file.

use serde::Serialize;

use super::record::hundredths;
use super::{Outline, Record};

/// Images, boxes and classes, each with ids from 1.
#[derive(Default, Serialize)]
pub(crate) struct Coco {
    /// Some versions of pycocotools fail without it.
    info: serde_json::Map<String, serde_json::Value>,
    categories: Vec<Category>,
    images: Vec<Image>,
    annotations: Vec<Annotation>,
}

#[derive(Serialize)]
struct Category {
    id: usize,
    name: String,
}

#[derive(Serialize)]
struct Image {
    id: usize,
    file_name: String,
    width: u32,
    height: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<f64>,
}

#[derive(Serialize)]
struct Annotation {
    id: usize,
    image_id: usize,
    category_id: usize,
    bbox: [f32; 4],
    area: f32,
    iscrowd: u8,
    score: f32,
    segmentation: Segmentation,
}

/// CVAT refuses an annotation without one, so a bare box has an empty list of polygons.
#[derive(Serialize)]
#[serde(untagged)]
enum Segmentation {
    Polygons(Vec<Vec<f32>>),
    Mask(Outline),
}

impl Coco {
    pub fn new(classes: &[String]) -> Self {
        let categories = classes.iter().zip(1..).map(|(name, id)| Category { id, name: name.clone() }).collect();
        Self { categories, ..Self::default() }
    }

    pub fn add(&mut self, record: &Record, file_name: String) {
        let image_id = self.images.len() + 1;
        let Record { width, height, time, .. } = *record;
        self.images.push(Image { id: image_id, file_name, width, height, time });
        for found in &record.detections {
            let Some(category) = self.categories.iter().find(|category| category.name == found.class) else { continue };
            let [left, top, right, bottom] = record.edges_inside(found);
            let bbox = [left, top, right - left, bottom - top].map(hundredths);
            self.annotations.push(Annotation {
                id: self.annotations.len() + 1,
                image_id,
                category_id: category.id,
                bbox,
                area: hundredths(bbox[2] * bbox[3]),
                iscrowd: 0,
                score: found.score,
                segmentation: Segmentation::Polygons(Vec::new()),
            });
        }
    }

    /// Gives the boxes their outlines, in order, and the file a description.
    pub fn segment(&mut self, description: &str, outlines: impl Iterator<Item = Outline>) {
        self.info.insert("description".into(), description.into());
        for (annotation, outline) in self.annotations.iter_mut().zip(outlines) {
            annotation.area = outline.area as f32;
            annotation.segmentation = Segmentation::Mask(outline);
        }
    }

    /// How a file with this description begins.
    pub fn opening(description: &str) -> String {
        format!(r#"{{"info":{{"description":{}}}"#, serde_json::Value::from(description))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("every key is a string") + "\n"
    }
}
