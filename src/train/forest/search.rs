//! Finds the best split for one node of the forest.

use fearless_simd::Simd;
use std::collections::BTreeSet;

use rand::RngExt;

use super::bag::{Bag, PatchStore, Sample};
use super::candidates::Candidates;
use super::criterion::Criterion;
use super::patches::{Part, Patch};
use crate::features::CHANNELS;
use crate::model::split::{Split, Test};
use crate::parallel::vectorised;
use crate::train::boosting::histogram::{Binning, Cut, Gains, Histogram, Slots, Sums};
use crate::train::random::Rng;
use crate::train::settings::{Balance, Objective, Planes, Regression, Settings};

/// Within the training budget, a split is chosen on at most this many samples for each class that it must part.
const SEARCH_SAMPLES: usize = 768;
/// A node with a smaller share of objects would never vote, and is not split.
const ONLY_BACKGROUND: f32 = 0.02;
/// One with a larger share has no background left to part, and is split by offsets.
const ONLY_OBJECTS: f32 = 0.95;
/// Each side of a split gets at least this share of the weight, so that no layer is spent on a few outliers.
const LEAST_SIDE: f32 = 0.02;
/// Patches whose responses set the range of a test's thresholds.
const BINNING_PATCHES: usize = 12;

/// One term of a node's objective: a criterion of some sums over the trial's patches, each given by its index.
pub(crate) struct Goal {
    pub criterion: Criterion,
    pub scale: f32,
    pub rows: Vec<(usize, Sums)>,
}

/// What every candidate test of a node is judged by.
#[derive(Default)]
pub(crate) struct Trial<'a> {
    /// The labelled ones come first.
    pub patches: Vec<Patch<'a>>,
    /// Each adds two rows after the patches': the lower slots of its two patches, then the higher.
    pub couples: Vec<[usize; 2]>,
    /// The first covers every labelled patch.
    pub goals: Vec<Goal>,
}

/// Evenly spaced items, at most `most` of them.
fn some<T: Copy>(items: &[T], most: usize, rng: &mut Rng) -> Vec<T> {
    let step = items.len().div_ceil(most).max(1);
    items.iter().copied().skip(rng.random_range(0..step)).step_by(step).collect()
}

/// Classes count as one, unless each has a plane.
fn classes_to_part(settings: &Settings, on_objects: &[Sample]) -> usize {
    if settings.planes != Planes::Class {
        return 1;
    }
    BTreeSet::from_iter(on_objects.iter().filter_map(|sample| Some(sample.part?.class))).len().max(1)
}

/// How much a node's split counts classes, and how much offsets.
fn emphasis(settings: &Settings, share: f32, depth: u8, rng: &mut Rng) -> [f32; 2] {
    let by_offsets = match settings.papers.objective {
        Objective::Weighted => return [1.0, settings.papers.alpha * (share - settings.purity).max(0.0)],
        Objective::Entropy => false,
        Objective::Offsets => true,
        Objective::Random => share > ONLY_OBJECTS || (share > settings.purity && rng.random()),
        Objective::Alternate => share == 1.0 || depth % 2 == 1,
    };
    [f32::from(!by_offsets), f32::from(by_offsets)]
}

pub(crate) fn gaussian_sums(weight: f32, [x, y]: [f32; 2]) -> Sums {
    [weight, weight * x, weight * y, weight * (x * x + y * y)]
}

impl<'a> Trial<'a> {
    /// The entropy over planes and background, in bits. Each goal takes three planes off what the last one left.
    fn add_classes(&mut self, samples: &[Sample], planes: &[u8], emphasis: f32) {
        let scale = emphasis / samples.iter().map(|sample| sample.weight).sum::<f32>();
        for three in planes.chunks(3) {
            let row = |(index, sample): (usize, &Sample)| {
                let plane = sample.part.map(|part| part.plane);
                let own = |place: usize| {
                    if plane.is_some() && plane == three.get(place).copied() { sample.weight } else { 0.0 }
                };
                plane.is_none_or(|plane| plane >= three[0]).then(|| (index, [sample.weight, own(0), own(1), own(2)]))
            };
            self.goals.push(Goal {
                criterion: Criterion::Entropy,
                scale,
                rows: samples.iter().enumerate().filter_map(row).collect(),
            });
        }
    }

    /// The spread of each plane's offsets: the share of their squares that is explained, or their entropy in bits.
    fn add_offsets(&mut self, samples: &[Sample], planes: &[u8], regression: Regression, emphasis: f32) {
        let parts =
            || samples.iter().enumerate().filter_map(|(index, sample)| Some((index, sample.part?, sample.weight)));
        let total = |sum: usize| parts().map(|(_, part, weight)| gaussian_sums(weight, part.offset)[sum]).sum::<f32>();
        let (criterion, scale) = match regression {
            Regression::Variance => (Criterion::Variance, emphasis / total(3).max(1.0)),
            Regression::Gaussian => (Criterion::Gaussian, emphasis / total(0)),
        };
        if self.goals.is_empty() && planes.len() > 1 {
            let rows = parts().map(|(index, _, weight)| (index, [weight, 0.0, 0.0, 0.0])).collect();
            self.goals.push(Goal { criterion: Criterion::Count, scale, rows });
        }
        for &plane in planes {
            let row = |(index, part, weight): (usize, Part, f32)| {
                let [weight, x, y, squares] = gaussian_sums(weight, part.offset);
                (index, [weight, x, y, if regression == Regression::Gaussian { squares } else { 0.0 }])
            };
            self.goals.push(Goal {
                criterion,
                scale,
                rows: parts().filter(|(_, part, _)| part.plane == plane).map(row).collect(),
            });
        }
    }

    #[inline(always)]
    fn judge<S: Simd>(
        &self,
        simd: S,
        candidates: &Candidates,
        binning: &Binning,
        least_weight: f32,
        mut gains: Gains,
        slots: &mut Vec<Slots>,
    ) -> Cut {
        slots.resize(self.patches.len(), Slots::default());
        for (slots, &patch) in slots.iter_mut().zip(&self.patches) {
            *slots = binning.slots(simd, candidates.responses(simd, patch));
        }
        for couple in &self.couples {
            let [a, b] = couple.map(|index| slots[index]);
            slots.extend([u8::min, u8::max].map(|pick| std::array::from_fn(|channel| pick(a[channel], b[channel]))));
        }
        for (index, goal) in self.goals.iter().enumerate() {
            let mut histogram = Histogram::EMPTY;
            for (row, sums) in &goal.rows {
                histogram.add(simd, &slots[*row], sums);
            }
            goal.criterion.add(&mut gains, &histogram, if index == 0 { least_weight } else { f32::MIN }, goal.scale);
        }
        gains.best()
    }
}

/// There is none if the node is to be a leaf. If there is a test, the split gives it the index 0.
pub(crate) fn best_split(
    store: PatchStore,
    bag: &Bag,
    depth: u8,
    settings: &Settings,
    rng: &mut Rng,
) -> Option<(Split, Option<Test>)> {
    let share = bag.tally().probability();
    if bag.samples.len() < 2 * settings.min_leaf || share < ONLY_BACKGROUND {
        return None;
    }
    let on_objects: Vec<_> = bag.samples.iter().copied().filter(|sample| sample.part.is_some()).collect();
    // Balanced classes together outweigh the background from the root on, so it takes one class to make a node pure.
    let share = if settings.papers.balance == Balance::Classes { bag.purity() } else { share };
    // A few objects among much background cannot be parted by their offsets.
    let [classes, offsets] =
        if on_objects.len() < settings.min_leaf { [1.0, 0.0] } else { emphasis(settings, share, depth, rng) };
    let most =
        if settings.papers.budget { SEARCH_SAMPLES * classes_to_part(settings, &on_objects) } else { usize::MAX };
    let mut samples = some(if classes > 0.0 { &bag.samples } else { &on_objects }, most, rng);
    // The criteria' guards against dividing by zero suit weights of about one.
    let mean = samples.iter().map(|sample| sample.weight).sum::<f32>() / samples.len() as f32;
    for sample in samples.iter_mut() {
        sample.weight /= mean;
    }
    let least_weight = samples.len() as f32 * (settings.min_leaf as f32 / bag.samples.len() as f32).max(LEAST_SIDE);
    let mut planes: Vec<_> = samples.iter().filter_map(|sample| Some(sample.part?.plane)).collect();
    planes.sort_unstable();
    planes.dedup();
    if planes.is_empty() {
        return None;
    }

    let patch = |sample: &Sample| store.patches.get(sample.patch);
    let auxiliary = store.auxiliary;
    let mut trial = Trial { patches: samples.iter().map(patch).collect(), ..Trial::default() };
    if classes > 0.0 {
        trial.add_classes(&samples, &planes, classes);
    }
    if offsets > 0.0 {
        trial.add_offsets(&samples, &planes, settings.papers.regression, offsets);
    }
    if !bag.unlabelled.is_empty() {
        let unlabelled = some(&bag.unlabelled, most, rng).into_iter().map(|patch| auxiliary.unlabelled.get(patch));
        trial.add_unlabelled(unlabelled, settings.papers.unlabelled_weight, rng);
    }
    if bag.pairs.len() > 1 {
        let both = |first: u32| [first, first + 1].map(|patch| auxiliary.pairs.get(patch));
        trial.add_pairs(some(&bag.pairs, most, rng).into_iter().map(both), settings.papers.pair_weight);
    }

    let objects: Vec<_> = some(&on_objects, most, rng).iter().map(patch).collect();
    let mut best = None;
    let mut best_gain = settings.papers.min_gain;
    let mut slots = Vec::new();
    for _ in 0..settings.tests.div_ceil(CHANNELS) {
        let candidates = Candidates::random(settings.papers.split, &objects, rng);
        let gains = Gains::less(candidates.squared_weights().map(|squares| settings.papers.weight_penalty * squares));
        let examples = [(); BINNING_PATCHES].map(|()| trial.patches[rng.random_range(0..samples.len())]);
        let (binning, cut) = vectorised!(simd => {
            let binning = Binning::new(settings.papers.thresholds, examples.into_iter().map(|patch| candidates.responses(simd, patch)));
            (binning, trial.judge(simd, &candidates, &binning, least_weight, gains, &mut slots))
        });
        if cut.gain > best_gain {
            best = Some(candidates.member(cut.channel(), binning.threshold(cut)));
            best_gain = cut.gain;
        }
    }
    best
}
