//! Look-alike classes, and thresholds for each class.

use houghforest::scenes::{Scenes, tiles};
use houghforest::{Model, train};

use crate::support::{SHAPES, assert_parity, detector, quick, score_on};

#[test]
fn classes_that_validation_confuses_are_named_from_fine_detail() {
    let dataset = tiles::dataset(0..30);
    let coarse = train(&dataset, &quick("detail=never validate=false")).unwrap().model;
    let fine = Model::from_bytes(&train(&dataset, &quick("effort=0.2 one_vs_rest=never")).unwrap().model.to_bytes());
    let fine = fine.unwrap();
    let [without, with] = [&coarse, &fine].map(|model| score_on(model, (1000..1020).map(tiles::draw)).overall.best_f);
    assert!(without < 0.6 && with > 0.95, "{without} and {with}");
    assert_parity(&fine, &tiles::draw(1000).0);
}

#[test]
fn classes_that_are_told_apart_get_no_detail() {
    assert!(SHAPES.model.summary().look_alikes.is_empty());
}

#[test]
fn a_stored_threshold_holds_for_its_class_alone_and_an_option_for_all() {
    let model = SHAPES.model.with_threshold(Some("Cross"), 1.0).unwrap();
    let model = Model::from_bytes(&model.to_bytes()).unwrap();
    let (image, labels) = Scenes { count: [6, 6], ..Scenes::default() }.draw(1000);
    let counts = |threshold| {
        let found = detector(&model, threshold).detect(&image).unwrap();
        [0, 1].map(|class| found.iter().filter(|found| found.class == class).count())
    };
    let [rings, crosses] = [0, 1].map(|class| labels.iter().filter(|label| label.class == class).count());
    assert!(rings > 0 && crosses > 0);
    assert_eq!(counts(None), [rings, 0]);
    assert_eq!(counts(Some(model.threshold())), [rings, crosses]);
    assert!(model.with_threshold(Some("gear"), 0.5).unwrap_err().to_string().contains("gear"));
    assert!(model.with_threshold(None, f32::NAN).is_err());
}
