//! Writes COCO JSON: label files of detections, masks or a dataset's boxes, and results lists.

use serde::Serialize;
use serde_json::{Map, Value};

use super::Rle;
use crate::dataset::Id;
use crate::dataset::export::{Record, corners, hundredths};
use crate::{OrientedBox, Rect};

/// A label file.
#[derive(Default, Serialize)]
pub struct Coco {
    /// Some versions of pycocotools fail without it.
    info: Info,
    pub(super) categories: Vec<Category>,
    pub(super) images: Vec<Image>,
    annotations: Vec<Annotation>,
}

#[derive(Default, Serialize)]
struct Info {
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Category {
    pub id: Id,
    pub name: String,
}

#[derive(Default, Serialize)]
pub(super) struct Image {
    pub id: Id,
    pub file_name: String,
    pub width: u32,
    pub height: u32,
    /// Seconds from the start of a video.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
    /// Whether every object has its box, where a reader would assume otherwise or doubt it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finished: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corrections: Option<usize>,
    /// They are no annotations, since other programs would take those for objects.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub false_alarms: Vec<FalseAlarm>,
}

#[derive(Serialize)]
pub(super) struct FalseAlarm {
    bbox: [f32; 4],
    #[serde(skip_serializing_if = "Option::is_none")]
    segmentation: Option<[[f32; 8]; 1]>,
}

impl From<&OrientedBox> for FalseAlarm {
    fn from(outline: &OrientedBox) -> Self {
        let Rect { x, y, w, h } = outline.bounds();
        Self { bbox: [x, y, w, h], segmentation: (outline.angle != 0.0).then(|| [corners(*outline)]) }
    }
}

/// One object. In a results list it has no `id`, `area` or `iscrowd`.
#[derive(Default, Serialize)]
pub struct Annotation {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<usize>,
    image_id: Id,
    category_id: Id,
    bbox: [f32; 4],
    #[serde(skip_serializing_if = "Option::is_none")]
    area: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    iscrowd: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    segmentation: Option<Segmentation>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    attributes: Map<String, Value>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Segmentation {
    Polygons(Vec<Vec<f32>>),
    Mask(Rle),
}

impl Annotation {
    fn new(image_id: &Id, category_id: &Id, Rect { x, y, w, h }: Rect) -> Self {
        Self { image_id: image_id.clone(), category_id: category_id.clone(), bbox: [x, y, w, h], ..Self::default() }
    }

    /// A box that a model found.
    pub fn detection(image_id: &Id, category_id: &Id, rect: Rect, score: f32) -> Self {
        Self { score: Some(score), ..Self::new(image_id, category_id, rect) }
    }

    /// The same with the corners of a turned box as its outline, if there is one.
    pub fn turned(self, oriented: Option<OrientedBox>) -> Self {
        self.with_corners(oriented.map(corners))
    }

    fn with_corners(self, corners: Option<[f32; 8]>) -> Self {
        Self { segmentation: corners.map(|corners| Segmentation::Polygons(vec![corners.into()])), ..self }
    }

    /// A box of the ground truth.
    pub(super) fn label(image_id: &Id, category_id: &Id, rect: Rect, attributes: Map<String, Value>) -> Self {
        Self { attributes, ..Self::new(image_id, category_id, rect) }
    }
}

impl Coco {
    /// A file for detections, which numbers `classes` and its images from 1.
    pub fn new(classes: &[String]) -> Self {
        let category = |(name, id): (&String, usize)| Category { id: id.into(), name: name.clone() };
        Self { categories: classes.iter().zip(1..).map(category).collect(), ..Self::default() }
    }

    /// Adds a frame and its detections, cut to its edges. Those of a class that the file lacks are left out.
    pub fn add_record(&mut self, record: &Record, file_name: String) {
        let image_id = Id::from(self.images.len() + 1);
        let Record { width, height, time, .. } = *record;
        self.images.push(Image { id: image_id.clone(), file_name, width, height, time, ..Image::default() });
        for found in &record.detections {
            let Some(category) = self.categories.iter().find(|category| category.name == found.class) else { continue };
            let [left, top, right, bottom] = record.edges_inside(found);
            let [x, y, w, h] = [left, top, right - left, bottom - top].map(hundredths);
            let mut annotation = Annotation::detection(&image_id, &category.id, Rect::new(x, y, w, h), found.score);
            // This is where CVAT and Datumaro keep it.
            annotation.attributes.extend(found.id.map(|id| ("track_id".into(), id.into())));
            self.add_annotation(annotation.with_corners(found.corners), hundredths(w * h), false);
        }
    }

    /// Adds `annotation` with the fields that a label file requires of it.
    pub(super) fn add_annotation(&mut self, mut annotation: Annotation, area: f32, is_crowd: bool) {
        annotation.id = Some(self.annotations.len() + 1);
        annotation.area = Some(area);
        annotation.iscrowd = Some(is_crowd.into());
        // CVAT refuses an annotation without one, so a bare box has an empty list of polygons.
        annotation.segmentation.get_or_insert(Segmentation::Polygons(Vec::new()));
        self.annotations.push(annotation);
    }

    /// Gives the boxes their masks, in order.
    pub fn set_masks(&mut self, masks: impl Iterator<Item = Rle>) {
        for (annotation, mask) in self.annotations.iter_mut().zip(masks) {
            annotation.area = Some(mask.area as f32);
            annotation.segmentation = Some(Segmentation::Mask(mask));
        }
    }

    /// Says what the file is, by which a later run knows that it may replace it.
    pub fn describe(&mut self, description: &str) {
        self.info.description = Some(description.into());
    }

    /// How a file with this description begins.
    pub fn opening(description: &str) -> String {
        format!(r#"{{"info":{}"#, json(&Info { description: Some(description.into()) }))
    }

    /// The file on one line.
    pub fn to_json(&self) -> String {
        json(self) + "\n"
    }

    /// The file with a line for each category, image and annotation, for people to edit and compare.
    pub(super) fn to_multiline_json(&self) -> String {
        let info = json(&self.info);
        let categories = multiline(&self.categories);
        let images = multiline(&self.images);
        let annotations = multiline(&self.annotations);
        format!(r#"{{"info":{info},"categories":{categories},"images":{images},"annotations":{annotations}}}"#) + "\n"
    }
}

/// A results list, whose ids are those of the label file that it is scored against.
pub fn results(detections: &[Annotation]) -> String {
    json(&detections) + "\n"
}

fn multiline(items: &[impl Serialize]) -> String {
    format!("[\n{}\n]", Vec::from_iter(items.iter().map(json)).join(",\n"))
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is a string")
}
