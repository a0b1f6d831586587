//! Chooses the scores from which detections are reported.

use crate::eval::{self, ImageResult, Outcome};
use crate::model::{log_odds, sigmoid};

/// A threshold counts e times less for each so much F that it lacks of the best. That is about F's own noise.
const F_TOLERANCE: f32 = 0.01;
/// Shifted scenes count as much as the held-out images where they cost a model this much F, and by the square of what
/// they cost, up to a limit. A model that suffers from them learned a narrow scene, and will score low in the next.
const TELLING_LOSS: f32 = 0.15;
const MOST_SHIFT_WEIGHT: f32 = 3.0;
/// For their sake, the held-out images may lose this share of their F, or get this share more errors if that is less.
/// So a model that makes none keeps counting exactly.
const AFFORDABLE_F: f32 = 0.035;
const AFFORDABLE_ERRORS: f32 = 0.5;
/// How far a class's threshold is expected to lie from the common one, in log odds.
const CLASS_SPREAD: f32 = 0.5;
/// A class's threshold counts e times less for each so many detections that it gets wrong.
const DETECTIONS_TOLERANCE: f32 = 2.0;
/// An update leaves a threshold that comes this near the best F in its images. They are few, and show no finer.
const NEAR_ENOUGH: f32 = 0.05;
/// With fewer boxes than this, they show nothing.
const LEAST_BOXES: usize = 10;

/// The thresholds that are tried, the lowest first.
fn thresholds() -> impl DoubleEndedIterator<Item = f32> {
    (2..=95).map(|percent| percent as f32 / 100.0)
}

/// The detections that would be reported at some threshold, and how many boxes there were to find.
pub(crate) struct Judged {
    detections: Vec<JudgedDetection>,
    boxes: usize,
}

struct JudgedDetection {
    class: usize,
    score: f32,
    is_hit: bool,
}

impl Judged {
    pub fn new(results: &[ImageResult]) -> Self {
        let mut judged = Self { detections: Vec::new(), boxes: 0 };
        for image in results {
            let reported =
                ImageResult { labels: image.labels.clone(), detections: eval::first_choices(&image.detections) };
            judged.boxes += image.labels.iter().filter(|label| !label.ignore).count();
            for (found, outcome) in reported.detections.iter().zip(eval::matches(&reported, 0.5)) {
                if outcome != Outcome::Ignored {
                    judged.detections.push(JudgedDetection {
                        class: found.class,
                        score: found.score,
                        is_hit: outcome == Outcome::Hit,
                    });
                }
            }
        }
        judged
    }

    fn accepted(&self, threshold: f32) -> impl Iterator<Item = &JudgedDetection> {
        self.detections.iter().filter(move |found| found.score >= threshold)
    }

    fn f(&self, threshold: f32) -> f32 {
        let hits = self.accepted(threshold).filter(|found| found.is_hit).count();
        2.0 * hits as f32 / (self.accepted(threshold).count() + self.boxes).max(1) as f32
    }

    fn best_f(&self) -> f32 {
        thresholds().map(|threshold| self.f(threshold)).fold(0.0, f32::max)
    }

    /// The threshold for all classes: the best for these images, lowered as far as they can afford for `shifted` ones.
    pub fn common_threshold(&self, shifted: &Self) -> f32 {
        let own = soft_argmax(|threshold| self.f(threshold) / F_TOLERANCE);
        let best = self.best_f();
        let weight = ((best - shifted.best_f()).max(0.0) / TELLING_LOSS).powi(2).min(MOST_SHIFT_WEIGHT);
        let wanted =
            soft_argmax(|threshold| (self.f(threshold) + weight * shifted.f(threshold)) / (1.0 + weight) / F_TOLERANCE);
        let least_f = best - (AFFORDABLE_F * best).min(AFFORDABLE_ERRORS * (1.0 - best));
        let lower = thresholds().rev().filter(|threshold| (wanted..own).contains(threshold));
        lower.take_while(|&threshold| self.f(threshold) > least_f).last().unwrap_or(own)
    }

    /// Each class's threshold: `common`, moved as far as the class's scores are less or more reliable than the rest.
    pub fn class_thresholds(&self, common: f32, classes: usize) -> Vec<f32> {
        // A detection raises the F of all classes together if it is right more often than half that F.
        let break_even = self.best_f() / 2.0;
        let centre = soft_argmax(|threshold| self.f(threshold) / F_TOLERANCE);
        let of_class = |class: usize| {
            let own = soft_argmax(|threshold| {
                let accepted = self.accepted(threshold).filter(|found| found.class == class);
                let worth: f32 = accepted.map(|found| f32::from(found.is_hit) - break_even).sum();
                let off = (log_odds(threshold) - log_odds(centre)) / CLASS_SPREAD;
                // The last term makes the even steps of probability even in log odds.
                worth / DETECTIONS_TOLERANCE - off * off / 2.0 - (threshold * (1.0 - threshold)).ln()
            });
            rounded(sigmoid(log_odds(common) + log_odds(own) - log_odds(centre))).max(0.01)
        };
        if classes == 1 { vec![common] } else { (0..classes).map(of_class).collect() }
    }

    /// The threshold nearest `current` that serves these images about as well as any.
    pub fn nearest_good_threshold(&self, current: f32) -> f32 {
        let best = self.best_f();
        if self.boxes < LEAST_BOXES || self.f(current) >= best - NEAR_ENOUGH {
            return current;
        }
        let good = thresholds().filter(|&threshold| self.f(threshold) >= best - F_TOLERANCE);
        good.min_by(|a, b| (a - current).abs().total_cmp(&(b - current).abs())).unwrap_or(current)
    }
}

/// The mean of the thresholds, each weighted by e to its `worth`. That is steadier than the very best.
fn soft_argmax(worth: impl Fn(f32) -> f32) -> f32 {
    let curve = Vec::from_iter(thresholds().map(|threshold| (threshold, worth(threshold))));
    let best = curve.iter().map(|&(_, worth)| worth).fold(f32::MIN, f32::max);
    let mut sum = 0.0;
    let mut weights = 0.0;
    for (threshold, worth) in curve {
        let weight = (worth - best).exp();
        sum += threshold * weight;
        weights += weight;
    }
    rounded(sum / weights)
}

pub(crate) fn rounded(threshold: f32) -> f32 {
    (threshold * 100.0).round() / 100.0
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For each class, 100 objects whose scores spread evenly over a range, and some false alarms likewise.
    fn judged(classes: &[([f32; 2], usize, [f32; 2])]) -> Judged {
        let mut detections = Vec::new();
        for (class, &(hits, alarms, of_alarms)) in classes.iter().enumerate() {
            for (is_hit, count, [least, most]) in [(true, 100, hits), (false, alarms, of_alarms)] {
                let score = |index| least + (most - least) * index as f32 / count as f32;
                detections.extend((0..count).map(|index| JudgedDetection { class, score: score(index), is_hit }));
            }
        }
        Judged { detections, boxes: 100 * classes.len() }
    }

    #[test]
    fn shifted_scenes_lower_the_threshold_but_never_cost_an_exact_count() {
        let shifted = judged(&[([0.0, 0.4], 60, [0.0, 0.4])]);
        let fallible = judged(&[([0.3, 1.0], 20, [0.0, 1.0])]);
        assert!(fallible.common_threshold(&shifted) < fallible.common_threshold(&fallible) - 0.05);
        let exact = judged(&[([0.8, 1.0], 50, [0.0, 0.1])]);
        assert_eq!(exact.common_threshold(&shifted), exact.common_threshold(&exact));
    }

    #[test]
    fn a_class_that_scores_low_gets_a_low_threshold_and_one_with_no_boxes_the_common_one() {
        let two = judged(&[([0.6, 1.0], 100, [0.0, 0.55]), ([0.25, 0.7], 100, [0.0, 0.2])]);
        let common = two.common_threshold(&two);
        let [high, low, unseen] = two.class_thresholds(common, 3)[..] else { unreachable!() };
        assert!((0.52..0.62).contains(&high) && (0.19..0.28).contains(&low), "{high}, {low}");
        assert!((unseen - common).abs() < 0.03, "{unseen}, {common}");
    }
}
