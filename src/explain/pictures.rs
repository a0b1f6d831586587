//! The pictures on the page.

use image::{Pixel, RgbImage, imageops};

use super::{Finding, Mask};
use crate::OrientedBox;
use crate::render::{THUMBNAIL, View, class_colour, draw_box};

/// Places in the palette.
pub(super) const GREEN: usize = 0;
pub(super) const ORANGE: usize = 1;
pub(super) const BLUE: usize = 2;
pub(super) const PINK: usize = 3;
pub(super) const RED: usize = 6;

/// Patches along the side of a mosaic.
pub(super) const MOSAIC: u32 = 3;

/// A thumbnail of `image` with boxes in these colours.
pub(super) fn boxed(view: View, image: &RgbImage, boxes: &[(OrientedBox, usize)]) -> RgbImage {
    let mut picture = view.of(image);
    for &(outline, colour) in boxes.iter() {
        draw_box(&mut picture, view.place_turned(outline), colour, "");
    }
    picture
}

/// A dot on the centre of each supporting patch, whose area shows its weight.
pub(super) fn dots(view: View, image: &RgbImage, finding: &Finding) -> RgbImage {
    let mut picture = view.of(image);
    imageops::colorops::brighten_in_place(&mut picture, -50);
    let strongest = finding.patches().next().map_or(1.0, |patch| patch.share);
    for patch in finding.patches() {
        let [x, y] = view.place(patch.rect).centre();
        let radius = (5.5 * (patch.share / strongest).sqrt()).max(0.8);
        let span = |middle: f32| (middle - radius) as u32..((middle + radius).ceil() as u32).min(THUMBNAIL);
        for (column, row) in span(x).flat_map(|column| span(y).map(move |row| (column, row))) {
            if (column as f32 + 0.5 - x).hypot(row as f32 + 0.5 - y) <= radius {
                picture.put_pixel(column, row, class_colour(ORANGE));
            }
        }
    }
    picture
}

/// The strongest patches, row by row.
pub(super) fn mosaic(image: &RgbImage, finding: &Finding) -> RgbImage {
    let mut picture = RgbImage::from_pixel(THUMBNAIL, THUMBNAIL, [255; 3].into());
    let pitch = (THUMBNAIL + 2) / MOSAIC;
    for (patch, place) in finding.patches().zip(0..MOSAIC * MOSAIC) {
        let tile = View::new(patch.rect.centre(), patch.rect.w, pitch - 2).of(image);
        imageops::replace(&mut picture, &tile, (place % MOSAIC * pitch).into(), (place / MOSAIC * pitch).into());
    }
    picture
}

/// The image lit by its support, tinted inside the mask, with the backprojection box.
pub(super) fn masked(view: View, image: &RgbImage, mask: &Mask) -> RgbImage {
    let mut picture = view.of(image);
    for (column, row, pixel) in picture.enumerate_pixels_mut() {
        let [x, y] = view.source(column, row);
        let (light, tint) = if mask.contains(x, y) { (0.75, 0.25) } else { (0.3 + mask.at(x, y), 0.0) };
        pixel.apply2(&class_colour(PINK), |own, pink| (f32::from(own) * light + f32::from(pink) * tint) as u8);
    }
    draw_box(&mut picture, view.place(mask.rect()), PINK, "");
    picture
}
