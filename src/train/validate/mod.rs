//! Cross-validation: quicker fits that each leave a fold out, and what they find in it.

pub(crate) mod calibration;
mod folds;
pub(crate) mod remedies;
pub(crate) mod threshold;
pub(crate) mod warnings;

use image::RgbImage;
use rayon::prelude::*;

use self::remedies::{Remedy, WORTH_DETAIL};
use crate::dataset::Label;
use crate::eval::{self, ImageResult};
use crate::model::{Contents, ServingModel};
use crate::train::augment::sampler::SceneSampler;
use crate::train::data::sources::{self, Source};
use crate::train::fit;
use crate::train::progress::ProgressSpan;
use crate::train::random::{Seed, subsample};
use crate::train::task::Task;
use crate::{Backend, Detector, Error, Model, Options, Result};

/// Folds are run until they have held this many boxes in this many images, which fixes a threshold well enough.
const ENOUGH_BOXES: usize = 150;
const ENOUGH_IMAGES: usize = 20;
/// Searching stops at this much [`work`], about a second's, or at this many images of a fold.
const MOST_WORK: f32 = 60e6;
const MOST_IMAGES: usize = 250;
/// The shifted scenes of all folds together. They hold a few objects each.
const SHIFTED_SCENES: usize = 200;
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
    1.0 + WALK_COST * model.forest.trees_met() as f32 / (step * step)
}

/// What fits that each left a fold out found in it. Scores are not calibrated.
#[derive(Default)]
pub(crate) struct HeldOut {
    /// There are none if the images are too few.
    pub results: Vec<ImageResult>,
    /// The same in augmented scenes of those images: crowded, on other ground and in other light.
    pub shifted: Vec<ImageResult>,
    /// What the fits were given, and the final one should be.
    pub remedies: Vec<Remedy>,
}

/// A fit without some images.
#[derive(Clone)]
struct Fold<'a> {
    held: Vec<usize>,
    sampler: SceneSampler<'a>,
    contents: Contents,
    seed: Seed,
}

pub(crate) fn held_out(sampler: &SceneSampler, seed: Seed, progress: ProgressSpan) -> Result<HeldOut> {
    let Task { settings, layout, .. } = sampler.task;
    let classes = &layout.blank.classes;
    let needed = needed_folds(sampler, seed.of("folds"));
    let count = needed.len() as f32;
    let effort = settings.effort * (EFFORT_OF_ONE + (EFFORT_OF_FOUR - EFFORT_OF_ONE) * (count - 1.0) / 3.0) / count;
    let mut folds = Vec::new();
    for (number, held) in needed.into_iter().enumerate() {
        let seed = seed.nth(number);
        let fitted = sampler.without(&held).and_then(|sampler| {
            Ok(Fold { contents: fit::fit(&sampler, effort, seed, progress.share(1.0 / count))?, held, sampler, seed })
        });
        match fitted {
            Err(Error::Untrainable(_)) => {}
            fold => folds.push(fold?),
        }
    }

    let with = |remedy: &Remedy, mut folds: Vec<_>| {
        for Fold { sampler, contents, seed, .. } in &mut folds {
            remedy.apply(sampler, contents, effort, *seed, progress.share(0.0))?;
        }
        Ok::<_, Error>(folds)
    };
    let mut remedies = Remedy::required(settings, classes.len());
    for remedy in &remedies {
        folds = with(remedy, folds)?;
    }
    let mut results = search_folds(sampler, &folds)?;
    let ap50 = |results: &[ImageResult]| eval::score(classes, results, 0.5).overall.ap50;
    if let Some(remedy) = Remedy::for_confusion(settings, &results) {
        let treated = with(&remedy, folds.clone())?;
        let found = search_folds(sampler, &treated)?;
        if ap50(&found) > ap50(&results) + WORTH_DETAIL {
            folds = treated;
            results = found;
            remedies.push(remedy);
        }
    }

    let mut shifted = Vec::new();
    for fold in &folds {
        shifted.extend(search_scenes(sampler, fold, SHIFTED_SCENES / folds.len(), fold.seed.of("shifted"))?);
    }
    Ok(HeldOut { results, shifted, remedies })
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

/// A crop shows nothing of finding an object, so crops are pasted into background.
fn search_folds(sampler: &SceneSampler, folds: &[Fold]) -> Result<Vec<ImageResult>> {
    let mut results = Vec::new();
    for fold in folds {
        results.extend(if sources::are_crops(&fold.held_sources(sampler)) {
            search_scenes(sampler, fold, MOST_IMAGES, fold.seed.of("scenes"))?
        } else {
            search_images(fold, MOST_WORK / folds.len() as f32)?
        });
    }
    Ok(results)
}

impl Fold<'_> {
    fn held_sources<'a>(&self, all: &SceneSampler<'a>) -> Vec<&'a Source> {
        all.data.sources.iter().copied().filter(|source| self.held.contains(&source.image)).collect()
    }
}

/// Searches as many of a fold's images as `allowance` pays for.
fn search_images(fold: &Fold, allowance: f32) -> Result<Vec<ImageResult>> {
    let dataset = fold.sampler.task.dataset;
    let model = fold.contents.serving.clone();
    let mut images = fold.held.clone();
    let area = |&image: &usize| dataset.images[image].width as f32 * dataset.images[image].height as f32;
    let room = images.len() as f32 * allowance / (work(&model) * images.iter().map(area).sum::<f32>());
    subsample(&mut fold.seed.rng(), &mut images, (room as usize).clamp(2, MOST_IMAGES));
    search(model, images.len(), |index| {
        let image = &dataset.images[images[index]];
        Some((dataset.load(image).ok()?, image.labels.clone()))
    })
}

/// Searches at most `count` augmented scenes of a fold's images.
fn search_scenes(all: &SceneSampler, fold: &Fold, count: usize, seed: Seed) -> Result<Vec<ImageResult>> {
    let held = fold.held_sources(all);
    let lacks_background = held.iter().all(|source| source.is_tight());
    let backdrops = all.data.sources.iter().filter(|source| lacks_background && !source.is_tight());
    let sources = held.iter().chain(backdrops).copied().collect();
    let Ok(sampler) = SceneSampler::new(sources, all.task, all.augmenter.symmetry) else { return Ok(Vec::new()) };
    let sampler = sampler.augmenting();
    // The objects that scenes are made around are never under the unit size.
    let model = ServingModel { smallest: sampler.unit(), ..fold.contents.serving.clone() };
    let room = MOST_WORK / (work(&model) * sampler.side().powi(2));
    search(model, (room as usize).clamp(2, count), |index| {
        let scene = sampler.scene(&mut seed.nth(index).rng());
        Some((scene.image, scene.labels))
    })
}
