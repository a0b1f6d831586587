//! The gate takes a rough look at a bare peak. Most are plainly no object, and go no further.

use fearless_simd::Simd;

use super::{mean_shift, regress};
use crate::detect::hypothesis::Hypothesis;
use crate::detect::plan::Tile;
use crate::features::Grid;
use crate::features::window::{self, Window};
use crate::model::{ServingModel, Spec};

/// Fills `window` with what the gate sees: the plane's box on the peak's own cell.
#[inline(always)]
pub(crate) fn describe<S: Simd>(
    simd: S,
    spec: &Spec,
    tile: &Tile,
    grid: &Grid,
    peak: &Hypothesis,
    window: &mut Window,
) {
    let mut bare = *peak;
    mean_shift::give_box(spec, tile, peak.peak_centre(), 0, &mut bare);
    if spec.is_oriented() {
        regress::describe(simd, spec, grid, &bare, window);
    } else {
        window::sample_nearest(simd, grid, bare.edges, window);
        regress::add_facts(&bare, window);
    }
}

#[inline(always)]
pub(crate) fn passes<S: Simd>(
    simd: S,
    model: &ServingModel,
    tile: &Tile,
    grid: &Grid,
    peak: &Hypothesis,
    window: &mut Window,
) -> bool {
    let Some(gate) = &model.heads.gate else { return true };
    describe(simd, &model.spec, tile, grid, peak, window);
    let mut sum = [0];
    gate.head.add(0..gate.head.trees.len(), window, &mut sum);
    sum[0] >= gate.least
}
