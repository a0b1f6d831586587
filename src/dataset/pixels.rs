//! Where an image's pixels come from: its file, or memory.

use std::path::PathBuf;
use std::sync::Arc;

use image::RgbImage;

use super::{Class, Dataset, Id, Label, LabelledImage, MAX_CLASSES, class_key};
use crate::{Error, Rect, Result, images};

impl Dataset {
    /// Adds an image from memory, with the class name and box of each of its objects. One with none is background.
    ///
    /// `name` stands for it in messages, and must be new. Class names are matched as in label files, and new ones are
    /// added. After an error, the dataset is as it was.
    pub fn add_image(
        &mut self,
        name: impl Into<PathBuf>,
        pixels: impl Into<Arc<RgbImage>>,
        boxes: &[(&str, Rect)],
    ) -> Result<()> {
        let path = name.into();
        let pixels = pixels.into();
        let invalid = |cause: String| Error::Invalid(format!("{}: {cause}", path.display()));
        images::check_size(pixels.dimensions()).map_err(invalid)?;
        if self.images.iter().any(|image| image.path == path) {
            return Err(invalid("the dataset has an image of this name".into()));
        }
        let mut classes = self.classes.clone();
        let mut labels = Vec::new();
        for &(name, rect) in boxes {
            let is_finite = rect.edges().iter().all(|edge| edge.is_finite());
            if !is_finite || rect.intersection(&images::bounds(&pixels)).area() <= 0.0 {
                return Err(invalid(format!("{rect:?} has no area inside the image")));
            }
            if name.trim().is_empty() {
                return Err(invalid(format!("{rect:?} has no class")));
            }
            let key = class_key(name);
            let known = classes.iter().position(|class| class_key(&class.name) == key);
            labels.push(Label { class: known.unwrap_or(classes.len()), rect, ignore: false });
            if known.is_none() {
                classes.push(Class { id: next_id(classes.iter().map(|class| &class.id)), name: name.trim().into() });
            }
            if classes.len() > MAX_CLASSES {
                return Err(invalid(format!("a dataset has at most {MAX_CLASSES} classes")));
            }
        }
        let id = next_id(self.images.iter().map(|image| &image.id));
        let (width, height) = pixels.dimensions();
        self.classes = classes;
        self.extras.in_memory.insert(path.clone(), pixels);
        self.images.push(LabelledImage { id, path, width, height, labels, attributes: Vec::new() });
        Ok(())
    }

    /// The upright pixels of one of its images.
    pub fn load(&self, image: &LabelledImage) -> Result<RgbImage> {
        match self.extras.in_memory.get(&image.path) {
            Some(pixels) => Ok(RgbImage::clone(pixels)),
            None => images::load(&image.path),
        }
    }
}

fn next_id<'a>(taken: impl Iterator<Item = &'a Id>) -> Id {
    taken.filter_map(Id::as_u64).max().unwrap_or(0).saturating_add(1).into()
}
