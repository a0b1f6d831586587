//! How near a camera's size and rate are to those wanted.

use super::{DEFAULT_FPS, DEFAULT_SIZE};
use crate::video::CaptureOptions;

/// What a mode costs for the logarithm of its rate's shortfall or excess, where that of its width or height costs 1.
const TOO_SLOW: f64 = 3.0;
const TOO_FAST: f64 = 0.1;
/// A size that was asked for outweighs a rate that was, and that outweighs any default.
const ASKED_SIZE: f64 = 1000.0;
const ASKED_RATE: f64 = 10.0;
/// Rates within this share count as equal, as 29.97 and 30 do.
const RATE_TOLERANCE: f64 = 0.02;

/// Whether these are the size and rate that were asked for, if any were.
pub(super) fn satisfies(size: (u32, u32), fps: f64, options: &CaptureOptions) -> bool {
    options.size.is_none_or(|asked| asked == size)
        && options.fps.is_none_or(|asked| (fps / asked - 1.0).abs() < RATE_TOLERANCE)
}

/// How far they are from what is wanted. What was asked for outweighs a default, and by default half the rate is
/// worse than half the width and height.
pub(super) fn cost(size: (u32, u32), fps: f64, options: &CaptureOptions) -> f64 {
    let (width, height) = options.size.unwrap_or(DEFAULT_SIZE);
    let apart = |a: u32, b: u32| (f64::from(a) / f64::from(b)).ln().abs();
    let size = apart(size.0, width) + apart(size.1, height);
    let shortfall = (options.fps.unwrap_or(DEFAULT_FPS) / fps).ln();
    let rate = if shortfall > 0.0 { TOO_SLOW * shortfall } else { -TOO_FAST * shortfall };
    size * options.size.map_or(1.0, |_| ASKED_SIZE) + rate * options.fps.map_or(1.0, |_| ASKED_RATE)
}
