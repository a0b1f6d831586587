//! The papers' methods: each changes what a forest finds, and still finds the objects.

use std::sync::LazyLock;

use houghforest::dataset::Label;
use houghforest::explain::{sample_weights, workload};
use houghforest::scenes::{Scenes, Shape};
use houghforest::{Dataset, Detection, Model, Options, Rect, Settings, images};
use image::GrayImage;
use tempfile::TempDir;

use crate::support::{assert_parity, changed, detector, drawn, quick, score, score_on};

const FOREST_ONLY: &str = "regress_trees=0 verify_trees=0 refine_trees=0 name_trees=0 validate=false trees=4";

fn rings() -> Scenes {
    Scenes { size: [200, 160], shapes: vec![Shape::Ring], count: [1, 2], sizes: [40.0, 70.0] }
}

static RINGS: LazyLock<(TempDir, Dataset)> = LazyLock::new(|| drawn(&rings(), 20));

fn forest(dataset: &Dataset, changes: &str) -> Model {
    houghforest::train(dataset, &quick(&format!("{FOREST_ONLY} {changes}"))).unwrap().model
}

fn found(model: &Model) -> Vec<Detection> {
    detector(model, Some(0.0)).detect(&rings().draw(1000).0).unwrap()
}

fn assert_differs_and_works(name: &str, model: &Model, plain: &Model) {
    assert!(found(model) != found(plain), "{name} changes nothing");
    let scores = score(model, &rings());
    assert!(scores.overall.ap50 > 0.97 && scores.overall.ap > 0.7, "{name}\n{scores}");
}

#[test]
fn every_setting_changes_what_a_forest_finds() {
    let cases = [
        ("", "channels=gall split=pixel split=boxes split=sum split=template thresholds=3 augment=false budget=false"),
        ("", "objective=entropy objective=offsets objective=alternate objective=weighted regression=gaussian"),
        ("", "purity=0.7 transforms=true stages=3 refill=true select=greedy select=joint early_exit=false"),
        ("", "leaves=parzen leaves=mixture leaves=gaussian combine=multiply max_spread=10 min_probability=0.8"),
        ("objective=weighted", "alpha=20"),
        ("weighting=0.3", "lower_only=true"),
        ("split=sum", "weight_penalty=0.02"),
        ("transforms=true", "pair_weight=1"),
    ];
    for (base, changes) in cases {
        let plain = forest(&RINGS.1, base);
        for change in changes.split(' ') {
            assert_differs_and_works(change, &forest(&RINGS.1, &format!("{base} {change}")), &plain);
        }
    }
}

#[test]
fn growth_stops_by_depth_size_or_gain() {
    let leaves = |changes| forest(&RINGS.1, &format!("leaves=parzen {changes}")).summary().leaves;
    assert_eq!(leaves("depth=2"), 4 * 4);
    let usual = leaves("");
    let by_size = leaves("min_leaf=100");
    let by_gain = leaves("min_gain=0.15");
    assert!(2 * by_size < usual && 3 * by_gain < 2 * usual, "{usual}, {by_size} and {by_gain}");
}

#[test]
fn unlabelled_images_and_video_steer_the_splits() {
    let folder = tempfile::tempdir().unwrap();
    let plain = forest(&RINGS.1, "");
    Scenes::default().write(folder.path(), 0..5).unwrap();
    let video = folder.path().join("pan.mkv");
    let pan = "-v error -loop 1 -i scene-0.bmp -vf crop=200:160:n:n -frames:v 30 pan.mkv";
    assert!(std::process::Command::new("ffmpeg").args(pan.split(' ')).current_dir(&folder).status().unwrap().success());
    let mut unlabelled = RINGS.1.clone();
    let mut filmed = RINGS.1.clone();
    unlabelled.add_unlabelled(&folder).unwrap();
    filmed.add_video(video).unwrap();
    assert_differs_and_works("unlabelled images", &forest(&unlabelled, ""), &plain);
    assert_differs_and_works("video", &forest(&filmed, ""), &plain);
    assert!(found(&forest(&unlabelled, "unlabelled_weight=0")) != found(&forest(&unlabelled, "")));
}

#[test]
fn masks_keep_patches_to_the_masked_part_of_an_object() {
    let folder = tempfile::tempdir().unwrap();
    let mut dataset = RINGS.1.clone();
    let mask_path = |image: &std::path::Path| folder.path().join(image.with_extension("PNG").file_name().unwrap());
    for image in &dataset.images {
        let on_top_half = |x, y| {
            image.labels.iter().any(|label| Rect { h: label.rect.h / 2.0, ..label.rect }.contains([x as f32, y as f32]))
        };
        GrayImage::from_fn(image.width, image.height, |x, y| [u8::from(on_top_half(x, y))].into())
            .save(mask_path(&image.path))
            .unwrap();
    }
    dataset.add_masks(&folder).unwrap();
    let (image, labels) = Scenes { count: [1, 1], ..rings() }.draw(1000);
    let on_top = |changes| {
        let weights = sample_weights(&forest(&dataset, changes), &image, labels[0].rect).unwrap();
        let sum = |shades: &[u8]| shades.iter().map(|&shade| f32::from(shade)).sum::<f32>();
        sum(&weights.as_raw()[..weights.len() / 2]) / sum(&weights)
    };
    let [any, most] = ["content=0 turn=never", "content=0.6 turn=never"].map(on_top);
    assert!(any < 0.6 && most > any + 0.1, "{any} and {most}");

    GrayImage::new(9, 9).save(mask_path(&dataset.images[2].path)).unwrap();
    assert!(dataset.add_masks(&folder).unwrap_err().to_string().contains("scene-2.PNG: is not the size of"));
}

#[test]
fn weighting_lowers_patches_that_show_background_and_needs_fewer_votes() {
    let [plain, weighted] = ["weighting=0", "weighting=1"].map(|changes| forest(&RINGS.1, changes));
    assert!(2 * weighted.summary().votes < plain.summary().votes, "{}\n{}", weighted.summary(), plain.summary());
    let (image, labels) = Scenes { count: [1, 1], ..rings() }.draw(1000);
    let [plain, weighted] = [plain, weighted].map(|model| {
        let weights = sample_weights(&model, &image, labels[0].rect).unwrap();
        weights.iter().filter(|&&shade| shade < 128).count()
    });
    assert!(weighted > 5 * plain, "{weighted} and {plain} faint patches");
}

#[test]
fn a_backprojected_box_lies_on_its_object() {
    let models = ["", "boxes=backprojection"].map(|changes| forest(&RINGS.1, changes));
    for seed in 1000..1010 {
        let (image, labels) = Scenes { count: [1, 1], ..rings() }.draw(seed);
        let [mean, traced] = models.each_ref().map(|model| detector(model, Some(0.0)).detect(&image).unwrap()[0].rect);
        let object = labels[0].rect;
        assert!(traced != mean && traced.iou(&object) > 0.65, "{traced:?} for {object:?}");
    }
}

#[test]
fn heads_judge_the_backprojected_boxes_that_are_reported() {
    let whole = houghforest::train(&RINGS.1, &quick("boxes=backprojection validate=false")).unwrap().model;
    let models = [forest(&RINGS.1, "boxes=backprojection"), whole];
    let [alone, with_heads] = models.map(|model| score(&model, &rings()).overall.ap50);
    assert!(with_heads >= alone && with_heads > 0.9, "{alone} and {with_heads}");
}

#[test]
fn one_forest_for_many_classes_does_as_well_as_a_forest_for_each() {
    let shapes = [Shape::Ring, Shape::Cross, Shape::Left, Shape::Right, Shape::Disc];
    let scenes = Scenes { shapes: shapes.into(), count: [3, 5], ..Scenes::default() };
    let (_folder, dataset) = drawn(&scenes, 30);
    let paper = "planes=class balance=classes leaves=parzen min_probability=0 early_exit=false weighting=0 purity=0 \
        flip=never turn=never";
    let only = |class: usize, labels: &[Label]| {
        Vec::from_iter(labels.iter().filter(|label| label.class == class).map(|&label| Label { class: 0, ..label }))
    };
    let alone = |class: usize| {
        let mut own = Dataset { classes: vec![dataset.classes[class].clone()], ..dataset.clone() };
        for image in &mut own.images {
            image.labels = only(class, &image.labels);
        }
        let pictures = (1000..1040).map(|seed| scenes.draw(seed)).map(|(image, labels)| (image, only(class, &labels)));
        score_on(&forest(&own, &format!("{paper} class_threshold=uniform")), pictures).overall.ap50
    };
    let separate = (0..shapes.len()).map(alone).sum::<f32>() / shapes.len() as f32;
    for rule in ["uniform", "taxonomy"] {
        let shared = score(&forest(&dataset, &format!("{paper} class_threshold={rule} effort=0.5")), &scenes);
        assert!(shared.overall.ap50 > separate - 0.02, "{rule}: one forest each reaches {separate}\n{shared}");
    }
}

#[test]
fn planes_for_each_aspect_fit_tall_and_wide_boxes() {
    let bars = Scenes { shapes: vec![Shape::Bar], size: [300, 300], sizes: [40.0, 70.0], ..Scenes::default() };
    let (_folder, dataset) = drawn(&bars, 30);
    let [one, several] =
        ["planes=one", "planes=shape"].map(|changes| score(&forest(&dataset, changes), &bars).overall.ap50);
    assert!(several > one + 0.15, "{several} and {one}");
}

#[test]
fn a_plane_for_each_class_names_objects_and_thresholds_spare_votes() {
    let scenes = Scenes { shapes: vec![Shape::Left, Shape::Ring, Shape::Right], ..Scenes::default() };
    let (_folder, dataset) = drawn(&scenes, 30);
    let votes = |changes: &str| {
        let model = forest(&dataset, &format!("planes=class leaves=parzen min_probability=0 effort=0.3 {changes}"));
        let scores = score(&model, &scenes);
        assert!(scores.overall.ap50 > 0.95, "{changes}\n{scores}");
        workload(&model, &Options::default(), &scenes.draw(1000).0).unwrap().votes
    };
    let counts = ["none", "uniform", "taxonomy"].map(|rule| votes(&format!("balance=classes class_threshold={rule}")));
    assert!(counts.is_sorted_by(|a, b| a > b) && counts[0] != votes("balance=objects"), "{counts:?}");
}

#[test]
fn like_classes_share_most() {
    // Small patches see the same edges on a ring as on a disc.
    let scenes = Scenes { shapes: vec![Shape::Ring, Shape::Cross, Shape::Disc], ..Scenes::default() };
    let summary = forest(&drawn(&scenes, 30).1, "planes=class balance=classes patch=4").summary();
    assert_eq!(summary.taxonomy[0].groups, [[0], [2]], "{summary}");
}

#[test]
fn both_presets_learn_and_run_through_the_shaders() {
    let scenes = Scenes { count: [1, 1], sizes: [50.0, 52.0], size: [120, 100], ..rings() };
    let (_folder, dataset) = drawn(&scenes, 12);
    for name in ["gall", "Weighted"] {
        let settings = changed(Settings::preset(name).unwrap(), "unit=50 trees=3 patches=6000 tests=64 validate=false");
        let model = houghforest::train(&dataset, &settings).unwrap().model;
        assert!(model.summary().heads.values().all(|&trees| trees == 0));
        let scores = score_on(&model, (1000..1010).map(|seed| scenes.draw(seed)));
        assert!(scores.overall.ap50 > 0.9, "{name}\n{scores}");
        assert_parity(&model, &images::load(&dataset.images[0].path).unwrap());
    }
}

#[test]
fn a_unit_can_be_a_longer_side_and_settings_that_clash_are_refused() {
    let mut tall = RINGS.1.clone();
    for label in tall.images.iter_mut().flat_map(|image| &mut image.labels) {
        label.rect.w = label.rect.h / 4.0;
    }
    assert_eq!(forest(&tall, "unit=60 measure=longer").summary().planes, [[15, 60]]);
    for (changes, expected) in [
        ("split=template channels=gall", "split=template cannot use channels=gall"),
        ("class_threshold=uniform", "class_threshold needs planes=class"),
        ("weight_penalty=0.1", "weight_penalty needs split=sum"),
        ("angles=4 turn=always", "turn=always would hide the angles"),
    ] {
        let message = houghforest::train(&RINGS.1, &quick(changes)).unwrap_err().to_string();
        assert_eq!(message, expected);
    }
}
