//! Learning from one picture.

use std::sync::LazyLock;

use houghforest::scenes::{Scenes, Shape};
use houghforest::{Dataset, Model, OrientedBox, Settings, Template};
use image::{RgbImage, Rgba, RgbaImage};

use crate::support::{assert_parity, detector};

const SIDES: [f32; 2] = [84.0, 60.0];
/// The background that shows around the object.
const MARGIN: f32 = 4.0;

/// A dark shape on a light ground, which may be transparent.
fn picture(shape: Shape, is_cut_out: bool) -> RgbaImage {
    let [w, h] = SIDES.map(|side| (side + 2.0 * MARGIN) as u32);
    let mut ink = RgbImage::new(w, h);
    shape.paint(&mut ink, OrientedBox::new([w as f32 / 2.0, h as f32 / 2.0], SIDES, 0.0), [255; 3]);
    RgbaImage::from_fn(w, h, |x, y| {
        let ink = ink[(x, y)][0];
        let grey = 200 - ink / 3 * 2;
        Rgba(if is_cut_out { [100, 100, 100, ink] } else { [grey, grey, grey, 255] })
    })
}

/// An arrow whose alpha is its mask, and an opaque cross.
static MODEL: LazyLock<Model> = LazyLock::new(|| {
    let arrow = Template::new("arrow", picture(Shape::Right, true)).unwrap();
    let cross = Template::new("cross", picture(Shape::Cross, false)).unwrap();
    houghforest::train_templates(&[arrow, cross], &Settings::default()).unwrap().model
});

/// Two arrows, of which one is partly hidden; a cross; and a ring, which is no copy.
fn scene(seed: u64) -> (RgbImage, [OrientedBox; 3]) {
    let mut image = Scenes { count: [0, 0], ..Scenes::default() }.draw(seed).0;
    let turn = 37.3 * seed as f32;
    let at = |x: f32, y: f32, angle: f32| OrientedBox::new([x + 0.3 * seed as f32, y], SIDES, (angle + turn) % 360.0);
    let copies = [at(80.0, 60.0, 0.0), at(230.0, 61.5, 100.0), at(80.0, 180.2, 200.0)];
    for (copy, shape) in copies.into_iter().zip([Shape::Right, Shape::Right, Shape::Cross]) {
        shape.paint(&mut image, copy, [10 * seed as u8; 3]);
    }
    Shape::Disc.paint(&mut image, OrientedBox::new(copies[1].to_image([-40.0, 0.0]), [36.0; 2], 0.0), [250; 3]);
    Shape::Ring.paint(&mut image, at(230.0, 180.0, 0.0), [20; 3]);
    (image, copies)
}

#[test]
fn every_copy_is_found_with_its_pose_and_nothing_else() {
    let mut detector = detector(&MODEL, None);
    let mut shifts = Vec::new();
    let mut turns = Vec::new();
    for seed in 0..8 {
        let (image, copies) = scene(seed);
        let found = detector.detect(&image).unwrap();
        assert_eq!(found.len(), 3, "scene {seed}: {found:?}");
        for (copy, (class, period)) in copies.into_iter().zip([(0, 360.0), (0, 360.0), (1, 180.0)]) {
            let own = found.iter().find(|found| copy.contains(found.rect.centre())).unwrap();
            let [x, y] = copy.to_own(own.rect.centre());
            let turn = (own.angle.unwrap() - copy.angle + period / 2.0).rem_euclid(period) - period / 2.0;
            assert!(own.class == class && x.hypot(y) < 1.5 && turn.abs() < 1.5, "{own:?} for {copy:?}");
            shifts.push(x.hypot(y));
            turns.push(turn.abs());
        }
    }
    for (mut errors, most) in [(shifts, 0.3), (turns, 0.3)] {
        errors.sort_by(f32::total_cmp);
        assert!(errors[errors.len() / 2] < most, "{errors:?}");
    }
}

#[test]
fn a_model_of_templates_is_saved_whole_and_runs_through_the_shaders() {
    assert!(Model::from_bytes(&MODEL.to_bytes()).unwrap() == *MODEL);
    assert_parity(&MODEL, &scene(1).0);
}

#[test]
fn templates_that_cannot_serve_are_refused() {
    let train = |templates: &[Template]| houghforest::train_templates(templates, &Settings::default()).unwrap_err();
    let ring = Template::new("ring", picture(Shape::Ring, false)).unwrap();
    let blank = Template::new("blank", RgbaImage::from_pixel(40, 40, Rgba([90, 90, 90, 255]))).unwrap();
    let errors = [
        (Template::new("dot", RgbaImage::new(8, 40)).unwrap_err(), "at least 16 pixels"),
        (train(&[]), "no template"),
        (train(&[blank]), "too few edges"),
        (train(&[ring.clone(), ring]), "two templates are called"),
        (houghforest::update(&MODEL, &Dataset::default()).unwrap_err(), "cannot be updated"),
    ];
    for (error, expected) in errors {
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn the_command_names_the_class_after_the_file() {
    let folder = tempfile::tempdir().unwrap();
    picture(Shape::Right, true).save(folder.path().join("arrow.png")).unwrap();
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_houghforest"));
    command.current_dir(&folder).args(["train", "--template", "arrow.png", "-o", "arrow.hf"]).assert().success();
    let model = Model::open(folder.path().join("arrow.hf")).unwrap();
    assert_eq!(model.classes(), ["arrow"]);

    // Its mask lets it be lighter than its ground, too.
    let mut image = RgbImage::from_pixel(200, 160, [30; 3].into());
    let copy = OrientedBox::new([100.0, 80.0], SIDES, 250.0);
    Shape::Right.paint(&mut image, copy, [120; 3]);
    let found = detector(&model, None).detect(&image).unwrap();
    assert!(found.len() == 1 && (found[0].angle.unwrap() - copy.angle).abs() < 0.5, "{found:?}");
}
