//! Finds the best split for one node of the forest.

use fearless_simd::Simd;
use rand::RngExt;

use super::bag::{Bag, Material, Sample};
use super::families::Family;
use super::histogram::{Cut, Gains, Histogram, Probe, Slots, Sums};
use super::merit::Merit;
use super::methods::{Objective, Regression};
use super::patches::{Part, Patch};
use super::random::Rng;
use super::settings::Settings;
use crate::features::CHANNELS;
use crate::model::split::{Split, Test};
use crate::parallel::vectorised;

/// Within the training budget, a split is chosen on at most this many samples.
const SEARCH_SAMPLES: usize = 768;
/// A node with a smaller share of objects is not split, and one with a larger share is split by offsets.
const PURE: [f32; 2] = [0.02, 0.95];

/// One term of a node's objective: a merit of some sums over the trial's patches, each given by its index.
struct Goal {
    merit: Merit,
    scale: f32,
    rows: Vec<(usize, Sums)>,
}

/// What every candidate test of a node is judged by.
#[derive(Default)]
struct Trial<'a> {
    /// The labelled ones come first.
    patches: Vec<Patch<'a>>,
    /// Each adds two rows after the patches': the lower slots of its two patches, then the higher.
    couples: Vec<[usize; 2]>,
    /// The first covers every labelled patch.
    goals: Vec<Goal>,
}

/// Evenly spaced items, at most `most` of them.
fn some<T: Copy>(items: &[T], most: usize, rng: &mut Rng) -> Vec<T> {
    let step = items.len().div_ceil(most).max(1);
    items.iter().copied().skip(rng.random_range(0..step)).step_by(step).collect()
}

/// How much a node's split counts classes, and how much offsets.
fn emphasis(settings: &Settings, share: f32, depth: u8, rng: &mut Rng) -> [f32; 2] {
    let by_offsets = match settings.objective {
        Objective::Weighted => return [1.0, settings.alpha * (share - settings.purity).max(0.0)],
        Objective::Entropy => false,
        Objective::Offsets => true,
        Objective::Random => share > PURE[1] || (share > settings.purity && rng.random()),
        Objective::Alternate => share == 1.0 || depth % 2 == 1,
    };
    [f32::from(!by_offsets), f32::from(by_offsets)]
}

fn gaussian_sums(weight: f32, [x, y]: [f32; 2]) -> Sums {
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
                merit: Merit::Entropy,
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
        let (merit, scale) = match regression {
            Regression::Variance => (Merit::Variance, emphasis / total(3).max(1.0)),
            Regression::Gaussian => (Merit::Gaussian, emphasis / total(0)),
        };
        if self.goals.is_empty() && planes.len() > 1 {
            let rows = parts().map(|(index, _, weight)| (index, [weight, 0.0, 0.0, 0.0])).collect();
            self.goals.push(Goal { merit: Merit::Count, scale, rows });
        }
        for &plane in planes {
            let row = |(index, part, weight): (usize, Part, f32)| {
                let [weight, x, y, squares] = gaussian_sums(weight, part.offset);
                (index, [weight, x, y, if regression == Regression::Gaussian { squares } else { 0.0 }])
            };
            self.goals.push(Goal {
                merit,
                scale,
                rows: parts().filter(|(_, part, _)| part.plane == plane).map(row).collect(),
            });
        }
    }

    /// Equations 21 and 22. A patch's appearance is its mean in two random channels.
    fn add_unlabelled(&mut self, unlabelled: impl Iterator<Item = Patch<'a>>, weight: f32, rng: &mut Rng) {
        self.patches.extend(unlabelled);
        let channels = [(); 2].map(|()| rng.random_range(0..CHANNELS));
        let row = |(index, patch): (usize, &Patch)| {
            let sum = |channel: usize| patch.cells.iter().map(|cell| u32::from(cell[channel])).sum::<u32>();
            (index, gaussian_sums(1.0, channels.map(|channel| sum(channel) as f32 / patch.cells.len() as f32)))
        };
        let rows = self.patches.iter().enumerate().map(row).collect();
        self.goals.push(Goal { merit: Merit::Gaussian, scale: weight / self.patches.len() as f32, rows });
    }

    /// Equation 20. A patch belongs with the second of its own pair, and not with that of a pair far down the list.
    fn add_pairs(&mut self, pairs: impl Iterator<Item = [Patch<'a>; 2]>, weight: f32) {
        let first = self.patches.len();
        self.patches.extend(pairs.flatten());
        let (count, mut rows) = ((self.patches.len() - first) / 2, Vec::new());
        for pair in 0..count {
            for (other, sums) in [(pair, [0.0, 1.0, 0.0, 0.0]), ((pair + count / 2) % count, [0.0, 0.0, 1.0, 0.0])] {
                // The cuts that part them are those from the lower slot up to the higher.
                let lower = self.patches.len() + 2 * self.couples.len();
                rows.extend([(lower, sums), (lower + 1, sums.map(|sum: f32| -sum))]);
                self.couples.push([first + 2 * pair, first + 2 * other + 1]);
            }
        }
        self.goals.push(Goal { merit: Merit::Pairs, scale: weight / count as f32, rows });
    }

    #[inline(always)]
    fn judge<S: Simd>(
        &self,
        simd: S,
        family: &Family,
        probe: &Probe,
        least_weight: f32,
        mut gains: Gains,
        slots: &mut Vec<Slots>,
    ) -> Cut {
        slots.resize(self.patches.len(), Slots::default());
        for (slots, &patch) in slots.iter_mut().zip(&self.patches) {
            *slots = probe.slots(simd, family.responses(simd, patch));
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
            goal.merit.add(&mut gains, &histogram, if index == 0 { least_weight } else { f32::MIN }, goal.scale);
        }
        gains.best()
    }
}

/// There is none if the node is to be a leaf. If there is a test, the split gives it the index 0.
pub(super) fn best_split(
    material: Material,
    bag: &Bag,
    depth: u8,
    settings: &Settings,
    rng: &mut Rng,
) -> Option<(Split, Option<Test>)> {
    let share = bag.tally().probability();
    if bag.samples.len() < 2 * settings.min_leaf || share < PURE[0] {
        return None;
    }
    let on_objects: Vec<_> = bag.samples.iter().copied().filter(|sample| sample.part.is_some()).collect();
    // A few objects among much background cannot be parted by their offsets.
    let [classes, offsets] =
        if on_objects.len() < settings.min_leaf { [1.0, 0.0] } else { emphasis(settings, share, depth, rng) };
    let most = if settings.budget { SEARCH_SAMPLES } else { usize::MAX };
    let mut samples = some(if classes > 0.0 { &bag.samples } else { &on_objects }, most, rng);
    // The merits' guards against dividing by zero suit weights of about one.
    let mean = samples.iter().map(|sample| sample.weight).sum::<f32>() / samples.len() as f32;
    samples.iter_mut().for_each(|sample| sample.weight /= mean);
    let least_weight = samples.len() as f32 * (settings.min_leaf as f32 / bag.samples.len() as f32).max(0.02);
    let mut planes: Vec<_> = samples.iter().filter_map(|sample| Some(sample.part?.plane)).collect();
    planes.sort_unstable();
    planes.dedup();
    if planes.is_empty() {
        return None;
    }

    let (patch, companions) = (|sample: &Sample| material.patches.get(sample.patch), material.companions);
    let mut trial = Trial { patches: samples.iter().map(patch).collect(), ..Trial::default() };
    if classes > 0.0 {
        trial.add_classes(&samples, &planes, classes);
    }
    if offsets > 0.0 {
        trial.add_offsets(&samples, &planes, settings.regression, offsets);
    }
    if !bag.unlabelled.is_empty() {
        let unlabelled = some(&bag.unlabelled, most, rng).into_iter().map(|patch| companions.unlabelled.get(patch));
        trial.add_unlabelled(unlabelled, settings.unlabelled_weight, rng);
    }
    if bag.pairs.len() > 1 {
        let both = |first: u32| [first, first + 1].map(|patch| companions.pairs.get(patch));
        trial.add_pairs(some(&bag.pairs, most, rng).into_iter().map(both), settings.pair_weight);
    }

    let objects: Vec<_> = some(&on_objects, most, rng).iter().map(patch).collect();
    let (mut best, mut best_gain, mut slots) = (None, settings.min_gain, Vec::new());
    for _ in 0..settings.tests.div_ceil(CHANNELS) {
        let family = Family::random(settings.split, &objects, rng);
        let gains = Gains::less(family.squared_weights().map(|squares| settings.weight_penalty * squares));
        let examples = [(); 12].map(|()| trial.patches[rng.random_range(0..samples.len())]);
        let (probe, cut) = vectorised!(simd => {
            let probe = Probe::new(settings.thresholds, examples.into_iter().map(|patch| family.responses(simd, patch)));
            (probe, trial.judge(simd, &family, &probe, least_weight, gains, &mut slots))
        });
        if cut.gain > best_gain {
            (best, best_gain) = (Some(family.member(cut.channel(), probe.threshold(cut))), cut.gain);
        }
    }
    best
}
