//! The first head moves a proposal's edges onto its object.

use fearless_simd::Simd;

use crate::detect::hypothesis::{Hypothesis, LEAST_EXTENT, RADIAN};
use crate::detect::plan::Tile;
use crate::features::Grid;
use crate::features::turned::{self, TURN};
use crate::features::window::{self, FACTS, Window};
use crate::model::Spec;
use crate::model::head::{Head, ONE, TURN_OUTPUTS, limit_moves};

/// Keeps a box inside a level of this `extent`, and not too thin.
#[inline(always)]
pub(super) fn clip(mut edges: [i32; 4], extent: [i32; 2]) -> [i32; 4] {
    for axis in 0..2 {
        edges[axis] = edges[axis].min(extent[axis] - LEAST_EXTENT).max(0);
        edges[axis + 2] = edges[axis + 2].min(extent[axis]).max(edges[axis] + LEAST_EXTENT);
    }
    edges
}

/// The edges of a turned box, given twice its centre. That stays inside the level, and the box not too thin.
#[inline(always)]
pub(super) fn place(centre: [i32; 2], size: [i32; 2], extent: [i32; 2]) -> [i32; 4] {
    let [w, h] = size.map(|side| side.max(LEAST_EXTENT));
    let left = (centre[0].min(2 * extent[0]).max(0) - w) >> 1;
    let top = (centre[1].min(2 * extent[1]).max(0) - h) >> 1;
    [left, top, left + w, top + h]
}

/// Fills `window` with what the heads see of a hypothesis.
#[inline(always)]
pub(crate) fn describe<S: Simd>(simd: S, spec: &Spec, grid: &Grid, hypothesis: &Hypothesis, window: &mut Window) {
    if spec.is_oriented() {
        turned::sample(simd, grid, hypothesis.edges, hypothesis.angle, window);
    } else {
        window::sample(simd, grid, hypothesis.edges, window);
    }
    add_facts(hypothesis, window);
}

/// Fills the cell that describes the hypothesis rather than its pixels.
#[inline(always)]
pub(super) fn add_facts(&Hypothesis { edges, votes, plane, .. }: &Hypothesis, window: &mut Window) {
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
    if head.outputs == TURN_OUTPUTS {
        return regress_turned(head, tile, window, hypothesis);
    }
    let mut sums = [0; 4];
    head.add(0..head.trees.len(), window, &mut sums);
    let edges = hypothesis.edges;
    let steps = steps(sums, edges);
    hypothesis.edges = clip([0, 1, 2, 3].map(|edge| edges[edge] + steps[edge]), tile.extent);
}

/// How far each edge moves.
#[inline(always)]
fn steps(sums: [i32; 4], edges: [i32; 4]) -> [i32; 4] {
    let moves = limit_moves(sums);
    [0, 1, 2, 3].map(|edge| (moves[edge] * (edges[edge % 2 + 2] - edges[edge % 2])) >> 12)
}

/// The edges move along the box's own axes, and it then turns about its new centre.
#[inline(always)]
fn regress_turned(head: &Head, tile: &Tile, window: &Window, hypothesis: &mut Hypothesis) {
    let mut sums = [0; TURN_OUTPUTS];
    head.add(0..head.trees.len(), window, &mut sums);
    let [moves @ .., turn] = sums;
    let [left, top, right, bottom] = hypothesis.edges;
    let [w, h] = [right - left, bottom - top];
    let steps = steps(moves, hypothesis.edges);
    let [across, down] = [steps[0] + steps[2], steps[1] + steps[3]];
    let [cos, sin] = turned::axis(hypothesis.angle);
    let x = left + right + ((across * cos - down * sin) >> 12);
    let y = top + bottom + ((across * sin + down * cos) >> 12);
    hypothesis.edges = place([x, y], [w + steps[2] - steps[0], h + steps[3] - steps[1]], tile.extent);
    // This is `turn_scale` in 1/256, so the product stays under 2²⁹.
    let scale = 1024 * w.min(h) / (w + h);
    let turn = (turn.clamp(-ONE, ONE) * scale * RADIAN + (1 << 19)) >> 20;
    hypothesis.angle = hypothesis.angle.wrapping_add_signed(turn) % TURN;
}
