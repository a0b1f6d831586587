//! Updating a model without its old images.

use houghforest::scenes::{Scenes, Shape};
use houghforest::{Dataset, Model, Trained, images, update};

use crate::support::{SHAPES, assert_parity, detector, drawn, reported, score, train};

fn arrows_and_discs() -> Scenes {
    Scenes { shapes: vec![Shape::Left, Shape::Right, Shape::Disc], ..Scenes::default() }
}

/// Updates a model, by way of its file, with the pictures of these seeds as background.
fn with_background(model: &Model, scenes: &Scenes, seeds: std::ops::Range<u64>) -> Trained {
    let folder = tempfile::tempdir().unwrap();
    scenes.write(&folder, seeds).unwrap();
    let mut background = Dataset::default();
    background.add_background(&folder).unwrap();
    update(&Model::from_bytes(&model.to_bytes()).unwrap(), &background).unwrap()
}

fn assert_remembers(model: &Model) {
    let [before, after] = [&SHAPES.model, model].map(|model| score(model, &Scenes::default()).overall);
    assert!(
        after.ap50 > 0.98 * before.ap50 && after.ap > before.ap - 0.06 && after.f > 0.98 * before.f,
        "{before:?}\n{after:?}"
    );
}

#[test]
fn false_alarms_are_unlearned_and_objects_are_not() {
    let others = arrows_and_discs();
    let updated = with_background(&SHAPES.model, &others, 0..10);
    let counted = updated.false_alarms.unwrap();
    assert_eq!([counted.before, counted.after], [reported(&SHAPES.model, &others, 0..10), 0]);
    assert_eq!(reported(&updated.model, &others, 0..10), 0);
    let [before, after] = [&SHAPES.model, &updated.model].map(|model| reported(model, &others, 1000..1030));
    assert!(before >= 10 && 4 * after < before, "{before} false alarms became {after}");
    assert_remembers(&updated.model);
}

#[test]
fn twenty_updates_forget_neither_the_objects_nor_the_first_false_alarms() {
    let others = arrows_and_discs();
    let mut model = SHAPES.model.clone();
    let mut drifts = Vec::new();
    for step in 0..20 {
        let updated = with_background(&model, &others, 2 * step..2 * step + 2);
        drifts.extend(updated.drift);
        model = updated.model;
    }
    assert_remembers(&model);
    let [before, after] = [&SHAPES.model, &model].map(|model| reported(model, &others, 0..40));
    assert!(before >= 15 && after == 0, "{before} false alarms became {after}");
    assert!(drifts.array_windows().all(|[one, next]| one.after == next.before && one.trained == next.trained));
    assert!(drifts[19].after > 0.92 * drifts[19].trained, "{}", drifts[19]);
}

#[test]
fn objects_given_as_background_are_not_forgotten_and_are_named() {
    let mut model = SHAPES.model.clone();
    for step in 0..3 {
        let updated = with_background(&model, &Scenes::default(), 100 + 10 * step..110 + 10 * step);
        assert!(updated.warnings[0].contains("false alarms stay"), "{:?}", updated.warnings);
        model = updated.model;
    }
    assert_remembers(&model);
}

#[test]
fn a_box_that_the_user_deleted_is_unlearned() {
    let mixed = Scenes { shapes: vec![Shape::Ring, Shape::Cross, Shape::Disc], ..Scenes::default() };
    let (_folder, mut dataset) = drawn(&mixed, 12);
    for image in &mut dataset.images {
        image.labels.retain(|label| label.class < 2);
    }
    let updated = update(&SHAPES.model, &dataset).unwrap();
    let counted = updated.false_alarms.unwrap();
    assert!(counted.before >= 2 && counted.after == 0, "{counted}");
    assert_remembers(&updated.model);
}

#[test]
fn a_built_in_model_keeps_its_score_for_a_face() {
    let photo = images::load(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/astronaut.jpg")).unwrap();
    let best = |model: &Model| detector(model, None).detect(&photo).unwrap()[0];
    let mut model = Model::open("face").unwrap();
    let before = best(&model);
    for step in 0..10 {
        model = with_background(&model, &Scenes::default(), 3 * step..3 * step + 3).model;
    }
    let after = best(&model);
    assert!(after.rect.iou(&before.rect) > 0.95 && after.score > 0.98 * before.score, "{before:?}\n{after:?}");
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

    let mut later = twice;
    for step in 0..4 {
        later = with_background(
            &later,
            &Scenes { shapes: vec![Shape::Disc, Shape::Bar], ..arrows.clone() },
            5 * step..5 * step + 5,
        )
        .model;
    }
    let kept = score(&later, &arrows).overall.f;
    assert!(kept > 0.98 * after, "{after} became {kept}");
}

/// The AP50 of one class, in scenes whose shapes begin with the model's classes.
fn ap50(model: &Model, scenes: &Scenes, class: usize) -> f32 {
    score(model, scenes).classes[class].figures.ap50
}

#[test]
fn a_new_class_is_added_and_the_old_ones_stay() {
    let (_folder, dataset) = drawn(&Scenes { shapes: vec![Shape::Right], ..Scenes::default() }, 20);
    let updated = update(&SHAPES.model, &dataset).unwrap();
    assert!(updated.warnings[0].contains("\"right\" is new"), "{:?}", updated.warnings);
    let model = Model::from_bytes(&updated.model.to_bytes()).unwrap();
    assert_eq!(model.classes(), ["ring", "cross", "right"]);
    let all = Scenes { shapes: vec![Shape::Ring, Shape::Cross, Shape::Right], ..Scenes::default() };
    assert!(ap50(&model, &all, 2) > 0.85, "{}", score(&model, &all));
    for class in 0..2 {
        let [before, after] = [&SHAPES.model, &model].map(|model| ap50(model, &Scenes::default(), class));
        assert!(after > before - 0.03, "class {class}: {before} became {after}");
    }
    assert_parity(&model, &all.draw(1000).0);
}

#[test]
fn objects_smaller_than_any_in_training_are_found_after_an_update() {
    let large = Scenes { sizes: [90.0, 110.0], shapes: vec![Shape::Ring], ..Scenes::default() };
    let small = Scenes { sizes: [22.0, 28.0], count: [3, 5], ..large.clone() };
    let old = train(&large, "");
    let new = update(&old.model, &drawn(&small, 12).1).unwrap();
    let ap50s = |scenes| [&old, &new].map(|trained| ap50(&trained.model, scenes, 0));
    let [before, after] = ap50s(&small);
    assert!(before < 0.7 && after > 0.95, "{before} became {after}");
    let [before, after] = ap50s(&large);
    assert!(after > before - 0.03, "{before} became {after}");
}
