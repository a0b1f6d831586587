//! A dataset as COCO JSON.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::write::{Annotation, Category, Coco, FalseAlarm, Image};
use crate::dataset::LabelledImage;
use crate::dataset::annotations::ROTATION;
use crate::dataset::text::number;
use crate::{Dataset, Rect, Result, files};

const DESCRIPTION: &str = "houghforest dataset";

impl Dataset {
    /// Writes COCO JSON, with file names relative to `path`. Images from a zip are named as in the zip.
    ///
    /// It replaces an earlier export, but no other file and none that the dataset was read from.
    pub fn export_coco(&self, path: impl AsRef<Path>) -> Result<()> {
        self.check()?;
        let path = path.as_ref();
        let inputs = Vec::from_iter(self.origin.files.iter().map(PathBuf::as_path));
        files::check_result(path, &inputs, &[&Coco::opening(DESCRIPTION)])?;
        files::write_atomic(path, self.to_coco(path, DESCRIPTION).as_bytes())
    }

    /// The contents of a COCO file that is to lie at `path`.
    pub(crate) fn to_coco(&self, path: &Path, description: &str) -> String {
        let mut coco = Coco::default();
        coco.describe(description);
        for class in &self.classes {
            coco.categories.push(Category { id: class.id.clone(), name: class.name.clone() });
        }
        for image in &self.images {
            let file_name = self.relative(&image.path, path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            let is_background = self.extras.background.contains(&image.path);
            coco.images.push(Image {
                id: image.id.clone(),
                file_name,
                width: image.width,
                height: image.height,
                time: None,
                finished: (image.unfinished || is_background).then_some(!image.unfinished),
                corrections: image.corrections,
                false_alarms: image.false_alarms.iter().map(FalseAlarm::from).collect(),
            });
            for label in &image.labels {
                let category_id = &self.classes[label.class].id;
                let annotation = Annotation::label(&image.id, category_id, label.rect, attributes(image, label.rect));
                coco.add_annotation(annotation.turned(label.oriented()), label.rect.area(), label.ignore);
            }
        }
        coco.to_multiline_json()
    }

    fn relative(&self, file: &Path, export: &Path) -> PathBuf {
        if let Some(inside) = self.origin.temporary_folder().and_then(|folder| file.strip_prefix(folder).ok()) {
            return inside.iter().skip(usize::from(inside.iter().count() > 1)).collect();
        }
        files::path_from(export, file).unwrap_or_else(|_| file.into())
    }
}

/// The attributes of the box at `rect`, less a rotation that readers would turn it by.
fn attributes(image: &LabelledImage, rect: Rect) -> Map<String, Value> {
    let own = image.attributes.iter().filter(|attribute| attribute.rect == rect);
    let kept = own.filter(|attribute| attribute.name != ROTATION || number(&attribute.value).is_err());
    kept.map(|attribute| (attribute.name.clone(), attribute.value.clone().into())).collect()
}
