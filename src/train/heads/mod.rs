//! Trains the four heads, each on the boxes that the forest and the heads before it let through.

pub(crate) mod gate;
pub(crate) mod mining;
mod name;
pub(crate) mod one_vs_rest;
mod refine;
mod regress;
pub(crate) mod replay;
mod verify;

use self::mining::Quota;
use super::augment::sampler::SceneSampler;
use super::boosting::booster::{Booster, Hyperparameters};
use super::boosting::examples::Examples;
use super::boosting::losses::Loss;
use super::progress::ProgressSpan;
use super::random::Seed;
use super::settings::Trees;
use crate::Result;
use crate::model::ServingModel;
use crate::model::head::{ABREAST, Head, HeadKind, PerHead};
use crate::model::memory::{HeadMemory, PackedHessian};

/// At an effort of one: rows that a tree's splits are chosen on, and pairs of cells that they are chosen from.
/// Boosting's time grows with each.
const SEARCH_ROWS: f32 = 4000.0;
const SEARCH_PAIRS: f32 = 20.0;
/// The boxes that are worth all of that search, and all of the scenes. A thorough search learns fewer by heart.
const BOXES_FOR_SEARCH: f32 = 1200.0;
const BOXES_FOR_SCENES: f32 = 400.0;

/// What a head is fitted to.
#[derive(Clone, Copy)]
pub(crate) struct Objective {
    pub loss: Loss,
    /// It learns only from boxes with at least this IoU with an object.
    pub least_overlap: f32,
}

impl Objective {
    pub fn of(kind: HeadKind) -> Self {
        match kind {
            HeadKind::Regress => regress::OBJECTIVE,
            HeadKind::Verify => verify::OBJECTIVE,
            HeadKind::Refine => refine::OBJECTIVE,
            HeadKind::Name => name::OBJECTIVE,
        }
    }
}

/// A head that has been boosted, and the hessian at each of its values.
struct Boosted {
    kind: HeadKind,
    head: Head,
    hessians: Vec<f32>,
}

pub(crate) struct HeadLearner<'a> {
    sampler: &'a SceneSampler<'a>,
    effort: f32,
    seed: Seed,
    model: &'a mut ServingModel,
    memory: PerHead<HeadMemory>,
    /// What was mined last.
    examples: Examples,
    /// The rows of those that the verifier passes, or nearly does. No other box is ever named.
    verified: Option<Vec<u32>>,
}

impl<'a> HeadLearner<'a> {
    /// `model` has its forest, and no heads yet.
    pub fn new(sampler: &'a SceneSampler<'a>, effort: f32, seed: Seed, model: &'a mut ServingModel) -> Self {
        Self { sampler, effort, seed, model, memory: PerHead::default(), examples: Examples::default(), verified: None }
    }

    /// Gives the model its heads, and returns what they keep of their examples.
    pub fn learn(mut self, progress: ProgressSpan) -> Result<PerHead<HeadMemory>> {
        self.learn_regressor(progress.part("learning boxes", 0.18))?;
        self.learn_verifier(progress.part("learning to verify", 0.58))?;
        let progress = progress.part("learning to refine and name", 0.12);
        let (refiner, namer) = rayon::join(|| self.boost_refiner(progress), || self.boost_namer(progress));
        self.install(refiner?);
        self.install(namer?);
        Ok(self.memory)
    }

    fn hyperparameters(&self, learning_rate: f32, l2: f32) -> Hyperparameters {
        let share = self.sampler.share_of(BOXES_FOR_SEARCH);
        let rows = (SEARCH_ROWS * self.effort.sqrt() * share).ceil() as usize;
        let pairs = (SEARCH_PAIRS * (self.effort * share).sqrt()).ceil() as usize;
        Hyperparameters { learning_rate, l2, rows, pairs }
    }

    /// The trees that a setting gives a head, which has `usual` at an effort of one. Fewer examples can't feed as many.
    fn trees(&self, setting: Trees, usual: usize) -> usize {
        let scaled = |trees: usize, effort: f32| (trees as f32 * effort.sqrt().min(1.0)).ceil() as usize;
        match setting {
            Trees::Auto => scaled(usual, self.effort),
            // Only the quicker fits of validation take fewer than were asked for.
            Trees::Exactly(trees) => scaled(trees, self.effort / self.sampler.task.settings.effort),
        }
    }

    fn mine(&mut self, name: &str, quota: Quota, progress: ProgressSpan) -> Result<()> {
        let quota = quota.scaled(self.effort * self.sampler.share_of(BOXES_FOR_SCENES));
        self.examples.collect(self.sampler, self.model, quota, self.seed.of(name), progress)
    }

    /// Trains a whole head on the examples at hand.
    fn boost(
        &self,
        kind: HeadKind,
        trees: usize,
        parameters: Hyperparameters,
        progress: ProgressSpan,
    ) -> Result<Boosted> {
        let Objective { loss, least_overlap } = Objective::of(kind);
        let mut head = self.model.heads[kind].clone();
        let rows = match &self.verified {
            Some(rows) if kind == HeadKind::Name => rows.clone(),
            _ => self.examples.rows(least_overlap),
        };
        let mut booster = Booster::new(&self.examples, &rows, head.outputs, |_| 0.0, loss, parameters);
        let rng = &mut self.seed.of("heads").nth(kind as usize).rng();
        let hessians = booster.extend(&mut head, trees.next_multiple_of(ABREAST), rng, progress)?;
        Ok(Boosted { kind, head, hessians })
    }

    fn install(&mut self, Boosted { kind, head, hessians }: Boosted) {
        self.model.heads[kind] = head;
        self.remember(kind, hessians);
    }

    /// Keeps the hessians of a head's new values, and draws its replay examples anew.
    fn remember(&mut self, kind: HeadKind, hessians: Vec<f32>) {
        let head = &self.model.heads[kind];
        let kept = &mut self.memory[kind];
        let scenes = self.examples.scenes as f32;
        kept.hessians.extend(hessians.into_iter().map(|hessian| PackedHessian::new(hessian / scenes)));
        let rng = &mut self.seed.of("anchors").nth(kind as usize).rng();
        kept.from_training = replay::draw(head, kind, &self.examples, replay::room(head), rng);
    }
}
