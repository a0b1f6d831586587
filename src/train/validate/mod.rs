//! Cross-validation: quicker fits that each leave a fold out, and what they find in it.

pub(crate) mod calibration;
mod folds;
mod threshold;
pub(crate) mod warnings;

use image::RgbImage;
use rayon::prelude::*;

use crate::dataset::Label;
use crate::eval::ImageResult;
use crate::model::ServingModel;
use crate::train::augment::sampler::SceneSampler;
use crate::train::data::sources::{self, Source};
use crate::train::fit;
use crate::train::progress::ProgressSpan;
use crate::train::random::{Seed, subsample};
use crate::{Backend, Dataset, Detector, Error, Model, Options, Result};

/// Folds are run until they have held this many boxes in this many images, which fixes a threshold well enough.
const ENOUGH_BOXES: usize = 150;
const ENOUGH_IMAGES: usize = 20;
/// Searching stops at this much [`work`], about a second's, or at this many images of a fold.
const MOST_WORK: f32 = 60e6;
const MOST_IMAGES: usize = 250;
/// What a patch's walk through one tree costs, where reading a pixel costs one.
const WALK_COST: f32 = 4.0;
/// The effort of all the fits together, as a share of the final fit's: if one fold is run, and if four are.
const EFFORT_OF_ONE: f32 = 0.25;
const EFFORT_OF_FOUR: f32 = 0.6;
/// The memory budget of each thread's detector, in bytes.
const THREAD_MEMORY: usize = 16 << 20;

/// A detector for one of many threads, which reports every score.
pub(crate) fn detector(model: &Model, second_choices: bool) -> Detector {
    let options = Options {
        backend: Backend::Cpu,
        threads: Some(1),
        threshold: Some(0.0),
        second_choices,
        memory_budget: Some(THREAD_MEMORY),
        ..Options::default()
    };
    Detector::new(model, &options).expect("the options are valid")
}

/// What a model finds in each of `count` images, at any score. Unreadable ones are left out.
pub(crate) fn search(
    model: ServingModel,
    count: usize,
    image: impl Fn(usize) -> Option<(RgbImage, Vec<Label>)> + Sync,
) -> Result<Vec<ImageResult>> {
    let model = Model::new(model);
    let found = (0..count).into_par_iter().map_init(
        || detector(&model, true),
        |detector, index| {
            image(index).map(|(pixels, labels)| Ok(ImageResult { labels, detections: detector.detect(&pixels)? }))
        },
    );
    found.flatten().collect()
}

/// What searching a pixel costs.
fn work(model: &ServingModel) -> f32 {
    let step = 2.0 * f32::from(model.spec.stride) * model.smallest / f32::from(model.spec.unit);
    let trees = if model.forest.exits_early() { 1 } else { model.forest.trees.len() };
    1.0 + WALK_COST * trees as f32 / (step * step)
}

/// Labels and uncalibrated detections for held-out images. There are none if the images are too few.
pub(crate) fn held_out(sampler: &SceneSampler, seed: Seed, progress: ProgressSpan) -> Result<Vec<ImageResult>> {
    let folds = needed_folds(sampler, seed.of("folds"));
    let count = folds.len() as f32;
    let effort = sampler.effort() * (EFFORT_OF_ONE + (EFFORT_OF_FOUR - EFFORT_OF_ONE) * (count - 1.0) / 3.0) / count;
    let mut results = Vec::new();
    for (number, fold) in folds.into_iter().enumerate() {
        let seed = seed.nth(number);
        let progress = progress.part("validating", 1.0 / count);
        let model = match sampler.without(&fold).and_then(|sampler| fit::fit(&sampler, effort, seed, progress)) {
            Err(Error::Untrainable(_)) => continue,
            outcome => outcome?.serving,
        };
        let held = Vec::from_iter(sampler.data.sources.iter().copied().filter(|source| fold.contains(&source.image)));
        results.extend(if sources::are_crops(&held) {
            search_pasted(model, sampler, &held, seed)?
        } else {
            search_images(model, sampler.task.dataset, fold, count, seed)?
        });
    }
    Ok(results)
}

fn needed_folds(sampler: &SceneSampler, seed: Seed) -> Vec<Vec<usize>> {
    let dataset = sampler.task.dataset;
    let mut folds = folds::deal(dataset, &sampler.data.sources, seed);
    let mut boxes = 0;
    let mut images = 0;
    folds.retain(|fold| {
        let needed = boxes < ENOUGH_BOXES || images < ENOUGH_IMAGES;
        boxes += fold.iter().map(|&image| dataset.images[image].labels.len()).sum::<usize>();
        images += fold.len();
        needed
    });
    folds
}

/// Searches as many of a fold's images as its share of the work allows, where `folds` share it.
fn search_images(
    model: ServingModel,
    dataset: &Dataset,
    mut fold: Vec<usize>,
    folds: f32,
    seed: Seed,
) -> Result<Vec<ImageResult>> {
    let area = |&image: &usize| dataset.images[image].width as f32 * dataset.images[image].height as f32;
    let room = fold.len() as f32 * MOST_WORK / (work(&model) * fold.iter().map(area).sum::<f32>() * folds);
    subsample(&mut seed.rng(), &mut fold, (room as usize).clamp(2, MOST_IMAGES));
    search(model, fold.len(), |index| {
        let image = &dataset.images[fold[index]];
        Some((dataset.load(image).ok()?, image.labels.clone()))
    })
}

/// A crop shows nothing of finding an object, so the `held` ones are pasted into background.
fn search_pasted(
    mut model: ServingModel,
    sampler: &SceneSampler,
    held: &[&Source],
    seed: Seed,
) -> Result<Vec<ImageResult>> {
    let lacks_background = held.iter().all(|source| source.is_tight());
    let backdrops = sampler.data.sources.iter().filter(|source| lacks_background && !source.is_tight());
    let sources = held.iter().chain(backdrops).copied().collect();
    let Ok(sampler) = SceneSampler::new(sources, sampler.task, sampler.augmenter.symmetry) else {
        return Ok(Vec::new());
    };
    let sampler = sampler.augmenting();
    // Pasted objects are never under the unit size.
    model.smallest = sampler.unit();
    let room = MOST_WORK / (work(&model) * sampler.side().powi(2));
    search(model, (room as usize).clamp(2, MOST_IMAGES), |index| {
        let scene = sampler.scene(&mut seed.of("scenes").nth(index).rng());
        Some((scene.image, scene.labels))
    })
}
