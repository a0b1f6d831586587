//! The channels of a box alone, stretched to a square, for comparing one thing with another.

use image::RgbImage;
use image::imageops::{self, FilterType};

use super::pyramid::Pyramid;
use super::window::{self, BLANK, Window};
use super::{Area, Channels, Grid, Level, channels};
use crate::parallel::{Threads, vectorised};
use crate::{Frame, Rect};

/// The side of the square, in pixels.
pub(crate) const SIDE: u32 = 40;

/// Part of a frame, stretched to the square. Beyond the frame's edge, its last pixel repeats.
pub(crate) fn close_up(frame: &Frame, part: Rect) -> RgbImage {
    let [left, top, right, bottom] = part.edges().map(|edge| edge.round() as i64);
    let within = |at: i64, side: u32| at.clamp(0, i64::from(side) - 1) as usize;
    let mut crop = RgbImage::new((right - left).max(1) as u32, (bottom - top).max(1) as u32);
    let mut scratch = Vec::new();
    for (y, pixels) in (top..).zip(crop.rows_mut()) {
        let row = frame.rgb_row(within(y, frame.height()), &mut scratch);
        for (x, pixel) in (left..).zip(pixels) {
            pixel.0 = row[within(x, frame.width())];
        }
    }
    imageops::resize(&crop, SIDE, SIDE, FilterType::Triangle)
}

/// The standard channels of a whole picture, at its own scale.
pub(crate) fn cells(picture: &RgbImage) -> Grid {
    let level = Level(0);
    let mut pyramid = Pyramid::default();
    pyramid.build(&picture.into(), &(level..=level), Threads::One);
    let mut grid = Grid::default();
    let area = Area::sized(level.cells(pyramid.size));
    channels::compute(&pyramid, Channels::Standard, level, area, &mut grid, Threads::One);
    grid
}

/// A window that just covers `canvas`, which is [`SIDE`] pixels each way.
pub(crate) fn of(canvas: &RgbImage) -> Window {
    let side = SIDE as i32;
    let grid = cells(canvas);
    // A window is wider than its box.
    let near = side * 8 * (window::CONTEXT - 32) / window::CONTEXT;
    let far = 16 * side - near;
    let mut window = BLANK;
    vectorised!(simd => window::sample(simd, &grid, [near, near, far, far], &mut window));
    window
}
