//! Training on drawn scenes, and what the models then find.

use std::ops::ControlFlow;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use houghforest::dataset::{Class, Label, LabelledImage};
use houghforest::eval::{self, ImageResult, Scores};
use houghforest::scenes::{Scenes, Shape};
use houghforest::{Backend, Dataset, Detector, Error, Model, Options, Rect, Settings, Trained, images};
use image::{RgbImage, imageops};
use tempfile::TempDir;

fn quick(changes: &[(&str, &str)]) -> Settings {
    let mut settings = Settings::default();
    let quick = [
        ("effort", "0.1"),
        ("regress_trees", "64"),
        ("verify_trees", "192"),
        ("refine_trees", "96"),
        ("name_trees", "48"),
    ];
    quick.iter().chain(changes).for_each(|(name, value)| settings.set(name, value).unwrap());
    settings
}

fn drawn(scenes: &Scenes, count: u64) -> (TempDir, Dataset) {
    let folder = tempfile::tempdir().unwrap();
    let dataset = scenes.write(folder.path(), 0..count).unwrap();
    (folder, dataset)
}

fn train(scenes: &Scenes, changes: &[(&str, &str)]) -> Trained {
    houghforest::train(&drawn(scenes, 30).1, &quick(changes)).unwrap()
}

fn detector(model: &Model, threshold: Option<f32>) -> Detector {
    Detector::new(model, &Options { backend: Backend::Cpu, threshold, ..Options::default() }).unwrap()
}

fn score_on(model: &Model, pictures: impl Iterator<Item = (RgbImage, Vec<Label>)>) -> Scores {
    let mut detector = detector(model, Some(0.0));
    let results = pictures.map(|(image, labels)| ImageResult { labels, detections: detector.detect(&image).unwrap() });
    eval::score(model.classes(), &Vec::from_iter(results), model.threshold())
}

fn score(model: &Model, scenes: &Scenes) -> Scores {
    score_on(model, (1000..1040).map(|seed| scenes.draw(seed)))
}

static SHAPES: LazyLock<Trained> = LazyLock::new(|| train(&Scenes::default(), &[]));

#[test]
fn shapes_are_found_named_and_fitted_at_a_good_threshold() {
    let (scores, validation) = (score(&SHAPES.model, &Scenes::default()), SHAPES.validation.as_ref().unwrap());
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
    let ((mut image, ring), (cross, _)) = (one(Shape::Ring, 200.0, 260), one(Shape::Cross, 50.0, 66));
    let [x, y] = ring[0].rect.centre().map(|centre| centre as i64 - 33);
    imageops::overlay(&mut image, &cross, x, y);
    let mut classes =
        Vec::from_iter(detector(&SHAPES.model, None).detect(&image).unwrap().iter().map(|found| found.class));
    classes.sort_unstable();
    assert_eq!(classes, [0, 1]);
}

#[cfg(feature = "gpu")]
#[test]
fn a_trained_model_gives_the_same_detections_on_both_vote_paths() {
    let image = Scenes::default().draw(1001).0;
    let expected = detector(&SHAPES.model, Some(0.0)).detect(&image).unwrap();
    assert!(!expected.is_empty());
    for adapter in ["vulkan, software, texture votes", "gl, software, buffer votes"] {
        let options = Options {
            backend: Backend::Gpu,
            adapter: Some(adapter.into()),
            threshold: Some(0.0),
            ..Options::default()
        };
        let mut detector = Detector::new(&SHAPES.model, &options).unwrap();
        assert_eq!(detector.detect(&image).unwrap(), expected);
        assert!(detector.adapter().contains(adapter));
    }
}

#[test]
fn refining_on_the_cpu_tightens_boxes() {
    let [with, without] =
        [&SHAPES.model, &train(&Scenes::default(), &[("refine_trees", "0"), ("validate", "false")]).model];
    let [with, without] = [with, without].map(|model| score(model, &Scenes::default()).overall.ap);
    assert!(with > without + 0.01, "{with} and {without}");
}

const FOREST_ONLY: [(&str, &str); 5] =
    [("regress_trees", "0"), ("verify_trees", "0"), ("refine_trees", "0"), ("name_trees", "0"), ("validate", "false")];

#[test]
fn votes_alone_find_objects_and_weighting_needs_fewer_of_them() {
    let rings = Scenes { shapes: vec![Shape::Ring], ..Scenes::default() };
    let [plain, weighted] =
        ["0", "1"].map(|weighting| train(&rings, &[&FOREST_ONLY[..], &[("weighting", weighting)]].concat()).model);
    assert!(score(&plain, &rings).overall.ap50 > 0.8, "{}", score(&plain, &rings));
    assert!(2 * weighted.summary().votes < plain.summary().votes, "{}\n{}", weighted.summary(), plain.summary());
}

#[test]
fn a_seed_gives_the_same_file_at_any_thread_count() {
    let (_folder, dataset) = drawn(&Scenes::default(), 8);
    let file = |threads, seed| {
        let settings = quick(&[("effort", "0.03"), ("verify_trees", "128"), ("refine_trees", "16"), ("seed", seed)]);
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
    let scores = score(&train(&arrows, &[("validate", "false")]).model, &arrows);
    assert!(scores.classes.iter().all(|class| class.figures.ap50 > 0.95), "{scores}");
}

#[test]
fn boxes_fit_shapes_from_tall_to_wide() {
    let bars = Scenes { shapes: vec![Shape::Bar], size: [400, 400], sizes: [40.0, 80.0], ..Scenes::default() };
    let model = train(&bars, &[("effort", "0.3"), ("validate", "false")]).model;
    let longest = |seed| {
        let (image, mut labels) = bars.draw(seed);
        labels
            .iter_mut()
            .for_each(|label| label.ignore = label.rect.w.max(label.rect.h) < 6.0 * label.rect.w.min(label.rect.h));
        (image, labels)
    };
    let scores = score_on(&model, (1000..1060).map(longest));
    assert!(scores.overall.boxes > 15 && scores.overall.ap50 > 0.9, "{scores}");
}

#[test]
fn small_touching_objects_are_counted_and_an_empty_plate_has_none() {
    let plates = Scenes { size: [500, 400], shapes: vec![Shape::Disc], count: [0, 80], sizes: [16.0, 50.0] };
    let model = houghforest::train(&drawn(&plates, 12).1, &quick(&[("effort", "0.2")])).unwrap().model;
    assert!(model.summary().unit < 30);
    let scores = score_on(&model, (1000..1008).map(|seed| plates.draw(seed)));
    assert!(scores.overall.count_error < 0.05, "{scores}");
    assert_eq!(detector(&model, None).detect(&Scenes { count: [0, 0], ..plates }.draw(1).0).unwrap(), []);
}

#[test]
fn images_left_unlabelled_are_named_and_real_background_is_not() {
    let scenes = Scenes { count: [4, 6], ..Scenes::default() };
    let (folder, mut dataset) = drawn(&scenes, 40);
    dataset.images[8..].iter_mut().for_each(|image| image.labels.clear());
    dataset.images.extend(Scenes { count: [0, 0], ..scenes.clone() }.write(folder.path(), 500..505).unwrap().images);
    let trained = houghforest::train(&dataset, &quick(&[("validate", "false")])).unwrap();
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
    dataset.images[0].labels.push(Label { class: 2, rect: Rect::new(5.0, 5.0, 50.0, 40.0), ignore: false });
    std::fs::write(&dataset.images[3].path, "cut short").unwrap();
    let trained = houghforest::train(&dataset, &quick(&[])).unwrap();
    let warnings = trained.warnings.join("\n");
    assert!(
        warnings.contains("class \"rare\"") && warnings.contains("scene-3.bmp") && !warnings.contains("ring"),
        "{warnings}"
    );
    assert!(score(&trained.model, &Scenes::default()).overall.ap50 > 0.9);
}

#[test]
fn tight_crops_ask_for_background_and_train_well_with_it() {
    let rings = Scenes { shapes: vec![Shape::Ring], count: [1, 1], ..Scenes::default() };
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
    let error = houghforest::train(&dataset, &quick(&[])).unwrap_err();
    assert!(matches!(&error, Error::Untrainable(message) if message.contains("--background")), "{error}");
    dataset.add_background(drawn(&Scenes { count: [0, 0], ..rings.clone() }, 10).0.keep()).unwrap();
    let trained = houghforest::train(&dataset, &quick(&[])).unwrap();
    std::fs::remove_dir_all(dataset.images[12].path.parent().unwrap()).unwrap();
    let scores = score(&trained.model, &rings);
    assert!(scores.overall.ap50 > 0.9 && trained.validation.is_some(), "{scores}");
}

#[test]
fn copies_of_one_image_are_not_validated_against_each_other() {
    let (_folder, mut dataset) = drawn(&Scenes { count: [4, 4], ..Scenes::default() }, 1);
    dataset.images = vec![dataset.images[0].clone(); 12];
    let trained = houghforest::train(&dataset, &quick(&[("effort", "0.03")])).unwrap();
    assert!(
        trained.validation.is_none() && trained.warnings[0].contains("too few different images"),
        "{:?}",
        trained.warnings
    );
}

#[test]
fn data_with_nothing_to_learn_gets_a_message() {
    let (_folder, mut dataset) = drawn(&Scenes::default(), 3);
    let message = |dataset: &Dataset| houghforest::train(dataset, &quick(&[])).unwrap_err().to_string();
    for label in dataset.images.iter_mut().flat_map(|image| &mut image.labels) {
        (label.rect.w, label.rect.h) = (3.0, 3.0);
    }
    assert_eq!(message(&dataset), "cannot train: no readable image has a box of 9x9 pixels or more");
    dataset.classes.resize(256, dataset.classes[0].clone());
    assert_eq!(message(&dataset), "cannot train: a model holds at most 255 classes, not 256");
    dataset.images.iter_mut().for_each(|image| image.labels.clear());
    assert_eq!(message(&dataset), "cannot train: there are no boxes");
}

#[test]
fn training_reports_progress_and_stops_when_told() {
    let (calls, (_folder, dataset)) = (AtomicUsize::new(0), drawn(&Scenes::default(), 8));
    let outcome = houghforest::train_with(&dataset, &quick(&[]), |progress| {
        calls.fetch_add(1, Ordering::Relaxed);
        assert!(!progress.stage.is_empty() && progress.done < 0.5);
        if progress.done > 0.25 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    assert!(matches!(outcome, Err(Error::Cancelled)) && calls.into_inner() > 10);
}

#[test]
fn settings_are_read_as_people_type_them_and_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut read, mut set) = (folder.path().join("settings.yaml"), Settings::default(), Settings::default());
    std::fs::write(&path, "\u{feff}# mine\r\nTrees: 4\r\n\r\nmin-leaf: \"9\"\r\nflip: Never\r\neffort: 0,5\r\n")
        .unwrap();
    read.read(&path).unwrap();
    [("trees", " 4"), ("min_leaf", "9"), ("flip", "never"), ("effort", "0.5")]
        .iter()
        .for_each(|(name, value)| set.set(name, value).unwrap());
    assert!(read == set && set != Settings::default());
    for (name, value, expected) in [
        ("tres", "4", "no setting is called \"tres\""),
        ("trees", "0", "trees: it must be from 1 to 64"),
        ("flip", "4", "setting flip"),
    ] {
        let message = set.set(name, value).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert_eq!(read, set);
}

#[cfg(feature = "cli")]
#[test]
fn the_command_trains_inspects_and_never_loses_a_file() {
    use std::process::Command;
    let (folder, dataset) = drawn(&Scenes::default(), 8);
    dataset.export_coco(folder.path().join("labels.json")).unwrap();
    let shell = |line: &str| {
        let line = line
            .replace("TRAIN", "\"$0\" train labels.json --set effort=0.03 --set verify_trees=64 --set refine_trees=8");
        let output = Command::new("sh")
            .args(["-c", &line, env!("CARGO_BIN_EXE_houghforest")])
            .current_dir(folder.path())
            .output()
            .unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    };
    let (code, printed, _) = shell("TRAIN -o shapes.hf --seed 3 && \"$0\" inspect shapes.hf");
    assert!(
        code == Some(0)
            && printed.contains("AP50")
            && printed.contains("classes    ring, cross")
            && printed.contains("seed=3"),
        "{printed}"
    );

    let read = |name: &str| std::fs::read(folder.path().join(name)).unwrap();
    let before = [read("shapes.hf"), read("labels.json"), read("scene-0.bmp")];
    // The last is a disk that fills as the model is written.
    let failures = [
        ("TRAIN -o labels.json", "labels.json"),
        ("TRAIN -o scene-0.bmp", "scene-0.bmp"),
        ("TRAIN -o no/such.hf", "such.hf"),
        ("trap '' XFSZ; ulimit -f 8; TRAIN -o shapes.hf", "shapes.hf"),
    ];
    for (line, named) in failures {
        let (code, _, error) = shell(line);
        assert!(code == Some(1) && error.lines().count() == 1 && error.contains(named), "{line}: {error}");
    }
    assert_eq!(shell("timeout -s INT 0.3 \"$0\" train labels.json --set effort=16 -o shapes.hf").0, Some(124));
    assert!(before == [read("shapes.hf"), read("labels.json"), read("scene-0.bmp")]);
}
