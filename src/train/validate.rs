//! Cross-validation: quicker fits that each leave a fold out, and what they find in it.

use image::RgbImage;
use rayon::prelude::*;

use super::director::Director;
use super::progress::Meter;
use super::random::{Seed, thin};
use super::sources::{self, Source};
use super::{fit, folds};
use crate::dataset::Label;
use crate::eval::ImageResult;
use crate::model::Parts;
use crate::{Backend, Detector, Error, Model, Options, Result};

/// Folds are run until they have held this many boxes in this many images.
const ENOUGH: (usize, usize) = (150, 20);
/// Past this much [`work`], or this many images, a fold is not searched further.
const MOST: (f32, usize) = (60e6, 250);
/// The effort of the fits for one fold, or four, as a share of the final fit's.
const EFFORT: [f32; 2] = [0.25, 0.6];

/// A detector for one of many threads, which reports every score.
pub(super) fn detector(model: &Model, second_choices: bool) -> Detector {
    let options = Options {
        backend: Backend::Cpu,
        threads: Some(1),
        threshold: Some(0.0),
        second_choices,
        memory_budget: Some(16 << 20),
        ..Options::default()
    };
    Detector::new(model, &options).expect("the options are valid")
}

/// What a model finds in each of `count` images, at any score. Unreadable ones are left out.
pub(super) fn search(
    model: Parts,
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

/// What searching a pixel costs, where reading it costs one and a patch's walk through a tree four.
fn work(model: &Parts) -> f32 {
    let step = 2.0 * f32::from(model.spec.stride) * model.smallest / f32::from(model.spec.unit);
    let trees = if model.forest.exits_early() { 1 } else { model.forest.trees.len() };
    1.0 + 4.0 * trees as f32 / (step * step)
}

/// Labels and uncalibrated detections for held-out images. There are none if the images are too few.
pub(super) fn held_out(director: &Director, seed: Seed, meter: Meter) -> Result<Vec<ImageResult>> {
    let dataset = director.brief.dataset;
    let mut folds = folds::deal(dataset, &director.sources, seed.of("folds"));
    let (mut boxes, mut images) = (0, 0);
    folds.retain(|fold| {
        let needed = boxes < ENOUGH.0 || images < ENOUGH.1;
        boxes += fold.iter().map(|&image| dataset.images[image].labels.len()).sum::<usize>();
        images += fold.len();
        needed
    });
    let count = folds.len() as f32;
    let effort = director.effort() * (EFFORT[0] + (EFFORT[1] - EFFORT[0]) * (count - 1.0) / 3.0) / count;
    let mut results = Vec::new();
    for (number, mut fold) in folds.into_iter().enumerate() {
        let held: Vec<&Source> =
            director.sources.iter().copied().filter(|source| fold.contains(&source.image)).collect();
        let (seed, meter) = (seed.nth(number), meter.part("validating", 1.0 / count));
        let mut model = match director.without(&fold).and_then(|director| fit::fit(&director, effort, seed, meter)) {
            Err(Error::Untrainable(_)) => continue,
            outcome => outcome?,
        };
        if sources::are_crops(&held) {
            // A crop shows nothing of finding an object, so crops are pasted into background.
            let backdrops =
                director.sources.iter().filter(|source| !source.is_tight() && held.iter().all(|held| held.is_tight()));
            let sources = held.iter().chain(backdrops).copied().collect();
            let Ok(director) = Director::new(sources, director.brief, director.symmetry) else { continue };
            let director = director.augmenting();
            // Pasted objects are never under the unit size.
            model.smallest = director.unit();
            let room = MOST.0 / (work(&model) * director.side().powi(2));
            let scene = |index| director.scene(&mut seed.of("scenes").nth(index).rng());
            results.extend(search(model, (room as usize).clamp(2, MOST.1), |index| {
                Some(scene(index)).map(|scene| (scene.image, scene.labels))
            })?);
        } else {
            let area = |&image: &usize| dataset.images[image].width as f32 * dataset.images[image].height as f32;
            let room = fold.len() as f32 * MOST.0 / (work(&model) * fold.iter().map(area).sum::<f32>() * count);
            thin(&mut seed.rng(), &mut fold, (room as usize).clamp(2, MOST.1));
            let image = |index: usize| &dataset.images[fold[index]];
            results.extend(search(model, fold.len(), |index| {
                Some((dataset.load(image(index)).ok()?, image(index).labels.clone()))
            })?);
        }
    }
    Ok(results)
}
