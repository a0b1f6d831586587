//! Where an image's pixels come from: its file, or memory.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use image::RgbImage;

use super::annotations::Parsed;
use super::text::compose;
use super::{Class, Dataset, Id, Label, LabelledImage, MAX_CLASSES, Marks, class_key};
use crate::{Error, OrientedBox, Rect, Result, images};

/// The images that [`Dataset::add_image`] was given.
#[derive(Clone, Debug, Default)]
pub(super) struct InMemory {
    by_name: HashMap<PathBuf, Arc<RgbImage>>,
    /// The id of the latest, which was then the highest in the dataset.
    latest_id: u64,
}

impl Dataset {
    /// Adds an image from memory, with the class name and box of each of its objects. One with none is background.
    ///
    /// `name` stands for it in messages, and must be new. Class names are matched as in label files, and new ones are
    /// added. The pixels are not copied, here or when the dataset is cloned. After an error, the dataset is as it was.
    pub fn add_image(
        &mut self,
        name: impl Into<PathBuf>,
        pixels: impl Into<Arc<RgbImage>>,
        boxes: &[(&str, Rect)],
    ) -> Result<()> {
        let boxes = Vec::from_iter(boxes.iter().map(|&(class, rect)| (class, Label::new(0, rect))));
        self.add_labelled(name.into(), pixels.into(), &boxes)
    }

    /// Like [`add_image`](Self::add_image), with the four corners of each object's turned box.
    ///
    /// They may come in any order. If the way from the first to the second is each object's heading, training learns it.
    pub fn add_turned_image(
        &mut self,
        name: impl Into<PathBuf>,
        pixels: impl Into<Arc<RgbImage>>,
        boxes: &[(&str, [[f32; 2]; 4])],
    ) -> Result<()> {
        let path = name.into();
        let mut labels = Vec::new();
        for &(class, corners) in boxes {
            let is_finite = corners.as_flattened().iter().all(|at| at.is_finite());
            let Some(oriented) = is_finite.then(|| OrientedBox::from_corners(corners)).flatten() else {
                return Err(Error::Invalid(format!("{}: the corners {corners:?} enclose no area", path.display())));
            };
            labels.push((class, Label::turned(0, oriented, Marks::Corners)));
        }
        self.add_labelled(path, pixels.into(), &labels)
    }

    /// Each label gets the class that is named beside it.
    fn add_labelled(&mut self, path: PathBuf, pixels: Arc<RgbImage>, boxes: &[(&str, Label)]) -> Result<()> {
        let invalid = |cause: String| Error::Invalid(format!("{}: {cause}", path.display()));
        images::check_size(pixels.dimensions()).map_err(invalid)?;
        if self.has_image(&path) {
            return Err(invalid("the dataset has an image of this name".into()));
        }
        let known_classes = self.classes.len();
        let labels = boxes.iter().map(|&(class, label)| {
            check_box(label.rect, pixels.dimensions())?;
            Ok(Label { class: self.class_named(class)?, ..label })
        });
        let labels = labels.collect::<Parsed<_>>().inspect_err(|_| self.classes.truncate(known_classes));
        let labels = labels.map_err(invalid)?;

        let id = self.highest_image_id().saturating_add(1);
        let (width, height) = pixels.dimensions();
        self.extras.in_memory.latest_id = id;
        self.extras.in_memory.by_name.insert(path.clone(), pixels);
        self.images.push(LabelledImage { id: id.into(), path, width, height, labels, ..LabelledImage::default() });
        Ok(())
    }

    /// Adds an image from memory that is known to hold none of the objects, as [`add_background`](Self::add_background)
    /// does files. Training then does not suspect it of lacking its boxes.
    pub fn add_background_image(&mut self, name: impl Into<PathBuf>, pixels: impl Into<Arc<RgbImage>>) -> Result<()> {
        let name = name.into();
        self.add_image(&name, pixels, &[])?;
        self.extras.background.insert(name);
        Ok(())
    }

    /// The index of the class `name`, which is added if no spelling of it is there yet.
    ///
    /// Call it before [`add_image`](Self::add_image) to fix the order of the classes.
    pub fn add_class(&mut self, name: &str) -> Result<usize> {
        self.class_named(name).map_err(Error::Invalid)
    }

    /// The upright pixels of one of its images.
    pub fn load(&self, image: &LabelledImage) -> Result<RgbImage> {
        match self.extras.in_memory.by_name.get(&image.path) {
            Some(pixels) => Ok(RgbImage::clone(pixels)),
            None => images::load(&image.path),
        }
    }

    fn has_image(&self, path: &Path) -> bool {
        // Only the name of a file needs the search, which would make adding many images quadratic.
        self.extras.in_memory.by_name.contains_key(path)
            || (path.is_file() && self.images.iter().any(|image| image.path == path))
    }

    fn highest_image_id(&self) -> u64 {
        let InMemory { by_name, latest_id } = &self.extras.in_memory;
        match self.images.last() {
            Some(last) if by_name.contains_key(&last.path) => *latest_id,
            _ => highest(self.images.iter().map(|image| &image.id)),
        }
    }

    fn class_named(&mut self, name: &str) -> Parsed<usize> {
        let name = compose(name.trim());
        if name.is_empty() {
            return Err("a class name is empty".into());
        }
        let exact = self.classes.iter().position(|class| class.name == name);
        let alike = || {
            let key = class_key(&name);
            self.classes.iter().position(|class| class_key(&class.name) == key)
        };
        if let Some(index) = exact.or_else(alike) {
            return Ok(index);
        }
        if self.classes.len() >= MAX_CLASSES {
            return Err(format!("a dataset has at most {MAX_CLASSES} classes"));
        }
        let id = highest(self.classes.iter().map(|class| &class.id)).saturating_add(1);
        self.classes.push(Class { id: id.into(), name });
        Ok(self.classes.len() - 1)
    }
}

/// Refuses a box that marks nothing in an image of this width and height.
pub(crate) fn check_box(rect: Rect, (width, height): (u32, u32)) -> Parsed<()> {
    let [left, top, right, bottom] = rect.edges();
    let fault = if !rect.edges().iter().all(|edge| edge.is_finite()) {
        "has an edge that is not a finite number".into()
    } else if rect.w <= 0.0 || rect.h <= 0.0 {
        "has no area: its right must exceed its left, and its bottom its top".into()
    } else if rect.intersection(&Rect::new(0.0, 0.0, width as f32, height as f32)).area() <= 0.0 {
        format!("lies outside the image, which is {width}x{height}")
    } else {
        return Ok(());
    };
    Err(format!("the box from ({left}, {top}) to ({right}, {bottom}) {fault}"))
}

/// The highest of those ids that are whole numbers, or 0.
pub(crate) fn highest<'a>(ids: impl Iterator<Item = &'a Id>) -> u64 {
    ids.filter_map(Id::as_u64).max().unwrap_or(0)
}
