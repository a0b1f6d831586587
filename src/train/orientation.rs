//! Decides whether a model's boxes turn, and whether it tells headings, and gives the labels the poses for that.

use std::borrow::Cow;

use super::settings::{Choice, Settings, Trees};
use crate::dataset::{Label, Marks, Pose};
use crate::eval::{Angles, ImageResult};
use crate::images::oriented::wrap;
use crate::model::{Orientation, ServingModel};
use crate::{Dataset, Detection, Error, Result};

/// Labels are turned boxes if this share of them is. A stray one is a slip, or a polygon that has four corners.
const TURNED_SHARE: f32 = 0.1;
/// The order of corners may mark a heading if each quarter of the turn has this share of the boxes. A tool that puts
/// corners in an order of its own leaves a half turn empty.
const EACH_QUARTER: f32 = 0.05;
/// Validation bears headings out if this share is right. Guessing gets a half.
const RIGHT_HEADINGS: f32 = 0.75;

fn objects(dataset: &Dataset) -> impl Iterator<Item = &Label> {
    dataset.images.iter().flat_map(|image| &image.labels).filter(|label| !label.ignore)
}

fn marked(dataset: &Dataset, marks: Marks) -> impl Iterator<Item = Pose> {
    objects(dataset).filter_map(|label| label.pose).filter(move |pose| pose.marks == marks)
}

/// Whether the labels were drawn as turned boxes.
fn are_turned(dataset: &Dataset) -> bool {
    let all = objects(dataset).count();
    let turned = objects(dataset).filter(|label| label.pose.is_some_and(|pose| pose.is_turned())).count();
    turned > 0 && turned as f32 >= TURNED_SHARE * all as f32 && 2 * marked(dataset, Marks::Outline).count() < all
}

/// Whether the order of the labels' corners may mark a heading.
fn corners_span_the_turn(dataset: &Dataset) -> bool {
    let mut counts = [0usize; 4];
    for pose in marked(dataset, Marks::Corners) {
        counts[(wrap(pose.oriented.angle, 360.0) / 90.0) as usize] += 1;
    }
    let all: usize = counts.iter().sum();
    counts.iter().all(|&count| count as f32 > EACH_QUARTER * all as f32)
}

/// The orientation to train with, and the labels as training needs them. It turns off the settings that only suit
/// upright boxes. Headings are on trial until [`settle`].
pub(super) fn choose<'a>(dataset: &'a Dataset, settings: &mut Settings) -> Result<(Orientation, Cow<'a, Dataset>)> {
    let is_asked = settings.oriented == Choice::Always || settings.angles > 1;
    if !(is_asked || (settings.oriented == Choice::Auto && are_turned(dataset))) {
        return Ok((Orientation::Upright, upright(dataset)));
    } else if settings.detail == Choice::Always {
        return Err(Error::Invalid("detail=always needs upright boxes: set oriented=never, and no angles".into()));
    } else if settings.turn == Choice::Always {
        return Err(Error::Invalid("turn=always would hide the angles".into()));
    }
    settings.detail = Choice::Never;
    settings.turn = Choice::Never;
    let posed = posed(dataset, settings.validate);
    let has_headings = marked(&posed, Marks::Heading).next().is_some() && settings.refine_trees != Trees::Exactly(0);
    Ok((if has_headings { Orientation::FullTurn } else { Orientation::HalfTurn }, Cow::Owned(posed)))
}

/// The labels as an update of a model of this orientation needs them.
pub(super) fn conform(dataset: &Dataset, orientation: Orientation) -> Cow<'_, Dataset> {
    if orientation == Orientation::Upright { upright(dataset) } else { Cow::Owned(posed(dataset, false)) }
}

fn upright(dataset: &Dataset) -> Cow<'_, Dataset> {
    let mut upright = Cow::Borrowed(dataset);
    if dataset.images.iter().flat_map(|image| &image.labels).any(|label| label.pose.is_some()) {
        for label in upright.to_mut().images.iter_mut().flat_map(|image| &mut image.labels) {
            label.pose = None;
        }
    }
    upright
}

/// Gives every object a turned box, which marks either a heading or only corners.
fn posed(dataset: &Dataset, may_try_corners: bool) -> Dataset {
    let of_corners = if may_try_corners && corners_span_the_turn(dataset) { Marks::Heading } else { Marks::Corners };
    // Among boxes with no heading, an upright one has none either.
    let is_alone = objects(dataset).filter_map(|label| label.pose).all(|pose| pose.marks == Marks::Heading);
    let mut posed = dataset.clone();
    for label in posed.images.iter_mut().flat_map(|image| &mut image.labels) {
        let marks = match label.pose.map(|pose| pose.marks) {
            None if label.ignore => continue,
            Some(Marks::Heading) => Marks::Heading,
            Some(Marks::Corners) => of_corners,
            None if is_alone => Marks::Heading,
            None | Some(Marks::Outline) => Marks::Corners,
        };
        *label = Label { ignore: label.ignore, ..Label::turned(label.class, label.outline(), marks) };
    }
    posed
}

/// Takes a model's headings away unless `results` bear them out. With no results, only labels that state a heading
/// are believed. It warns if such labels go unused.
pub(super) fn settle(model: &mut ServingModel, given: &Dataset, results: &mut [ImageResult]) -> Option<String> {
    let is_stated = 2 * marked(given, Marks::Corners).count() < objects(given).count();
    let right = Angles::right_headings(results);
    if model.spec.orientation != Orientation::FullTurn || right.map_or(is_stated, |right| right >= RIGHT_HEADINGS) {
        return None;
    }
    model.spec.orientation = Orientation::HalfTurn;
    for found in results.iter_mut().flat_map(|image| &mut image.detections) {
        *found = Detection::turned(found.class, found.score, found.outline().lengthwise());
    }
    let percent = 100.0 * right.filter(|_| is_stated)?;
    Some(format!("validation tells which way only {percent:.0}% of the objects face, so angles reach up to 180°"))
}
