//! Showing results to people: boxes on pictures, HTML pages, and text for terminals.

mod draw;
mod heat;
pub mod html;
mod view;

use image::RgbImage;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;

use crate::{Error, Result};

pub use crate::printable::printable;
pub use draw::{class_colour, draw_box, draw_detections, draw_legend, draw_outline, draw_text, draw_tracks};
pub use heat::heat_map;
pub(crate) use view::{THUMBNAIL, View};

const JPEG_QUALITY: u8 = 90;

/// A file format for pictures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Small, for photographs.
    Jpeg,
    /// Exact.
    Png,
}

/// The bytes of `picture` as an image file.
pub fn encode(picture: &RgbImage, encoding: Encoding) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let written = match encoding {
        Encoding::Jpeg => picture.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY)),
        Encoding::Png => picture.write_with_encoder(PngEncoder::new(&mut bytes)),
    };
    written.map(|()| bytes).map_err(|cause| Error::Invalid(format!("cannot encode a picture: {cause}")))
}
