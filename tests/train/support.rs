//! Quick training runs and their scores.

use std::sync::LazyLock;

use houghforest::dataset::Label;
use houghforest::eval::{self, ImageResult, Scores};
use houghforest::scenes::{Scenes, Shape};
use houghforest::{Backend, Dataset, Detector, Model, Options, Settings, Trained};
use image::RgbImage;
use tempfile::TempDir;

/// `changes` are pairs such as `trees=4`, separated by spaces.
pub fn changed(mut settings: Settings, changes: &str) -> Settings {
    for pair in changes.split_whitespace() {
        settings.apply(pair).unwrap();
    }
    settings
}

pub fn quick(changes: &str) -> Settings {
    let quick = "effort=0.1 regress_trees=64 verify_trees=192 refine_trees=32 name_trees=16";
    changed(changed(Settings::default(), quick), changes)
}

pub fn drawn(scenes: &Scenes, count: u64) -> (TempDir, Dataset) {
    let folder = tempfile::tempdir().unwrap();
    let dataset = scenes.write(folder.path(), 0..count).unwrap();
    (folder, dataset)
}

pub fn train(scenes: &Scenes, changes: &str) -> Trained {
    houghforest::train(&drawn(scenes, 30).1, &quick(changes)).unwrap()
}

pub fn detector(model: &Model, threshold: Option<f32>) -> Detector {
    Detector::new(model, &Options { backend: Backend::Cpu, threshold, ..Options::default() }).unwrap()
}

pub fn score_on(model: &Model, pictures: impl Iterator<Item = (RgbImage, Vec<Label>)>) -> Scores {
    let mut detector = detector(model, Some(0.0));
    let results = pictures.map(|(image, labels)| ImageResult { labels, detections: detector.detect(&image).unwrap() });
    eval::score(model.classes(), &Vec::from_iter(results), model.threshold())
}

pub fn score(model: &Model, scenes: &Scenes) -> Scores {
    score_on(model, (1000..1040).map(|seed| scenes.draw(seed)))
}

/// How many boxes a model reports in the pictures of these seeds.
pub fn reported(model: &Model, scenes: &Scenes, seeds: std::ops::Range<u64>) -> usize {
    let mut detector = detector(model, None);
    seeds.map(|seed| detector.detect(&scenes.draw(seed).0).unwrap().len()).sum()
}

/// Three of one shape in each picture.
pub fn three(shape: Shape) -> Scenes {
    Scenes { shapes: vec![shape], count: [3, 3], sizes: [44.0, 70.0], ..Scenes::default() }
}

pub static SHAPES: LazyLock<Trained> = LazyLock::new(|| train(&Scenes::default(), ""));

/// Both vote paths give the CPU's detections, at any score.
pub fn assert_parity(model: &Model, image: &RgbImage) {
    let expected = detector(model, Some(0.0)).detect(image).unwrap();
    assert!(!expected.is_empty());
    for adapter in ["vulkan, software, texture votes", "gl, software, buffer votes"] {
        let options = Options {
            backend: Backend::Gpu,
            adapter: Some(adapter.into()),
            threshold: Some(0.0),
            ..Options::default()
        };
        let mut detector = Detector::new(model, &options).unwrap();
        assert_eq!(detector.detect(image).unwrap(), expected);
        assert!(detector.adapter().contains(adapter));
    }
}
