//! The third head, which fits the edges of a verified box.

use super::{Boosted, HeadLearner, Objective};
use crate::Result;
use crate::model::head::HeadKind;
use crate::train::boosting::losses::Loss;
use crate::train::progress::ProgressSpan;

/// Its boxes are close already, so the knee is fine, and boxes that will not count as a hit are left out.
pub(super) const OBJECTIVE: Objective = Objective { loss: Loss::Edges(0.04), least_overlap: 0.45 };
/// Few boxes get this far, so it can afford many trees with short steps. More gain nothing.
const TREES: usize = 512;
const LEARNING_RATE: f32 = 0.15;
/// As for the regressor.
const L2: f32 = 20.0;

impl HeadLearner<'_> {
    pub(super) fn refiner_trees(&self) -> usize {
        self.trees(self.sampler.task.settings.refine_trees, TREES)
    }

    pub(super) fn boost_refiner(&self, progress: ProgressSpan) -> Result<Boosted> {
        self.boost(HeadKind::Refine, self.refiner_trees(), self.hyperparameters(LEARNING_RATE, L2), progress)
    }
}
