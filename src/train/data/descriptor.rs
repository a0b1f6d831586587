//! The channels of a box alone, stretched to a square, for comparing one thing with another.

use image::RgbImage;

use crate::features::pyramid::Pyramid;
use crate::features::window::{self, BLANK, Window};
use crate::features::{Area, Channels, Grid, Level, channels};
use crate::parallel::{Threads, vectorised};

/// The side of the square, in pixels.
pub(crate) const SIDE: u32 = 40;

/// A window that just covers `canvas`, which is [`SIDE`] pixels each way.
pub(crate) fn of(canvas: &RgbImage) -> Window {
    let side = SIDE as i32;
    let mut pyramid = Pyramid::default();
    pyramid.build(&canvas.into(), &(Level(0)..=Level(0)), Threads::One);
    let mut grid = Grid::default();
    channels::compute(&pyramid, Channels::Standard, Level(0), Area::sized([side / 2; 2]), &mut grid, Threads::One);
    // A window is wider than its box.
    let near = side * 8 * (window::CONTEXT - 32) / window::CONTEXT;
    let far = 16 * side - near;
    let mut window = BLANK;
    vectorised!(simd => window::sample(simd, &grid, [near, near, far, far], &mut window));
    window
}
