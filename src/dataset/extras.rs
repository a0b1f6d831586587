//! Masks, unlabelled images and video, which some of the papers' methods learn from.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use image::RgbImage;

use super::pixels::InMemory;
use super::{Dataset, text};
use crate::{Error, Result, images};

/// What [`Dataset::add_masks`], [`Dataset::add_unlabelled`] and `Dataset::add_video` have added.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    /// The images that [`Dataset::add_background`] was given: the user says that they hold no object.
    pub(crate) background: HashSet<PathBuf>,
    pub(super) in_memory: InMemory,
    /// Each image's mask, by the image's path.
    pub(crate) masks: HashMap<PathBuf, PathBuf>,
    pub(crate) unlabelled: Vec<PathBuf>,
    /// Frames of video, each with one that came just after it.
    pub(crate) moments: Vec<[RgbImage; 2]>,
}

impl Extras {
    /// The masks and unlabelled images.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.masks.values().chain(&self.unlabelled)
    }
}

pub(super) fn some_images(folder: &Path) -> Result<Vec<PathBuf>> {
    Some(images::list(folder)?).filter(|files| !files.is_empty()).ok_or_else(|| Error::file(folder, "holds no images"))
}

impl Dataset {
    /// Gives each image the mask of its name in `folder`, in which objects are not black. Training then takes
    /// an object's patches only where they hold enough of it.
    pub fn add_masks(&mut self, folder: impl AsRef<Path>) -> Result<()> {
        let folder = folder.as_ref();
        let name = |path: &Path| text::stem(path).to_lowercase();
        let mut masks = HashMap::new();
        for mask in some_images(folder)? {
            if let Some(other) = masks.insert(name(&mask), mask.clone()) {
                return Err(Error::file(mask, format!("{} is a mask of the same name", other.display())));
            }
        }
        let mut matched = HashMap::new();
        for image in &self.images {
            let Some(mask) = masks.get(&name(&image.path)) else { continue };
            if images::dimensions(mask)? != (image.width, image.height) {
                return Err(Error::file(mask, format!("is not the size of {}", image.path.display())));
            } else if let Some(other) = matched.insert(mask, &image.path) {
                return Err(Error::file(mask, format!("fits both {} and {}", other.display(), image.path.display())));
            }
        }
        if matched.is_empty() {
            return Err(Error::file(folder, "no mask has the name of an image"));
        }
        self.extras.masks.extend(matched.into_iter().map(|(mask, image)| (image.clone(), mask.clone())));
        Ok(())
    }

    /// Adds the images in `folder`, which may hold objects or not. Splits then also group patches that look alike.
    pub fn add_unlabelled(&mut self, folder: impl AsRef<Path>) -> Result<()> {
        self.extras.unlabelled.extend(some_images(folder.as_ref())?);
        Ok(())
    }
}
