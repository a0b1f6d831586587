//! Lowers the threshold to where the finished images would have needed the fewest corrections.
//!
//! A draft is not validated, and scores objects that it has not seen too low, most of all among many classes. Each
//! finished image tells by how much, at no cost. The threshold is never raised: false alarms are unlearned instead, and
//! one half-labelled image would hide every proposal in the next.

use super::Proposal;
use crate::Detection;
use crate::dataset::Label;
use crate::eval::{self, ImageResult, Outcome};
use crate::label::project::{Kind, Shape};
use crate::model::{log_odds, sigmoid};

/// The shifts that are tried, in log odds: so many, this far apart, from 0 down.
const SHIFTS: usize = 13;
const STEP: f32 = 0.25;
/// What an image counts for once another is finished. Drafts improve, so old ones say less about the next.
const MEMORY: f32 = 0.9;
/// Proposals this near a threshold, in log odds, count partly. It smooths what few images show.
const SOFTNESS: f32 = 0.4;
/// The corrections that a shift by one must save. A shift by two must save four times as many.
const CAUTION: f32 = 0.5;
/// The lowest score that the page's slider reaches.
const LEAST_SCORE: f32 = 0.02;

#[derive(Default)]
pub struct Threshold {
    /// At each shift, the right proposals less the wrong ones.
    savings: [f32; SHIFTS],
}

fn shift(place: usize) -> f32 {
    -STEP * place as f32
}

impl Threshold {
    /// Learns from what was proposed in an image, and the `shapes` that it was finished with.
    pub fn learn(&mut self, proposals: &[Proposal], shapes: &[Shape]) {
        // A proposal with the wrong class still spares the drawing, so all count as one class.
        let labels: Vec<Label> =
            shapes.iter().filter(|shape| shape.kind != Kind::Rejected).map(|shape| shape.label(0)).collect();
        let detections = proposals.iter().map(|one| Detection::turned(0, one.score, one.shape.outline())).collect();
        let outcomes = eval::matches(&ImageResult { labels, detections }, 0.5);
        for (place, saving) in self.savings.iter_mut().enumerate() {
            *saving *= MEMORY;
            for (proposal, outcome) in proposals.iter().zip(&outcomes) {
                let shown = sigmoid((log_odds(proposal.score) - shift(place)) / SOFTNESS);
                *saving += match outcome {
                    Outcome::Hit => shown,
                    Outcome::Ignored => 0.0,
                    _ => -shown,
                };
            }
        }
    }

    /// The proposals with their scores moved so that the best threshold is 0.5, less those that no slider would show.
    pub fn apply(&self, mut proposals: Vec<Proposal>) -> Vec<Proposal> {
        let worth = |place: usize| self.savings[place] - CAUTION * shift(place).powi(2);
        let best = (0..SHIFTS).max_by(|&a, &b| worth(a).total_cmp(&worth(b))).map_or(0.0, shift);
        for proposal in &mut proposals {
            proposal.score = sigmoid(log_odds(proposal.score) - best);
        }
        proposals.retain(|proposal| proposal.score >= LEAST_SCORE);
        proposals
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rect;

    #[test]
    fn the_threshold_moves_between_the_objects_and_the_false_alarms() {
        let shape =
            |at: usize| Shape::new(at.to_string(), Kind::Object, 0, Rect::new(20.0 * at as f32, 0.0, 9.0, 9.0).into());
        let objects = Vec::from_iter((0..20).map(shape));
        let score = |at| if at < objects.len() { 0.3 } else { 0.03 };
        let proposals = Vec::from_iter((0..40).map(|at| Proposal { shape: shape(at), score: score(at) }));
        let shown = |threshold: &Threshold| {
            threshold.apply(proposals.clone()).iter().filter(|proposal| proposal.score >= 0.5).count()
        };
        let mut threshold = Threshold::default();
        assert_eq!(shown(&threshold), 0);
        threshold.learn(&proposals, &objects);
        assert_eq!(shown(&threshold), 20);
    }
}
