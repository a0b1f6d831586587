//! Reading image files.

use std::path::Path;

use image::RgbImage;

use crate::{Error, Result};

/// Reads an image as 8-bit RGB.
pub fn load(path: impl AsRef<Path>) -> Result<RgbImage> {
    let path = path.as_ref();
    Ok(image::open(path).map_err(|cause| Error::file(path, cause))?.into_rgb8())
}
