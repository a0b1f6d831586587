//! Learning a model from boxed images.
//!
//! [`run`] takes a data set through the steps: [`data`] holds the images, [`augment`] makes scenes of them, and a
//! [`fit`] grows the [`forest`] and then the [`heads`], by [`boosting`]. [`validate`] does so again without some images.

mod augment;
mod boosting;
mod data;
mod detail;
mod fit;
mod forest;
mod heads;
mod layout;
mod orientation;
mod papers;
mod partial;
mod priors;
mod progress;
mod proportions;
mod quantile;
mod random;
mod run;
pub mod settings;
mod task;
mod template;
mod thorough;
mod update;
mod validate;

use std::ops::ControlFlow;
use std::sync::atomic::AtomicU32;

pub use self::progress::Progress;
use self::progress::ProgressSpan;
pub use self::settings::Settings;
pub use self::template::Template;
pub use self::update::{Drift, FalseAlarms};
use crate::eval::Scores;
use crate::{Dataset, Model, Result};

/// What training or an update gives.
#[derive(Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The detector, which has learned from every image.
    pub model: Model,
    /// How models trained the same way did on images they had not seen. There is none after an update, or if the
    /// images are too few.
    pub validation: Option<Scores>,
    /// Images that were left out, settings that were rounded or did nothing, and classes too poor to use.
    pub warnings: Vec<String>,
    /// After an update, how it moved the scores of objects from training. There is none without a verifier.
    pub drift: Option<Drift>,
    /// After an update, the false alarms in its images.
    pub false_alarms: Option<FalseAlarms>,
}

/// Trains a detector on rayon's current pool.
pub fn train(dataset: &Dataset, settings: &Settings) -> Result<Trained> {
    train_with(dataset, settings, |_| ControlFlow::Continue(()))
}

/// Like [`train`], calling `listener` often and from any thread. If it breaks, this returns
/// [`Error::Cancelled`](crate::Error::Cancelled).
pub fn train_with(
    dataset: &Dataset,
    settings: &Settings,
    listener: impl Fn(Progress) -> ControlFlow<()> + Sync,
) -> Result<Trained> {
    let done = AtomicU32::new(0);
    // Inside the pool, the many short parallel loops don't each have to wake it.
    rayon::scope(|_| run::train(dataset, settings, ProgressSpan::new(&listener, &done)))
}

/// Trains a detector that finds copies of each template at any angle, with their pose. It needs no labels and no
/// background.
pub fn train_templates(templates: &[Template], settings: &Settings) -> Result<Trained> {
    train_templates_with(templates, settings, |_| ControlFlow::Continue(()))
}

/// Like [`train_templates`], with a listener as in [`train_with`].
pub fn train_templates_with(
    templates: &[Template],
    settings: &Settings,
    listener: impl Fn(Progress) -> ControlFlow<()> + Sync,
) -> Result<Trained> {
    let done = AtomicU32::new(0);
    rayon::scope(|_| template::train(templates, settings, ProgressSpan::new(&listener, &done)))
}

/// Teaches a model the examples of `dataset` too, without its old images. An image with no boxes teaches that what
/// the model finds in it is a false alarm. Classes that the model lacks are added, and its sizes and
/// thresholds follow the new boxes.
pub fn update(model: &Model, dataset: &Dataset) -> Result<Trained> {
    update_with(model, dataset, |_| ControlFlow::Continue(()))
}

/// Like [`update()`], with a listener as in [`train_with`].
pub fn update_with(
    model: &Model,
    dataset: &Dataset,
    listener: impl Fn(Progress) -> ControlFlow<()> + Sync,
) -> Result<Trained> {
    let done = AtomicU32::new(0);
    rayon::scope(|_| update::run(model, dataset, ProgressSpan::new(&listener, &done)))
}
