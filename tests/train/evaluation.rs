//! Evaluating a trained model: on images that it has learned, and under other class names.

use std::ops::ControlFlow;

use houghforest::eval::{ClassMap, Evaluation, evaluate, evaluate_mapped};
use houghforest::scenes::Scenes;
use houghforest::{Backend, Dataset, Model, Options, Result, images, update};

use crate::support::{SHAPES, drawn};

fn options() -> Options {
    Options { backend: Backend::Cpu, ..Options::default() }
}

fn learned(model: &Model, dataset: &Dataset) -> Option<usize> {
    evaluate(model, &options(), dataset).unwrap().learned_images
}

#[test]
fn a_model_knows_its_images_in_any_folder_and_lossless_format_and_through_updates() {
    let folder = tempfile::tempdir().unwrap();
    // It was trained on the first 30, in another folder.
    let mut dataset = Scenes::default().write(&folder, 26..36).unwrap();
    let converted = folder.path().join("renamed.png");
    images::load(&dataset.images[0].path).unwrap().save(&converted).unwrap();
    dataset.images[0].path = converted;
    let evaluation = evaluate(&SHAPES.model, &options(), &dataset).unwrap();
    assert_eq!(evaluation.learned_images, Some(4));
    assert!(evaluation.warnings[0].contains("learned from 4 of these 10 images"), "{:?}", evaluation.warnings);
    assert!(evaluation.report("").unwrap().contains("learned from 4 of these 10 images"));

    let new = Dataset { images: dataset.images[7..].to_vec(), ..dataset.clone() };
    assert_eq!(learned(&SHAPES.model, &new), Some(0));
    let updated = Model::from_bytes(&update(&SHAPES.model, &new).unwrap().model.to_bytes()).unwrap();
    assert_eq!(learned(&updated, &dataset), Some(7));
}

#[test]
fn a_model_of_format_1_does_not_claim_to_know() {
    let model = Model::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/1-default.hf")).unwrap();
    let (_folder, mut dataset) = drawn(&Scenes::default(), 1);
    dataset.classes[0].name = model.classes()[0].clone();
    assert_eq!(learned(&model, &dataset), None);
}

fn mapped<'a>(dataset: &'a Dataset, pairs: &[[&str; 2]]) -> Result<Evaluation<'a>> {
    let mut map = ClassMap::default();
    for &[from, to] in pairs {
        map.insert(from, to);
    }
    evaluate_mapped(&SHAPES.model, &options(), dataset, &map, |_| ControlFlow::Continue(()))
}

#[test]
fn classes_are_paired_by_spelling_or_by_a_map() {
    let folder = tempfile::tempdir().unwrap();
    let own = Scenes::default().write(&folder, 1000..1010).unwrap();
    let expected = mapped(&own, &[]).unwrap().scores.overall;
    assert!(expected.ap50 > 0.9);
    let named = |names: [&str; 2]| {
        let mut dataset = own.clone();
        for (class, name) in dataset.classes.iter_mut().zip(names) {
            class.name = name.into();
        }
        dataset
    };
    let same: [(_, &[_]); 4] = [
        (["Ring", "CROSS."], &[]),
        (["hoop", "cross"], &[["Hoop", "Ring"]]),
        (["hoop", "cross"], &[["ring", "hoop"]]),
        (["cross", "ring"], &[["cross", "ring"], ["ring", "cross"]]),
    ];
    for (names, pairs) in same {
        let dataset = named(names);
        let Evaluation { scores, warnings, .. } = mapped(&dataset, pairs).unwrap();
        assert!(scores.overall.ap == expected.ap && warnings.is_empty(), "{names:?}: {warnings:?}\n{scores}");
    }

    // Two of the data's classes, and two of the model's, as one.
    let dataset = named(["hoop", "plus"]);
    let pairs = ["hoop", "plus", "ring", "cross"].map(|name| [name, "shape"]);
    let scores = mapped(&dataset, &pairs).unwrap().scores;
    assert!(
        scores.classes.len() == 1 && scores.overall.boxes == expected.boxes && scores.overall.ap50 > 0.9,
        "{scores}"
    );

    let refusals: [(&[_], _); 3] = [
        (&[], "no class to score"),
        (&[["hop", "ring"]], "cannot map \"hop\""),
        (&[["hoop", "ring"], ["hoop", "cross"]], "two names"),
    ];
    for (pairs, cause) in refusals {
        let message = mapped(&dataset, pairs).map(drop).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
