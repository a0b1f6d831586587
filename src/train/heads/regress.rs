//! The first head, which moves a proposal's edges onto its object.

use super::mining::Quota;
use super::{HeadLearner, Objective};
use crate::Result;
use crate::model::head::HeadKind;
use crate::train::boosting::losses::Loss;
use crate::train::progress::ProgressSpan;

/// Proposals are often a tenth of a side off. Those that are further count less, as they may aim at another object.
pub(super) const OBJECTIVE: Objective = Objective { loss: Loss::Edges(0.1), least_overlap: 0.0 };
/// Every proposal meets every tree, so there are few, and they take long steps.
const LEARNING_RATE: f32 = 0.25;
/// A row's hessian is at most one, so a leaf needs some twenty rows to take half its step.
const L2: f32 = 20.0;

impl HeadLearner<'_> {
    pub(super) fn learn_regressor(&mut self, progress: ProgressSpan) -> Result<()> {
        let trees = self.sampler.task.settings.regress_trees;
        if trees == 0 {
            return progress.advance(1.0);
        }
        self.mine("regress", Quota::PROPOSALS, progress.share(0.5))?;
        let parameters = self.hyperparameters(LEARNING_RATE, L2);
        self.install(self.boost(HeadKind::Regress, trees, parameters, progress.share(0.5))?);
        Ok(())
    }
}
