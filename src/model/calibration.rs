//! From the heads' log odds to a probability, by Platt scaling.

use serde::{Deserialize, Serialize};

/// A probability is `sigmoid(slope × log odds + offset)`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Calibration {
    pub slope: f32,
    pub offset: f32,
}

impl Calibration {
    pub const NONE: Self = Self { slope: 1.0, offset: 0.0 };

    pub fn probability(self, log_odds: f32) -> f32 {
        sigmoid(self.slope * log_odds + self.offset)
    }

    /// An uncalibrated score such that all below it calibrate to less than `threshold`, whatever the rounding.
    pub fn safely_under(self, threshold: f32) -> f32 {
        /// Scores this near 0 or 1 are too coarse to turn back.
        const EXTREME: f32 = 1e-4;
        let score = sigmoid(self.log_odds(threshold.min(0.5)) - 0.1);
        if self.slope > 0.0 && threshold.min(score) > EXTREME { score.min(0.5) } else { 0.0 }
    }

    /// The log odds that give `probability`.
    pub fn log_odds(self, probability: f32) -> f32 {
        (log_odds(probability) - self.offset) / self.slope
    }
}

pub(crate) fn sigmoid(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

pub(crate) fn log_odds(probability: f32) -> f32 {
    let probability = probability.clamp(1e-7, 1.0 - 1e-7);
    (probability / (1.0 - probability)).ln()
}
