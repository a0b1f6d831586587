//! Judges each box by the sure ones in its frame, as far as training found that boxes in one image agree.
//!
//! A box far smaller than the others suggest loses some of its score, and a doubtful box leans towards their size
//! and shape. A lone box stays as it is.

use super::fusion::Fused;
use crate::Rect;
use crate::model::proportion::{Build, Proportion};
use crate::model::{log_odds, sigmoid};

/// How far a doubtful box's build is from its object's, as a standard deviation.
const ERROR: f32 = 0.15;
/// The log odds that a box loses for being one standard deviation too small, and the most that it can lose.
const PENALTY: f32 = 0.6;
const MOST_PENALTY: f32 = 1.5;
/// A box this many standard deviations off is simply different, and leans little.
const UNLIKE: f32 = 3.0;
/// A box counts towards the frame's scale by this power of its score, so that the sure ones decide.
const SCORE_POWER: i32 = 3;
/// A box within this many pixels of the frame's edge may be cut by it.
const EDGE: f32 = 3.0;

/// Revises scores that are not yet calibrated. The classes of one box follow each other, the likeliest first.
///
/// No score rises, so boxes under `least` only give their evidence, and may then be dropped.
pub(super) fn apply(proportions: &[Proportion], frame: Rect, least: f32, detections: &mut Vec<Fused>) {
    if proportions.is_empty() {
        return;
    }
    let is_whole = |rect: Rect| rect.edges().iter().zip(frame.edges()).all(|(own, edge)| (own - edge).abs() > EDGE);
    let variance = |class: usize| proportions[class].spread.map(|spread| spread * spread + ERROR * ERROR);
    let mut sums = [0.0; 2];
    let mut weights = [f32::MIN_POSITIVE; 2];
    for found in detections.iter().map(|fused| fused.detection).filter(|found| is_whole(found.rect)) {
        let excess = proportions[found.class].excess(found.rect);
        for part in 0..2 {
            let weight = found.score.powi(SCORE_POWER) / variance(found.class)[part];
            sums[part] += weight * excess[part];
            weights[part] += weight;
        }
    }
    // The frame's own scale is what the sure boxes make it. With no whole box, it is unknown.
    if weights[0] <= f32::MIN_POSITIVE {
        return;
    }
    detections.retain(|fused| fused.detection.score >= least);
    let mut leaned = frame;
    for Fused { detection: found, rank, .. } in detections {
        let excess = proportions[found.class].excess(found.rect);
        let variance = variance(found.class);
        let off: Build = [0, 1].map(|part| excess[part] - sums[part] / weights[part]);
        if *rank == 0 {
            let doubt = if is_whole(found.rect) { 1.0 - found.score } else { 0.0 };
            let alike = |part: usize| (-off[part].powi(2) / variance[part] / UNLIKE.powi(2)).exp();
            let change = [0, 1].map(|part| -off[part] * doubt * alike(part) * ERROR * ERROR / variance[part]);
            leaned = rebuilt(found.rect, change).intersection(&frame);
        }
        let penalty = PENALTY * off[0].min(0.0).powi(2) / variance[0];
        found.score = sigmoid(log_odds(found.score) - MOST_PENALTY * (1.0 - (-penalty / MOST_PENALTY).exp()));
        found.rect = leaned;
    }
}

/// A box with the same centre, whose build has changed by so much.
fn rebuilt(rect: Rect, [size, shape]: Build) -> Rect {
    let w = rect.w * (size + shape).exp();
    let h = rect.h * (size - shape).exp();
    Rect::new(rect.x + (rect.w - w) / 2.0, rect.y + (rect.h - h) / 2.0, w, h)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Detection;

    /// Square boxes of a class, side and score, in a row and clear of the edges. Class 1 is usually a third of class 0.
    fn judged(spread: f32, boxes: &[(usize, f32, f32)]) -> Vec<(f32, f32)> {
        let proportions = [60f32, 20.0].map(|side| Proportion { usual: [side.ln(), 0.0], spread: [spread; 2] });
        let mut fused = Vec::from_iter(boxes.iter().enumerate().map(|(leader, &(class, side, score))| {
            let rect = Rect::new(50.0 + 400.0 * leader as f32, 50.0, side, side);
            Fused { detection: Detection::new(class, score, rect), rank: 0, leader }
        }));
        apply(&proportions, Rect::new(0.0, 0.0, 2000.0, 500.0), 0.0, &mut fused);
        fused.iter().map(|fused| (fused.detection.rect.w, fused.detection.score)).collect()
    }

    fn near(a: (f32, f32), b: (f32, f32)) -> bool {
        (a.0 / b.0 - 1.0).abs() < 0.005 && (a.1 - b.1).abs() < 0.01
    }

    #[test]
    fn a_lone_box_and_boxes_in_proportion_stay_at_any_scale() {
        for scale in [0.5, 1.0, 4.0] {
            assert!(near(judged(0.05, &[(0, 60.0 * scale, 0.3)])[0], (60.0 * scale, 0.3)));
            assert!(near(judged(0.05, &[(0, 60.0 * scale, 0.9), (1, 20.0 * scale, 0.4)])[1], (20.0 * scale, 0.4)));
        }
    }

    #[test]
    fn a_box_far_too_small_loses_a_bounded_score_unless_sizes_vary() {
        let beside_sure = |spread, side| judged(spread, &[(0, 60.0, 0.99), (0, 60.0, 0.99), (0, side, 0.5)])[2];
        assert!(near(beside_sure(0.05, 15.0), (15.0, sigmoid(-MOST_PENALTY))));
        assert!(near(beside_sure(0.05, 240.0), (240.0, 0.5)));
        assert!(beside_sure(1.0, 40.0).1 > 0.47);
    }

    #[test]
    fn a_doubtful_box_leans_towards_the_sure_ones_and_not_they_to_it() {
        let found = judged(0.05, &[(0, 60.0, 0.95), (0, 70.0, 0.2)]);
        assert!(near(found[0], (60.0, 0.95)) && (62.0..65.0).contains(&found[1].0), "{found:?}");
    }
}
