//! Laying a transparent picture over a backdrop.

use image::{Rgb, RgbImage, Rgba, RgbaImage};

/// Visible content at least this bright on average would be lost on white.
const NEARLY_WHITE: u64 = 224;

/// What shows through a picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Backdrop {
    /// White, as in a viewer; but black behind white ink.
    Contrasting,
    Black,
}

pub(super) fn flatten(image: &RgbaImage, backdrop: Backdrop) -> RgbImage {
    let mut coverage = 0;
    let mut brightness = 0;
    for &Rgba([r, g, b, alpha]) in image.pixels() {
        coverage += u64::from(alpha);
        brightness += u64::from(alpha) * u64::from(r.min(g).min(b));
    }
    let is_light = brightness >= NEARLY_WHITE * coverage;
    let behind = if backdrop == Backdrop::Black || is_light { 0 } else { 255 };
    let mut flat = RgbImage::new(image.width(), image.height());
    for (out, &Rgba([r, g, b, alpha])) in flat.pixels_mut().zip(image.pixels()) {
        // Some programs write a fourth channel and leave it empty.
        let alpha = if coverage == 0 { 255 } else { u16::from(alpha) };
        *out = Rgb([r, g, b].map(|own| ((u16::from(own) * alpha + behind * (255 - alpha) + 127) / 255) as u8));
    }
    flat
}
