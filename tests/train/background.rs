//! Images with no boxes: look-alikes are learned as background, and objects that nobody labelled are not.

use houghforest::scenes::Shape;
use houghforest::{Dataset, Model, Trained};
use image::RgbImage;

use crate::support::{drawn, quick, reported, three};

/// Adds pictures of a shape with their boxes removed.
fn add_unboxed(dataset: &mut Dataset, shape: Shape, seeds: std::ops::Range<u64>) {
    let folder = dataset.images[0].path.parent().unwrap().to_owned();
    for mut image in three(shape).write(folder, seeds).unwrap().images {
        image.labels.clear();
        dataset.images.push(image);
    }
}

fn train(dataset: &Dataset) -> Trained {
    houghforest::train(dataset, &quick("effort=0.2")).unwrap()
}

fn left_out(trained: &Trained, seeds: std::ops::Range<u64>) -> usize {
    let named =
        |seed: &u64| trained.warnings.iter().any(|text| text.contains(&format!("scene-{seed}.bmp: has no boxes")));
    seeds.filter(named).count()
}

/// Discs are the objects, and rings the look-alikes.
fn assert_tells_apart(model: &Model) {
    let [objects, look_alikes] = [Shape::Disc, Shape::Ring].map(|shape| reported(model, &three(shape), 1000..1010));
    assert!((29..=31).contains(&objects) && look_alikes <= 1, "{objects} objects and {look_alikes} look-alikes of 30");
}

#[test]
fn a_few_look_alikes_among_much_background_are_learned() {
    let (_folder, mut dataset) = drawn(&three(Shape::Disc), 20);
    let unaware = reported(&train(&dataset).model, &three(Shape::Ring), 1000..1010);
    assert!(unaware >= 10, "rings are too easy: {unaware} of 30 are taken for discs");
    let background = tempfile::tempdir().unwrap();
    three(Shape::Ring).write(&background, 100..103).unwrap();
    houghforest::scenes::Scenes { count: [0, 0], ..three(Shape::Ring) }.write(&background, 200..300).unwrap();
    dataset.add_background(&background).unwrap();
    let trained = train(&dataset);
    assert_eq!(trained.warnings, [""; 0]);
    assert_tells_apart(&trained.model);
}

#[test]
fn background_is_never_left_out_even_if_it_holds_the_objects() {
    let (_folder, mut dataset) = drawn(&three(Shape::Disc), 12);
    let background = tempfile::tempdir().unwrap();
    three(Shape::Disc).write(&background, 100..104).unwrap();
    dataset.add_background(&background).unwrap();
    let trained = houghforest::train(&dataset, &quick("validate=false effort=0.03")).unwrap();
    assert_eq!(left_out(&trained, 100..104), 0);
}

#[test]
fn of_images_with_no_boxes_only_those_of_the_objects_are_left_out() {
    let (_folder, mut dataset) = drawn(&three(Shape::Disc), 20);
    add_unboxed(&mut dataset, Shape::Disc, 100..115);
    add_unboxed(&mut dataset, Shape::Ring, 200..215);
    let trained = train(&dataset);
    assert_eq!([left_out(&trained, 100..115), left_out(&trained, 200..215)], [15, 0], "{:#?}", trained.warnings);
    assert_tells_apart(&trained.model);
}

#[test]
fn images_past_what_memory_holds_are_counted_in_a_warning() {
    let (folder, mut dataset) = drawn(&three(Shape::Disc), 4);
    let mut plain = dataset.images[0].clone();
    plain.path = folder.path().join("plain.bmp");
    [plain.width, plain.height] = [24; 2];
    plain.labels.clear();
    RgbImage::new(24, 24).save(&plain.path).unwrap();
    dataset.images.resize(2850, plain);
    let trained = houghforest::train(&dataset, &quick("validate=false screen=false effort=0.03")).unwrap();
    let warning = &trained.warnings[0];
    assert!(warning.contains("2800 of the 2850 images") && warning.ends_with("the other 50"), "{warning}");
}
