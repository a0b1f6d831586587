//! Models saved in each released format open whole, and find what they found then. Never regenerate these files.

use houghforest::export::Record;
use houghforest::{Detector, Model, Options, images};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats");

#[test]
fn each_format_gives_its_recorded_detections() {
    let image = images::load(format!("{FOLDER}/astronaut.png")).unwrap();
    for (format, name) in [(1, "default"), (1, "gall"), (1, "weighted")] {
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
            let same_box = found.rect.iter().zip(expected.rect).all(|(a, b)| (a - b).abs() < 0.02);
            assert!(
                same_box && (found.score - expected.score).abs() < 1e-5 && found.class == expected.class,
                "{name}: {found:?}"
            );
        }
    }
}
