//! Rebuilds `assets/face.hf` and `assets/person.hf`: `cargo run --release --example built_in DATA`.
//!
//! `docs/accuracy.md` says what `DATA` holds. No test split is learned from.

use std::path::Path;

use houghforest::dataset::{Label, LabelledImage};
use houghforest::{Dataset, Detector, Model, Options, Settings, eval, images, train};
use rand::{RngExt, SeedableRng};

/// People wider than this are sitting or cut off. They are neither learned nor taken for background.
const UPRIGHT: f32 = 0.6;
/// The share of photos with no people in which `person` is to report nothing. They are few, so it is a little
/// more than the 95% that is wanted of others.
const QUIET: f32 = 0.975;

type Outcome = Result<(), Box<dyn std::error::Error>>;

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

/// The photos of these sets that show no people.
fn without_people(sets: impl IntoIterator<Item = Dataset>) -> Vec<LabelledImage> {
    let mut photos = Vec::new();
    for set in sets {
        let is_person = |label: &Label| set.classes[label.class].name == "person";
        let kept = set.images.iter().filter(|image| !image.labels.iter().any(is_person));
        photos.extend(kept.map(|image| LabelledImage { labels: Vec::new(), ..image.clone() }));
    }
    photos
}

/// The best score in each photo, from the lowest.
fn worst_alarms(model: &Model, photos: &[LabelledImage]) -> houghforest::Result<Vec<f32>> {
    let mut detector = Detector::new(model, &Options { threshold: Some(0.0), ..Options::default() })?;
    let mut scores = Vec::new();
    for photo in photos {
        scores.push(detector.detect(&images::load(&photo.path)?)?.first().map_or(0.0, |best| best.score));
    }
    scores.sort_by(f32::total_cmp);
    Ok(scores)
}

fn settings() -> Settings {
    let mut settings = Settings::default();
    settings.effort = 3.0;
    // Cameras may be grey, so these must not lean on colour.
    settings.grey = 0.15;
    settings
}

fn save_and_score(name: &str, model: &Model, tests: &[Dataset]) -> houghforest::Result<()> {
    model.save(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("assets/{name}.hf")))?;
    for test in tests {
        let scores = eval::evaluate(model, &Options::default(), test)?.scores;
        println!("{name} on {}\n{scores}\n", test.origin.files[0].display());
    }
    Ok(())
}

fn face(data: &Path) -> Outcome {
    let open = |name: &str| Dataset::open(data.join(name));
    let mut dataset = open("faces/train.json")?;
    dataset.images.extend(without_people([open("pedestrians/train.json")?, open("voc10/train.json")?]));
    let glows = tempfile::tempdir()?;
    draw_glows(glows.path())?;
    dataset.add_background(&glows)?;
    let mut settings = settings();
    // The images with no boxes are known to be background.
    settings.screen = false;
    Ok(save_and_score("face", &train(&dataset, &settings)?.model, &[open("faces/test.json")?])?)
}

/// Most photos show nobody, so its threshold is set on such photos that it has not learned.
fn person(data: &Path) -> Outcome {
    let open = |name: &str| Dataset::open(data.join(name));
    let no_people = |split: &str| {
        let sets = ["voc10", "chess", "logs"].map(|set| open(&format!("{set}/{split}.json")));
        sets.into_iter().collect::<Result<Vec<_>, _>>().map(without_people)
    };
    let mut dataset = open("pedestrians/train.json")?;
    let mut background = Vec::from_iter(dataset.images.extract_if(.., |image| image.labels.is_empty()));
    let voc = people(open("voc10/train.json")?);
    dataset.images.extend(voc.images.into_iter().filter(|image| !image.labels.is_empty()));
    let mut held_out = Vec::new();
    for (index, photo) in no_people("train")?.into_iter().enumerate() {
        if index % 4 == 3 { &mut held_out } else { &mut background }.push(photo);
    }
    // What is given as a background folder is searched for look-alikes, which are then learned the more.
    let folder = tempfile::tempdir()?;
    for (number, photo) in background.iter().enumerate() {
        std::fs::copy(&photo.path, folder.path().join(format!("{number}.jpg")))?;
    }
    dataset.add_background(&folder)?;
    let mut settings = settings();
    // Two levels an octave would lose people in a crowd.
    settings.levels = 4;
    // It brings more rounds of hard negatives.
    settings.set("one_vs_rest", "always")?;
    let model = train(&dataset, &settings)?.model;
    let alarms = worst_alarms(&model, &held_out)?;
    let quiet = (100.0 * alarms[(QUIET * alarms.len() as f32) as usize]).ceil() / 100.0;
    let model = model.with_threshold(None, quiet.max(model.threshold()))?;
    save_and_score("person", &model, &[open("pedestrians/test.json")?, people(open("voc10/test.json")?)])?;
    let alarms = worst_alarms(&model, &no_people("test")?)?;
    let quiet = alarms.partition_point(|&score| score < model.threshold());
    println!("no false alarm in {quiet} of {} test photos with no people", alarms.len());
    Ok(())
}

fn main() -> Outcome {
    let data = std::env::args().nth(1).ok_or("name the data folder")?;
    person(Path::new(&data))?;
    face(Path::new(&data))
}
