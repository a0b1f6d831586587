//! Images whose samples are in memory already, at any depth.

use image::{DynamicImage, ImageBuffer, Pixel, RgbImage, RgbaImage};

use super::{Backdrop, check_size, depth, to_rgb};
use crate::{Error, Result};

/// An image's samples, row by row, with the channels of each pixel together.
#[derive(Clone, Copy, Debug)]
pub enum Samples<'a> {
    /// They are taken as they are.
    U8(&'a [u8]),
    /// As in a 16-bit PNG.
    U16(&'a [u16]),
    /// Any other whole numbers. The greatest alpha is taken to be opaque.
    I64(&'a [i64]),
    /// One that is not finite is missing. An alpha of 1 is opaque, or else the greatest if that is more.
    F32(&'a [f32]),
    /// As [`F32`](Self::F32).
    F64(&'a [f64]),
}

/// Converts samples to 8-bit RGB, as [`load`](super::load) would a file of them.
///
/// One to four `channels` are grey, grey and alpha, RGB, and RGBA.
pub fn from_samples(samples: Samples, size: (u32, u32), channels: usize) -> Result<RgbImage> {
    check_size(size).map_err(Error::Invalid)?;
    let count = match samples {
        Samples::U8(values) => values.len(),
        Samples::U16(values) => values.len(),
        Samples::I64(values) => values.len(),
        Samples::F32(values) => values.len(),
        Samples::F64(values) => values.len(),
    };
    let (width, height) = size;
    if !(1..=4).contains(&channels) || count != width as usize * height as usize * channels {
        return Err(Error::Invalid(format!("{count} samples are not {width}x{height} pixels of {channels} channels")));
    }
    let image = match (samples, channels) {
        (Samples::U8(values), 1) => DynamicImage::ImageLuma8(buffer(values, size)),
        (Samples::U8(values), 2) => DynamicImage::ImageLumaA8(buffer(values, size)),
        (Samples::U8(values), 3) => DynamicImage::ImageRgb8(buffer(values, size)),
        (Samples::U8(values), _) => DynamicImage::ImageRgba8(buffer(values, size)),
        (Samples::U16(values), 1) => DynamicImage::ImageLuma16(buffer(values, size)),
        (Samples::U16(values), 2) => DynamicImage::ImageLumaA16(buffer(values, size)),
        (Samples::U16(values), 3) => DynamicImage::ImageRgb16(buffer(values, size)),
        (Samples::U16(values), _) => DynamicImage::ImageRgba16(buffer(values, size)),
        (Samples::I64(values), _) => tone_mapped(|index| values[index] as f64, size, channels, true),
        (Samples::F32(values), _) => tone_mapped(|index| values[index].into(), size, channels, false),
        (Samples::F64(values), _) => tone_mapped(|index| values[index], size, channels, false),
    };
    Ok(to_rgb(image, Backdrop::Contrasting))
}

fn buffer<P: Pixel>(values: &[P::Subpixel], (width, height): (u32, u32)) -> ImageBuffer<P, Vec<P::Subpixel>> {
    ImageBuffer::from_vec(width, height, values.to_vec()).expect("the samples were counted")
}

fn tone_mapped(sample: impl Fn(usize) -> f64, size: (u32, u32), channels: usize, integers: bool) -> DynamicImage {
    let [width, height] = [size.0, size.1].map(|side| side as usize);
    let colours = if channels < 3 { 1 } else { 3 };
    let at = |x: usize, y: usize, channel: usize| sample((y * width + x) * channels + channel);
    let curve = depth::Samples { size: [width, height], channels: colours, integers, at }.tone_curve();
    let rgb = |x: u32, y: u32| [0, 1, 2].map(|channel| curve.level(at(x as usize, y as usize, channel % colours)));
    if channels == colours {
        return RgbImage::from_fn(size.0, size.1, |x, y| rgb(x, y).into()).into();
    }
    let opaque = (0..width * height).map(|pixel| sample(pixel * channels + colours)).fold(1.0, f64::max);
    let rgba = |x: u32, y: u32| {
        let [r, g, b] = rgb(x, y);
        let alpha = at(x as usize, y as usize, colours) / opaque;
        [r, g, b, (255.0 * alpha).round() as u8].into()
    };
    RgbaImage::from_fn(size.0, size.1, rgba).into()
}
