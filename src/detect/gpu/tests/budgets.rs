//! No memory budget changes a box.

use super::{candidates, contexts, cpu, on, scene};
use crate::detect::plan::Plan;
use crate::model::spec::{Boxes, Selection};
use crate::model::{MAX_CLASSES, ServingModel, random};
use crate::{Detector, Model, Options, Picture, PixelFormat};

/// So little memory means tiles, bands of the frame, and lists of peaks and results that fill up.
#[test]
fn a_tiny_budget_changes_nothing() {
    let mut model = ServingModel::clone(random::model(7).serving());
    let image = scene(700, 150, 3);
    model.smallest = model.spec.unit.into();
    model.forest.floors.fill(4000);
    assert!(Plan::new(&model, [700, 150], model.smallest..=1e9, 10_000).batches.len() > 3);
    let model = Model::new(model);
    let memory_budget = Some(200_000);
    let expected = candidates(&model, &cpu(), &image);
    assert!(expected.len() > 20);
    assert_eq!(candidates(&model, &Options { memory_budget, ..cpu() }, &image), expected);
    for context in contexts().iter() {
        assert_eq!(candidates(&model, &Options { memory_budget, ..on(context) }, &image), expected);
    }
}

#[test]
fn any_budget_gives_the_same_boxes_on_the_cpu() {
    for seed in 0..12 {
        let model = random::model(seed);
        let image = scene(300 + 61 * seed as u32, 700 - 37 * seed as u32, seed);
        let expected = candidates(&model, &cpu(), &image);
        assert!(!expected.is_empty());
        assert!(
            candidates(&model, &Options { memory_budget: Some(1 << (10 + seed)), ..cpu() }, &image) == expected,
            "seed {seed}"
        );
    }
}

#[test]
fn selection_and_backprojected_boxes_agree_at_any_budget() {
    let mut model = ServingModel::clone(random::model(7).serving());
    let image = scene(500, 120, 3);
    model.smallest = model.spec.unit.into();
    model.forest.floors.fill(4000);
    let mut seen = vec![candidates(&Model::new(model.clone()), &cpu(), &image)];
    for variant in
        [(Boxes::Backprojection, Selection::Merge), (Boxes::Mean, Selection::Greedy), (Boxes::Mean, Selection::Joint)]
    {
        (model.spec.boxes, model.spec.selection) = variant;
        let model = Model::new(model.clone());
        let expected = candidates(&model, &cpu(), &image);
        assert!(!expected.is_empty() && !seen.contains(&expected));
        assert_eq!(candidates(&model, &Options { memory_budget: Some(1), ..cpu() }, &image), expected);
        for context in contexts().iter() {
            assert_eq!(candidates(&model, &on(context), &image), expected);
        }
        seen.push(expected);
    }
}

/// Chroma planes are cut into bands too, and results of 255 classes are so large that they come down in slices.
#[test]
fn bands_of_planar_frames_and_slices_of_results_change_nothing() {
    let mut model = ServingModel::clone(random::with_classes(7, MAX_CLASSES).serving());
    model.smallest = 2.0 * f32::from(model.spec.unit);
    model.set_threshold(0.0);
    let model = Model::new(model);
    let memory_budget = Some(60_000);
    for format in [PixelFormat::Nv12, PixelFormat::I420] {
        let picture = Picture::encode(&scene(301, 203, 3), format, Default::default());
        let expected = Detector::new(&model, &cpu()).unwrap().detect(&picture).unwrap();
        assert!(!expected.is_empty());
        for context in contexts().iter() {
            let mut detector = Detector::new(&model, &Options { memory_budget, ..on(context) }).unwrap();
            assert_eq!(detector.detect(&picture).unwrap(), expected);
            assert!(detector.gpu_work().unwrap().submissions > 10);
        }
    }
}
