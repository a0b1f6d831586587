//! Moves a peak to the mode of the votes around it, in x, y and scale, and gives it its plane's box.

use fearless_simd::{i32x8, prelude::*, u32x8};

use super::Layer;
use super::regress::{clip, place};
use crate::detect::hypothesis::{BANDWIDTH_SQUARED, GROWTH, Hypothesis, KERNEL_RADIUS, SHIFT_STEPS, TRAVEL};
use crate::detect::plan::Tile;
use crate::features::Area;
use crate::model::Spec;

/// Added to an offset so that sums stay unsigned. Offsets are in 1/16 of a cell or level.
const BIAS: i32 = 48;

#[inline(always)]
fn total<S: Simd>(lanes: u32x8<S>) -> u32 {
    lanes.to_array().iter().sum()
}

#[cold]
fn padded(row: &[u32]) -> [u32; 8] {
    std::array::from_fn(|lane| row.get(lane).copied().unwrap_or(0))
}

#[inline(always)]
pub(crate) fn shift<S: Simd>(simd: S, spec: &Spec, tiles: &[Tile], layers: &[Layer], hypothesis: &mut Hypothesis) {
    let index = hypothesis.tile as usize;
    let own = &tiles[index];
    // Votes are scaled to the peak's and capped at 12 bits, so that no sum below can overflow.
    let damping = (32 - hypothesis.votes.leading_zeros()).saturating_sub(12);
    let start = hypothesis.peak_centre();
    let mut at = start;
    let mut scale = 0;
    for _ in 0..SHIFT_STEPS {
        let mut mass = u32x8::splat(simd, 0);
        let mut sums = [u32x8::splat(simd, 0); 3];
        for near in index.saturating_sub(1)..tiles.len().min(index + 2) {
            let tile = &tiles[near];
            let area = tiles[near].hough;
            let votes = &layers[near].hough[hypothesis.plane as usize * area.len()..];
            let ds = 16 * (near as i32 - index as i32) - scale;
            let [x, y] = at.map(|position| (i64::from(position) * own.level.pitch() / tile.level.pitch()) as i32);
            let covered = Area { x: x >> 4, y: y >> 4, w: 1, h: 1 }.grown(KERNEL_RADIUS).within(area);
            // A lane for each column. Those past the last get no weight.
            let lane = i32x8::from_fn(simd, |lane| lane as i32);
            let dx = lane * 16 + (16 * covered.x + 8 - x);
            let height =
                lane.simd_lt(covered.w).select(-(dx * dx) + (BANDWIDTH_SQUARED - 2 * ds * ds), i32x8::splat(simd, 0));
            let [mut weights, mut down] = [u32x8::splat(simd, 0); 2];
            for cy in (covered.y..covered.bottom()).filter(|_| covered.w > 0) {
                let dy = 16 * cy + 8 - y;
                let row = &votes[area.index(covered.x, cy)..];
                let row = row.first_chunk().copied().unwrap_or_else(|| padded(row));
                let kernel = (height - dy * dy).max(0).bitcast::<u32x8<S>>() >> 4;
                let weight = kernel * (u32x8::load_array(simd, row) >> damping).min(4095);
                weights += weight;
                down += weight * (dy + BIAS) as u32;
            }
            mass += weights;
            sums[0] += weights * (dx + BIAS).bitcast::<u32x8<S>>();
            sums[1] += down;
            sums[2] += weights * (ds + BIAS) as u32;
        }
        let mass = total(mass);
        if mass == 0 {
            break;
        }
        let step = [total(sums[0]), total(sums[1]), total(sums[2])].map(|sum| ((sum + mass / 2) / mass) as i32 - BIAS);
        if step == [0; 3] {
            break;
        }
        at = [0, 1].map(|axis| (at[axis] + step[axis]).clamp((start[axis] - TRAVEL).max(0), start[axis] + TRAVEL));
        scale = (scale + step[2]).clamp(-16, 16);
    }
    give_box(spec, own, at, scale, hypothesis);
}

/// Gives a hypothesis its plane's box, centred `at` so many 1/16 of a Hough cell, and `scale` / 16 of a level larger.
#[inline(always)]
pub(crate) fn give_box(spec: &Spec, tile: &Tile, at: [i32; 2], scale: i32, hypothesis: &mut Hypothesis) {
    let plane = &spec.planes[hypothesis.plane as usize];
    let [w, h] = plane.shape.map(|side| (i32::from(side) * (1024 + GROWTH * spec.level_spacing() * scale)) >> 7);
    let [x, y] = at.map(|position| 4 * position);
    if spec.is_oriented() {
        hypothesis.edges = place([2 * x, 2 * y], [2 * w, 2 * h], tile.extent);
        hypothesis.angle = plane.steps();
    } else {
        hypothesis.edges = clip([x - w, y - h, x + w, y + h], tile.extent);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::plan::Plan;
    use crate::model::random;

    #[test]
    fn a_peak_moves_towards_the_votes_beside_it_and_on_the_next_level() {
        let model = random::model(0).serving().clone();
        let plan = Plan::new(&model, [400, 400], model.spec.unit.into()..=400.0, usize::MAX);
        let tiles = &plan.batches[0];
        let peak = Hypothesis { peak: [30, 30], tile: 1, votes: 4000, ..Default::default() };
        let shifted = |votes: &[(usize, i32, i32)]| {
            let empty = |tile: &Tile| Layer { hough: vec![0; tile.hough.len()], ..Layer::default() };
            let mut layers = Vec::from_iter(tiles.iter().map(empty));
            let mut peak = peak;
            for &(tile, x, y) in votes.iter() {
                layers[tile].hough[tiles[tile].hough.index(x, y)] = 1000;
            }
            crate::parallel::vectorised!(simd => shift(simd, &model.spec, tiles, &layers, &mut peak));
            let [left, top, right, bottom] = peak.edges;
            [(left + right) / 2, (top + bottom) / 2, right - left]
        };
        // A Hough cell is 64 of an edge's units.
        let [x, y, width] = shifted(&[(1, 30, 30)]);
        assert_eq!([x, y], [30 * 64 + 32; 2]);
        assert_eq!(shifted(&[(1, 30, 30), (1, 31, 30)]), [x + 32, y, width]);
        let coarser = shifted(&[(1, 30, 30), (2, 25, 25)])[2] as f32 / width as f32;
        assert!((1.06..1.11).contains(&coarser), "{coarser}");
    }
}
