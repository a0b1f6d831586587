//! Looking at many scenes in parallel, through the same stages that detection runs.

use std::ops::Range;
use std::sync::Mutex;

use rayon::prelude::*;

use super::sampler::SceneSampler;
use super::scene::Scene;
use crate::OrientedBox;
use crate::dataset::Label;
use crate::detect::cpu::{Cpu, mean_shift};
use crate::detect::hypothesis::Hypothesis;
use crate::detect::plan::{Plan, Tile};
use crate::model::ServingModel;
use crate::parallel::{Threads, vectorised};
use crate::train::random::{Rng, Seed};

/// A scene whose channels are computed.
pub(crate) struct SceneFeatures<'a> {
    pub scene: &'a Scene,
    pub tiles: &'a [Tile],
    pub cpu: &'a mut Cpu,
    pub rng: Rng,
}

impl SceneFeatures<'_> {
    /// The forest's peaks, which have no box yet.
    pub fn peaks(&mut self, model: &ServingModel) -> Vec<Hypothesis> {
        self.cpu.vote(model, self.tiles);
        self.cpu.peaks(model, self.tiles);
        self.cpu.layers[..self.tiles.len()].iter().flat_map(|layer| &layer.peaks).copied().collect()
    }

    /// The same after mean shift.
    pub fn proposals(&mut self, model: &ServingModel) -> Vec<Hypothesis> {
        let mut peaks = self.peaks(model);
        let layers = &self.cpu.layers;
        vectorised!(simd => for peak in &mut peaks { mean_shift::shift(simd, &model.spec, self.tiles, layers, peak); });
        peaks
    }

    pub fn outline(&self, hypothesis: &Hypothesis) -> OrientedBox {
        hypothesis.outline(self.tiles[hypothesis.tile as usize].level)
    }

    /// The object that a hypothesis overlaps most, and their intersection over union.
    pub fn best_match(&self, hypothesis: &Hypothesis) -> Option<(Label, f32)> {
        let own = self.outline(hypothesis);
        self.scene.objects().map(|label| (*label, label.outline().iou(&own))).max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// Makes the scenes with these numbers and returns what `inspect` finds in each, in order.
pub(crate) fn map_scenes<T: Send>(
    sampler: &SceneSampler,
    model: &ServingModel,
    seed: Seed,
    numbers: Range<usize>,
    inspect: impl Fn(SceneFeatures) -> T + Sync,
) -> Vec<T> {
    let idle = Mutex::new(Vec::<Cpu>::new());
    let idle = || idle.lock().expect("no holder panics");
    let visit = |number| {
        let mut rng = seed.nth(number).rng();
        let scene = sampler.scene(&mut rng);
        let size = scene.image.dimensions().into();
        let plan = Plan::new(model, size, sampler.unit()..=f32::INFINITY, usize::MAX);
        let tiles = plan.batches.first()?;
        let mut cpu = idle().pop().unwrap_or_default();
        cpu.pyramid.build(&(&scene.image).into(), &plan.levels, Threads::One);
        cpu.channels(model, tiles);
        let found = inspect(SceneFeatures { scene: &scene, tiles, cpu: &mut cpu, rng });
        idle().push(cpu);
        Some(found)
    };
    numbers.into_par_iter().filter_map(visit).collect()
}
