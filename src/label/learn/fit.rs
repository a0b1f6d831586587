//! Which of the library's ways of learning suits each job.

use std::ops::ControlFlow;

use super::schedule::Lesson;
use crate::dataset::LabelledImage;
use crate::eval::{self, Scores};
use crate::model::Contents;
use crate::{Backend, Dataset, Model, Options, Progress, Result, Settings, Trained, train_with, update_with};

/// A draft's effort and its verifier's trees, once an image is finished. More keep the user waiting.
const EFFORT: f32 = 0.35;
const VERIFY_TREES: usize = 256;
/// Sizes searched in an octave. A missed object costs the user more than a slower search does.
const LEVELS: u8 = 4;
/// A model of few boxes scores other objects low, so a draft's threshold rises with its boxes. With this many, it is
/// half the usual one.
const BOXES_AT_HALF_THRESHOLD: f32 = 16.0;
/// An update does not validate itself, so one image in so many is held out of one.
const HELD_OUT_EVERY: usize = 4;

fn has_boxes(image: &LabelledImage) -> bool {
    image.labels.iter().any(|label| !label.ignore)
}

pub fn finished_with_boxes(dataset: &Dataset) -> usize {
    dataset.images.iter().filter(|image| !image.unfinished && has_boxes(image)).count()
}

/// A model to propose with, learned in a few seconds. It takes no unboxed object as an example.
pub fn draft(lesson: &Lesson, listener: impl Fn(Progress) -> ControlFlow<()> + Sync) -> Result<Model> {
    let mut dataset = lesson.dataset.clone();
    // In a finished image they are background anyway, and a quick fit that dwells on them misses more objects.
    for image in dataset.images.iter_mut().filter(|image| !image.unfinished) {
        image.false_alarms.clear();
    }
    let dataset = dataset.with_doubts_set_aside(lesson.start.as_ref())?;
    if let Some(start) = &lesson.start {
        return Ok(update_with(start, &dataset, listener)?.model);
    }
    let settings = match finished_with_boxes(&lesson.dataset) {
        0 => Settings::for_first_look(&lesson.dataset),
        _ => Settings {
            effort: EFFORT,
            verify_trees: VERIFY_TREES,
            levels: LEVELS,
            validate: false,
            screen: false,
            ..Settings::default()
        },
    };
    let model = train_with(&dataset, &settings, listener)?.model;
    let boxes = dataset.images.iter().flat_map(|image| &image.labels).filter(|label| !label.ignore).count() as f32;
    model.with_threshold(None, model.threshold() * boxes / (boxes + BOXES_AT_HALF_THRESHOLD))
}

/// The model that `train` learns from the saved file, or `update` if the session has one to `start` from.
pub fn full(
    dataset: &Dataset,
    start: Option<&Model>,
    listener: impl Fn(Progress) -> ControlFlow<()> + Sync,
) -> Result<Trained> {
    match start {
        Some(model) => update_with(model, dataset, listener),
        None => train_with(dataset, &Settings::default(), listener),
    }
}

/// How the full model would do on finished images that it has not seen.
pub fn validate(lesson: &Lesson, listener: impl Fn(Progress) -> ControlFlow<()> + Sync) -> Result<Option<Scores>> {
    let mut learned = lesson.dataset.clone();
    learned.images.retain(|image| !image.unfinished);
    let Some(start) = &lesson.start else { return Ok(full(&learned, None, listener)?.validation) };
    let mut held_out = Dataset { images: Vec::new(), ..learned.clone() };
    for (place, image) in std::mem::take(&mut learned.images).into_iter().enumerate() {
        let part = if place % HELD_OUT_EVERY == 0 { &mut held_out } else { &mut learned };
        part.images.push(image);
    }
    let model = full(&learned, Some(start), listener)?.model;
    let options = Options { backend: Backend::Cpu, ..Options::default() };
    Ok(Some(eval::evaluate(&model, &options, &held_out)?.scores))
}

/// `model` with its classes under the names that `name_of` gives their indices, where it gives one.
pub fn renamed<'a>(model: &Model, name_of: impl Fn(usize) -> Option<&'a str>) -> Model {
    let mut contents = Contents { serving: model.serving().clone(), training: model.training().clone() };
    for (index, name) in contents.serving.classes.iter_mut().enumerate() {
        if let Some(new) = name_of(index) {
            *name = new.into();
        }
    }
    Model::from_contents(contents)
}
