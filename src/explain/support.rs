//! The patches and votes behind a hypothesis: equation 24 of Gall, Razavi and Van Gool.

use std::collections::{BTreeMap, HashMap};

use super::Patch;
use crate::Rect;
use crate::detect::cpu::Layer;
use crate::detect::cpu::vote::Hit;
use crate::detect::hypothesis::KERNEL_RADIUS;
use crate::features::{Area, Level};
use crate::model::Parts;

/// Level pixels along the side of a Hough cell.
pub(super) const HOUGH_CELL: i32 = 4;
/// The radius of mean shift's kernel, in level pixels.
const RADIUS: i32 = HOUGH_CELL * KERNEL_RADIUS + HOUGH_CELL / 2;

/// What voted for one hypothesis.
#[derive(Clone, Default)]
pub(super) struct Support {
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

/// The patches of a tile that voted, filed in squares so that a hypothesis meets only its neighbours.
pub(super) struct Voters<'a> {
    model: &'a Parts,
    frame: [u32; 2],
    level: Level,
    /// A patch supports nothing farther away than this.
    side: i32,
    squares: HashMap<[i32; 2], Vec<Hit>>,
}

impl<'a> Voters<'a> {
    pub fn new(model: &'a Parts, frame: [u32; 2], level: Level, layer: &Layer) -> Self {
        let (side, mut squares) = (model.forest.reach() + RADIUS, HashMap::<_, Vec<_>>::new());
        for hit in layer.hits.iter().flatten() {
            squares.entry(hit.centre.map(|place| place.div_euclid(side))).or_default().push(*hit);
        }
        Self { model, frame, level, side, squares }
    }

    /// The support of an object centred on `centre`, in level pixels, from the votes for one plane or for any.
    pub fn support(&self, centre: [i32; 2], plane: Option<u32>) -> Support {
        let [x, y] = centre.map(|place| place.div_euclid(self.side));
        let near = Area { x, y, w: 1, h: 1 }.grown(1).points().filter_map(|square| self.squares.get(&square));
        let (mut weights, mut votes) = (BTreeMap::<_, u64>::new(), BTreeMap::new());
        for hit in near.flatten() {
            for (index, vote) in (hit.leaf.first_vote..).zip(self.model.forest.votes_of(hit.leaf)) {
                let [dx, dy] = [0, 1].map(|axis| hit.centre[axis] + i32::from(vote.offset[axis]) - centre[axis]);
                let weight = (RADIUS * RADIUS - dx * dx - dy * dy) * i32::from(vote.weight);
                if weight > 0 && plane.is_none_or(|plane| plane == u32::from(vote.plane)) {
                    *weights.entry(hit.centre).or_default() += weight as u64;
                    votes.insert(index, vote.weight);
                }
            }
        }
        let total = weights.values().sum::<u64>() as f32;
        let mut shares: Vec<_> = weights.into_iter().map(|(centre, weight)| (centre, weight as f32 / total)).collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        Support { frame: self.frame, level: self.level, radius: 2 * i32::from(self.model.spec.radius), shares, votes }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Model;
    use crate::model::forest::{Leaf, Vote};

    #[test]
    fn support_and_similarity_match_a_worked_example() {
        let mut model = Parts::clone(&Model::open("face").unwrap().0);
        let votes = [([20, 0], 10, 0), ([0, 20], 30, 0), ([-20, 0], 50, 1)];
        model.forest.votes = votes.map(|(offset, weight, plane)| Vote { offset, weight, plane }).into();
        let hit = |centre, first_vote| Hit { centre, leaf: Leaf { first_vote, votes: 1, evidence: 0 } };
        // For the point (60, 60): dead on, 6 px off, 10 px off, and in another plane. Then one for (200, 60).
        let hits = [hit([40, 60], 0), hit([60, 46], 1), hit([30, 60], 0), hit([80, 60], 2), hit([180, 60], 0)];
        let mut layer = Layer::default();
        layer.hits.push(hits.into());
        let voters = Voters::new(&model, [300, 100], Level(0), &layer);
        let (here, there) = (voters.support([60, 60], Some(0)), voters.support([200, 60], Some(0)));
        assert_eq!(here.shares, [([60, 46], 1920.0 / 2920.0), ([40, 60], 1000.0 / 2920.0)]);
        assert_eq!([here.similarity(&there), there.similarity(&here)], [0.25, 1.0]);
        assert_eq!(voters.support([60, 60], None).shares.len(), 3);
    }
}
