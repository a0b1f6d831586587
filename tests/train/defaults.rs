//! What the default method learns, and how it copes with awkward data.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use houghforest::dataset::{Class, Label, LabelledImage};
use houghforest::scenes::{Scenes, Shape};
use houghforest::{Dataset, Error, Rect, images};
use image::imageops;

use crate::support::{SHAPES, assert_parity, detector, drawn, quick, score, score_on, train};

#[test]
fn shapes_are_found_named_and_fitted_at_a_good_threshold() {
    let scores = score(&SHAPES.model, &Scenes::default());
    let validation = SHAPES.validation.as_ref().unwrap();
    assert!(scores.overall.ap50 > 0.97 && scores.overall.ap > 0.75, "{scores}");
    assert!(scores.overall.f > scores.overall.best_f - 0.03, "{scores}");
    assert!(validation.classes.iter().all(|class| class.figures.ap50 > 0.9), "{validation}");
    assert_eq!(SHAPES.warnings, [""; 0]);
}

#[test]
fn objects_larger_than_any_in_training_are_found() {
    let scores = score(&SHAPES.model, &Scenes { size: [640, 480], sizes: [150.0, 350.0], ..Scenes::default() });
    assert!(scores.overall.ap50 > 0.9, "{scores}");
}

#[test]
fn objects_cut_by_the_edge_get_the_box_of_what_shows() {
    let cut = |seed| {
        let (image, labels) = Scenes { count: [1, 1], sizes: [60.0, 90.0], ..Scenes::default() }.draw(seed);
        let Rect { x, y, w, h } = labels[0].rect;
        let left = (x + w / 4.0).round();
        let label = Label { rect: Rect::new(0.0, y, x + w - left, h), ..labels[0] };
        (imageops::crop_imm(&image, left as u32, 0, 320, 240).to_image(), vec![label])
    };
    let scores = score_on(&SHAPES.model, (1000..1030).map(cut));
    assert!(scores.overall.ap50 > 0.9 && scores.overall.ap > 0.55, "{scores}");
}

#[test]
fn a_small_object_on_a_large_one_of_another_class_survives() {
    let one = |shape, size: f32, side| {
        Scenes { size: [side; 2], shapes: vec![shape], count: [1, 1], sizes: [size; 2] }.draw(5)
    };
    let (mut image, ring) = one(Shape::Ring, 200.0, 260);
    let (cross, _) = one(Shape::Cross, 50.0, 66);
    let [x, y] = ring[0].rect.centre().map(|centre| centre as i64 - 33);
    imageops::overlay(&mut image, &cross, x, y);
    let mut classes =
        Vec::from_iter(detector(&SHAPES.model, None).detect(&image).unwrap().iter().map(|found| found.class));
    classes.sort_unstable();
    assert_eq!(classes, [0, 1]);
}

#[test]
fn a_trained_model_gives_the_same_detections_on_both_vote_paths() {
    assert_parity(&SHAPES.model, &Scenes::default().draw(1001).0);
}

#[test]
fn refining_on_the_cpu_tightens_boxes() {
    let [with, without] = [&SHAPES.model, &train(&Scenes::default(), "refine_trees=0 validate=false").model];
    let [with, without] = [with, without].map(|model| score(model, &Scenes::default()).overall.ap);
    assert!(with > without + 0.01, "{with} and {without}");
}

#[test]
fn a_seed_gives_the_same_file_at_any_thread_count() {
    let (_folder, dataset) = drawn(&Scenes::default(), 8);
    let file = |threads, seed| {
        let settings = quick(&format!("effort=0.03 verify_trees=128 refine_trees=16 seed={seed}"));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| houghforest::train(&dataset, &settings)).unwrap().model.to_bytes()
    };
    let one = file(1, "7");
    assert!(one == file(3, "7"));
    assert!(one != file(3, "8"));
}

#[test]
fn classes_that_mirror_each_other_are_told_apart() {
    let arrows = Scenes { shapes: vec![Shape::Left, Shape::Right, Shape::Ring], ..Scenes::default() };
    let scores = score(&train(&arrows, "validate=false").model, &arrows);
    assert!(scores.classes.iter().all(|class| class.figures.ap50 > 0.95), "{scores}");
}

#[test]
fn boxes_fit_shapes_from_tall_to_wide() {
    let bars = Scenes { shapes: vec![Shape::Bar], size: [400, 400], sizes: [40.0, 80.0], ..Scenes::default() };
    let model = train(&bars, "effort=0.3 validate=false").model;
    let longest = |seed| {
        let (image, mut labels) = bars.draw(seed);
        for label in labels.iter_mut() {
            label.ignore = label.rect.w.max(label.rect.h) < 6.0 * label.rect.w.min(label.rect.h);
        }
        (image, labels)
    };
    let scores = score_on(&model, (1000..1060).map(longest));
    assert!(scores.overall.boxes > 15 && scores.overall.ap50 > 0.9, "{scores}");
}

#[test]
fn small_touching_objects_are_counted_and_an_empty_plate_has_none() {
    let plates = Scenes { size: [500, 400], shapes: vec![Shape::Disc], count: [0, 80], sizes: [16.0, 50.0] };
    let model = houghforest::train(&drawn(&plates, 12).1, &quick("effort=0.2")).unwrap().model;
    assert!(model.summary().unit < 30);
    let scores = score_on(&model, (1000..1008).map(|seed| plates.draw(seed)));
    assert!(scores.overall.count_error < 0.05, "{scores}");
    assert_eq!(detector(&model, None).detect(&Scenes { count: [0, 0], ..plates }.draw(1).0).unwrap(), []);
}

#[test]
fn images_left_unlabelled_are_named_and_real_background_is_not() {
    let scenes = Scenes { count: [4, 6], ..Scenes::default() };
    let (folder, mut dataset) = drawn(&scenes, 40);
    for image in dataset.images[8..].iter_mut() {
        image.labels.clear();
    }
    dataset.images.extend(Scenes { count: [0, 0], ..scenes.clone() }.write(folder.path(), 500..505).unwrap().images);
    let trained = houghforest::train(&dataset, &quick("validate=false")).unwrap();
    let named = |image: &&LabelledImage| {
        trained.warnings.iter().any(|warning| warning.starts_with(&format!("{}:", image.path.display())))
    };
    assert!(dataset.images[8..40].iter().filter(named).count() >= 30, "{:#?}", trained.warnings);
    assert_eq!(dataset.images[40..].iter().filter(named).count(), 0);
    assert!(score(&trained.model, &scenes).overall.ap50 > 0.9);
}

#[test]
fn a_rare_class_an_unused_one_and_a_broken_image_do_not_stop_the_rest() {
    let (_folder, mut dataset) = drawn(&Scenes::default(), 24);
    dataset.classes.extend(["rare", "unused"].map(|name| Class { id: name.into(), name: name.into() }));
    dataset.images[0].labels.push(Label::new(2, Rect::new(5.0, 5.0, 50.0, 40.0)));
    std::fs::write(&dataset.images[3].path, "cut short").unwrap();
    let trained = houghforest::train(&dataset, &quick("")).unwrap();
    let warnings = trained.warnings.join("\n");
    assert!(
        warnings.contains("class \"rare\"") && warnings.contains("scene-3.bmp") && !warnings.contains("ring"),
        "{warnings}"
    );
    assert!(score(&trained.model, &Scenes::default()).overall.ap50 > 0.9);
}

#[test]
fn tight_crops_ask_for_background_and_train_well_with_it() {
    // The small ones are found only in an enlarged frame.
    [[36.0, 90.0], [17.0, 19.0]].into_iter().for_each(train_on_crops);
}

fn train_on_crops(sizes: [f32; 2]) {
    let rings = Scenes { shapes: vec![Shape::Ring], count: [1, 1], sizes, ..Scenes::default() };
    let (_folder, mut dataset) = drawn(&rings, 12);
    for image in &mut dataset.images {
        let Rect { x, y, w, h } = image.labels[0].rect;
        let crop =
            imageops::crop_imm(&images::load(&image.path).unwrap(), x as u32, y as u32, w as u32 + 1, h as u32 + 1)
                .to_image();
        crop.save(&image.path).unwrap();
        (image.width, image.height, image.labels[0].rect) =
            (crop.width(), crop.height(), Rect::new(x.fract(), y.fract(), w, h));
    }
    let error = houghforest::train(&dataset, &quick("")).unwrap_err();
    assert!(matches!(&error, Error::Untrainable(message) if message.contains("--background")), "{error}");
    dataset.add_background(drawn(&Scenes { count: [0, 0], ..rings.clone() }, 10).0.keep()).unwrap();
    let trained = houghforest::train(&dataset, &quick("")).unwrap();
    std::fs::remove_dir_all(dataset.images[12].path.parent().unwrap()).unwrap();
    let scores = score(&trained.model, &rings);
    assert!(scores.overall.ap50 > 0.9 && trained.validation.is_some(), "{scores}");
}

#[test]
fn copies_of_one_image_are_not_validated_against_each_other() {
    let (_folder, mut dataset) = drawn(&Scenes { count: [4, 4], ..Scenes::default() }, 1);
    dataset.images = vec![dataset.images[0].clone(); 12];
    let trained = houghforest::train(&dataset, &quick("effort=0.03")).unwrap();
    assert!(
        trained.validation.is_none() && trained.warnings[0].contains("too few different images"),
        "{:?}",
        trained.warnings
    );
}

#[test]
fn data_with_nothing_to_learn_gets_a_message() {
    let (_folder, mut dataset) = drawn(&Scenes::default(), 3);
    let message = |dataset: &Dataset| houghforest::train(dataset, &quick("")).unwrap_err().to_string();
    for label in dataset.images.iter_mut().flat_map(|image| &mut image.labels) {
        (label.rect.w, label.rect.h) = (3.0, 3.0);
    }
    assert_eq!(message(&dataset), "cannot train: no readable image has a box of 9x9 pixels or more");
    dataset.classes.resize(256, dataset.classes[0].clone());
    assert_eq!(message(&dataset), "cannot train: a model holds at most 255 classes, not 256");
    for image in dataset.images.iter_mut() {
        image.labels.clear();
    }
    assert_eq!(message(&dataset), "cannot train: there are no boxes");
}

#[test]
fn training_reports_progress_and_stops_when_told() {
    let calls = AtomicUsize::new(0);
    let (_folder, dataset) = drawn(&Scenes::default(), 8);
    let outcome = houghforest::train_with(&dataset, &quick(""), |progress| {
        calls.fetch_add(1, Ordering::Relaxed);
        assert!(!progress.stage.is_empty() && progress.done < 0.5);
        if progress.done > 0.25 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    assert!(matches!(outcome, Err(Error::Cancelled)) && calls.into_inner() > 10);
}
