//! What the options let through.

use std::collections::HashSet;

use super::plan::Planner;
use crate::features::Level;
use crate::model::random;
use crate::scenes::Scenes;
use crate::{Detection, Detector, Options};

#[test]
fn a_threshold_only_filters_and_a_box_has_one_class_unless_more_are_asked_for() {
    let model = random::model(1);
    let image = Scenes::default().draw(0).0;
    for second_choices in [false, true] {
        let found = |threshold| {
            let options = Options { threshold: Some(threshold), second_choices, ..Options::default() };
            Detector::new(&model, &options).unwrap().detect(&image).unwrap()
        };
        let all = found(0.0);
        let boxes = HashSet::<_>::from_iter(all.iter().map(|found| found.rect.edges().map(f32::to_bits)));
        assert_eq!(boxes.len() < all.len(), second_choices);
        for threshold in [0.099, 0.1, 0.2] {
            let expected: Vec<Detection> = all.iter().copied().filter(|found| found.score >= threshold).collect();
            assert!(!expected.is_empty() && found(threshold) == expected);
        }
    }
}

#[test]
fn a_least_size_searches_the_level_of_the_longest_shape_but_none_finer_than_by_default() {
    let mut model = random::model(1).serving().clone();
    model.spec.unit = 32;
    model.spec.levels = 4;
    model.smallest = 32.0;
    model.spec.planes[0].shape = [32, 32];
    model.spec.planes[1].shape = [128, 8];
    let finest = |min_size| {
        let mut planner = Planner::new(&model, &Options { min_size, ..Options::default() }, usize::MAX);
        *planner.plan(&model, [900, 900]).unwrap().levels.start()
    };
    // A box of 256×16 has the size 64, which is an octave above the unit. The search starts a level below.
    assert_eq!([Some(256.0), Some(64.0), None, Some(16.0)].map(finest), [3, 0, 0, -4].map(Level));
}
