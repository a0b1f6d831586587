//! From a frame to 16 channels a cell at every scale, for training and detection alike.
//!
//! The files here are the CPU twins of the shaders of the same name.

pub(crate) mod channels;
mod level;
pub(crate) mod pyramid;
mod resample;
pub(crate) mod window;

pub(crate) use level::{Area, Level};

/// Channels in a cell: Y, U, V, gradient magnitude, 4 signed gradients and 8 orientations.
pub(crate) const CHANNELS: usize = 16;

/// The channels of 2×2 pixels of a level.
pub(crate) type Cell = [u8; CHANNELS];

/// The cells of part of a level, row by row. Cells beyond the level's edge are zero.
#[derive(Clone, Default)]
pub(crate) struct Grid {
    /// Which of the level's cells these are.
    pub area: Area,
    pub cells: Vec<Cell>,
}

impl Grid {
    /// The cells from (`x`, `y`) of the level onwards.
    #[inline(always)]
    pub fn from(&self, x: i32, y: i32) -> &[Cell] {
        &self.cells[self.area.index(x, y)..]
    }
}
