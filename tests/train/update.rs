//! Updating a model without its old images.

use houghforest::scenes::{Scenes, Shape};
use houghforest::{Dataset, Model, update};

use crate::support::{SHAPES, detector, drawn, score};

/// How many boxes a model reports in pictures that it has not seen.
fn reported(model: &Model, scenes: &Scenes) -> usize {
    let mut detector = detector(model, None);
    (1000..1030).map(|seed| detector.detect(&scenes.draw(seed).0).unwrap().len()).sum()
}

fn assert_remembers(model: &Model) {
    let [before, after] = [&SHAPES.model, model].map(|model| score(model, &Scenes::default()).overall);
    assert!(
        after.ap50 > before.ap50 - 0.02 && after.ap > before.ap - 0.04 && after.f > before.f - 0.03,
        "{before:?}\n{after:?}"
    );
}

#[test]
fn false_alarms_are_unlearned_and_objects_are_not() {
    let arrows = Scenes { shapes: vec![Shape::Left, Shape::Right, Shape::Disc], ..Scenes::default() };
    let ((folder, _), mut background) = (drawn(&arrows, 10), Dataset::default());
    background.add_background(&folder).unwrap();
    let model = update(&SHAPES.model, &background).unwrap().model;
    let [before, after] = [&SHAPES.model, &model].map(|model| reported(model, &arrows));
    assert!(before >= 10 && 4 * after < before, "{before} false alarms became {after}");
    assert_remembers(&model);
}

#[test]
fn a_new_look_of_a_class_is_learned_twice_over_and_the_old_ones_stay() {
    let arrows = Scenes { shapes: vec![Shape::Right], ..Scenes::default() };
    let (_folder, mut dataset) = drawn(&arrows, 20);
    // They are to count as rings, which are the model's first class too.
    dataset.classes[0].name = "Ring".into();
    let once = update(&SHAPES.model, &dataset).unwrap().model;
    let twice = update(&Model::from_bytes(&once.to_bytes()).unwrap(), &dataset).unwrap().model;
    let [before, once, after] = [&SHAPES.model, &once, &twice].map(|model| score(model, &arrows).overall.f);
    assert!(once > before + 0.3 && after > 0.9, "{before}, {once}, {after}");
    assert_remembers(&twice);
}

#[test]
fn a_new_class_is_refused_by_name() {
    let (_folder, dataset) = drawn(&Scenes { shapes: vec![Shape::Disc], ..Scenes::default() }, 2);
    assert!(update(&SHAPES.model, &dataset).unwrap_err().to_string().contains("no class \"disc\""));
}
