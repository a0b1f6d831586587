//! Sets a model's search range, probabilities and threshold from detections on held-out images.

use crate::eval::{self, ImageResult, Outcome, Scores};
use crate::model::{Calibration, Parts, log_odds};

/// Enlarging frames must gain this much AP50.
const WORTH_ENLARGING: f32 = 0.002;
/// What the verifier's log odds usually need. With little evidence, calibration stays near it.
pub(super) const USUAL: Calibration = Calibration { slope: 1.2, offset: -1.0 };

/// Returns the figures of `results` as the model now scores them.
pub(super) fn apply(model: &mut Parts, mut results: Vec<ImageResult>) -> Scores {
    let unit = f32::from(model.spec.unit);
    if model.smallest < unit {
        let mut unenlarged = results.clone();
        unenlarged.iter_mut().for_each(|image| image.detections.retain(|found| found.rect.size() >= 0.9 * unit));
        let ap50 = |results: &[ImageResult]| eval::score(&model.classes, results, 0.5).overall.ap50;
        if ap50(&results) < ap50(&unenlarged) + WORTH_ENLARGING {
            (model.smallest, results) = (unit, unenlarged);
        }
    }
    let judged = |image: &ImageResult| {
        let outcomes =
            image.detections.iter().zip(eval::matches(image, 0.5)).filter(|(_, outcome)| *outcome != Outcome::Ignored);
        Vec::from_iter(outcomes.map(|(found, outcome)| (log_odds(found.score), outcome == Outcome::Hit)))
    };
    let judged: Vec<_> = results.iter().flat_map(judged).collect();
    model.calibration = logistic(&judged);
    for found in results.iter_mut().flat_map(|image| &mut image.detections) {
        found.score = model.calibration.probability(log_odds(found.score));
    }
    let boxes = results.iter().flat_map(|image| &image.labels).filter(|label| !label.ignore).count();
    let scored: Vec<_> = judged.iter().map(|&(odds, hit)| (model.calibration.probability(odds), hit)).collect();
    model.threshold = threshold(&scored, boxes);
    eval::score_reported(&model.classes, &results, &first_choices(&results), model.threshold)
}

fn first_choices(results: &[ImageResult]) -> Vec<ImageResult> {
    let first = |image: &ImageResult| ImageResult {
        labels: image.labels.clone(),
        detections: eval::first_choices(&image.detections),
    };
    results.iter().map(first).collect()
}

/// Logistic regression of hits on log odds by Newton's method, with a pull towards [`USUAL`].
fn logistic(judged: &[(f32, bool)]) -> Calibration {
    const PULL: [f64; 2] = [4.0, 0.5];
    let mut fit = USUAL;
    for _ in 0..50 {
        let mut slope = [PULL[0] * f64::from(USUAL.slope - fit.slope), PULL[1] * f64::from(USUAL.offset - fit.offset)];
        let (mut xx, mut x1, mut ones) = (PULL[0], 0.0, PULL[1]);
        for &(odds, hit) in judged {
            let (x, p) = (f64::from(odds), f64::from(fit.probability(odds)));
            let (error, weight) = (f64::from(u8::from(hit)) - p, p * (1.0 - p));
            slope = [slope[0] + error * x, slope[1] + error];
            (xx, x1, ones) = (xx + weight * x * x, x1 + weight * x, ones + weight);
        }
        let step = |along: f64| (along / (xx * ones - x1 * x1)).clamp(-0.3, 0.3) as f32;
        fit.slope = (fit.slope + step(ones * slope[0] - x1 * slope[1])).max(0.1);
        fit.offset += step(xx * slope[1] - x1 * slope[0]);
    }
    fit
}

/// The middle of the thresholds that come close to the best F-measure, which is steadier than the very best.
fn threshold(scored: &[(f32, bool)], boxes: usize) -> f32 {
    let f_at = |threshold: f32| {
        let accepted = || scored.iter().filter(|(score, _)| *score >= threshold);
        2.0 * accepted().filter(|(_, hit)| *hit).count() as f32 / (accepted().count() + boxes).max(1) as f32
    };
    let curve: Vec<_> =
        (5..=95).map(|percent| percent as f32 / 100.0).map(|threshold| (threshold, f_at(threshold))).collect();
    let best = curve.iter().map(|&(_, f)| f).fold(0.0, f32::max);
    let weights = || curve.iter().map(|&(threshold, f)| (threshold, ((f - best) / 0.01).exp()));
    let middle = weights().map(|(threshold, weight)| threshold * weight).sum::<f32>()
        / weights().map(|(_, weight)| weight).sum::<f32>();
    (middle * 100.0).round() / 100.0
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::train::random::Seed;

    #[test]
    fn a_known_calibration_is_recovered() {
        let (truth, mut rng) = (Calibration { slope: 0.6, offset: 1.5 }, Seed(0).rng());
        let draw = |_| {
            let odds = rng.random_range(-8.0..4.0);
            (odds, rng.random::<f32>() < truth.probability(odds))
        };
        let fit = logistic(&Vec::from_iter((0..20_000).map(draw)));
        assert!((fit.slope - truth.slope).abs() < 0.05 && (fit.offset - truth.offset).abs() < 0.1, "{fit:?}");
    }
}
