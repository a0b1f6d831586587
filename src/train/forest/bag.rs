//! The samples that have reached a node of a tree, and their weights.

use rand::RngExt;

use super::patches::{Part, Patch, Patches};
use crate::model::memory::Tally;
use crate::train::papers::auxiliary::Auxiliary;
use crate::train::random::Rng;
use crate::train::settings::Balance;

/// The ε of the weighted forest's equation 4.
const EPSILON: f32 = 1e-6;

/// What a bag's indices refer to.
#[derive(Clone, Copy)]
pub(crate) struct PatchStore<'a> {
    pub patches: &'a Patches,
    pub auxiliary: &'a Auxiliary,
}

#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub patch: u32,
    pub part: Option<Part>,
    pub weight: f32,
}

#[derive(Default)]
pub(crate) struct Bag {
    pub samples: Vec<Sample>,
    pub unlabelled: Vec<u32>,
    /// The first patch of each pair. The second follows wherever that goes.
    pub pairs: Vec<u32>,
}

impl Bag {
    /// Every auxiliary patch, and this share of the patches.
    pub fn draw(PatchStore { patches, auxiliary }: PatchStore, share: f64, rng: &mut Rng) -> Self {
        let drawn = (0..).zip(&patches.parts).filter(|_| rng.random_bool(share));
        Self {
            samples: drawn.map(|(patch, &part)| Sample { patch, part, weight: 1.0 }).collect(),
            unlabelled: (0..auxiliary.unlabelled.parts.len() as u32).collect(),
            pairs: (0..auxiliary.pairs.parts.len() as u32).step_by(2).collect(),
        }
    }

    /// What goes left, and what goes right.
    pub fn divide(
        &self,
        PatchStore { patches, auxiliary }: PatchStore,
        goes_right: impl Fn(Patch) -> bool,
    ) -> [Self; 2] {
        let mut sides = <[Self; 2]>::default();
        let side = |patches: &Patches, patch| usize::from(goes_right(patches.get(patch)));
        for &sample in &self.samples {
            sides[side(patches, sample.patch)].samples.push(sample);
        }
        for &patch in &self.unlabelled {
            sides[side(&auxiliary.unlabelled, patch)].unlabelled.push(patch);
        }
        for &patch in &self.pairs {
            sides[side(&auxiliary.pairs, patch)].pairs.push(patch);
        }
        sides
    }

    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        for sample in &self.samples {
            *if sample.part.is_some() { &mut tally.objects } else { &mut tally.background } += sample.weight;
            tally.patches += u32::from(sample.part.is_some());
        }
        tally
    }

    /// The share of its weight that its heaviest class of objects has.
    pub fn purity(&self) -> f32 {
        let mut classes = [0f32; 256];
        let mut total = 0.0;
        for sample in &self.samples {
            total += sample.weight;
            if let Some(part) = sample.part {
                classes[usize::from(part.class)] += sample.weight;
            }
        }
        classes.into_iter().fold(0.0, f32::max) / total
    }

    /// Equations 4 and 5 of the weighted forest, with the exponent scaled by `strength`.
    pub fn reweigh(&mut self, strength: f32, lower_only: bool) {
        // One more patch of each kind keeps a small pure node from taking all the weight.
        let share = self.tally().probability();
        let prior = EPSILON + 1.0 / self.samples.len().max(1) as f32;
        let factor = ((share + prior) / (1.0 - share + prior)).powf(0.5 * strength);
        let factor = if lower_only { factor.min(1.0) } else { factor };
        for sample in self.samples.iter_mut().filter(|sample| sample.part.is_some()) {
            sample.weight *= factor;
        }
    }
}

/// Gives the objects, or each class, as much weight in all as the background has, however many patches each gave.
///
/// That is equation 6 of both papers.
pub(crate) fn balance(bags: &mut [Bag], balance: Balance) {
    let group = |sample: &Sample| {
        sample.part.map_or(0, |part| 1 + usize::from(part.class) * usize::from(balance == Balance::Classes))
    };
    let mut totals = [0.0; 257];
    for sample in bags.iter().flat_map(|bag| &bag.samples) {
        totals[group(sample)] += f64::from(sample.weight);
    }
    let factors = totals.map(|total| if totals[0] > 0.0 && total > 0.0 { (totals[0] / total) as f32 } else { 1.0 });
    for sample in bags.iter_mut().flat_map(|bag| &mut bag.samples) {
        sample.weight *= factors[group(sample)];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// So many patches of each class, and of background.
    fn bag(classes: &[usize], background: usize) -> Bag {
        let part = |class| Some(Part { class, plane: class, offset: [0.0; 2] });
        let parts = (0..).zip(classes).flat_map(|(class, &count)| vec![part(class); count]);
        let samples = parts.chain(vec![None; background]).map(|part| Sample { patch: 0, part, weight: 1.0 });
        Bag { samples: samples.collect(), ..Bag::default() }
    }

    fn assert_near(found: [f32; 2], expected: [f32; 2]) {
        assert!((found[0] - expected[0]).abs().max((found[1] - expected[1]).abs()) < 0.005, "{found:?}");
    }

    #[test]
    fn the_weight_update_matches_a_worked_example() {
        let shares = |lower_only| {
            let mut layer = [bag(&[800], 200), bag(&[200], 800)];
            for node in &mut layer {
                node.reweigh(1.0, lower_only);
            }
            if !lower_only {
                balance(&mut layer, Balance::Objects);
            }
            layer.map(|node| node.tally().probability())
        };
        // exp(F) is 2 and ½, so the objects weigh 1,600 and 100. Scaled to 1,000 in all, that is 941 and 59.
        assert_near(shares(false), [941.0 / 1141.0, 59.0 / 859.0]);
        assert_near(shares(true), [0.8, 100.0 / 900.0]);
    }

    #[test]
    fn class_probabilities_match_a_worked_example() {
        // The first leaf has half of a rare class, a tenth of a common one and a fifth of the background.
        let mut leaves = [bag(&[5, 10], 200), bag(&[5, 90], 800)];
        balance(&mut leaves, Balance::Classes);
        assert_near([leaves[0].purity(), leaves[0].tally().probability()], [0.5 / 0.8, 0.6 / 0.8]);
    }
}
