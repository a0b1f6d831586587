//! The fixed-size feature window that the heads see of a box.

use fearless_simd::{prelude::*, u8x16, u8x32, u16x16};

use super::{CHANNELS, Cell, Grid};

/// Samples along each side of the finest grid.
pub(crate) const SIDE: usize = 16;
/// The first cell and the side of each grid. A coarser grid holds 2×2 means of the one before.
pub(crate) const GRIDS: [(usize, usize); 3] = [(0, 16), (256, 8), (320, 4)];
/// The cell that describes the hypothesis rather than its pixels.
pub(crate) const FACTS: usize = 336;
/// A cell of zeros. A split against it tests one value alone.
pub(crate) const ZERO: usize = 337;
pub(crate) const CELLS: usize = 338;
/// The window's side over the box's, in 1/32.
pub(crate) const CONTEXT: i32 = 44;

pub(crate) type Window = [Cell; CELLS];

pub(crate) const BLANK: Window = [[0; CHANNELS]; CELLS];

/// Twice the distance of a sample from the middle of a box that is `side` long.
#[inline(always)]
pub(super) fn spread(index: i32, side: i32) -> i32 {
    ((2 * index - 15) * side * CONTEXT) >> 9
}

/// For each sample between two edges: the cells on either side, counted from `first`, and the second's share in 1/16.
#[inline(always)]
fn taps(near: i32, far: i32, first: i32, count: i32) -> [(usize, usize, u16); SIDE] {
    let mut taps = [(0, 0, 0); SIDE];
    for (index, tap) in (0..).zip(&mut taps) {
        let position = ((near + far + spread(index, far - near)) >> 2) - 8;
        let cell = |next: i32| ((position >> 4) + next - first).min(count - 1).max(0) as usize;
        *tap = (cell(0), cell(1), (position & 15) as u16);
    }
    taps
}

#[inline(always)]
pub(super) fn wide<S: Simd>(simd: S, cell: &Cell) -> u16x16<S> {
    let bytes = u8x16::load_array_ref(simd, cell);
    bytes.combine(bytes).widen().0
}

#[inline(always)]
pub(super) fn store_two<S: Simd>(first: u16x16<S>, second: u16x16<S>, cells: &mut [Cell]) {
    let bytes: u8x32<S> = first.relaxed_narrow(second);
    bytes.store_slice(cells[..2].as_flattened_mut());
}

/// Fills the grids of `window` for a box whose `edges` are in 1/16 of a level pixel.
#[inline(always)]
pub(crate) fn sample<S: Simd>(simd: S, grid: &Grid, edges: [i32; 4], window: &mut Window) {
    let area = grid.area;
    let columns = taps(edges[0], edges[2], area.x, area.w);
    let stride = grid.pitch();
    let mut shares = [[u16x16::splat(simd, 0); 2]; SIDE];
    for (shares, (_, _, across)) in shares.iter_mut().zip(columns) {
        *shares = [u16x16::splat(simd, 16 - across), u16x16::splat(simd, across)];
    }
    for (y, (top, bottom, down)) in taps(edges[1], edges[3], area.y, area.h).into_iter().enumerate() {
        let top = &grid.cells[top * stride..][..stride];
        let bottom = &grid.cells[bottom * stride..][..stride];
        for (x, two) in columns.as_chunks::<2>().0.iter().enumerate() {
            let mut values = [u16x16::splat(simd, 0); 2];
            for ((value, &(left, right, _)), &[near, far]) in values.iter_mut().zip(two).zip(&shares[2 * x..]) {
                let upper = wide(simd, &top[left]) * near + wide(simd, &top[right]) * far;
                let lower = wide(simd, &bottom[left]) * near + wide(simd, &bottom[right]) * far;
                *value = (upper * (16 - down) + lower * down + 128) >> 8;
            }
            store_two(values[0], values[1], &mut window[y * SIDE + 2 * x..]);
        }
    }
    pool(simd, window);
}

/// The same at a fifth of the cost: each sample is its nearest cell.
#[inline(always)]
pub(crate) fn sample_nearest<S: Simd>(simd: S, grid: &Grid, edges: [i32; 4], window: &mut Window) {
    let area = grid.area;
    let pitch = grid.pitch();
    let nearest = |(before, after, share): (usize, usize, u16)| if share < 8 { before } else { after };
    let columns = taps(edges[0], edges[2], area.x, area.w).map(nearest);
    let rows = taps(edges[1], edges[3], area.y, area.h).map(nearest);
    for (samples, row) in window.as_chunks_mut::<SIDE>().0.iter_mut().zip(rows) {
        let cells = &grid.cells[row * pitch..][..pitch];
        for (sample, column) in samples.iter_mut().zip(columns) {
            *sample = cells[column];
        }
    }
    pool(simd, window);
}

/// Fills the coarser grids from the finest.
#[inline(always)]
pub(super) fn pool<S: Simd>(simd: S, window: &mut Window) {
    for step in 0..GRIDS.len() - 1 {
        let (finer, finer_side) = GRIDS[step];
        let (first, side) = GRIDS[step + 1];
        for index in (0..side * side).step_by(2) {
            let mut means = [u16x16::splat(simd, 2); 2];
            for (next, mean) in means.iter_mut().enumerate() {
                let corner = finer + 2 * (index / side * finer_side + index % side + next);
                for offset in [0, 1, finer_side, finer_side + 1] {
                    *mean += wide(simd, &window[corner + offset]);
                }
            }
            store_two(means[0] >> 2, means[1] >> 2, &mut window[first + index..]);
        }
    }
}
