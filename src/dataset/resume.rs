//! Reading labels in order to go on with them.

use std::path::Path;

use image::metadata::Orientation;
use rayon::prelude::*;

use super::annotations::Entry;
use super::classes::{self, Catalogue};
use super::discovery::layout;
pub use super::discovery::paths::{absolute, folder_of, identity};
use super::formats::coco::{self, Coco};
use super::{Dataset, LabelledImage, Origin, ReadOptions, assemble, place, text};
use crate::images::Header;
use crate::{Error, Result, files};

/// What the labelling page's own files say that they are.
pub const DESCRIPTION: &str = "houghforest labels";

/// Whether `path` is a file that the labelling page wrote.
pub fn is_own(path: &Path) -> Result<bool> {
    let has_content = path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0);
    Ok(has_content && !files::holds_other_data(path, &[&Coco::opening(DESCRIPTION)])?)
}

/// Reads a file that the labelling page wrote.
///
/// The page will write it again, so unlike [`Dataset::open`] this keeps an image that is missing or unreadable, at the
/// size that the file states.
pub fn own(path: &Path) -> Result<Dataset> {
    let fail = |cause| Error::file(path, cause);
    let mut annotations = coco::read(path, &text::read(path)?).map_err(fail)?.unwrap_or_default();
    if let Some(stray) = annotations.strays.first() {
        return Err(Error::Invalid(stray.clone()));
    }
    let classes = classes::gather(&mut annotations).map_err(fail)?;
    let catalogue = Catalogue::new(&classes, &annotations).map_err(fail)?;
    let folder = files::real_folder(path).map_err(|source| Error::io(path, source))?;
    let place = |entry: &Entry| {
        let file = absolute(&folder.join(&entry.names[0]));
        let entries = std::slice::from_ref(entry);
        let (image, warnings) = place::image(entries, &file, &catalogue).or_else(|error| {
            let Some([width, height]) = entry.frame else { return Err(error) };
            let stated = Header { stored: (width as u32, height as u32), orientation: Orientation::NoTransforms };
            let (image, _) = place::with_header(entries, &file, stated, &catalogue)?;
            Ok((image, vec![format!("{error}; its labels are kept")]))
        })?;
        Ok((LabelledImage { id: entry.id.clone().unwrap_or_default(), ..image }, warnings))
    };
    let placed: Vec<_> = annotations.entries.par_iter().map(place).collect::<Result<_>>()?;
    let mut dataset = Dataset { classes, ..Dataset::default() };
    for (image, warnings) in placed {
        dataset.images.push(image);
        dataset.warnings.extend(warnings);
    }
    Ok(dataset)
}

/// Like [`Dataset::open`] for a folder that need not hold labels. Its images are then not taken for crops.
pub fn of_folder(folder: &Path) -> Result<Option<Dataset>> {
    let options = ReadOptions::default();
    let mut origin = Origin::default();
    let layout = layout::read(folder, &options, &mut origin)?;
    layout.map(|layout| assemble::of_layout(layout, folder, &options, origin)).transpose()
}
