//! How far the angles of oriented detections are off.

use serde::Serialize;

use super::ImageResult;
use super::matching::Matcher;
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

impl Angles {
    pub(super) fn of(images: &[ImageResult]) -> Self {
        let mut errors = Vec::new();
        let mut headings = Vec::new();
        let mut spans_full_turn = false;
        for image in images.iter().filter(|image| image.detections.iter().any(|found| found.sides.is_some())) {
            for (found, pair) in image.detections.iter().zip(Matcher::new(image).pair(0.5)) {
                let found = found.outline();
                spans_full_turn |= found.angle >= 180.0;
                let Some(label) = pair.map(|pair| image.labels[pair]).filter(|label| !label.ignore) else { continue };
                let lying = label.outline().lengthwise();
                if lying.unturned.w >= LEAST_ASPECT * lying.unturned.h {
                    errors.push(turn_between(lying.angle, found.lengthwise().angle, 180.0).abs());
                }
                headings.push(turn_between(label.outline().angle, found.angle, 360.0).abs() < RIGHT_HEADING);
            }
        }
        errors.sort_unstable_by(f32::total_cmp);
        let median = || errors[(errors.len() - 1) / 2].midpoint(errors[errors.len() / 2]);
        let right = || headings.iter().filter(|&&is_right| is_right).count() as f32 / headings.len() as f32;
        Self {
            angle_error: (!errors.is_empty()).then(median),
            right_heading: (spans_full_turn && !headings.is_empty()).then(right),
        }
    }

    /// As sentences, each after a space.
    pub(super) fn describe(self) -> String {
        let error =
            self.angle_error.map(|error| format!(" By turned overlap; the angle's median error is {error:.1}°."));
        let heading = self.right_heading.map(|share| format!(" {:.0}% have the right heading.", 100.0 * share));
        error.into_iter().chain(heading).collect()
    }
}
