//! Images in which only some objects have a box.

use houghforest::scenes::{Scenes, Shape};
use houghforest::{Dataset, Model};

use crate::support::{SHAPES, detector, drawn, quick, score};

fn crowded() -> Scenes {
    Scenes { size: [480, 360], shapes: vec![Shape::Ring], count: [20, 20], sizes: [38.0, 46.0] }
}

/// One crowded picture, with three of its boxes.
fn three_boxes(partial: bool) -> (tempfile::TempDir, Dataset) {
    let (folder, mut dataset) = drawn(&crowded(), 1);
    dataset.images[0].labels.truncate(3);
    dataset.partial = partial;
    (folder, dataset)
}

fn count(model: &Model) -> usize {
    detector(model, None).detect(&crowded().draw(0).0).unwrap().len()
}

#[test]
fn three_boxes_teach_all_the_objects_and_training_says_when_the_flag_is_missing() {
    let names_the_flag = |warnings: &[String]| warnings.iter().any(|warning| warning.contains("--partial"));
    let misled = houghforest::train(&three_boxes(false).1, &quick("")).unwrap();
    assert!(names_the_flag(&misled.warnings) && count(&misled.model) < 12, "{:?}", misled.warnings);
    assert!(!names_the_flag(&SHAPES.warnings));

    let trained = houghforest::train(&three_boxes(true).1, &quick("")).unwrap();
    assert!(!names_the_flag(&trained.warnings));
    assert_eq!(count(&trained.model), 20);
    let scores = score(&trained.model, &crowded());
    assert!(scores.overall.ap50 > 0.95, "{scores}");
}

#[test]
fn an_update_from_partial_labels_unlearns_no_object() {
    let update = |partial| houghforest::update(&SHAPES.model, &three_boxes(partial).1).unwrap();
    let [misled, updated] = [false, true].map(update);
    let (image, rings) = crowded().draw(0);
    let found = detector(&SHAPES.model, None).detect(&image).unwrap();
    let on_no_ring = found.iter().filter(|found| rings.iter().all(|ring| ring.rect.iou(&found.rect) < 0.5)).count();
    assert!(updated.false_alarms.unwrap().before <= on_no_ring && misled.false_alarms.unwrap().before >= 17);
    let [kept, kept_if_misled] =
        [updated.model, misled.model].map(|model| detector(&model, Some(0.95)).detect(&image).unwrap().len());
    assert!(kept == 20 && kept_if_misled < 10, "{kept} and {kept_if_misled}");
}

#[test]
fn an_unfinished_image_is_completed_but_for_its_false_alarms() {
    let (_folder, mut dataset) = three_boxes(false);
    let added = |dataset: &Dataset| {
        let warnings = houghforest::train(dataset, &quick("verify_trees=64 screen=false")).unwrap().warnings;
        warnings.iter().find_map(|warning| warning.strip_prefix("took ")?.split(' ').next()?.parse::<usize>().ok())
    };
    dataset.images[0].unfinished = true;
    dataset.images[0].false_alarms.extend(crowded().draw(0).1[18..].iter().map(|label| label.outline()));
    let added = added(&dataset);
    assert!(added.is_some_and(|added| (10..=15).contains(&added)), "{added:?}");
}
