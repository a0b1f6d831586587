//! Trains the naming head anew, class by class, for many classes that are hard to find.
//!
//! The usual head shares every split among all classes, and sees only what is hard for the verifier. This one has
//! trees for each class, and mines its own hard negatives in rounds of fresh scenes.

use super::mining::Quota;
use super::{Boosted, HeadLearner, name};
use crate::Result;
use crate::model::Contents;
use crate::model::head::{ABREAST, Head, HeadKind};
use crate::train::augment::sampler::SceneSampler;
use crate::train::boosting::booster::Booster;
use crate::train::progress::ProgressSpan;
use crate::train::random::Seed;

/// At an effort of one. Fresh scenes in each round keep so many trees from learning the views by heart.
const ROUNDS: f32 = 12.0;
/// At an effort of one, the trees of each class and of all. Every verified box meets them all.
const TREES_A_CLASS: f32 = 240.0;
const MOST_TREES: f32 = 4096.0;
const LEARNING_RATE: f32 = 0.2;
const L2: f32 = 10.0;
/// It is now as good a judge as the verifier, and their errors differ, so they get an equal say.
const NAME_WEIGHT: f32 = 0.5;

/// Replaces the naming head of a model that `sampler` was fitted on.
pub(crate) fn retrain(
    sampler: &SceneSampler,
    contents: &mut Contents,
    effort: f32,
    seed: Seed,
    progress: ProgressSpan,
) -> Result<()> {
    let sampler = sampler.distorting();
    let model = &mut contents.serving;
    let outputs = model.heads.name.outputs;
    let rounds = (ROUNDS * effort.sqrt()).ceil() as usize;
    let trees = (TREES_A_CLASS * outputs as f32).min(MOST_TREES) * effort.sqrt().min(1.0);
    let trees = (trees as usize).div_ceil(rounds).next_multiple_of(ABREAST);
    let progress = progress.share(0.5 / rounds as f32);
    model.heads.name = Head::new(outputs);
    model.scoring.name_weight = NAME_WEIGHT;
    let mut learner = HeadLearner::new(&sampler, effort.sqrt(), seed, model);
    for round in 0..rounds {
        learner.seed = seed.nth(round);
        learner.mine("naming", Quota::ROUND, progress)?;
        let mut head = learner.model.heads.name.clone();
        let rows = learner.examples.rows(name::OBJECTIVE.least_overlap);
        let parameters = learner.hyperparameters(LEARNING_RATE, L2);
        let mut booster = Booster::new(&learner.examples, &rows, outputs, |_| 0.0, name::OBJECTIVE.loss, parameters)
            .one_output_a_tree();
        booster.resume(&head);
        let hessians = booster.extend(&mut head, trees, &mut learner.seed.rng(), progress)?;
        learner.install(Boosted { kind: HeadKind::Name, head, hessians });
    }
    if let Some(memory) = &mut contents.training.memory {
        memory.heads.name = learner.memory.name;
    }
    Ok(())
}
