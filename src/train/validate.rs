//! Cross-validation: quicker fits that each leave a fold out, and what they find in it.

use image::RgbImage;
use rayon::prelude::*;

use super::director::Director;
use super::progress::Meter;
use super::random::{Seed, thin};
use super::sources::Source;
use super::{fit, folds};
use crate::dataset::Label;
use crate::eval::ImageResult;
use crate::model::Parts;
use crate::{Backend, Detector, Error, Model, Options, Result, images};

/// Folds are run until they have held this many boxes in this many images.
const ENOUGH: (usize, usize) = (150, 20);
/// Past these many pixels or images, a fold is not searched further.
const MOST: (u64, usize) = (40_000_000, 250);
/// A forest with no early exit is slow, and gets this many times fewer.
const WITHOUT_EXIT: usize = 10;
/// The effort of the fits for one fold, or four, as a share of the final fit's.
const EFFORT: [f32; 2] = [0.25, 0.6];

/// What a model finds in each of `count` images, at any score. Unreadable ones are left out.
pub(super) fn search(
    model: Parts,
    count: usize,
    image: impl Fn(usize) -> Option<(RgbImage, Vec<Label>)> + Sync,
) -> Result<Vec<ImageResult>> {
    let model = Model::new(model);
    let options = Options {
        backend: Backend::Cpu,
        threads: Some(1),
        threshold: Some(0.0),
        memory_budget: Some(16 << 20),
        ..Options::default()
    };
    let found = (0..count).into_par_iter().map_init(
        || Detector::new(&model, &options).expect("the options are valid"),
        |detector, index| {
            image(index).map(|(pixels, labels)| Ok(ImageResult { labels, detections: detector.detect(&pixels)? }))
        },
    );
    found.flatten().collect()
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
    let fewer = if director.brief.settings.early_exit { 1 } else { WITHOUT_EXIT };
    let (most_pixels, most_images) = (MOST.0 / fewer as u64, MOST.1 / fewer);
    let mut results = Vec::new();
    for (number, mut fold) in folds.into_iter().enumerate() {
        let held: Vec<&Source> =
            director.sources.iter().copied().filter(|source| fold.contains(&source.image)).collect();
        let (seed, meter) = (seed.nth(number), meter.part("validating", 1.0 / count));
        let mut model = match director.without(&fold).and_then(|director| fit::fit(&director, effort, seed, meter)) {
            Err(Error::Untrainable(_)) => continue,
            outcome => outcome?,
        };
        let mostly_tight = 2 * held.iter().filter(|source| source.is_tight()).count()
            > held.iter().filter(|source| !source.labels.is_empty()).count();
        if mostly_tight {
            // A crop shows nothing of finding an object, so crops are pasted into background.
            let backdrops =
                director.sources.iter().filter(|source| !source.is_tight() && held.iter().all(|held| held.is_tight()));
            let sources = held.iter().chain(backdrops).copied().collect();
            let Ok(director) = Director::new(sources, director.brief, director.symmetry) else { continue };
            let director = director.augmenting();
            if fewer > 1 {
                // Pasted objects are never under the unit size, so a slow forest is spared the enlarged levels.
                model.smallest = director.unit();
            }
            let scene = |index| director.scene(&mut seed.of("scenes").nth(index).rng());
            results.extend(search(model, most_images, |index| {
                Some(scene(index)).map(|scene| (scene.image, scene.labels))
            })?);
        } else {
            let pixels: u64 = fold
                .iter()
                .map(|&image| u64::from(dataset.images[image].width) * u64::from(dataset.images[image].height))
                .sum();
            let room = (fold.len() as u64 * most_pixels / pixels.max(1) / count as u64) as usize;
            thin(&mut seed.rng(), &mut fold, room.clamp(2, most_images));
            let image = |index: usize| &dataset.images[fold[index]];
            results.extend(search(model, fold.len(), |index| {
                Some((images::load(&image(index).path).ok()?, image(index).labels.clone()))
            })?);
        }
    }
    Ok(results)
}
