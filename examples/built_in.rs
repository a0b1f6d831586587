//! Rebuilds `assets/face.hf` and `assets/person.hf`: `cargo run --release --example built_in DATA`.
//!
//! `docs/accuracy.md` says what `DATA` holds. No test split is learned from.

use std::path::Path;

use houghforest::dataset::{Label, LabelledImage};
use houghforest::{Dataset, Options, Settings, eval};
use rand::{RngExt, SeedableRng};

/// People wider than this are sitting or cut off. They are neither learned nor taken for background.
const UPRIGHT: f32 = 0.6;

/// The images of `voc10`, with only their people boxed.
fn people(mut voc: Dataset) -> Dataset {
    if let Some(person) = voc.classes.iter().position(|class| class.name == "person") {
        for image in &mut voc.images {
            let relabel = |label: &Label| Label {
                class: 0,
                ignore: label.ignore || label.rect.w > UPRIGHT * label.rect.h,
                ..*label
            };
            image.labels = image.labels.iter().filter(|label| label.class == person).map(relabel).collect();
        }
    }
    voc.classes.retain(|class| class.name == "person");
    voc
}

/// Soft ovals of light, as lamps and reflections make. The photos have too few to show that they are not faces.
fn draw_glows(folder: &Path) -> image::ImageResult<()> {
    let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(0);
    for number in 0..150 {
        let width = rng.random_range(14.0..50.0);
        let height = rng.random_range(20.0..60.0);
        let softness = rng.random_range(1.0..3.0);
        let ground = rng.random_range(0.0..90.0);
        let light = rng.random_range(70.0..220.0);
        let tint = rng.random::<[f32; 3]>();
        let pixel = |x: u32, y: u32| {
            let distance = (((x % 160) as f32 - 80.0) / width).hypot(((y % 160) as f32 - 80.0) / height);
            let glow = light * (-distance.powf(2.0 * softness)).exp() * rng.random_range(0.85..1.15);
            image::Rgb(tint.map(|tint| (ground + glow * (0.75 + tint / 4.0)) as u8))
        };
        image::RgbImage::from_fn(320, 320, pixel).save(folder.join(format!("{number}.png")))?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let data = std::env::args().nth(1).ok_or("name the data folder")?;
    let open = |name: &str| Dataset::open(Path::new(&data).join(name));
    let mut face = open("faces/train.json")?;
    let mut person = open("pedestrians/train.json")?;
    let voc = people(open("voc10/train.json")?);
    let no_people = |image: &&LabelledImage| image.labels.is_empty();
    face.images.extend(person.images.iter().chain(&voc.images).filter(no_people).cloned());
    person.images.extend(voc.images);
    let glows = tempfile::tempdir()?;
    draw_glows(glows.path())?;
    face.add_background(&glows)?;

    let tests =
        [vec![open("faces/test.json")?], vec![open("pedestrians/test.json")?, people(open("voc10/test.json")?)]];
    for ((name, dataset), tests) in [("face", face), ("person", person)].into_iter().zip(tests) {
        let mut settings = Settings::default();
        // Cameras may be grey, so these must not lean on colour. The images with no boxes are known to be background.
        for pair in ["effort=3", "grey=0.15", "screen=false"] {
            settings.apply(pair)?;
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
