//! A classifier two-sample test: whether some things can be told from the boxed objects, in images that it hasn't seen.

use rand::RngExt;
use rayon::prelude::*;

use super::Region;
use crate::features::descriptor;
use crate::features::window::Window;
use crate::model::head::{Head, ONE};
use crate::model::memory;
use crate::train::augment::sampler::SceneSampler;
use crate::train::augment::warp;
use crate::train::boosting::booster::{Booster, Hyperparameters};
use crate::train::boosting::examples::{Examples, Target};
use crate::train::boosting::losses::Loss;
use crate::train::heads::replay;
use crate::train::progress::ProgressSpan;
use crate::train::quantile::quantile;
use crate::train::random::{Rng, Seed, subsample};
use crate::{OrientedBox, Result};

const FOLDS: usize = 4;
/// Neighbours in a data set often show one scene, so images are dealt to the folds in runs of up to this many.
const LONGEST_RUN: usize = 8;
/// The views of each side that a classifier learns from, and those that judge one thing.
const TRAINING_VIEWS: usize = 1500;
const TEST_VIEWS: usize = 3;
/// A view's edges move by up to this share of the box, so that how a box was fitted proves nothing.
const JITTER: f32 = 0.06;
/// A small, quick classifier: it only has to find a plain difference.
const TREES: usize = 48;
const PARAMETERS: Hyperparameters = Hyperparameters { learning_rate: 0.3, l2: 5.0, rows: 1500, pairs: 32 };
/// Objects are judged by the one that this share of them look less typical than.
const ODDEST: f32 = 0.05;
/// Log odds that differ by less than this may do so by chance.
const MARGIN: f32 = 1.0;

/// What classifiers made of things in images that they had not seen.
pub(crate) struct Contrast {
    /// For each suspect, whether it looks less like an object than even the odd objects do.
    pub different: Vec<bool>,
    /// Whether the odd objects were still taken for objects. Otherwise objects differ among themselves as much.
    pub is_clear: bool,
}

/// Contrasts `suspects` with `objects`. There are some of each, and the suspects of one image follow each other.
pub(crate) fn test(
    sampler: &SceneSampler,
    objects: &[Region],
    suspects: &[Region],
    seed: Seed,
    progress: ProgressSpan,
) -> Result<Contrast> {
    let mut objects = objects.to_vec();
    objects.sort_by_key(|region| region.source.image);
    let sides = [Side::deal(suspects), Side::deal(&objects)];
    let mut examples = Examples::default();
    let mut folds = Vec::new();
    for (is_object, side) in sides.iter().enumerate() {
        let seed = seed.of("lessons").nth(is_object);
        let mut chosen = Vec::from_iter(0..side.regions.len());
        subsample(&mut seed.rng(), &mut chosen, TRAINING_VIEWS);
        let chosen = Vec::from_iter(chosen.into_iter().cycle().take(TRAINING_VIEWS));
        let see = |(number, &index): (usize, &usize)| view(sampler, side.regions[index], &mut seed.nth(number).rng());
        let windows: Vec<_> = chosen.par_iter().enumerate().map(see).collect();
        examples.windows.extend(&Vec::from_iter(&windows));
        examples.targets.extend(chosen.iter().map(|_| Target {
            overlap: is_object as f32,
            weight: 1.0,
            ..Target::default()
        }));
        folds.extend(chosen.iter().map(|&index| side.folds[index]));
    }
    let classifier = |fold: usize| {
        let rows = Vec::from_iter((0..folds.len() as u32).filter(|&row| folds[row as usize] != fold));
        let mut head = Head::new(1);
        let mut booster = Booster::new(&examples, &rows, 1, |_| 0.0, Loss::Presence, PARAMETERS);
        booster.extend(&mut head, TREES, &mut seed.nth(fold).rng(), progress).map(|_| head)
    };
    let classifiers = (0..FOLDS).into_par_iter().map(classifier).collect::<Result<Vec<_>>>()?;
    let [suspects, objects] = sides.map(|side| side.log_odds(sampler, &classifiers, seed.of("tests")));
    let oddest = quantile(objects, ODDEST).unwrap_or(0.0);
    let different = suspects.into_iter().map(|log_odds| log_odds < oddest.min(0.0) - MARGIN).collect();
    Ok(Contrast { different, is_clear: oddest > MARGIN })
}

/// The objects, or the suspects.
struct Side<'a> {
    regions: &'a [Region<'a>],
    /// For each of those.
    folds: Vec<usize>,
}

impl<'a> Side<'a> {
    fn deal(regions: &'a [Region<'a>]) -> Self {
        let images = Vec::from_iter(regions.chunk_by(|a, b| a.source.image == b.source.image));
        let run = (images.len() / (2 * FOLDS)).clamp(1, LONGEST_RUN);
        let folds = images.iter().enumerate().flat_map(|(place, image)| image.iter().map(move |_| place / run % FOLDS));
        Self { regions, folds: folds.collect() }
    }

    /// How much each looks like an object, to the classifier that has not seen its image.
    fn log_odds(&self, sampler: &SceneSampler, classifiers: &[Head], seed: Seed) -> Vec<f32> {
        let judge = |(index, &region): (usize, &Region)| {
            let head = &classifiers[self.folds[index]];
            let rng = &mut seed.nth(index).rng();
            let logit = |_| {
                let window = view(sampler, region, rng);
                memory::outputs(head, &replay::leaves(head, |place| window.as_flattened()[place]))[0]
            };
            (0..TEST_VIEWS).map(logit).sum::<i32>() as f32 / (TEST_VIEWS as f32 * ONE as f32)
        };
        self.regions.par_iter().enumerate().map(judge).collect()
    }
}

/// The box alone, in other light: neither its surroundings nor its exposure make it another thing.
fn view(sampler: &SceneSampler, Region { source, outline }: Region, rng: &mut Rng) -> Window {
    let found = OrientedBox { unturned: warp::jittered(outline.unturned, JITTER, rng), ..outline };
    let mut canvas = warp::resized(source, found, [descriptor::SIDE; 2]);
    if sampler.augmenter.symmetry.flip && rng.random() {
        image::imageops::flip_horizontal_in_place(&mut canvas);
    }
    sampler.augmenter.photometric.retone(rng, &mut canvas);
    sampler.augmenter.photometric.degrade(rng, &mut canvas);
    descriptor::of(&canvas)
}
