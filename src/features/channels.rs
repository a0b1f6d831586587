//! A level's cells, in strips and blocks, for any set of channels.

use serde::{Deserialize, Serialize};

use super::pyramid::Pyramid;
use super::resample::Resampler;
use super::{Area, CHANNELS, Grid, Level, gall, standard};
use crate::parallel::{Threads, vectorised};

/// Cells on each side that a cell's value depends on.
pub(crate) const HALO: i32 = 2;
/// Columns of cells in a block, halo included. Its recent rows then stay in a first-level cache of 32 kB.
pub(super) const BLOCK: usize = 96;
/// Rows of cells that one task makes. Each task repeats the halo, which is a tenth of this.
const ROWS_A_TASK: usize = 40;

/// What the cells hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Channels {
    /// Y, U, V, gradient magnitude, 4 signed gradients and 8 orientations.
    #[default]
    Standard,
    /// The same, with the dominant orientations as bits in place of Y.
    Dominant,
    /// Lab, first and second derivatives and 9 orientations: max-filtered in one bank and min-filtered in another.
    Gall,
}

impl Channels {
    /// How many cells each 2×2 pixels get.
    pub(crate) fn banks(self) -> usize {
        1 + usize::from(self == Self::Gall)
    }
}

/// Fills `grid` with the cells of `area` at `level`.
pub(crate) fn compute(pyramid: &Pyramid, set: Channels, level: Level, area: Area, grid: &mut Grid, threads: Threads) {
    grid.area = area;
    grid.banks = set.banks();
    let banks = grid.banks;
    let pitch = grid.pitch();
    grid.cells.resize(area.len() * banks, [0; CHANNELS]);
    let inside = Area::sized(level.cells(pyramid.size));
    let height = (area.h as usize).div_ceil((area.h as usize / ROWS_A_TASK).max(1));
    threads.chunks(&mut grid.cells, pitch * height, |task, cells| {
        let strip = Area { y: area.y + (task * height) as i32, h: (cells.len() / pitch) as i32, ..area };
        let live = strip.within(inside);
        for (line, row) in cells.chunks_exact_mut(area.w as usize).enumerate() {
            if live.contains(live.x, strip.y + (line / banks) as i32) {
                row[..(live.x - area.x) as usize].fill([0; CHANNELS]);
                row[(live.right() - area.x) as usize..].fill([0; CHANNELS]);
            } else {
                row.fill([0; CHANNELS]);
            }
        }
        let width = BLOCK as i32 - 2 * HALO;
        for x in (live.x..live.right()).step_by(width as usize).filter(|_| live.h > 0) {
            let block = Area { x, w: width, ..live }.within(live);
            let cells = &mut cells[(block.y - strip.y) as usize * pitch + (x - strip.x) as usize..];
            if set == Channels::Gall {
                vectorised!(simd => gall::compute_block(simd, pyramid, level, block, cells, area.w as usize));
            } else {
                vectorised!(simd => standard::compute_block(simd, pyramid, level, block, cells, pitch));
            }
        }
        if set == Channels::Dominant {
            for cell in cells {
                standard::mark_dominant(cell);
            }
        }
    });
}

/// For the columns of `cells`: a sampler of their pixels' luma with one more on each side, and one of their colour.
#[inline(always)]
pub(super) fn samplers(pyramid: &Pyramid, level: Level, cells: Area) -> (Resampler<'_>, Resampler<'_>) {
    let octaves = &pyramid.octaves[level.octave()..];
    let columns = cells.w as usize;
    (
        Resampler::new(&octaves[0], level.step(), 2 * cells.x - 1, 2 * columns + 2),
        Resampler::new(&octaves[1], level.step(), cells.x, columns),
    )
}
