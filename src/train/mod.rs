//! Learning a model from boxed images.

mod anchors;
mod bag;
mod boost;
mod calibrate;
mod camera;
mod collage;
mod companions;
mod contrast;
mod director;
mod examples;
mod families;
mod fit;
mod floor;
mod folds;
mod forest;
mod grower;
mod histogram;
mod layout;
mod leaves;
mod look;
mod losses;
mod merit;
mod methods;
mod offsets;
mod patches;
mod progress;
mod proportions;
mod random;
mod scene;
mod screen;
mod search;
mod settings;
mod sources;
mod survey;
mod symmetry;
mod update;
mod validate;
mod warp;
mod windows;

use std::ops::ControlFlow;
use std::sync::atomic::AtomicU32;

use self::companions::Companions;
use self::director::{Brief, Director};
use self::layout::Layout;
use self::methods::Choice;
use self::progress::Meter;
pub use self::progress::Progress;
use self::random::Seed;
use self::screen::Screening;
pub use self::settings::Settings;
pub use self::update::{Drift, FalseAlarms};
use crate::dataset::Label;
use crate::eval::{self, ClassScores, ImageResult, Scores};
use crate::model::memory::Symmetry;
use crate::model::{MAX_CLASSES, check};
use crate::{Dataset, Error, Model, Result};

/// A class with a lower AP50, or fewer boxes, gets a warning.
const POOR: f32 = 0.5;
const FEW: usize = 5;
/// Quarter turns must gain this much AP in validation, which is more than chance gives.
const WORTH_TURNING: f32 = 0.015;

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

/// Like [`train`], calling `listener` often and from any thread. If it breaks, this returns [`Error::Cancelled`].
pub fn train_with(
    dataset: &Dataset,
    settings: &Settings,
    listener: impl Fn(Progress) -> ControlFlow<()> + Sync,
) -> Result<Trained> {
    let done = AtomicU32::new(0);
    // Inside the pool, the many short parallel loops don't each have to wake it.
    rayon::scope(|_| run(dataset, settings, Meter::new(&listener, &done)))
}

/// Teaches a model the examples of `dataset` too, without its old images. An image with no boxes teaches that what
/// the model finds in it is a false alarm. The classes, sizes and threshold stay as they are.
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
    rayon::scope(|_| update::run(&model.0, dataset, Meter::new(&listener, &done)))
}

fn run(dataset: &Dataset, settings: &Settings, meter: Meter) -> Result<Trained> {
    dataset.check()?;
    settings.check_together()?;
    let (settings, mut warnings) = settings.in_effect(dataset);
    let settings = &settings;
    let seed = Seed(settings.seed);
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
    let layout = Layout::new(dataset, &labels, settings)?;
    let (all, reading) = ((0..dataset.images.len()).collect(), meter.part("reading images", 0.05));
    let sources = sources::load(dataset, all, &layout, seed.of("sources"), reading, &mut warnings)?;
    let brief = Brief { dataset, layout: &layout, settings, companions: &Companions::default() };
    let mut director = Director::new(sources.iter().collect(), brief, Symmetry::default())?;
    director.check_objects()?;
    let allowed = symmetry::find(&director, seed.of("symmetry"));
    director.symmetry = Symmetry { turn: allowed.turn && settings.turn == Choice::Always, ..allowed };

    let Screening { unlabelled, imitations, look_alikes } =
        screen::screen(&director, seed.of("unlabelled"), meter.part("checking images with no boxes", 0.05))?;
    director.look_alikes = look_alikes;
    for &image in &unlabelled {
        let path = dataset.images[image].path.display();
        warnings.push(format!(
            "{path}: has no boxes but looks full of objects; left out. If it holds none, give it as --background"
        ));
    }
    if let Some(&first) = imitations.first() {
        warnings.push(format!(
            "{} images with no boxes, such as {}, hold look-alikes of the objects; learned as background",
            imitations.len(),
            dataset.images[first].path.display()
        ));
    }
    let companions = Companions::gather(&director, seed.of("companions"), reading.share(0.0), &mut warnings)?;
    let mut director = director.without(&unlabelled)?;
    director.brief.companions = &companions;

    let validate = |director: &Director, share| {
        let run = || validate::held_out(director, seed.of("validation"), meter.part("validating", share));
        if settings.validate { run() } else { Ok(Vec::new()) }
    };
    let fit = |director: &Director| fit::fit(director, director.effort(), seed, meter.part("training", 0.6));
    // A fit alone has many short steps, between which threads would wait. Two side by side fill each other's gaps.
    let (mut model, results) = if settings.validate && allowed.turn && !director.symmetry.turn {
        let mut turning = director.clone();
        turning.symmetry.turn = true;
        let (plain, turned) = rayon::join(|| validate(&director, 0.15), || validate(&turning, 0.15));
        let (plain, turned) = (plain?, turned?);
        let ap = |results: &[ImageResult]| eval::score(&layout.blank.classes, results, 0.5).overall.ap;
        if ap(&turned) > ap(&plain) + WORTH_TURNING { (fit(&turning)?, turned) } else { (fit(&director)?, plain) }
    } else {
        let (model, results) = rayon::join(|| fit(&director), || validate(&director, 0.3));
        (model?, results?)
    };
    check::all(&model).map_err(|cause| Error::Untrainable(format!("these settings give no valid model: {cause}")))?;
    model.calibration = calibrate::USUAL;
    let validation = (!results.is_empty()).then(|| calibrate::apply(&mut model, results));
    if sources::are_crops(&director.sources) {
        // Crops are validated at the unit size or above, which cannot show that small objects need enlarging.
        let small = layout::quantile(labels.iter().map(|label| label.rect.size()), 0.02).unwrap_or(0.0);
        model.smallest = model.smallest.min(small.max(layout.blank.smallest));
    }
    if settings.validate {
        warnings.extend(doubts(dataset, &labels, validation.as_ref()));
    }
    Ok(Trained { model: Model::new(model), validation, warnings, drift: None, false_alarms: None })
}

/// Says which classes cannot be relied on.
fn doubts(dataset: &Dataset, labels: &[Label], validation: Option<&Scores>) -> Vec<String> {
    let Some(validation) = validation else {
        return vec!["too few different images to validate on, so scores are not calibrated; add more".into()];
    };
    let doubt = |(index, class): (usize, &ClassScores)| {
        let (name, boxes) = (&dataset.classes[index].name, labels.iter().filter(|label| label.class == index).count());
        match class.figures.ap50 {
            _ if boxes == 0 => None,
            ap50 if ap50 < POOR => {
                Some(format!("class {name:?} is too poor to use: AP50 {ap50:.2}; add to its {boxes} boxes"))
            }
            _ if boxes < FEW => Some(format!("class {name:?} has too few boxes to rely on: {boxes}")),
            _ => None,
        }
    };
    validation.classes.iter().enumerate().filter_map(doubt).collect()
}
