//! Moves a peak to the mode of the votes around it, in x, y and scale, and gives it its plane's box.

use super::Layer;
use super::regress::clip;
use crate::detect::hypothesis::{Hypothesis, KERNEL_RADIUS, SHIFT_STEPS, TRAVEL};
use crate::detect::plan::Tile;
use crate::model::Spec;

/// Added to an offset so that sums stay unsigned. Offsets are in 1/16 of a cell or level.
const BIAS: i32 = 48;

#[inline(always)]
pub(crate) fn shift(spec: &Spec, tiles: &[Tile], layers: &[Layer], hypothesis: &mut Hypothesis) {
    let index = hypothesis.tile as usize;
    let own = &tiles[index];
    // Votes are scaled to the peak's and capped at 12 bits, so that no sum below can overflow.
    let damping = (32 - hypothesis.votes.leading_zeros()).saturating_sub(12);
    let start = hypothesis.peak.map(|cell| 16 * cell + 8);
    let (mut at, mut scale) = (start, 0);
    for _ in 0..SHIFT_STEPS {
        let (mut mass, mut sums) = (0, [0u32; 3]);
        for near in index.saturating_sub(1)..tiles.len().min(index + 2) {
            let (tile, area) = (&tiles[near], tiles[near].hough);
            let votes = &layers[near].hough[hypothesis.plane as usize * area.len()..];
            let ds = 16 * (near as i32 - index as i32) - scale;
            let [x, y] = at.map(|position| (i64::from(position) * own.level.pitch() / tile.level.pitch()) as i32);
            for cy in ((y >> 4) - KERNEL_RADIUS).max(area.y)..((y >> 4) + KERNEL_RADIUS + 1).min(area.bottom()) {
                for cx in ((x >> 4) - KERNEL_RADIUS).max(area.x)..((x >> 4) + KERNEL_RADIUS + 1).min(area.right()) {
                    let (dx, dy) = (16 * cx + 8 - x, 16 * cy + 8 - y);
                    let kernel = (1600 - dx * dx - dy * dy - 2 * ds * ds).max(0) as u32 >> 4;
                    let weight = kernel * (votes[area.index(cx, cy)] >> damping).min(4095);
                    mass += weight;
                    for (sum, offset) in sums.iter_mut().zip([dx, dy, ds]) {
                        *sum += weight * (offset + BIAS) as u32;
                    }
                }
            }
        }
        if mass == 0 {
            break;
        }
        let step = sums.map(|sum| ((sum + mass / 2) / mass) as i32 - BIAS);
        at = [0, 1].map(|axis| (at[axis] + step[axis]).clamp((start[axis] - TRAVEL).max(0), start[axis] + TRAVEL));
        scale = (scale + step[2]).clamp(-16, 16);
    }
    // A level is about 44/256 larger than the one before.
    let [w, h] = spec.planes[hypothesis.plane as usize].shape.map(|side| (i32::from(side) * (1024 + 11 * scale)) >> 7);
    let [x, y] = at.map(|position| 4 * position);
    hypothesis.edges = clip([x - w, y - h, x + w, y + h], own.extent);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::plan::Plan;
    use crate::model::random;

    #[test]
    fn a_peak_moves_towards_the_votes_beside_it_and_on_the_next_level() {
        let model = random::model(0).0;
        let plan = Plan::new(&model, [400, 400], model.spec.unit.into()..=400.0, usize::MAX);
        let (tiles, peak) =
            (&plan.batches[0], Hypothesis { peak: [30, 30], tile: 1, votes: 4000, ..Default::default() });
        let shifted = |votes: &[(usize, i32, i32)]| {
            let empty = |tile: &Tile| Layer { hough: vec![0; tile.hough.len()], ..Layer::default() };
            let (mut layers, mut peak) = (Vec::from_iter(tiles.iter().map(empty)), peak);
            votes.iter().for_each(|&(tile, x, y)| layers[tile].hough[tiles[tile].hough.index(x, y)] = 1000);
            shift(&model.spec, tiles, &layers, &mut peak);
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
