//! The patches and votes behind a hypothesis: equation 24 of Gall, Razavi and Van Gool.

use std::collections::BTreeMap;

use super::refine::Candidate;
use crate::Rect;
use crate::detect::cpu::Layer;
use crate::detect::hypothesis::{BLOCK, KERNEL_RADIUS};
use crate::detect::plan::Tile;
use crate::features::{Area, Level};
use crate::model::ServingModel;

/// Level pixels along the side of a Hough cell.
const HOUGH_CELL: i32 = 4;
/// The radius of mean shift's kernel, in level pixels.
const RADIUS: i32 = HOUGH_CELL * KERNEL_RADIUS + HOUGH_CELL / 2;

/// A part of the image that voted for a box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Patch {
    /// The pixels that the trees saw.
    pub rect: Rect,
    /// Its share of the box's support.
    pub share: f32,
}

/// What voted for one hypothesis.
#[derive(Clone, Default)]
pub(crate) struct Support {
    /// The width and height of the image.
    pub frame: [u32; 2],
    pub level: Level,
    /// Half a patch's side, in level pixels.
    pub radius: i32,
    /// Each patch's centre in level pixels, and its share of the weight. The strongest comes first.
    pub shares: Vec<([i32; 2], f32)>,
    /// The weight of each vote that contributed, by its index in the forest.
    pub votes: BTreeMap<u32, u8>,
}

impl Support {
    pub fn patches(&self) -> impl ExactSizeIterator<Item = Patch> {
        self.shares.iter().map(|&([x, y], share)| {
            let edges = [x - self.radius, y - self.radius, x + self.radius, y + self.radius];
            Patch { rect: Rect::from_edges(edges.map(|edge| edge as f32 * self.level.shrink())), share }
        })
    }

    /// Equations 25 and 26: the share of its votes, by weight, that support `other` too.
    pub fn similarity(&self, other: &Self) -> f32 {
        let weight = |(_, &weight): (&u32, &u8)| f32::from(weight);
        let shared = self.votes.iter().filter(|(vote, _)| other.votes.contains_key(vote));
        shared.map(weight).sum::<f32>() / self.votes.iter().map(weight).sum::<f32>().max(1.0)
    }
}

/// An object whose support is wanted.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    /// In level pixels.
    pub centre: [i32; 2],
    /// With none, the votes of every plane count.
    pub plane: Option<u32>,
    /// Whether to fill [`Support::votes`].
    pub list_votes: bool,
}

/// The support of each target, in one pass over the votes of a level.
pub(crate) fn gather(
    model: &ServingModel,
    frame: [u32; 2],
    level: Level,
    layer: &Layer,
    targets: &[Target],
) -> Vec<Support> {
    let reach = model.forest.reach() + RADIUS;
    let pitch = 2 * i32::from(model.spec.stride);
    let around = |[x, y]: [i32; 2], margin: i32, unit: i32| {
        Area { x, y, w: 0, h: 0 }.grown(margin).map(|edge| edge.div_euclid(unit), |edge| edge.div_euclid(unit) + 1)
    };
    // Each Hough cell lists the targets whose kernel touches it.
    let cells = Area::around(targets.iter().map(|target| target.centre.map(|at| at.div_euclid(HOUGH_CELL))));
    let cells = cells.grown(KERNEL_RADIUS + 1);
    let mut near = vec![Vec::new(); cells.len()];
    for (index, target) in targets.iter().enumerate() {
        for [x, y] in around(target.centre, RADIUS, HOUGH_CELL).points() {
            near[cells.index(x, y)].push(index);
        }
    }
    let patches: Vec<_> = targets.iter().map(|target| around(target.centre, reach, pitch)).collect();
    let mut weights: Vec<_> = patches.iter().map(|patches| vec![0u64; patches.len()]).collect();
    let blank = Support { frame, level, radius: 2 * i32::from(model.spec.radius), ..Support::default() };
    let mut supports = vec![blank; targets.len()];
    for hit in layer.hits.iter().flatten() {
        for (number, vote) in (hit.leaf.first_vote..).zip(model.forest.votes_of(hit.leaf)) {
            let lands = [0, 1].map(|axis| hit.centre[axis] + i32::from(vote.offset[axis]));
            let [x, y] = lands.map(|at| at.div_euclid(HOUGH_CELL));
            for &index in if cells.contains(x, y) { &near[cells.index(x, y)][..] } else { &[] } {
                let Target { centre, plane, list_votes } = targets[index];
                let [dx, dy] = [lands[0] - centre[0], lands[1] - centre[1]];
                let weight = (RADIUS * RADIUS - dx * dx - dy * dy) * i32::from(vote.weight);
                if weight > 0 && plane.is_none_or(|plane| plane == u32::from(vote.plane)) {
                    weights[index][patches[index].index(hit.centre[0] / pitch, hit.centre[1] / pitch)] += weight as u64;
                    if list_votes {
                        supports[index].votes.insert(number, vote.weight);
                    }
                }
            }
        }
    }
    for ((support, patches), weights) in supports.iter_mut().zip(patches).zip(weights) {
        let total = weights.iter().sum::<u64>() as f32;
        let voted = patches.points().zip(weights).filter(|&(_, weight)| weight > 0);
        support.shares.extend(voted.map(|(patch, weight)| (patch.map(|at| at * pitch), weight as f32 / total)));
        support.shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    }
    supports
}

/// Fills in the supports of those `candidates` whose peaks lie in this batch.
pub(crate) fn trace(
    model: &ServingModel,
    frame: [u32; 2],
    batch: (&[Tile], &[Layer]),
    candidates: &[Candidate],
    list_votes: impl Fn(usize) -> bool,
    supports: &mut [Support],
) {
    for (tile, layer) in batch.0.iter().zip(batch.1) {
        let owned = |(index, Candidate { level, hypothesis, .. }): (usize, &Candidate)| {
            let [x, y] = hypothesis.peak;
            let plane = Some(hypothesis.plane);
            let centre = [x, y].map(|cell| HOUGH_CELL * cell + HOUGH_CELL / 2);
            (*level == tile.level && tile.blocks.contains(x / BLOCK, y / BLOCK))
                .then(|| (index, Target { centre, plane, list_votes: list_votes(index) }))
        };
        let (indices, targets): (Vec<_>, Vec<_>) = candidates.iter().enumerate().filter_map(owned).unzip();
        if !targets.is_empty() {
            for (index, support) in indices.into_iter().zip(gather(model, frame, tile.level, layer, &targets)) {
                supports[index] = support;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::cpu::vote::Hit;
    use crate::model::forest::{Leaf, Vote};
    use crate::model::random;

    #[test]
    fn support_and_similarity_match_a_worked_example() {
        let mut model = ServingModel::clone(random::model(0).serving());
        model.spec.stride = 1;
        let votes = [([20, 0], 10, 0), ([0, 20], 30, 0), ([-20, 0], 50, 1)];
        model.forest.votes = votes.map(|(offset, weight, plane)| Vote { offset, weight, plane }).into();
        let hit = |centre, first_vote| Hit { centre, leaf: Leaf { first_vote, votes: 1, evidence: 0 } };
        // For the point (60, 60): dead on, 6 px off, 10 px off, and in another plane. Then one for (200, 60).
        let hits = [hit([40, 60], 0), hit([60, 46], 1), hit([30, 60], 0), hit([80, 60], 2), hit([180, 60], 0)];
        let mut layer = Layer::default();
        layer.hits.push(hits.into());
        let targets = [([60, 60], Some(0)), ([200, 60], Some(0)), ([60, 60], None)];
        let targets = targets.map(|(centre, plane)| Target { centre, plane, list_votes: true });
        let [here, there, any] = &gather(&model, [300, 100], Level(0), &layer, &targets)[..] else { unreachable!() };
        assert_eq!(here.shares, [([60, 46], 1920.0 / 2920.0), ([40, 60], 1000.0 / 2920.0)]);
        assert_eq!([here.similarity(there), there.similarity(here)], [0.25, 1.0]);
        assert_eq!(any.shares.len(), 3);
    }
}
