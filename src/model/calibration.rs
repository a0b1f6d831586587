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
