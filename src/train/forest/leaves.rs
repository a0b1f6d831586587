//! What a leaf keeps of its patches: how likely an object is, and votes for where.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::bag::Bag;
use super::offsets::{self, Weighted};
use super::patches::Part;
use crate::model::forest::{Leaf, Vote};
use crate::model::memory::Tally;
use crate::model::{Branching, ServingModel, taxonomy};
use crate::train::papers::{class_threshold, leaf_models};
use crate::train::settings::{ClassThreshold, Combine, Leaves, Settings};

/// The most offsets that are kept for a leaf as more data passes through it.
const MOST_PARTS: usize = 512;
/// A mode with a lighter vote is dropped.
const LEAST_MODE: f32 = 16.0;

/// The patches that ended in a leaf.
#[derive(Default)]
pub(crate) struct LeafSamples {
    pub tally: Tally,
    /// Their weights add up to at most the tally's.
    pub parts: Vec<Weighted>,
}

/// The weight of all the votes of a leaf that is sure. A few modes need less resolution than a spread of offsets.
fn full_weight(settings: &Settings) -> f32 {
    if settings.papers.leaves == Leaves::Modes { 255.0 } else { 1024.0 }
}

impl LeafSamples {
    pub fn of(bag: &Bag) -> Self {
        let parts = bag.samples.iter().filter_map(|sample| Some((sample.part?, sample.weight)));
        Self { tally: bag.tally(), parts: parts.collect() }
    }

    /// What a trained leaf still shows of its patches.
    pub fn recalled(model: &ServingModel, leaf: Leaf, tally: Tally, settings: &Settings) -> Self {
        let votes = model.forest.votes_of(leaf);
        let total = votes.iter().map(|vote| f32::from(vote.weight)).sum::<f32>();
        let each = tally.objects / total.max(full_weight(settings) * tally.probability()).max(1.0);
        let part = |&Vote { offset, weight, plane }: &Vote| {
            let class = model.spec.planes[usize::from(plane)].class.unwrap_or(0);
            (Part { class, plane, offset: offset.map(f32::from) }, each * f32::from(weight))
        };
        Self { tally, parts: votes.iter().map(part).collect() }
    }

    /// Adds more patches, each counting `weight` times.
    pub fn absorb(&mut self, more: Self, weight: f32) {
        self.tally.objects += weight * more.tally.objects;
        self.tally.background += weight * more.tally.background;
        self.tally.patches = self.tally.patches.saturating_add((weight * more.tally.patches as f32).round() as u32);
        self.parts.extend(more.parts.into_iter().map(|(part, own)| (part, weight * own)));
        if self.parts.len() > MOST_PARTS {
            self.parts = offsets::resampled(&self.parts, MOST_PARTS / 2);
        }
    }

    /// Each class's probability.
    fn classes(&self, count: usize) -> Vec<f32> {
        let mut shares = vec![0.0; count];
        let total = self.tally.objects + self.tally.background;
        for (part, weight) in &self.parts {
            shares[usize::from(part.class)] += weight / total;
        }
        shares
    }

    fn votes(&self, settings: &Settings, classes: usize, taxonomy: &[Branching]) -> Vec<Vote> {
        let too_spread =
            || settings.papers.max_spread > 0.0 && leaf_models::spread(&self.parts) > settings.papers.max_spread;
        if self.tally.probability() <= settings.min_probability || too_spread() {
            return Vec::new();
        }
        let mut parts = self.parts.clone();
        if settings.papers.class_threshold != ClassThreshold::None {
            let likely = class_threshold::likely(&self.classes(classes), taxonomy);
            parts.retain(|(part, _)| likely[usize::from(part.class)]);
        }
        let full = full_weight(settings);
        let total = self.tally.objects + self.tally.background;
        let mut aims = match settings.papers.leaves {
            Leaves::Modes => offsets::modes(parts, settings.votes_a_leaf, total * LEAST_MODE / full),
            Leaves::Parzen => parts,
            Leaves::Mixture => leaf_models::mixture(&parts, settings.votes_a_leaf),
            Leaves::Gaussian => leaf_models::mixture(&parts, 1),
        };
        for (_, weight) in aims.iter_mut() {
            *weight /= total;
        }
        if settings.papers.combine == Combine::Multiply {
            aims = leaf_models::multiplied(&aims);
        } else if settings.papers.leaves != Leaves::Modes {
            aims = leaf_models::pooled(&aims, 1.0);
        }
        let mut votes = Vec::new();
        let mut owed = 0.0;
        for (Part { plane, offset, .. }, weight) in aims {
            // What rounding takes from one vote goes to the next, and a heavy one is cast in parts.
            owed += full * weight;
            while owed >= 0.5 {
                let weight = owed.round() as u8;
                votes.push(Vote { offset: offset.map(|offset| offset.round() as i8), weight, plane });
                owed -= f32::from(weight).max(1.0);
            }
        }
        votes
    }
}

/// Equation 27. A class with no patches shares with none but itself.
pub(crate) fn sharing(samples: &[Vec<LeafSamples>], classes: usize) -> Vec<Vec<f32>> {
    let mut matrix = vec![vec![0.0; classes]; classes];
    for leaf in samples.iter().flatten().filter(|leaf| !leaf.parts.is_empty()) {
        let shares = leaf.classes(classes);
        let mut counts = BTreeMap::<u8, f32>::new();
        for (part, _) in leaf.parts.iter() {
            *counts.entry(part.class).or_default() += 1.0;
        }
        for (class, count) in counts {
            for (sum, share) in matrix[usize::from(class)].iter_mut().zip(&shares) {
                *sum += count * share;
            }
        }
    }
    for (class, row) in matrix.iter_mut().enumerate() {
        row[class] += f32::MIN_POSITIVE;
        let total: f32 = row.iter().sum();
        for share in row.iter_mut() {
            *share /= total;
        }
    }
    matrix
}

/// Gives a model's trees their leaves and votes, and returns their tallies. `samples` is by tree, then node.
pub(crate) fn fill(
    model: &mut ServingModel,
    samples: &[Vec<LeafSamples>],
    sharing: &[Vec<f32>],
    settings: &Settings,
) -> Vec<Vec<Tally>> {
    let by_taxonomy = settings.papers.class_threshold == ClassThreshold::Taxonomy;
    let classes = model.classes.len();
    let taxonomy = if by_taxonomy { taxonomy::cluster(sharing) } else { Vec::new() };
    let forest = &mut model.forest;
    forest.votes.clear();
    for (tree, samples) in forest.trees.iter_mut().zip(samples) {
        let votes: Vec<_> = samples.par_iter().map(|leaf| leaf.votes(settings, classes, &taxonomy)).collect();
        tree.leaves.clear();
        for (leaf, votes) in samples.iter().zip(votes) {
            tree.leaves.push(Leaf {
                first_vote: if votes.is_empty() { 0 } else { forest.votes.len() as u32 },
                votes: votes.len() as u16,
                evidence: ((leaf.tally.probability() - 0.5) * 256.0) as i16,
            });
            forest.votes.extend(votes);
        }
    }
    samples.iter().map(|tree| tree.iter().map(|leaf| leaf.tally).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A leaf with a patch of background and these, each a class, an x offset and a weight.
    fn leaf(parts: &[(u8, f32, f32)]) -> LeafSamples {
        let tally =
            Tally { objects: parts.iter().map(|part| part.2).sum(), background: 1.0, patches: parts.len() as u32 };
        LeafSamples {
            tally,
            parts: parts
                .iter()
                .map(|&(class, x, weight)| (Part { class, plane: class, offset: [x, 0.0] }, weight))
                .collect(),
        }
    }

    /// The weight at each x offset.
    fn cast(leaf: &LeafSamples, changes: &str, taxonomy: &[Branching]) -> Vec<(i8, u32)> {
        let mut settings = Settings::default();
        let mut sums = BTreeMap::new();
        for pair in changes.split_whitespace() {
            settings.apply(pair).unwrap();
        }
        for vote in leaf.votes(&settings, 3, taxonomy).iter() {
            *sums.entry(vote.offset[0]).or_default() += u32::from(vote.weight);
        }
        sums.into_iter().collect()
    }

    #[test]
    fn each_model_of_a_leaf_casts_its_own_votes() {
        let two = leaf(&[(0, -21.0, 1.0), (0, -19.0, 1.0), (0, 20.0, 1.0)]);
        assert_eq!(cast(&two, "", &[]), [(-20, 128), (20, 63)]);
        assert_eq!(cast(&two, "leaves=parzen", &[]), [(-21, 256), (-19, 256), (20, 256)]);
        assert_eq!(cast(&two, "leaves=mixture", &[]), [(-22, 85), (-20, 342), (-18, 85), (20, 256)]);
        assert_eq!(cast(&two, "leaves=gaussian", &[]), [(-39, 128), (-7, 512), (26, 128)]);
        assert_eq!(cast(&two, "combine=multiply", &[]), [(-20, 33), (20, 27)]);
        assert_eq!([cast(&two, "min_probability=0.8", &[]), cast(&two, "max_spread=15", &[])], [[]; 2]);
    }

    #[test]
    fn class_thresholds_silence_unlikely_classes_and_unlikely_groups() {
        let three = leaf(&[(0, 0.0, 0.5), (1, 10.0, 3.0), (2, 20.0, 5.5)]);
        let taxonomy = taxonomy::cluster(&[vec![0.5, 0.5, 0.0], vec![0.5, 0.5, 0.0], vec![0.0, 0.0, 1.0]]);
        let voters = |changes, taxonomy| Vec::from_iter(cast(&three, changes, taxonomy).into_iter().map(|(x, _)| x));
        assert_eq!(voters("leaves=parzen", &[]), [0, 10, 20]);
        assert_eq!(voters("leaves=parzen class_threshold=uniform", &[]), [10, 20]);
        assert_eq!(voters("leaves=parzen class_threshold=taxonomy", &taxonomy), [20]);
    }

    #[test]
    fn sharing_matches_a_worked_example() {
        let leaves = vec![leaf(&[(0, 0.0, 1.0), (1, 0.0, 2.0)]), leaf(&[(0, 0.0, 3.0)])];
        let matrix = sharing(&[leaves], 3);
        let expected = [2.0 / 3.0, 1.0 / 3.0, 0.0, 1.0 / 3.0, 2.0 / 3.0, 0.0, 0.0, 0.0, 1.0];
        assert!(
            matrix.concat().iter().zip(expected).all(|(own, expected)| (own - expected).abs() < 1e-6),
            "{matrix:?}"
        );
    }
}
