//! One tight picture of an object.

use std::path::PathBuf;

use houghforest::image::RgbaImage;
use houghforest::image::buffer::ConvertBuffer;
use houghforest::images;
use pyo3::prelude::*;

use crate::errors::detached;
use crate::image::Image;

#[pyclass(frozen, module = "houghforest._native")]
pub struct Template(pub houghforest::Template);

#[pymethods]
impl Template {
    /// With no `name`, its class is named after the file.
    #[staticmethod]
    fn open(py: Python, name: Option<String>, path: PathBuf) -> PyResult<Self> {
        detached(py, || match name {
            Some(name) => houghforest::Template::new(name, images::load_with_alpha(&path)?).map(Self),
            None => houghforest::Template::open(path).map(Self),
        })
    }

    /// `alpha` has a byte for each pixel, or none if all are opaque.
    #[staticmethod]
    fn from_image(py: Python, name: String, image: &Image, alpha: &[u8]) -> PyResult<Self> {
        detached(py, || {
            let mut pixels: RgbaImage = image.to_rgb().convert();
            for (pixel, &opacity) in pixels.pixels_mut().zip(alpha) {
                pixel[3] = opacity;
            }
            houghforest::Template::new(name, pixels).map(Self)
        })
    }
}
