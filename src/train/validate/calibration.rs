//! Sets a model's search range, probabilities and threshold from detections on held-out images.

use super::HeldOut;
use super::threshold::Judged;
use crate::eval::{self, ImageResult, Outcome, Scores};
use crate::model::{Calibration, ServingModel, log_odds};

/// Enlarging frames must gain this much AP50.
const WORTH_ENLARGING: f32 = 0.002;
/// What the verifier's log odds usually need. With little evidence, calibration stays near it.
pub(crate) const USUAL: Calibration = Calibration { slope: 1.2, offset: -1.0 };
/// How firmly it stays there. Slopes differ less between data sets than offsets do.
const SLOPE_L2: f64 = 4.0;
const OFFSET_L2: f64 = 0.5;
/// Newton's method takes short steps, since it overshoots where hits and misses barely overlap.
const NEWTON_STEPS: usize = 50;
const MAX_STEP: f64 = 0.3;
/// Any positive slope keeps the order of the scores.
const LEAST_SLOPE: f32 = 0.1;
/// A search that starts at the unit size finds boxes down to this share of it: half a level.
const UNENLARGED: f32 = 0.9;

/// Spares a model the enlarging of frames, if that finds nothing in `results`, which then lose what it found.
pub(crate) fn limit_search(model: &mut ServingModel, results: &mut Vec<ImageResult>) {
    let unit = f32::from(model.spec.unit);
    if model.smallest >= unit {
        return;
    }
    let mut unenlarged = results.clone();
    for image in &mut unenlarged {
        image.detections.retain(|found| found.outline().size() >= UNENLARGED * unit);
    }
    let ap50 = |results: &[ImageResult]| eval::score(&model.classes, results, 0.5).overall.ap50;
    if ap50(results) < ap50(&unenlarged) + WORTH_ENLARGING {
        model.smallest = unit;
        *results = unenlarged;
    }
}

/// Sets a model's probabilities and thresholds, and returns the figures of the held-out images as it now scores them.
pub(crate) fn apply(model: &mut ServingModel, HeldOut { mut results, mut shifted, .. }: HeldOut) -> Scores {
    let judged = |image: &ImageResult| {
        let outcomes =
            image.detections.iter().zip(eval::matches(image, 0.5)).filter(|(_, outcome)| *outcome != Outcome::Ignored);
        Vec::from_iter(outcomes.map(|(found, outcome)| (log_odds(found.score), outcome == Outcome::Hit)))
    };
    let judged: Vec<_> = results.iter().flat_map(judged).collect();
    model.calibration = logistic(&judged);
    for found in results.iter_mut().chain(&mut shifted).flat_map(|image| &mut image.detections) {
        found.score = model.calibration.probability(log_odds(found.score));
    }
    let judged = Judged::new(&results);
    model.threshold = judged.common_threshold(&Judged::new(&shifted));
    model.class_thresholds = judged.class_thresholds(model.threshold, model.classes.len());
    eval::score_reported(&model.classes, &results, &first_choices(&results), model.threshold, &model.class_thresholds)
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
    let mut fit = USUAL;
    for _ in 0..NEWTON_STEPS {
        // Of the log posterior, by slope and then offset; and minus its hessian.
        let mut gradient =
            [SLOPE_L2 * f64::from(USUAL.slope - fit.slope), OFFSET_L2 * f64::from(USUAL.offset - fit.offset)];
        let mut by_slope = SLOPE_L2;
        let mut mixed = 0.0;
        let mut by_offset = OFFSET_L2;
        for &(odds, hit) in judged {
            let x = f64::from(odds);
            let probability = f64::from(fit.probability(odds));
            let error = f64::from(u8::from(hit)) - probability;
            let weight = probability * (1.0 - probability);
            gradient = [gradient[0] + error * x, gradient[1] + error];
            by_slope += weight * x * x;
            mixed += weight * x;
            by_offset += weight;
        }
        let step = |along: f64| (along / (by_slope * by_offset - mixed * mixed)).clamp(-MAX_STEP, MAX_STEP) as f32;
        fit.slope = (fit.slope + step(by_offset * gradient[0] - mixed * gradient[1])).max(LEAST_SLOPE);
        fit.offset += step(by_slope * gradient[1] - mixed * gradient[0]);
    }
    fit
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::train::random::Seed;

    #[test]
    fn a_known_calibration_is_recovered() {
        let target = Calibration { slope: 0.6, offset: 1.5 };
        let mut rng = Seed(0).rng();
        let draw = |_| {
            let odds = rng.random_range(-8.0..4.0);
            (odds, rng.random::<f32>() < target.probability(odds))
        };
        let fit = logistic(&Vec::from_iter((0..20_000).map(draw)));
        assert!((fit.slope - target.slope).abs() < 0.05 && (fit.offset - target.offset).abs() < 0.1, "{fit:?}");
    }
}
