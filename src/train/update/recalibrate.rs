//! Moves a model's thresholds towards those that suit the scene of an update's boxed images.

use super::Update;
use crate::eval::ImageResult;
use crate::model::{log_odds, sigmoid};
use crate::train::validate::threshold::{Judged, rounded};

/// The share of the way, in log odds, that they move. The images were unseen only before the update, and the refit
/// makes up for the rest.
const SHARE: f32 = 0.5;

impl Update<'_> {
    /// `before` is what the old model found in them.
    pub(super) fn recalibrate(&mut self, before: &[ImageResult]) {
        let old = self.model.threshold;
        let good = Judged::new(before).nearest_good_threshold(old);
        // False alarms are unlearned one by one, which spares the objects that a higher threshold would lose.
        if good >= old {
            return;
        }
        let shift = SHARE * (log_odds(good) - log_odds(old));
        for threshold in self.model.class_thresholds.iter_mut().chain([&mut self.model.threshold]) {
            *threshold = rounded(sigmoid(log_odds(*threshold) + shift)).max(0.01).min(*threshold);
        }
        let new = self.model.threshold;
        self.warnings
            .push(format!("objects score low in these images, so the threshold goes from {old:.2} to {new:.2}"));
    }
}
