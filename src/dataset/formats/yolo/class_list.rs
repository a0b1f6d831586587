//! The list that gives the class numbers of a folder of YOLO labels their names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::read::{greatest_class, has_rows, nearest};
use crate::dataset::discovery::config::{self, Config};
use crate::dataset::discovery::locate::{ANY_DEPTH, Locator};
use crate::dataset::discovery::paths::{is_part_of_layout, parents};
use crate::dataset::{MAX_CLASSES, text};
use crate::{Error, Result, images};

/// Class names by their numbers, and the file that holds them.
pub struct ClassList {
    pub file: PathBuf,
    pub names: BTreeMap<usize, String>,
}

impl ClassList {
    /// The list in `folder` itself.
    pub fn within(folder: &Path) -> Result<Option<Self>> {
        Self::nearest(folder, &[folder.to_owned()])
    }

    /// The list that a reader of `folder` finds above it, as `data.yaml` is found from `labels/train`.
    pub fn above(folder: &Path) -> Result<Option<Self>> {
        Self::nearest(folder, &if is_part_of_layout(folder) { parents(folder) } else { Vec::new() })
    }

    fn nearest(folder: &Path, places: &[PathBuf]) -> Result<Option<Self>> {
        let locator = Locator::new(folder, None);
        let mut configs = Vec::new();
        for file in places.iter().flat_map(|place| images::walk(place, 1).flatten()) {
            if config::may_name_classes(&file) {
                configs.extend(Config::read(&file, &locator)?);
            }
        }
        config::number_classes(&mut configs);
        let config = nearest(&folder.join("any.txt"), &configs)?;
        Ok(config.map(|config| Self { file: config.file.clone(), names: config.names.clone() }))
    }

    /// How many class numbers the labels in and below `folder` take up.
    pub fn numbers_in_use(folder: &Path) -> Result<usize> {
        let mut count = 0;
        for file in images::walk(folder, ANY_DEPTH).flatten().filter(|file| text::extension(file) == "txt") {
            let rows = text::read(&file).ok().filter(|text| has_rows(text));
            match rows.as_deref().and_then(greatest_class) {
                Some(class) if class >= MAX_CLASSES => {
                    return Err(Error::file(file, format!("class {class} is past the limit of {MAX_CLASSES} classes")));
                }
                Some(class) => count = count.max(class + 1),
                None => {}
            }
        }
        Ok(count)
    }
}
