//! Lowers the scores of boxes that training never saw the like of: far too large, or inside another.

use super::fusion::Fused;
use crate::Rect;
use crate::model::scoring::{Largest, Scoring};
use crate::model::{log_odds, sigmoid};

/// A box may be this many times the largest of training, as an object that comes nearer is.
const TOLERATED: f32 = 2.0;
/// The log odds that it loses for each octave beyond that, and at most. A sure box thus stays, at any size.
const OVERSIZE_PENALTY: f32 = 3.0;
const MOST_OVERSIZE_PENALTY: f32 = 3.0;
/// A box is nested if this share of it lies inside another, and it has at most this share of that one's area.
const INSIDE: f32 = 0.8;
const SMALLER: f32 = 0.5;
/// The log odds that it loses inside a sure box.
const NESTED_PENALTY: f32 = 3.0;
/// A box with a lower score holds no other, for this purpose.
const LEAST_HOST: f32 = 0.2;

/// Revises scores that are not yet calibrated.
pub(super) fn apply(scoring: &Scoring, frame: Rect, detections: &mut [Fused]) {
    if let Some(largest) = scoring.largest {
        for Fused { detection, .. } in &mut *detections {
            lower(&mut detection.score, oversize_penalty(largest, frame, detection.rect));
        }
    }
    if scoring.never_nested {
        let penalties = nested_penalties(detections);
        for (Fused { detection, .. }, penalty) in detections.iter_mut().zip(penalties) {
            lower(&mut detection.score, penalty);
        }
    }
}

fn lower(score: &mut f32, penalty: f32) {
    if penalty > 0.0 {
        *score = sigmoid(log_odds(*score) - penalty);
    }
}

/// Only what is too large both in pixels and for its frame counts, so that neither a finer camera nor a crop does.
fn oversize_penalty(largest: Largest, frame: Rect, rect: Rect) -> f32 {
    let limit = TOLERATED * largest.size.max(largest.share * frame.size());
    (OVERSIZE_PENALTY * (rect.size() / limit).log2()).min(MOST_OVERSIZE_PENALTY)
}

fn nested_penalties(detections: &[Fused]) -> Vec<f32> {
    let mut by_x = Vec::from_iter(detections.iter().map(|fused| fused.detection.rect.centre()[0]).zip(0usize..));
    by_x.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut penalties = vec![0f32; detections.len()];
    for host in detections.iter().map(|fused| fused.detection).filter(|host| host.score >= LEAST_HOST) {
        let first = by_x.partition_point(|&(x, _)| x < host.rect.x);
        for &(_, index) in by_x[first..].iter().take_while(|&&(x, _)| x <= host.rect.x + host.rect.w) {
            let guest = detections[index].detection;
            if guest.score < host.score && is_nested(guest.rect, host.rect) {
                penalties[index] = penalties[index].max(NESTED_PENALTY * host.score);
            }
        }
    }
    penalties
}

pub(crate) fn is_nested(guest: Rect, host: Rect) -> bool {
    guest.area() <= SMALLER * host.area() && guest.intersection(&host).area() >= INSIDE * guest.area()
}
