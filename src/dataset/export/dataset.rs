//! A dataset as COCO JSON.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::dataset::sheet::ROTATION;
use crate::dataset::text::number;
use crate::{Dataset, Result, files};

/// How an export begins, by which a later one knows that it may replace it.
const OPENING: &str = r#"{"info":{"description":"houghforest dataset"},"#;

impl Dataset {
    /// Writes COCO JSON, with file names relative to `path`. Images from a zip are named as in the zip.
    ///
    /// It replaces an earlier export, but no other file and none that the dataset was read from.
    pub fn export_coco(&self, path: impl AsRef<Path>) -> Result<()> {
        self.check()?;
        let path = path.as_ref();
        files::check_result(path, &Vec::from_iter(self.origin.files.iter().map(PathBuf::as_path)), &[OPENING])?;
        let images = self.images.iter().map(|image| {
            let name = self.relative(&image.path, path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            json!({"id": image.id, "file_name": name, "width": image.width, "height": image.height})
        });
        let labels = self.images.iter().flat_map(|image| image.labels.iter().map(move |label| (image, label)));
        let annotations = labels.zip(1u64..).map(|((image, label), id)| {
            let rect = label.rect;
            let attributes = image.attributes.iter().filter(|attribute| attribute.rect == rect);
            // Readers would turn the box by it.
            let attributes = attributes.filter(|own| own.name != ROTATION || number(&own.value).is_err());
            let attributes = Map::from_iter(attributes.map(|own| (own.name.clone(), own.value.clone().into())));
            let mut annotation = json!({
                "id": id,
                "image_id": image.id,
                "category_id": self.classes[label.class].id,
                "bbox": ([rect.x, rect.y, rect.w, rect.h].map(shortest)),
                "area": shortest(rect.area()),
                "iscrowd": u8::from(label.ignore),
                "segmentation": [],
            });
            if !attributes.is_empty() {
                annotation["attributes"] = attributes.into();
            }
            annotation
        });
        let categories = self.classes.iter().map(|class| json!({"id": class.id, "name": class.name}));
        let [images, annotations, categories] = [list(images), list(annotations), list(categories)];
        let file = format!(r#"{OPENING}"categories":{categories},"images":{images},"annotations":{annotations}}}"#);
        files::write_atomic(path, (file + "\n").as_bytes())
    }

    fn relative(&self, file: &Path, export: &Path) -> PathBuf {
        if let Some(inside) = self.origin.temporary_folder().and_then(|folder| file.strip_prefix(folder).ok()) {
            return inside.iter().skip(usize::from(inside.iter().count() > 1)).collect();
        }
        files::path_from(export, file).unwrap_or_else(|_| file.into())
    }
}

/// The number that prints as `value` does, without the digits that widening it would add.
fn shortest(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(f64::from(value))
}

/// A JSON list with an item a line.
fn list(items: impl Iterator<Item = Value>) -> String {
    format!("[\n{}\n]", items.map(|item| item.to_string()).collect::<Vec<_>>().join(",\n"))
}
