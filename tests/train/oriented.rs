//! Boxes at any angle.

use std::sync::LazyLock;

use houghforest::dataset::{Label, Marks};
use houghforest::eval::Scores;
use houghforest::export::Record;
use houghforest::scenes::{Scenes, Shape};
use houghforest::{Dataset, Detector, Model, Options, Orientation, OrientedBox, Trained};
use image::RgbImage;

use crate::support::{assert_parity, detector, drawn, quick, score_on};

const QUICK: &str = "effort=0.2 refine_trees=128";

fn of(shape: Shape) -> Scenes {
    Scenes { shapes: vec![shape], count: [2, 4], sizes: [36.0, 50.0], ..Scenes::default() }
}

/// Pictures of turned objects, whose labels have gone through `relabel`.
fn turned(shape: Shape, aspect: f32, seeds: std::ops::Range<u64>, relabel: impl Fn(Label) -> Label) -> Dataset {
    let mut dataset = Dataset::default();
    dataset.add_class("part").unwrap();
    for (index, seed) in seeds.enumerate() {
        let (image, labels) = of(shape).draw_turned(seed, aspect);
        dataset.add_image(seed.to_string(), image, &[]).unwrap();
        dataset.images[index].labels = labels.into_iter().map(&relabel).collect();
    }
    dataset
}

fn without_heading(label: Label) -> Label {
    Label::turned(label.class, label.outline().lengthwise(), Marks::Corners)
}

fn score(model: &Model, shape: Shape, aspect: f32) -> Scores {
    score_on(model, (1000..1020).map(|seed| of(shape).draw_turned(seed, aspect)))
}

static BARS: LazyLock<Model> = LazyLock::new(|| {
    let dataset = turned(Shape::Bar, 4.0, 0..20, without_heading);
    houghforest::train(&dataset, &quick(&format!("{QUICK} validate=false"))).unwrap().model
});

#[test]
fn turned_labels_train_an_oriented_model_with_no_flag() {
    assert_eq!(BARS.orientation(), Orientation::HalfTurn);
    let scores = score(&BARS, Shape::Bar, 4.0);
    assert!(scores.overall.ap50 > 0.95 && scores.overall.ap > 0.65, "{scores}");
    assert!(scores.angles.angle_error.unwrap() < 2.0 && scores.angles.right_heading.is_none(), "{scores}");
    assert!(Model::from_bytes(&BARS.to_bytes()).unwrap() == *BARS);
}

#[test]
fn every_back_end_and_budget_gives_the_same_turned_boxes() {
    let scenes = Scenes { size: [560, 420], count: [12, 12], ..of(Shape::Bar) };
    let image = scenes.draw_turned(1000, 4.0).0;
    assert_parity(&BARS, &of(Shape::Bar).draw_turned(1000, 4.0).0);
    let tight = Options { memory_budget: Some(1), threshold: Some(0.0), ..Options::default() };
    let expected = detector(&BARS, Some(0.0)).detect(&image).unwrap();
    assert_eq!(Detector::new(&BARS, &tight).unwrap().detect(&image).unwrap(), expected);
}

#[test]
fn bars_side_by_side_or_crossing_stay_apart_and_their_records_have_corners() {
    let bar = |centre, angle| OrientedBox::new(centre, [88.0, 22.0], angle);
    let bars =
        [bar([70.0, 100.0], 45.0), bar([92.0, 78.0], 45.0), bar([230.0, 120.0], 40.0), bar([240.0, 130.0], 130.0)];
    let mut image = RgbImage::from_pixel(320, 240, [190; 3].into());
    for (own, shade) in bars.into_iter().zip([20, 20, 70, 10]) {
        Shape::Bar.paint(&mut image, own, [shade; 3]);
    }
    assert!(bars[2].bounds().iou(&bars[3].bounds()) > 0.6);
    let found = detector(&BARS, Some(0.02)).detect(&image).unwrap();
    for own in bars {
        assert!(found.iter().any(|found| found.outline().iou(&own) > 0.6), "{own:?} is not in {found:?}");
    }
    let recorded = &Record::new("", 0, image.dimensions(), &found, BARS.classes()).detections[0];
    let corners = OrientedBox::from_corners(recorded.corners.unwrap().as_chunks().0.try_into().unwrap()).unwrap();
    assert!(corners.iou(&found[0].outline()) > 0.99 && (corners.angle - recorded.angle.unwrap()).abs() < 0.1);
    assert!(corners.bounds().iou(&found[0].rect) > 0.99);
}

#[test]
fn a_heading_is_kept_only_where_validation_bears_it_out() {
    let train = |shape| houghforest::train(&turned(shape, 2.0, 0..24, |label| label), &quick(QUICK)).unwrap();
    let Trained { model, .. } = train(Shape::Right);
    let scores = score(&model, Shape::Right, 2.0);
    assert_eq!(model.orientation(), Orientation::FullTurn);
    assert!(scores.overall.ap50 > 0.9 && scores.angles.right_heading.unwrap() > 0.9, "{scores}");

    let Trained { model, warnings, .. } = train(Shape::Disc);
    assert_eq!(model.orientation(), Orientation::HalfTurn);
    assert!(warnings.iter().any(|warning| warning.contains("up to 180")), "{warnings:?}");
}

#[test]
fn upright_square_objects_are_learned_at_every_angle() {
    let settings = quick(&format!("{QUICK} angles=12 validate=false"));
    let model = houghforest::train(&drawn(&of(Shape::Right), 20).1, &settings).unwrap().model;
    let scores = score(&model, Shape::Right, 1.0);
    assert!(scores.overall.ap50 > 0.9 && scores.angles.right_heading.unwrap() > 0.85, "{scores}");
}

#[test]
fn an_update_keeps_the_angles_and_never_keeps_boxes_upright() {
    let more = turned(Shape::Bar, 4.0, 50..54, without_heading);
    let updated = houghforest::update(&BARS, &more).unwrap().model;
    let scores = score(&updated, Shape::Bar, 4.0);
    assert!(scores.overall.ap50 > 0.95 && scores.angles.angle_error.unwrap() < 2.0, "{scores}");

    let upright = houghforest::train(&more, &quick("oriented=never validate=false effort=0.05")).unwrap().model;
    let found = detector(&upright, Some(0.0)).detect(&more.load(&more.images[0]).unwrap()).unwrap();
    assert_eq!((upright.orientation(), found[0].oriented()), (Orientation::Upright, None));
}
