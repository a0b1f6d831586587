//! Which of the library's ways of learning suits the labels so far.

use std::ops::ControlFlow;

use crate::model::Contents;
use crate::{Dataset, Model, Progress, Result, Settings, Trained, train_with, update_with};

/// From this many finished images, drafts are validated. That calibrates their scores, and gives the page its figures.
const VALIDATED_FROM: usize = 4;

fn tune(name: &str, usual: &str) -> String {
    std::env::var(name).unwrap_or(usual.into())
}

/// A model to propose with, learned in a few seconds. It takes no unboxed object as an example.
pub fn draft(
    dataset: &Dataset,
    start: Option<&Model>,
    listener: impl Fn(Progress) -> ControlFlow<()> + Sync,
) -> Result<Trained> {
    let finished = dataset.images.iter().filter(|image| !image.unfinished && !image.labels.is_empty()).count();
    let dataset = dataset.with_doubts_set_aside(start)?;
    if let Some(model) = start {
        return update_with(model, &dataset, listener);
    }
    let mut settings = Settings { screen: false, validate: finished >= VALIDATED_FROM, ..Settings::default() };
    let pairs = match finished {
        0 => tune("HF_FIRST", "effort=0.1 verify_trees=128 grey=0.5 context=false"),
        1..VALIDATED_FROM => tune("HF_EARLY", "effort=0.2 verify_trees=256"),
        _ => tune("HF_LATE", "effort=0.3 verify_trees=384"),
    };
    pairs.split(' ').try_for_each(|pair| settings.apply(pair))?;
    train_with(&dataset, &settings, listener)
}

/// The model that `train`, or `update` of the model that the session started from, learns from the saved file.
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
