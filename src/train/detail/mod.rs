//! Learns to tell look-alike classes apart by the small parts of a box in which they differ.

mod parts;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::augment::sampler::SceneSampler;
use super::augment::warp;
use super::boosting::booster::{Booster, Hyperparameters};
use super::boosting::examples::{Examples, Target};
use super::boosting::losses::Loss;
use super::data::sources::Source;
use super::progress::ProgressSpan;
use super::random::{Rng, Seed};
use crate::dataset::Label;
use crate::features::descriptor;
use crate::features::window::Window;
use crate::model::detail::{Detail, DetailPart, part_of};
use crate::model::head::{ABREAST, Head};
use crate::{Rect, Result};

/// At an effort of one, the views of a part that its head learns from, and its trees. Trees know nothing of shifts,
/// so each class must be seen at many.
const VIEWS: f32 = 12_000.0;
const TREES: f32 = 256.0;
/// A mark is in a few cells of the window, so many pairs are tried, on few rows.
const PARAMETERS: Hyperparameters = Hyperparameters { learning_rate: 0.25, l2: 3.0, rows: 1500, pairs: 32 };
/// A view's edges move by up to this share of the box, as a detection's do, and it turns by up to so many degrees.
const JITTER: f32 = 0.035;
const TILT: f32 = 6.0;
/// Views that wait in memory together.
const VIEWS_AT_ONCE: usize = 1024;

/// The objects of one class, with their sources.
type Objects<'a> = [(&'a Source, Label)];

/// Heads for those of `classes` that have objects. There are none if that leaves fewer than two.
pub(crate) fn learn(
    sampler: &SceneSampler,
    classes: &[usize],
    effort: f32,
    seed: Seed,
    progress: ProgressSpan,
) -> Result<Option<Detail>> {
    let objects = sampler.data.objects.iter().filter(|of_class| classes.contains(&of_class[0].1.class));
    let objects = Vec::from_iter(objects.map(Vec::as_slice));
    if objects.len() < 2 {
        return Ok(None);
    }
    let chosen = parts::choose(&objects, seed.of("parts"));
    let progress = progress.share(1.0 / chosen.len() as f32);
    let views = (VIEWS * effort.sqrt()) as usize;
    let trees = ((TREES * effort.sqrt().min(1.0)) as usize).next_multiple_of(ABREAST);
    let mut parts = Vec::new();
    for (number, edges) in chosen.into_iter().enumerate() {
        let seed = seed.nth(number);
        let examples = examples(sampler, &objects, edges, views, seed, progress)?;
        let mut head = Head::new(objects.len());
        let mut booster = Booster::new(&examples, &examples.rows(0.0), head.outputs, |_| 0.0, Loss::Class, PARAMETERS);
        booster.extend(&mut head, trees, &mut seed.rng(), progress)?;
        parts.push(DetailPart { edges, head });
    }
    Ok(Some(Detail { classes: objects.iter().map(|of_class| of_class[0].1.class as u8).collect(), parts }))
}

/// As many views of each class, so that the heads learn likelihoods and leave the prior to the naming head.
fn examples(
    sampler: &SceneSampler,
    objects: &[&Objects],
    edges: [f32; 4],
    count: usize,
    seed: Seed,
    progress: ProgressSpan,
) -> Result<Examples> {
    let mut examples = Examples::default();
    for first in (0..count).step_by(VIEWS_AT_ONCE) {
        progress.advance(0.0)?;
        let numbers = first..count.min(first + VIEWS_AT_ONCE);
        let see = |number: usize| {
            let rng = &mut seed.nth(number).rng();
            let (source, label) = objects[number % objects.len()].choose(rng).expect("a class has objects");
            view(sampler, source, label.rect, edges, rng)
        };
        let windows: Vec<_> = numbers.clone().into_par_iter().map(see).collect();
        examples.windows.extend(&Vec::from_iter(&windows));
        let target = |number| Target { class: number % objects.len(), overlap: 1.0, weight: 1.0, ..Target::default() };
        examples.targets.extend(numbers.map(target));
    }
    Ok(examples)
}

/// It is never mirrored, which would make one mark another.
fn view(sampler: &SceneSampler, source: &Source, rect: Rect, edges: [f32; 4], rng: &mut Rng) -> Window {
    let found = warp::jittered(rect, JITTER, rng);
    let mut canvas = descriptor::close_up(&(&source.octaves[0]).into(), part_of(found, edges));
    if sampler.augmenter.enabled {
        if rng.random() {
            canvas = warp::rotated(&canvas, rng.random_range(-TILT..TILT));
        }
        sampler.augmenter.photometric.retone(rng, &mut canvas);
        sampler.augmenter.photometric.degrade(rng, &mut canvas);
    }
    descriptor::of(&canvas)
}
