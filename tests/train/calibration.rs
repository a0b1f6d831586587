//! A score is the probability that its box is right, and the default threshold is close to the best.

use houghforest::eval::{self, ImageResult, Outcome};
use houghforest::scenes::Scenes;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use crate::support::{detector, drawn, quick};

/// Labels miss this share of the objects, so that no box can be surer than the rest.
const UNLABELLED: f64 = 0.3;
/// Half of what uncalibrated scores are off by. Validation's quick fits are less sure than the model, so some stays.
const TOLERANCE: f32 = 0.15;

#[test]
fn scores_are_the_share_of_boxes_that_are_right() {
    let scenes = Scenes { count: [3, 5], ..Scenes::default() };
    let mut random = Pcg32::seed_from_u64(0);
    let (_folder, mut dataset) = drawn(&scenes, 60);
    for image in &mut dataset.images {
        image.labels.retain(|_| !random.random_bool(UNLABELLED));
    }
    let model = houghforest::train(&dataset, &quick("effort=0.3")).unwrap().model;
    let mut detector = detector(&model, Some(0.0));
    let mut results = Vec::new();
    for seed in 1000..1100 {
        let (image, mut labels) = scenes.draw(seed);
        labels.retain(|_| !random.random_bool(UNLABELLED));
        results.push(ImageResult { labels, detections: detector.detect(&image).unwrap() });
    }
    let judged = results.iter().flat_map(|image| image.detections.iter().zip(eval::matches(image, 0.5)));
    let judged = Vec::from_iter(judged.map(|(found, outcome)| (found.score, outcome == Outcome::Hit)));
    for band in [0.0..0.3, 0.3..1.0] {
        let within = Vec::from_iter(judged.iter().filter(|(score, _)| band.contains(score)));
        let claimed = within.iter().map(|(score, _)| score).sum::<f32>() / within.len() as f32;
        let right = within.iter().filter(|(_, hit)| *hit).count() as f32 / within.len() as f32;
        assert!(
            within.len() > 100 && (claimed - right).abs() < TOLERANCE,
            "{band:?}: scores of {claimed}, {right} right"
        );
    }
    let overall = eval::score(model.classes(), &results, model.threshold()).overall;
    assert!(overall.f > 0.96 * overall.best_f, "{overall:?}");
}
