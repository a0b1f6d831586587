//! Boxed images, read from the common label formats.

use std::path::PathBuf;

use crate::Rect;

/// Images and their boxes.
#[derive(Clone, Debug, Default)]
pub struct Dataset {
    /// The classes that boxes refer to.
    pub classes: Vec<Class>,
    /// Every image, including those with no boxes.
    pub images: Vec<LabelledImage>,
    /// What was skipped or repaired while reading.
    pub warnings: Vec<String>,
}

/// An id as the label file gave it, or counted from 1 where it gave none.
pub type Id = serde_json::Value;

/// A kind of object.
#[derive(Clone, Debug, PartialEq)]
pub struct Class {
    /// Its COCO category id.
    pub id: Id,
    /// Its name.
    pub name: String,
}

/// An image file and its boxes.
#[derive(Clone, Debug, PartialEq)]
pub struct LabelledImage {
    /// Its COCO image id.
    pub id: Id,
    /// Where the file is.
    pub path: PathBuf,
    /// The upright width in pixels.
    pub width: u32,
    /// The upright height in pixels.
    pub height: u32,
    /// Its boxes. An image with none is background.
    pub labels: Vec<Label>,
}

/// One box in an image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label {
    /// An index into [`Dataset::classes`].
    pub class: usize,
    /// Where the object is. It may cross the image's edge.
    pub rect: Rect,
    /// A crowd or a difficult object: neither learned from nor scored.
    pub ignore: bool,
}
