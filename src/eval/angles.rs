//! How far the angles of oriented detections are off.

use serde::Serialize;

use super::ImageResult;
use super::matching::Matcher;
use crate::OrientedBox;
use crate::images::oriented::turn_between;

/// The longer side of a box that is less elongated says little of how its object lies.
const LEAST_ASPECT: f32 = 1.5;
/// A heading is right if it is nearer the label's than to any other side of the box.
const RIGHT_HEADING: f32 = 45.0;

/// The angles of the objects that were found, at any score and IoU 0.5.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Angles {
    /// The median error of the longer side's direction in degrees, over objects at least 1.5 times as long as wide.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub angle_error: Option<f32>,
    /// The share whose angle is within 45° of the label's over the full turn, if the detections span it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub right_heading: Option<f32>,
}

/// The box of each oriented detection that hits an object, and that object's.
fn hits(images: &[ImageResult]) -> Vec<[OrientedBox; 2]> {
    let mut hits = Vec::new();
    for image in images.iter().filter(|image| image.detections.iter().any(|found| found.sides.is_some())) {
        for (found, pair) in image.detections.iter().zip(Matcher::new(image).pair(0.5)) {
            let label = pair.map(|pair| image.labels[pair]).filter(|label| !label.ignore);
            hits.extend(label.map(|label| [found.outline(), label.outline()]));
        }
    }
    hits
}

impl Angles {
    pub(super) fn of(images: &[ImageResult]) -> Self {
        let mut errors = Vec::new();
        for [found, label] in hits(images).into_iter().map(|pair| pair.map(|own| own.lengthwise())) {
            if label.unturned.w >= LEAST_ASPECT * label.unturned.h {
                errors.push(turn_between(label.angle, found.angle, 180.0).abs());
            }
        }
        errors.sort_unstable_by(f32::total_cmp);
        let median = || errors[(errors.len() - 1) / 2].midpoint(errors[errors.len() / 2]);
        let mut found = images.iter().flat_map(|image| &image.detections).filter_map(|found| found.oriented());
        let spans_full_turn = found.any(|found| found.angle >= 180.0);
        Self {
            angle_error: (!errors.is_empty()).then(median),
            right_heading: spans_full_turn.then(|| Self::right_headings(images)).flatten(),
        }
    }

    /// The share of the objects found that have their label's heading.
    pub(crate) fn right_headings(images: &[ImageResult]) -> Option<f32> {
        let hits = hits(images);
        let is_right =
            |[found, label]: &&[OrientedBox; 2]| turn_between(label.angle, found.angle, 360.0).abs() < RIGHT_HEADING;
        (!hits.is_empty()).then(|| hits.iter().filter(is_right).count() as f32 / hits.len() as f32)
    }

    /// As sentences, each after a space.
    pub(super) fn describe(self) -> String {
        let error =
            self.angle_error.map(|error| format!(" By turned overlap; the angle's median error is {error:.1}°."));
        let heading = self.right_heading.map(|share| format!(" {:.0}% have the right heading.", 100.0 * share));
        error.into_iter().chain(heading).collect()
    }
}
