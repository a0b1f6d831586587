//! Small pictures: of the part of an image around a box, or of the whole.

use image::RgbImage;
use image::imageops::{self, FilterType};

use crate::images::bounds;
use crate::{OrientedBox, Rect};

/// The side of a thumbnail in pixels.
pub(crate) const THUMBNAIL: u32 = 172;
/// How much wider than its box a view is.
const CONTEXT: f32 = 1.8;

/// A square of an image, and the size that it is shown at.
#[derive(Clone, Copy)]
pub(crate) struct View {
    square: Rect,
    pixels: u32,
}

impl View {
    /// A thumbnail of `rect` and its surroundings.
    pub fn around(rect: Rect) -> Self {
        Self::new(rect.centre(), (CONTEXT * rect.w.max(rect.h)).max(8.0), THUMBNAIL)
    }

    /// Shows `side` pixels of the image in `pixels` of its own.
    pub fn new(centre: [f32; 2], side: f32, pixels: u32) -> Self {
        let [left, top] = centre.map(|centre| (centre - side / 2.0).round());
        Self { square: Rect::new(left, top, side.ceil(), side.ceil()), pixels }
    }

    /// Where a box of the image lies in the picture.
    pub fn place(&self, Rect { x, y, w, h }: Rect) -> Rect {
        let zoom = self.pixels as f32 / self.square.w;
        Rect::new((x - self.square.x) * zoom, (y - self.square.y) * zoom, w * zoom, h * zoom)
    }

    /// Where a turned box of the image lies in the picture.
    pub fn place_turned(&self, outline: OrientedBox) -> OrientedBox {
        OrientedBox { unturned: self.place(outline.unturned), ..outline }
    }

    /// The point of the image that the middle of a pixel of the picture shows.
    pub fn source(&self, column: u32, row: u32) -> [f32; 2] {
        let along = |pixel: u32| (pixel as f32 + 0.5) * self.square.w / self.pixels as f32;
        [self.square.x + along(column), self.square.y + along(row)]
    }

    /// The picture. What lies beyond the image's edge is grey.
    pub fn of(&self, image: &RgbImage) -> RgbImage {
        let seen = self.square.intersection(&bounds(image));
        let mut picture = RgbImage::from_pixel(self.pixels, self.pixels, [128; 3].into());
        let crop = imageops::crop_imm(image, seen.x as u32, seen.y as u32, seen.w as u32, seen.h as u32);
        let to = self.place(seen);
        let scaled = imageops::resize(&*crop, to.w.ceil() as u32, to.h.ceil() as u32, FilterType::Triangle);
        imageops::replace(&mut picture, &scaled, to.x as i64, to.y as i64);
        picture
    }
}
