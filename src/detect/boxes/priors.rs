//! Lowers the scores of boxes that training never saw the like of: far too large, or inside another.

use super::fusion::Fused;
use crate::model::scoring::{Largest, Scoring};
use crate::model::{log_odds, sigmoid};
use crate::{OrientedBox, Rect};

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
            let penalty = oversize_penalty(largest, frame, detection.outline().unturned);
            lower(&mut detection.score, penalty);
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
            if guest.score < host.score && is_nested(guest.outline(), host.outline()) {
                penalties[index] = penalties[index].max(NESTED_PENALTY * host.score);
            }
        }
    }
    penalties
}

pub(crate) fn is_nested(guest: OrientedBox, host: OrientedBox) -> bool {
    guest.area() <= SMALLER * host.area() && guest.shared_area(&host) >= INSIDE * guest.area()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Detection;

    /// The scores of these boxes in a frame of 1000×1000, where each had 0.9 but the first, which had 0.99.
    fn scores(scoring: Scoring, rects: &[Rect]) -> Vec<f32> {
        let fused = |(leader, &rect)| {
            let score = if leader == 0 { 0.99 } else { 0.9 };
            Fused { detection: Detection::new(0, score, rect), leader, rank: 0 }
        };
        let mut detections = Vec::from_iter(rects.iter().enumerate().map(fused));
        apply(&scoring, Rect::new(0.0, 0.0, 1000.0, 1000.0), &mut detections);
        detections.iter().map(|fused| fused.detection.score).collect()
    }

    #[test]
    fn a_window_inside_a_car_loses_score_and_a_neighbour_does_not() {
        let car = Rect::new(0.0, 0.0, 100.0, 50.0);
        let rects = [car, Rect::new(20.0, 10.0, 40.0, 25.0), Rect::new(80.0, 10.0, 40.0, 25.0)];
        let revised = scores(Scoring { never_nested: true, ..Scoring::USUAL }, &rects);
        assert!(revised[0] == 0.99 && revised[1] < 0.35 && revised[2] == 0.9, "{revised:?}");
        assert_eq!(scores(Scoring::USUAL, &rects), [0.99, 0.9, 0.9]);
    }

    #[test]
    fn only_a_box_that_is_too_large_in_pixels_and_for_its_frame_loses_score() {
        let rects = [90.0, 95.0, 400.0].map(|side| Rect::new(0.0, 0.0, side, side));
        let trained_on = |share| Scoring { largest: Some(Largest { size: 50.0, share }), ..Scoring::USUAL };
        let revised = scores(trained_on(0.05), &rects);
        assert!(revised[..2] == [0.99, 0.9] && revised[2] < 0.35, "{revised:?}");
        assert_eq!(scores(trained_on(0.3), &rects), [0.99, 0.9, 0.9]);
    }
}
