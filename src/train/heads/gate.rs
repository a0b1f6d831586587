//! The gate, which learns from a bare peak whether the regressor will make a good box of it.

use super::mining::{NEAR, Quota};
use super::verify::{self, GOOD_OVERLAP};
use super::{HeadLearner, replay};
use crate::Result;
use crate::model::head::{Gate, Head, Heads, ONE};
use crate::model::{ServingModel, memory};
use crate::train::augment::sampler::SceneSampler;
use crate::train::boosting::booster::Booster;
use crate::train::boosting::examples::Examples;
use crate::train::progress::ProgressSpan;
use crate::train::quantile::quantile;
use crate::train::random::Seed;

/// It has few trees, so they take long steps.
const LEARNING_RATE: f32 = 0.35;
const L2: f32 = 10.0;
/// Its bar lies this far, in log odds, below all but this share of the good peaks. Objects in a new place score
/// lower: with two thirds of the margin, a crowded street loses one person in sixty.
const MARGIN: f32 = 1.8;
const OUTLIERS: f32 = 0.02;
/// It stops at most this share of the false peaks. More would save little time, and lose objects in a new place.
const MOST_STOPPED: f32 = 0.75;
/// The scenes in which an update measures its objects.
const UPDATE_SCENES: usize = 64;

impl HeadLearner<'_> {
    /// The model has no verifier yet.
    pub(super) fn learn_gate(&mut self, progress: ProgressSpan) -> Result<Gate> {
        self.mine("gate", Quota::PEAKS, progress.share(0.7))?;
        let bias = verify::base_log_odds(&self.examples.targets);
        let parameters = self.hyperparameters(LEARNING_RATE, L2);
        let rows = self.examples.rows(0.0);
        let mut booster = Booster::new(&self.examples, &rows, 1, |_| bias, verify::OBJECTIVE.loss, parameters);
        let mut head = Head::new(1);
        let trees = self.sampler.task.settings.gate_trees;
        booster.extend(&mut head, trees, &mut self.seed.of("gate trees").rng(), progress.share(0.3))?;

        let far = sums(&head, &self.examples, |overlap| overlap < NEAR);
        let highest = quantile(far, MOST_STOPPED).unwrap_or(f32::MIN) as i32;
        Ok(Gate { least: bar_for_objects(&head, &self.examples).min(highest), head })
    }
}

/// Lowers a model's gate as far as the objects of `sampler` need.
pub(crate) fn lower_for(
    sampler: &SceneSampler,
    model: &mut ServingModel,
    seed: Seed,
    progress: ProgressSpan,
) -> Result<()> {
    let Some(Gate { head, least }) = model.heads.gate.take() else { return Ok(()) };
    let mut proposer =
        ServingModel { heads: Heads::empty(model.heads.name.outputs, model.spec.orientation), ..model.clone() };
    proposer.heads.regress = model.heads.regress.clone();
    let mut examples = Examples::default();
    examples.collect(sampler, &proposer, Quota { scenes: UPDATE_SCENES, far: 0, ..Quota::PEAKS }, seed, progress)?;
    model.heads.gate = Some(Gate { least: bar_for_objects(&head, &examples).min(least), head });
    Ok(())
}

/// The bar that keeps the good peaks among `examples`.
fn bar_for_objects(head: &Head, examples: &Examples) -> i32 {
    let good = sums(head, examples, |overlap| overlap > GOOD_OVERLAP);
    (quantile(good, OUTLIERS).unwrap_or(f32::MIN) - MARGIN * ONE as f32) as i32
}

/// What the gate gives each example whose overlap is `wanted`.
fn sums(head: &Head, examples: &Examples, wanted: impl Fn(f32) -> bool) -> impl Iterator<Item = f32> {
    let rows = (0..).zip(&examples.targets).filter(move |(_, target)| wanted(target.overlap));
    rows.map(|(row, _)| {
        memory::outputs(head, &replay::leaves(head, |place| examples.windows.value(row, place)))[0] as f32
    })
}
