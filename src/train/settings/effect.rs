//! Says which settings training cannot take as they were given.

use super::{Boxes, Choice, Leaves, Measure, Objective, Regression, Settings, Trees};
use crate::Dataset;
use crate::features::CHANNELS;
use crate::model::head::{ABREAST, BLOCK};

/// A plane serves an angle and its opposite. With fewer, the regressor could not turn a box the rest of the way.
const LEAST_ANGLES: u16 = 8;

impl Settings {
    /// The settings as training will use them and the model will list them, and a warning for each that is rounded
    /// or does nothing.
    pub(crate) fn in_effect(&self, dataset: &Dataset) -> (Self, Vec<String>) {
        let mut used = self.clone();
        // A cell is two pixels, and a patch has as many on each side of its centre.
        used.patch = (self.patch + 2) / 4 * 4;
        used.stride = self.stride.next_multiple_of(2);
        if self.angles > 1 {
            used.angles = self.angles.next_multiple_of(2).max(LEAST_ANGLES);
        }
        used.tests = self.tests.next_multiple_of(CHANNELS);
        used.gate_trees = self.gate_trees.next_multiple_of(ABREAST);
        used.regress_trees = self.regress_trees.next_multiple_of(ABREAST);
        used.verify_trees = self.verify_trees.next_multiple_of(BLOCK);
        for trees in [&mut used.refine_trees, &mut used.name_trees] {
            if let Trees::Exactly(count) = trees {
                *count = count.next_multiple_of(ABREAST);
            }
        }
        let mut warnings = Vec::new();
        for ((name, given), (_, used)) in self.listed().into_iter().zip(used.listed()) {
            if given != used {
                warnings.push(format!("setting {name}: {given} is rounded to {used}"));
            }
        }
        if self.papers.boxes == Boxes::Backprojection {
            // The moved box would be scored, and the unmoved one's backprojection reported.
            used.regress_trees = 0;
            used.refine_trees = Trees::Exactly(0);
        }
        warnings.extend(self.idle(dataset));
        (used, warnings)
    }

    /// A warning for each setting that was changed, but that others leave without effect.
    fn idle(&self, dataset: &Dataset) -> impl Iterator<Item = String> {
        let usual = Self::default();
        let extras = &dataset.extras;
        let changed = |own: f32, usual: f32| own != usual && own != 0.0;
        let has_pairs = self.papers.transforms || !extras.moments.is_empty();
        let by_purity = matches!(self.papers.objective, Objective::Random | Objective::Weighted);
        let few_votes = matches!(self.papers.leaves, Leaves::Modes | Leaves::Mixture);
        let by_offsets = self.papers.objective != Objective::Entropy;
        // A name, whether it was changed, whether it has what it needs, and what that is.
        let needs = [
            ("flip", self.flip == Choice::Always, self.augment, "augment=true"),
            ("turn", self.turn == Choice::Always, self.augment, "augment=true"),
            ("paste", changed(self.paste, usual.paste), self.augment, "augment=true"),
            ("grey", changed(self.grey, usual.grey), self.augment, "augment=true"),
            ("content", changed(self.papers.content, usual.papers.content), !extras.masks.is_empty(), "--masks"),
            ("measure", self.papers.measure == Measure::Longer, self.unit > 0, "a unit"),
            (
                "regression",
                self.papers.regression == Regression::Gaussian,
                by_offsets,
                "an objective that counts offsets",
            ),
            ("purity", changed(self.purity, usual.purity), by_purity, "objective=random or weighted"),
            (
                "alpha",
                changed(self.papers.alpha, usual.papers.alpha),
                self.papers.objective == Objective::Weighted,
                "objective=weighted",
            ),
            (
                "pair_weight",
                changed(self.papers.pair_weight, usual.papers.pair_weight),
                has_pairs,
                "transforms=true or --video",
            ),
            (
                "unlabelled_weight",
                changed(self.papers.unlabelled_weight, usual.papers.unlabelled_weight),
                !extras.unlabelled.is_empty(),
                "--unlabelled",
            ),
            ("votes_a_leaf", self.votes_a_leaf != usual.votes_a_leaf, few_votes, "leaves=modes or mixture"),
        ];
        let idle = needs.into_iter().filter(|&(_, changed, met, _)| changed && !met);
        idle.map(|(name, _, _, need)| format!("setting {name} has no effect without {need}"))
    }
}
