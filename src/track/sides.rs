//! A box's width and height over time.
//!
//! A detector's sides err for many frames on end, as with a walker's stride or a neighbour's overlap, so they are
//! averaged for long. But a box that grows or shrinks and keeps its shape is really nearing or leaving, and is followed.

use super::plane::{between, length, moved};
use crate::Rect;

/// The standard deviation of a detector's side, in sizes of the box.
const NOISE: f32 = 0.15;
/// How far a side wanders in a second, in sizes.
const WANDER: f32 = 0.06;
/// The newest error's share of the running means.
const RATE: f32 = 0.25;
/// A mean error of scale up to this share is noise.
const LEAST_TREND: f32 = 0.05;
/// The standard deviation that the sides gain for each unit of trend beyond that. It keeps the lag to about a tenth.
const TREND_GAIN: f32 = 4.0;
/// At this mean error of shape, a change of scale is not believed at all.
const MAX_DISTORTION: f32 = 0.2;

#[derive(Clone, Copy, Debug)]
pub(super) struct Sides {
    /// In pixels.
    pub lengths: [f32; 2],
    /// Of either, in squared sizes.
    variance: f32,
    /// The running means of the errors in the logarithms of the scale and of the aspect ratio.
    trend: f32,
    distortion: f32,
}

impl Sides {
    pub fn new(rect: Rect) -> Self {
        Self { lengths: [rect.w, rect.h], variance: NOISE.powi(2), trend: 0.0, distortion: 0.0 }
    }

    /// The square of a size, in pixels.
    pub fn area(&self) -> f32 {
        self.lengths[0] * self.lengths[1]
    }

    /// The squared Mahalanobis distance of a detection's sides.
    pub fn misfit(&self, rect: &Rect) -> f32 {
        length(between(self.lengths, [rect.w, rect.h])).powi(2) / ((self.variance + NOISE.powi(2)) * self.area())
    }

    pub fn predict(&mut self, elapsed: f32) {
        self.variance += elapsed * WANDER.powi(2);
    }

    pub fn correct(&mut self, seen: Rect) {
        let [wider, taller] = [seen.w / self.lengths[0], seen.h / self.lengths[1]].map(f32::ln);
        self.distortion += RATE * ((wider - taller).abs() - self.distortion);
        let shared = 0f32.clamp(wider.min(taller), wider.max(taller));
        self.trend += RATE * (shared * (1.0 - self.distortion / MAX_DISTORTION).max(0.0) - self.trend);
        self.variance += (TREND_GAIN * (self.trend.abs() - LEAST_TREND).max(0.0)).powi(2);
        let gain = self.variance / (self.variance + NOISE.powi(2));
        self.lengths = moved(self.lengths, between(self.lengths, [seen.w, seen.h]), gain);
        self.variance *= 1.0 - gain;
    }
}
