//! Models saved in each released format open whole, and find what they found then. Never regenerate these files.

use houghforest::export::Record;
use houghforest::{Detector, Model, Options, images};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats");

#[test]
fn each_format_gives_its_recorded_detections() {
    let image = images::load(format!("{FOLDER}/astronaut.png")).unwrap();
    let files = [(1, "default"), (1, "gall"), (1, "weighted"), (2, "detail"), (2, "oriented"), (2, "template")];
    for (format, name) in files {
        let read = |extension| std::fs::read(format!("{FOLDER}/{format}-{name}.{extension}")).unwrap();
        let (model, expected) =
            (Model::from_bytes(&read("hf")).unwrap(), serde_json::from_slice::<Record>(&read("jsonl")).unwrap());
        let saved = Model::from_bytes(&model.to_bytes()).unwrap();
        assert!(saved == model, "{name} is not saved whole");
        assert_eq!([model.summary().format, saved.summary().format], [format, 2]);
        let found = Detector::new(&model, &Options { threshold: Some(0.0), ..Options::default() })
            .unwrap()
            .detect(&image)
            .unwrap();
        let found = Record::new("", 0, image.dimensions(), &found, model.classes()).detections;
        assert!(found.len() == expected.detections.len() && !found.is_empty(), "{name}: {found:?}");
        for (found, expected) in found.iter().zip(&expected.detections) {
            // The last steps are in floating point, whose `exp` differs a little between platforms.
            let is_near =
                |a: &[f32], b: &[f32]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() < 0.02);
            let same_corners =
                is_near(found.corners.as_slice().as_flattened(), expected.corners.as_slice().as_flattened());
            let same_box = is_near(&found.rect, &expected.rect) && same_corners;
            assert!(
                same_box && (found.score - expected.score).abs() < 1e-5 && found.class == expected.class,
                "{name}: {found:?}"
            );
        }
    }
}
