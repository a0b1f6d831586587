//! The fourth head, which weighs each class against the background.

use super::{Boosted, HeadLearner, Objective};
use crate::Result;
use crate::model::head::HeadKind;
use crate::train::boosting::losses::Loss;
use crate::train::progress::ProgressSpan;

pub(super) const OBJECTIVE: Objective = Objective { loss: Loss::Class, least_overlap: 0.0 };
/// A tree holds a value for every class, which makes it large and slow to boost. So there are few, with long steps.
const TREES: usize = 256;
const LEARNING_RATE: f32 = 0.25;
/// Light, since each class has only a small part of a leaf's hessian.
const L2: f32 = 3.0;

impl HeadLearner<'_> {
    pub(super) fn namer_trees(&self) -> usize {
        self.trees(self.sampler.task.settings.name_trees, TREES)
    }

    pub(super) fn boost_namer(&self, progress: ProgressSpan) -> Result<Boosted> {
        self.boost(HeadKind::Name, self.namer_trees(), self.hyperparameters(LEARNING_RATE, L2), progress)
    }
}
