//! Learning from images in which only some objects have a box, by self-training.
//!
//! A forest finds look-alikes even where they were given as background, since it weighs a few objects as much as all
//! of that. So its strong peaks are first set aside. Quick fits that never saw those as background then judge them:
//! the sure ones get a box, the doubtful ones stay aside, and the rest are background again.

pub(super) mod warning;

use rayon::prelude::*;

use super::progress::ProgressSpan;
use super::quantile::quantile;
use super::settings::{Choice, Settings, Trees};
use super::{Trained, run, validate};
use crate::dataset::{Label, LabelledImage, Marks};
use crate::model::{Calibration, Orientation, ServingModel, log_odds};
use crate::{Dataset, Detection, Model, Result};

/// The quick fits that judge what was set aside. Each learns from what the last was sure of, and so reaches further.
pub(super) const ROUNDS: usize = 3;
/// The share of the progress that they take.
const COMPLETING_SHARE: f32 = 0.4;
/// Their effort and their verifier's trees. More would learn the few boxes by heart.
const EFFORT: f32 = 0.1;
const VERIFY_TREES: usize = 128;
/// Scenes of turned objects take three times as long, so a fit that somebody waits for draws fewer.
const HURRIED_TURNED_EFFORT: f32 = 0.04;
/// The share of their scenes that lose their colour. A few boxes do not show which colours the objects come in.
const GREY: f32 = 0.5;
/// A peak is set aside if it has this share of the votes that a boxed object gets.
const STRONG_PEAK: f32 = 0.3;
/// The same where no round follows to reach further.
const ONLY_STRONG_PEAK: f32 = 0.1;
/// A detection gets a box if it has this share of a boxed object's score, and is set aside if it has this share.
const SURE: f32 = 0.5;
const DOUBTFUL: f32 = 0.1;
/// A detection is of an object that has a box if so much of the smaller lies in the other.
const TAKEN: f32 = 0.4;
/// A detection is one that a person rejected if their IoU is above this.
const REJECTED: f32 = 0.5;
/// Finished images that are searched too, to see how boxed objects score.
const REFERENCES: usize = 3;

/// What a detection's strength must reach, beside that on a boxed object.
#[derive(Clone, Copy)]
struct Bars {
    sure: f32,
    doubtful: f32,
}

impl Settings {
    /// For a quick fit that is to find the objects beside a few boxed ones.
    fn for_few_boxes() -> Self {
        Self {
            effort: EFFORT,
            verify_trees: VERIFY_TREES,
            grey: GREY,
            validate: false,
            screen: false,
            context: false,
            ..Self::default()
        }
    }

    /// The same while somebody waits for it.
    pub(crate) fn for_first_look(dataset: &Dataset) -> Self {
        let mut labels = dataset.images.iter().flat_map(|image| &image.labels);
        if labels.any(|label| label.pose.is_some_and(|pose| pose.is_turned())) {
            return Self { effort: HURRIED_TURNED_EFFORT, gate_trees: 0, ..Self::for_few_boxes() };
        }
        Self::for_few_boxes()
    }
}

/// Whether some object may have no box.
pub(super) fn applies(dataset: &Dataset) -> bool {
    dataset.images.iter().any(|image| dataset.is_partial(image))
}

/// Trains on the labels once they are completed. It leaves `progress` unfinished.
pub(super) fn learn(dataset: &Dataset, settings: &Settings, progress: ProgressSpan) -> Result<Trained> {
    let completed =
        complete(dataset, settings, ROUNDS, progress.part("finding objects with no box", COMPLETING_SHARE))?;
    let settings = Settings { screen: false, ..settings.clone() };
    let mut trained = run::learn(&completed, &settings, progress.share(1.0 - COMPLETING_SHARE))?;
    let added = run::objects_of(&completed)?.len() - run::objects_of(dataset)?.len();
    trained.warnings.push(format!("took {added} objects with no box as further examples"));
    Ok(trained)
}

/// The data with boxes for the objects that had none, and with what may be one marked to be ignored.
fn complete(given: &Dataset, settings: &Settings, rounds: usize, progress: ProgressSpan) -> Result<Dataset> {
    let progress = progress.share(1.0 / (rounds + 1) as f32);
    let mut completed = as_finished(given);
    for round in 0..=rounds {
        let quick = Settings {
            seed: settings.seed.wrapping_add(round as u64),
            oriented: settings.oriented,
            angles: settings.angles,
            flip: settings.flip,
            detail: Choice::Never,
            verify_trees: if round == 0 { 0 } else { VERIFY_TREES },
            refine_trees: if round == 0 { Trees::Exactly(0) } else { Trees::Auto },
            name_trees: if round == 0 || given.classes.len() == 1 { Trees::Exactly(0) } else { Trees::Auto },
            ..if rounds == 0 { Settings::for_first_look(given) } else { Settings::for_few_boxes() }
        };
        let model = run::learn(&completed, &quick, progress)?.model;
        let mut found = search(ServingModel { calibration: Calibration::NONE, ..model.serving().clone() }, given)?;
        let mut bars = Bars { sure: SURE, doubtful: DOUBTFUL };
        if round == 0 {
            bars = Bars { sure: f32::INFINITY, doubtful: if rounds == 0 { ONLY_STRONG_PEAK } else { STRONG_PEAK } };
            for peak in found.iter_mut().flatten() {
                peak.score = log_odds(peak.score).exp();
            }
        }
        let on_boxes = given.images.iter().zip(&found).flat_map(|(image, found)| scores_on_boxes(&image.labels, found));
        let usual = quantile(on_boxes, 0.5).unwrap_or(1.0);
        let bars = Bars { sure: bars.sure * usual, doubtful: bars.doubtful * usual };
        for ((image, own), found) in completed.images.iter_mut().zip(&given.images).zip(&found) {
            if given.is_partial(own) {
                image.labels = extended(own, found, bars, model.orientation());
            }
        }
    }
    Ok(completed)
}

fn as_finished(given: &Dataset) -> Dataset {
    let mut finished = Dataset { partial: false, ..given.clone() };
    for image in &mut finished.images {
        image.unfinished = false;
    }
    finished
}

#[cfg(feature = "label")]
impl Dataset {
    /// The data with whatever may be an unboxed object marked to be ignored, for training or for an update of `model`.
    /// It adds no box, and takes only the forest's round of completing.
    pub(crate) fn with_doubts_set_aside(&self, model: Option<&Model>) -> Result<Self> {
        let done = std::sync::atomic::AtomicU32::new(0);
        let progress = ProgressSpan::new(&|_| std::ops::ControlFlow::Continue(()), &done);
        match model {
            _ if !applies(self) => Ok(self.clone()),
            Some(model) => complete_for(model, self, 0, progress),
            None => complete(self, &Settings::default(), 0, progress),
        }
    }
}

/// Completes the data for an update, in which what the model itself would report is no false alarm either.
pub(super) fn complete_for(model: &Model, given: &Dataset, rounds: usize, progress: ProgressSpan) -> Result<Dataset> {
    let oriented = if model.serving().spec.is_oriented() { Choice::Always } else { Choice::Never };
    let settings = Settings { oriented, ..Settings::of(&model.training().settings)? };
    let has_boxes = given.images.iter().flat_map(|image| &image.labels).any(|label| !label.ignore);
    let mut completed = if has_boxes { complete(given, &settings, rounds, progress)? } else { as_finished(given) };
    let bars = Bars { sure: f32::INFINITY, doubtful: SURE * model.serving().lowest_threshold() };
    let found = search(model.serving().clone(), given)?;
    for ((image, own), mut found) in completed.images.iter_mut().zip(&given.images).zip(found) {
        if !given.is_partial(own) {
            continue;
        }
        // The model's classes are not the data's, and what is set aside has no need of one.
        for found in &mut found {
            found.class = 0;
        }
        image.labels = extended(image, &found, bars, model.orientation());
    }
    Ok(completed)
}

/// What a model finds in each image, best first. It searches those that may lack boxes, and a few others that have some.
fn search(model: ServingModel, dataset: &Dataset) -> Result<Vec<Vec<Detection>>> {
    let model = Model::new(model);
    let finished = dataset.images.iter().filter(|image| !dataset.is_partial(image) && !image.labels.is_empty());
    let references = Vec::from_iter(finished.take(REFERENCES).map(|image| &image.path));
    let is_wanted = |image: &LabelledImage| dataset.is_partial(image) || references.contains(&&image.path);
    let found = dataset.images.par_iter().map_init(
        || validate::detector(&model, false),
        |detector, image| match is_wanted(image).then(|| dataset.load(image)) {
            Some(Ok(pixels)) => detector.detect(&pixels),
            _ => Ok(Vec::new()),
        },
    );
    found.collect()
}

/// The best score on each boxed object that was found.
fn scores_on_boxes(labels: &[Label], found: &[Detection]) -> impl Iterator<Item = f32> {
    let best = |label: &Label| found.iter().find(|found| found.outline().iou(&label.outline()) > 0.5);
    labels.iter().filter(|label| !label.ignore).filter_map(best).map(|found| found.score)
}

fn is_taken(found: &Detection, labels: &[Label]) -> bool {
    let own = found.outline();
    labels.iter().map(Label::outline).any(|other| other.shared_area(&own) > TAKEN * own.area().min(other.area()))
}

/// An image's labels, and one for each detection that reaches a bar, lies on none before it, and was not rejected.
fn extended(image: &LabelledImage, found: &[Detection], bars: Bars, orientation: Orientation) -> Vec<Label> {
    let marks = if orientation == Orientation::FullTurn { Marks::Heading } else { Marks::Corners };
    let mut labels = image.labels.clone();
    for found in found.iter().take_while(|found| found.score >= bars.doubtful) {
        let is_rejected = image.false_alarms.iter().any(|alarm| alarm.iou(&found.outline()) > REJECTED);
        if !is_rejected && !is_taken(found, &labels) {
            let label = match found.oriented() {
                Some(oriented) => Label::turned(found.class, oriented, marks),
                None => Label::new(found.class, found.rect),
            };
            labels.push(Label { ignore: found.score < bars.sure, ..label });
        }
    }
    labels
}
