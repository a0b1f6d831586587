//! What a leaf keeps of its patches: how likely an object is, and votes for where.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::bag::Bag;
use super::methods::{ClassThreshold, Combine, Leaves};
use super::offsets::{self, Weighted};
use super::patches::Part;
use super::settings::Settings;
use crate::model::forest::{Leaf, Vote};
use crate::model::memory::Tally;
use crate::model::{Branching, Parts, taxonomy};

/// The most offsets that are kept for a leaf as more data passes through it.
const MOST_PARTS: usize = 512;
/// A mode with a lighter vote is dropped.
const LEAST_MODE: f32 = 16.0;
/// Under multiplication, the probability that any patch gives any Hough cell.
const DOUBT: f32 = 0.02;

/// The patches that ended in a leaf.
#[derive(Default)]
pub(super) struct Evidence {
    pub tally: Tally,
    /// Their weights add up to at most the tally's.
    pub parts: Vec<Weighted>,
}

/// The weight of all the votes of a leaf that is sure. A few modes need less resolution than a spread of offsets.
fn full_weight(settings: &Settings) -> f32 {
    if settings.leaves == Leaves::Modes { 255.0 } else { 1024.0 }
}

impl Evidence {
    pub fn of(bag: &Bag) -> Self {
        let parts = bag.samples.iter().filter_map(|sample| Some((sample.part?, sample.weight)));
        Self { tally: bag.tally(), parts: parts.collect() }
    }

    /// What a trained leaf still shows of its patches.
    pub fn recalled(model: &Parts, leaf: Leaf, tally: Tally, settings: &Settings) -> Self {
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
        let (mut shares, total) = (vec![0.0; count], self.tally.objects + self.tally.background);
        self.parts.iter().for_each(|(part, weight)| shares[usize::from(part.class)] += weight / total);
        shares
    }

    /// The parts of those classes that pass the threshold.
    fn likely_parts(&self, threshold: ClassThreshold, classes: usize, taxonomy: &[Branching]) -> Vec<Weighted> {
        // The background is a class too.
        let (shares, chance) = (self.classes(classes), 1.0 / (classes + 1) as f32);
        let mut likely: Vec<_> =
            shares.iter().map(|&share| threshold == ClassThreshold::None || share > chance).collect();
        for group in taxonomy.iter().flat_map(|branching| &branching.groups) {
            if group.iter().map(|&class| shares[class]).sum::<f32>() <= chance * group.len() as f32 {
                group.iter().for_each(|&class| likely[class] = false);
            }
        }
        self.parts.iter().copied().filter(|(part, _)| likely[usize::from(part.class)]).collect()
    }

    fn votes(&self, settings: &Settings, classes: usize, taxonomy: &[Branching]) -> Vec<Vote> {
        let too_spread = || settings.max_spread > 0.0 && offsets::spread(&self.parts) > settings.max_spread;
        if self.tally.probability() <= settings.min_probability || too_spread() {
            return Vec::new();
        }
        let parts = self.likely_parts(settings.class_threshold, classes, taxonomy);
        let (full, total) = (full_weight(settings), self.tally.objects + self.tally.background);
        let mut aims = match settings.leaves {
            Leaves::Modes => offsets::modes(parts, settings.votes_a_leaf, total * LEAST_MODE / full),
            Leaves::Parzen => parts,
            Leaves::Mixture => offsets::mixture(&parts, settings.votes_a_leaf),
            Leaves::Gaussian => offsets::mixture(&parts, 1),
        };
        aims.iter_mut().for_each(|(_, weight)| *weight /= total);
        if settings.combine == Combine::Multiply {
            // A product of probabilities is a sum of their logarithms, and the doubt that all share drops out.
            aims = offsets::pooled(&aims, 4.0);
            aims.iter_mut().for_each(|(_, weight)| *weight = (*weight / DOUBT).ln_1p() * 2.0 * DOUBT);
        } else if settings.leaves != Leaves::Modes {
            aims = offsets::pooled(&aims, 1.0);
        }
        let (mut votes, mut owed) = (Vec::new(), 0.0);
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
pub(super) fn sharing(evidence: &[Vec<Evidence>], classes: usize) -> Vec<Vec<f32>> {
    let mut matrix = vec![vec![0.0; classes]; classes];
    for leaf in evidence.iter().flatten().filter(|leaf| !leaf.parts.is_empty()) {
        let (shares, mut counts) = (leaf.classes(classes), BTreeMap::<u8, f32>::new());
        leaf.parts.iter().for_each(|(part, _)| *counts.entry(part.class).or_default() += 1.0);
        for (class, count) in counts {
            matrix[usize::from(class)].iter_mut().zip(&shares).for_each(|(sum, share)| *sum += count * share);
        }
    }
    for (class, row) in matrix.iter_mut().enumerate() {
        row[class] += f32::MIN_POSITIVE;
        let total: f32 = row.iter().sum();
        row.iter_mut().for_each(|share| *share /= total);
    }
    matrix
}

/// Gives a model's trees their leaves and votes, and its memory their tallies. `evidence` is by tree, then node.
pub(super) fn fill(model: &mut Parts, evidence: &[Vec<Evidence>], settings: &Settings) {
    let by_taxonomy = settings.class_threshold == ClassThreshold::Taxonomy;
    let (classes, taxonomy) =
        (model.classes.len(), if by_taxonomy { taxonomy::cluster(&model.sharing) } else { Vec::new() });
    let forest = &mut model.forest;
    forest.votes.clear();
    for (tree, evidence) in forest.trees.iter_mut().zip(evidence) {
        let votes: Vec<_> = evidence.par_iter().map(|leaf| leaf.votes(settings, classes, &taxonomy)).collect();
        tree.leaves.clear();
        for (leaf, votes) in evidence.iter().zip(votes) {
            tree.leaves.push(Leaf {
                first_vote: if votes.is_empty() { 0 } else { forest.votes.len() as u32 },
                votes: votes.len() as u16,
                evidence: ((leaf.tally.probability() - 0.5) * 256.0) as i16,
            });
            forest.votes.extend(votes);
        }
    }
    let tallies = evidence.iter().map(|tree| tree.iter().map(|leaf| leaf.tally).collect());
    model.memory.get_or_insert_default().tallies = tallies.collect();
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A leaf with a patch of background and these, each a class, an x offset and a weight.
    fn leaf(parts: &[(u8, f32, f32)]) -> Evidence {
        let tally =
            Tally { objects: parts.iter().map(|part| part.2).sum(), background: 1.0, patches: parts.len() as u32 };
        Evidence {
            tally,
            parts: parts
                .iter()
                .map(|&(class, x, weight)| (Part { class, plane: class, offset: [x, 0.0] }, weight))
                .collect(),
        }
    }

    /// The weight at each x offset.
    fn cast(leaf: &Evidence, changes: &str, taxonomy: &[Branching]) -> Vec<(i8, u32)> {
        let (mut settings, mut sums) = (Settings::default(), BTreeMap::new());
        changes.split_whitespace().for_each(|pair| settings.apply(pair).unwrap());
        leaf.votes(&settings, 3, taxonomy)
            .iter()
            .for_each(|vote| *sums.entry(vote.offset[0]).or_default() += u32::from(vote.weight));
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
