//! The first head moves a proposal's edges onto its object.

use fearless_simd::Simd;

use crate::detect::hypothesis::{Hypothesis, LEAST_EXTENT};
use crate::detect::plan::Tile;
use crate::features::Grid;
use crate::features::window::{self, FACTS, Window};
use crate::model::head::{Head, limit_moves};

/// Keeps a box inside a level of this `extent`, and not too thin.
#[inline(always)]
pub(super) fn clip(mut edges: [i32; 4], extent: [i32; 2]) -> [i32; 4] {
    for axis in 0..2 {
        edges[axis] = edges[axis].min(extent[axis] - LEAST_EXTENT).max(0);
        edges[axis + 2] = edges[axis + 2].min(extent[axis]).max(edges[axis] + LEAST_EXTENT);
    }
    edges
}

/// Fills `window` with what the heads see of a hypothesis.
#[inline(always)]
pub(crate) fn describe<S: Simd>(simd: S, grid: &Grid, hypothesis: &Hypothesis, window: &mut Window) {
    let Hypothesis { edges, votes, plane, .. } = *hypothesis;
    window::sample(simd, grid, edges, window);
    let w = edges[2] - edges[0];
    let h = edges[3] - edges[1];
    // Eight times the base 2 logarithm, linear within an octave.
    let octave = (votes | 8).ilog2();
    let log_votes = 8 * octave + ((votes >> (octave - 3)) & 7);
    let facts = [log_votes as u8, (255 * w / (w + h)) as u8, ((w + h) >> 4).min(255) as u8, plane as u8];
    window[FACTS][..4].copy_from_slice(&facts);
}

#[inline(always)]
pub(crate) fn regress(head: &Head, tile: &Tile, window: &Window, hypothesis: &mut Hypothesis) {
    let mut sums = [0; 4];
    head.add(0..head.trees.len(), window, &mut sums);
    let moves = limit_moves(sums);
    let edges = hypothesis.edges;
    let moved = [0, 1, 2, 3].map(|edge| edges[edge] + ((moves[edge] * (edges[edge % 2 + 2] - edges[edge % 2])) >> 12));
    hypothesis.edges = clip(moved, tile.extent);
}
