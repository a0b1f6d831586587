//! One whole fit: the forest, then each head on the proposals of what came before it.

use super::augment::sampler::SceneSampler;
use super::forest::{self, floor};
use super::heads::HeadLearner;
use super::progress::ProgressSpan;
use super::random::Seed;
use super::settings::Planes;
use super::task::Task;
use super::{priors, proportions};
use crate::Result;
use crate::model::memory::Memory;
use crate::model::{Contents, TrainingState};

/// A low effort leaves the forest this many patches, unless the settings ask for fewer. Less grows no useful tree.
const LEAST_PATCHES: usize = 3000;

/// Trains a model that is not yet calibrated. `effort` scales the samples that each step takes.
pub(crate) fn fit(sampler: &SceneSampler, effort: f32, seed: Seed, progress: ProgressSpan) -> Result<Contents> {
    sampler.check_objects()?;
    let Task { dataset, layout, settings, .. } = sampler.task;
    let images = Vec::from_iter(sampler.data.images().map(|image| &dataset.images[image]));
    let mut model = layout.blank.clone();
    if settings.context {
        // Context leans a box towards the shapes of the others in its frame, which only upright ones share.
        if !model.spec.is_oriented() {
            model.proportions = proportions::measure(images.iter().copied(), dataset.classes.len());
        }
        model.scoring.largest = priors::largest(&images);
        model.scoring.never_nested = priors::never_nested(&images);
    }

    let patches = (settings.patches as f32 * effort.min(effort.sqrt())) as usize;
    let patches = patches.max(LEAST_PATCHES.min(settings.patches));
    let grown =
        forest::grow(sampler, patches, &mut model, seed.of("forest"), progress.part("growing the forest", 0.15))?;
    model.forest.floors = floor::choose(sampler, &model, effort, seed.of("floor"));

    let mut memory = Memory {
        images: images.len() as u32,
        symmetry: sampler.augmenter.symmetry,
        tallies: grown.tallies,
        heads: HeadLearner::new(sampler, effort, seed, &mut model).learn(progress.share(0.85))?,
        ..Memory::default()
    };
    memory.add_fingerprints(
        sampler.data.sources.iter().filter_map(|source| source.fingerprint).chain(grown.refilled_from),
    );
    let is_named_by_plane = model.heads.name.trees.is_empty() && settings.planes == Planes::Class;
    model.scoring.classes_compete = !is_named_by_plane;
    let training = TrainingState { settings: settings.listed(), sharing: grown.sharing, memory: Some(memory) };
    Ok(Contents { serving: model, training })
}
