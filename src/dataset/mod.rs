//! Boxed images, read from the common label formats.

// `discovery` finds the label files, has `formats` read them into `Annotations`, finds their images and keeps the
// wanted splits. `place` puts each image's boxes in its upright pixels, and `assemble` makes a dataset of them.
// `export` sends detections the other way, through the writers in `formats`.

mod annotations;
mod assemble;
mod classes;
mod discovery;
pub mod export;
mod extras;
mod figure;
mod formats;
mod geometry;
mod label;
pub(crate) mod outline;
pub(crate) mod pixels;
mod place;
#[cfg(feature = "label")]
pub(crate) mod resume;
mod summary;
pub(crate) mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use tempfile::TempDir;

use crate::{Error, OrientedBox, Rect, Result};
pub(crate) use classes::key as class_key;
pub(crate) use classes::same_class;
pub use extras::Extras;
pub use label::{Label, Marks, Pose};
pub use summary::ClassSummary;

/// The most classes in a dataset.
pub const MAX_CLASSES: usize = 1_000;
/// The most boxes in a dataset.
pub const MAX_BOXES: usize = 5_000_000;

/// Unpacking may still be adding files to a folder, so a first try to remove it can fail.
const REMOVAL_TRIES: usize = 10;

/// Images and their boxes.
#[derive(Clone, Debug, Default)]
pub struct Dataset {
    /// The classes that boxes refer to.
    pub classes: Vec<Class>,
    /// Every image, including those with no boxes.
    pub images: Vec<LabelledImage>,
    /// Whether objects may lack a box in every image, as they may in an [unfinished](LabelledImage::unfinished) one.
    /// Training and updates then look for those, rather than learn them as background.
    pub partial: bool,
    /// What was skipped or repaired while reading.
    pub warnings: Vec<String>,
    /// The split that was read, such as `test`, where the data has splits.
    pub split: Option<String>,
    /// What was read, and what of it was skipped.
    pub origin: Origin,
    /// What training may use beside the boxes.
    pub extras: Extras,
}

/// Where a [`Dataset`] came from.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// The names of the label formats that were found.
    pub formats: Vec<&'static str>,
    /// The files that labels, class names and splits were read from.
    pub files: Vec<PathBuf>,
    /// How many images were missing or unreadable.
    pub skipped_images: usize,
    /// How many shapes gave no box, those of skipped images included.
    pub skipped_boxes: usize,
    /// How many images belong to splits that the [`Purpose`] does not read.
    pub images_of_other_splits: usize,
    /// Holds an unpacked zip and images that were embedded in labels, until the last clone of the dataset is dropped.
    scratch: Option<Arc<TempDir>>,
}

/// How this process's temporary folders begin.
fn scratch_prefix() -> String {
    format!("houghforest-{}-", std::process::id())
}

/// Removes every folder that this process has unpacked a zip or embedded images into.
///
/// Dropping a [`Dataset`] removes its own. This is for a signal handler, since a signal drops nothing.
pub fn remove_temporary_folders() {
    let entries = std::fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(&scratch_prefix())) {
        for _ in 0..REMOVAL_TRIES {
            if std::fs::remove_dir_all(entry.path()).is_ok() {
                break;
            }
        }
    }
}

impl Origin {
    /// Whether the data had no labels and was read as tight crops, one object an image.
    pub fn is_crops(&self) -> bool {
        self.formats == [formats::crops::FORMAT]
    }

    pub(crate) fn temporary_folder(&self) -> Option<&Path> {
        self.scratch.as_ref().map(|folder| folder.path())
    }

    /// The temporary folder, which is made when it is first needed.
    fn scratch(&mut self) -> Result<PathBuf> {
        let folder = match self.scratch.take() {
            Some(folder) => folder,
            None => Arc::new(
                TempDir::with_prefix(scratch_prefix()).map_err(|source| Error::io(std::env::temp_dir(), source))?,
            ),
        };
        Ok(self.scratch.insert(folder).path().to_owned())
    }
}

/// What the data is wanted for, which decides the splits that are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// Everything but the test split and the split that [`Purpose::Eval`] reads.
    Train,
    /// The test split, or else the validation split, or else everything.
    Eval,
    /// Every split.
    #[default]
    All,
}

/// Options for [`Dataset::open_with`].
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The folder of images, where they do not lie with the labels.
    pub images: Option<PathBuf>,
    /// Which splits to read.
    pub purpose: Purpose,
}

impl Dataset {
    /// Reads every split of a label file, a folder or an export's zip, working out the format and the layout.
    ///
    /// A folder with no labels may hold tight crops, in a folder a class.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &ReadOptions::default())
    }

    /// Like [`Dataset::open`], with options. Images are measured but not decoded.
    pub fn open_with(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        if text::extension(path) == "zip" && !path.is_dir() {
            return discovery::archive::open(path, options);
        }
        assemble::dataset(path, options, Origin::default())
    }

    /// Whether objects may lack a box in one of its images.
    pub(crate) fn is_partial(&self, image: &LabelledImage) -> bool {
        image.unfinished || (self.partial && !self.extras.background.contains(&image.path))
    }

    /// Fails if a label's class is not among [`Dataset::classes`], as may happen in a dataset that a program built.
    pub fn check(&self) -> Result<()> {
        let count = self.classes.len();
        for image in &self.images {
            if let Some(Label { class, .. }) = image.labels.iter().find(|label| label.class >= count) {
                let path = image.path.display();
                return Err(Error::Invalid(format!(
                    "{path}: a box has class {class}, and the dataset has {count} classes"
                )));
            }
        }
        Ok(())
    }

    /// Decodes every image, and skips with a warning those that are damaged past their header.
    pub fn skip_damaged(&mut self) {
        let errors: Vec<_> = self.images.par_iter().map(|image| self.load(image).err()).collect();
        for (image, error) in std::mem::take(&mut self.images).into_iter().zip(errors) {
            match error {
                Some(error) => self.skip(&error, image.labels.len()),
                None => self.images.push(image),
            }
        }
    }

    fn skip(&mut self, error: &Error, boxes: usize) {
        self.origin.skipped_images += 1;
        self.origin.skipped_boxes += boxes;
        self.warnings.push(format!("{error}; skipped the image"));
    }

    /// Adds the images in `folder` as images with no boxes. One that a label file gave boxes keeps them.
    pub fn add_background(&mut self, folder: impl AsRef<Path>) -> Result<()> {
        assemble::add_background(self, extras::some_images(folder.as_ref())?);
        Ok(())
    }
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

/// An image and its boxes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LabelledImage {
    /// Its COCO image id.
    pub id: Id,
    /// Where the file is, or the name of an image in memory.
    pub path: PathBuf,
    /// The upright width in pixels.
    pub width: u32,
    /// The upright height in pixels.
    pub height: u32,
    /// Its boxes. An image with none is background.
    pub labels: Vec<Label>,
    /// What else the labels say of those boxes.
    pub attributes: Vec<Attribute>,
    /// Whether some of its objects may still lack a box.
    pub unfinished: bool,
    /// What a model took for an object, and a person rejected. Training learns each as hard background.
    pub false_alarms: Vec<OrientedBox>,
    /// How many boxes a person drew, changed or rejected, if it was labelled with a model's help.
    pub corrections: Option<usize>,
}

impl LabelledImage {
    /// Where `rect` is, for a caption. It has the file's name alone, so that a page tells nothing of the user's folders.
    pub(crate) fn describe(&self, rect: Rect) -> String {
        format!("{} at {:.0}, {:.0}", self.path.file_name().unwrap_or_default().display(), rect.x, rect.y)
    }
}

/// Something that a label says of its object beside the class, such as its viewpoint.
#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    /// The box that it belongs to.
    pub rect: Rect,
    /// What is described.
    pub name: String,
    /// What is said of it.
    pub value: String,
}
