//! Pixels and boxes: finding and reading image files, frames in memory, and geometry.

pub(crate) mod decode;
pub(crate) mod frame;
pub(crate) mod geometry;
mod listing;
pub(crate) mod oriented;
pub(crate) mod polygon;

use image::{RgbImage, imageops};

pub(crate) use self::decode::{Backdrop, Header, header, load_over};
pub use self::decode::{Samples, Stack, dimensions, from_samples, is_still_gif, load, load_with_alpha};
#[cfg(feature = "video")]
pub(crate) use self::listing::has_extension;
pub(crate) use self::listing::walk;
pub use self::listing::{is_image, list};
use crate::Rect;

/// The longest side of an image that is read, in pixels.
pub const MAX_SIDE: u32 = 32_768;
/// The most pixels in an image that is read: 16,384 squared.
pub const MAX_PIXELS: u64 = 1 << 28;

/// Says why an image of this width and height is not read, if it is past the limits.
pub fn check_size((width, height): (u32, u32)) -> Result<(), String> {
    if (1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height))) && width.max(height) <= MAX_SIDE {
        return Ok(());
    }
    let limit = format!("1 to {MAX_SIDE} a side and {} million in all", MAX_PIXELS / 1_000_000);
    Err(format!("{width}x{height} pixels is outside the limit of {limit}"))
}

/// The whole of `image`.
pub(crate) fn bounds(image: &RgbImage) -> Rect {
    Rect::new(0.0, 0.0, image.width() as f32, image.height() as f32)
}

/// `image` shrunk, if need be, until neither side is over `longest`; and the factor that it was scaled by.
pub(crate) fn fit(image: &RgbImage, longest: u32) -> (RgbImage, f32) {
    let zoom = (longest as f32 / image.width().max(image.height()) as f32).min(1.0);
    let [width, height] = [image.width(), image.height()].map(|side| ((side as f32 * zoom).round() as u32).max(1));
    (if zoom < 1.0 { imageops::thumbnail(image, width, height) } else { image.clone() }, zoom)
}
