//! Rebuilds `assets/face.hf` and `assets/person.hf`: `cargo run --release --example built_in DATA`.
//!
//! `docs/accuracy.md` says what `DATA` holds. No test split is learned from.

use std::path::Path;

use houghforest::dataset::{Label, LabelledImage};
use houghforest::{Dataset, Options, Settings, eval};

/// People wider than this are sitting or cut off. They are neither learned nor taken for background.
const UPRIGHT: f32 = 0.6;

/// The images of `voc10`, with only their people boxed.
fn people(mut voc: Dataset) -> Dataset {
    voc.classes.iter().position(|class| class.name == "person").into_iter().for_each(|person| {
        for image in &mut voc.images {
            let relabel = |label: &Label| Label {
                class: 0,
                ignore: label.ignore || label.rect.w > UPRIGHT * label.rect.h,
                ..*label
            };
            image.labels = image.labels.iter().filter(|label| label.class == person).map(relabel).collect();
        }
    });
    voc.classes.retain(|class| class.name == "person");
    voc
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let data = std::env::args().nth(1).ok_or("name the data folder")?;
    let open = |name: &str| Dataset::open(Path::new(&data).join(name));
    let (mut face, mut person, voc) =
        (open("faces/train.json")?, open("pedestrians/train.json")?, people(open("voc10/train.json")?));
    let no_people = |image: &&LabelledImage| image.labels.is_empty();
    face.images.extend(person.images.iter().chain(&voc.images).filter(no_people).cloned());
    person.images.extend(voc.images);

    let tests =
        [vec![open("faces/test.json")?], vec![open("pedestrians/test.json")?, people(open("voc10/test.json")?)]];
    for ((name, dataset), tests) in [("face", face), ("person", person)].into_iter().zip(tests) {
        let mut settings = Settings::default();
        // Cameras may be grey, so these must not lean on colour.
        for (setting, value) in [("effort", "2"), ("grey", "0.15")] {
            settings.set(setting, value)?;
        }
        let model = houghforest::train(&dataset, &settings)?.model;
        model.save(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("assets/{name}.hf")))?;
        for test in tests {
            println!(
                "{} on {}\n{}\n",
                name,
                test.origin.files[0].display(),
                eval::evaluate(&model, &Options::default(), &test)?.scores
            );
        }
    }
    Ok(())
}
