//! Learning a model from boxed images.

mod boost;
mod examples;
mod fit;
mod floor;
mod forest;
mod grower;
mod histogram;
mod layout;
mod leaves;
mod losses;
mod patches;
mod progress;
mod random;
mod scene;
mod settings;
mod sources;
mod survey;
mod warp;
mod windows;

use std::ops::ControlFlow;
use std::sync::atomic::AtomicU32;

use self::layout::Layout;
use self::progress::Meter;
pub use self::progress::Progress;
use self::random::Seed;
use self::scene::{Director, Symmetry};
use self::settings::Choice;
pub use self::settings::Settings;
use crate::eval::Scores;
use crate::model::{MAX_CLASSES, check};
use crate::{Dataset, Error, Model, Result};

/// What training gives.
#[derive(Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The detector, which has learned from every image.
    pub model: Model,
    /// How models trained the same way did on images they had not seen. There is none if the images are too few.
    pub validation: Option<Scores>,
    /// Images that were left out, and classes too poor to use.
    pub warnings: Vec<String>,
}

/// Trains a detector on rayon's current pool.
pub fn train(dataset: &Dataset, settings: &Settings) -> Result<Trained> {
    train_with(dataset, settings, |_| ControlFlow::Continue(()))
}

/// Like [`train`], calling `listener` often and from any thread. If it breaks, this returns [`Error::Cancelled`].
pub fn train_with(
    dataset: &Dataset,
    settings: &Settings,
    listener: impl Fn(Progress) -> ControlFlow<()> + Sync,
) -> Result<Trained> {
    let done = AtomicU32::new(0);
    let (meter, seed) = (Meter::new(&listener, &done), Seed(settings.seed));
    let labels: Vec<_> =
        dataset.images.iter().flat_map(|image| &image.labels).filter(|label| !label.ignore).copied().collect();
    if labels.is_empty() {
        return Err(Error::Untrainable("there are no boxes".into()));
    }
    if dataset.classes.len() > MAX_CLASSES {
        return Err(Error::Untrainable(format!(
            "a model holds at most {MAX_CLASSES} classes, not {}",
            dataset.classes.len()
        )));
    }
    let layout = Layout::new(dataset, &labels, settings);
    let mut warnings = Vec::new();
    let sources =
        sources::load(dataset, &layout, seed.of("sources"), meter.part("reading images", 0.05), &mut warnings)?;
    trace!("loaded {:?}", layout.blank.spec);
    let symmetry = Symmetry { flip: settings.flip != Choice::Never, turn: settings.turn == Choice::Always };
    let director = Director::new(&sources.iter().collect::<Vec<_>>(), &layout, settings, symmetry)?;
    let parts = rayon::scope(|_| fit::fit(&director, settings.effort, seed, meter.part("", 0.95)))?;
    check::all(&parts).map_err(|cause| Error::Untrainable(format!("these settings give no valid model: {cause}")))?;
    Ok(Trained { model: Model::new(parts), validation: None, warnings })
}
