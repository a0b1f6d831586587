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
const ROUNDS: usize = 3;
/// The share of the progress that they take.
const COMPLETING_SHARE: f32 = 0.4;
/// Their effort and their verifier's trees. More would learn the few boxes by heart.
const EFFORT: f32 = 0.1;
const VERIFY_TREES: usize = 128;
/// The share of their scenes that lose their colour. A few boxes do not show which colours the objects come in.
const GREY: f32 = 0.5;
/// A peak is set aside if it has this share of the votes that a boxed object gets.
const STRONG_PEAK: f32 = 0.3;
/// A detection gets a box if it has this share of a boxed object's score, and is set aside if it has this share.
const SURE: f32 = 0.5;
const DOUBTFUL: f32 = 0.1;
/// A detection is of an object that has a box if so much of the smaller lies in the other.
const TAKEN: f32 = 0.4;

/// What a detection's strength must reach, beside that on a boxed object.
#[derive(Clone, Copy)]
struct Bars {
    sure: f32,
    doubtful: f32,
}

/// Whether some object may have no box.
pub(super) fn applies(dataset: &Dataset) -> bool {
    dataset.partial
}

/// Trains on the labels once they are completed. It leaves `progress` unfinished.
pub(super) fn learn(dataset: &Dataset, settings: &Settings, progress: ProgressSpan) -> Result<Trained> {
    let completed = complete(dataset, settings, progress.part("finding objects with no box", COMPLETING_SHARE))?;
    let settings = Settings { screen: false, ..settings.clone() };
    let mut trained = run::learn(&completed, &settings, progress.share(1.0 - COMPLETING_SHARE))?;
    let added = run::objects_of(&completed)?.len() - run::objects_of(dataset)?.len();
    trained.warnings.push(format!("took {added} objects with no box as further examples"));
    Ok(trained)
}

/// The data with boxes for the objects that had none, and with what may be one marked to be ignored.
pub(super) fn complete(given: &Dataset, settings: &Settings, progress: ProgressSpan) -> Result<Dataset> {
    let progress = progress.share(1.0 / (ROUNDS + 1) as f32);
    let mut completed = Dataset { partial: false, ..given.clone() };
    for round in 0..=ROUNDS {
        let quick = Settings {
            seed: settings.seed.wrapping_add(round as u64),
            effort: EFFORT,
            validate: false,
            screen: false,
            context: false,
            oriented: settings.oriented,
            angles: settings.angles,
            flip: settings.flip,
            grey: GREY,
            detail: Choice::Never,
            verify_trees: if round == 0 { 0 } else { VERIFY_TREES },
            refine_trees: if round == 0 { Trees::Exactly(0) } else { Trees::Auto },
            name_trees: if round == 0 || given.classes.len() == 1 { Trees::Exactly(0) } else { Trees::Auto },
            ..Settings::default()
        };
        let model = run::learn(&completed, &quick, progress)?.model;
        let mut found = search(ServingModel { calibration: Calibration::NONE, ..model.serving().clone() }, given)?;
        let mut bars = Bars { sure: SURE, doubtful: DOUBTFUL };
        if round == 0 {
            bars = Bars { sure: f32::INFINITY, doubtful: STRONG_PEAK };
            for peak in found.iter_mut().flatten() {
                peak.score = log_odds(peak.score).exp();
            }
        }
        let on_boxes = given.images.iter().zip(&found).flat_map(|(image, found)| scores_on_boxes(&image.labels, found));
        let usual = quantile(on_boxes, 0.5).unwrap_or(1.0);
        for ((image, own), found) in completed.images.iter_mut().zip(&given.images).zip(&found) {
            let bars = Bars { sure: bars.sure * usual, doubtful: bars.doubtful * usual };
            image.labels = extended(own, found, bars, model.orientation());
        }
    }
    Ok(completed)
}

/// The same for an update, in which what the model itself would report is no false alarm either.
pub(super) fn complete_for(
    model: &Model,
    given: &Dataset,
    settings: &Settings,
    progress: ProgressSpan,
) -> Result<Dataset> {
    let has_boxes = given.images.iter().flat_map(|image| &image.labels).any(|label| !label.ignore);
    let mut completed = if has_boxes { complete(given, settings, progress)? } else { given.clone() };
    let bars = Bars { sure: f32::INFINITY, doubtful: SURE * model.serving().lowest_threshold() };
    for (image, mut found) in completed.images.iter_mut().zip(search(model.serving().clone(), given)?) {
        // The model's classes are not the data's, and what is set aside has no need of one.
        for found in &mut found {
            found.class = 0;
        }
        image.labels = extended(image, &found, bars, model.orientation());
    }
    Ok(completed)
}

/// What a model finds in each image, best first. There is nothing in an unreadable one, or one given as background.
fn search(model: ServingModel, dataset: &Dataset) -> Result<Vec<Vec<Detection>>> {
    let model = Model::new(model);
    let found = dataset.images.par_iter().map_init(
        || validate::detector(&model, false),
        |detector, image| match dataset.load(image) {
            Ok(pixels) if !dataset.extras.background.contains(&image.path) => detector.detect(&pixels),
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

/// An image's labels, and one for each detection that reaches a bar and lies on none before it.
fn extended(image: &LabelledImage, found: &[Detection], bars: Bars, orientation: Orientation) -> Vec<Label> {
    let marks = if orientation == Orientation::FullTurn { Marks::Heading } else { Marks::Corners };
    let mut labels = image.labels.clone();
    for found in found.iter().take_while(|found| found.score >= bars.doubtful) {
        if !is_taken(found, &labels) {
            let label = match found.oriented() {
                Some(oriented) => Label::turned(found.class, oriented, marks),
                None => Label::new(found.class, found.rect),
            };
            labels.push(Label { ignore: found.score < bars.sure, ..label });
        }
    }
    labels
}
