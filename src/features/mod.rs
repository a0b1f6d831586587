//! From a frame to cells of channels at every scale, for training and detection alike.
//!
//! The files here are the CPU twins of the shaders of the same name.

pub(crate) mod channels;
pub(crate) mod descriptor;
pub(crate) mod edges;
pub(crate) mod gall;
mod level;
pub(crate) mod pyramid;
mod resample;
pub(crate) mod standard;
pub(crate) mod turned;
pub(crate) mod window;

pub use channels::Channels;
pub(crate) use level::{Area, Level};

/// Channels in a cell.
pub(crate) const CHANNELS: usize = 16;

/// The channels of 2×2 pixels of a level.
pub(crate) type Cell = [u8; CHANNELS];

/// The cells of part of a level, row by row. Cells beyond the level's edge are zero.
#[derive(Clone, Default)]
pub(crate) struct Grid {
    /// Which of the level's cells these are.
    pub area: Area,
    /// Rows of cells for each row of the level.
    pub banks: usize,
    pub cells: Vec<Cell>,
}

impl Grid {
    /// Cells from one row of the level to the next.
    #[inline(always)]
    pub fn pitch(&self) -> usize {
        self.area.w as usize * self.banks
    }

    /// The place of cell (`x`, `y`) of the level, in the first bank.
    #[inline(always)]
    pub fn index(&self, x: i32, y: i32) -> usize {
        (y - self.area.y) as usize * self.pitch() + (x - self.area.x) as usize
    }

    /// The cells from (`x`, `y`) of the level onwards.
    #[inline(always)]
    pub fn from(&self, x: i32, y: i32) -> &[Cell] {
        &self.cells[self.index(x, y)..]
    }
}
