//! `update` beside training afresh.

use std::path::Path;
use std::time::Instant;

use houghforest::{Dataset, Model};

use crate::common::{Outcome, few, open};
use crate::{evaluate, heading, train};

fn timed(work: impl FnOnce() -> Outcome<Model>) -> Outcome<(Model, f32)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f32()))
}

/// Prints a row for each way to a model, with its figures on `test` and its boxes on the `new` images that have none.
fn compare(name: &str, old: &Dataset, new: &Dataset, test: &Dataset) -> Outcome<()> {
    let before = timed(|| train(old, None, ""))?;
    let updated = timed(|| Ok(houghforest::update(&before.0, new)?.model))?;
    let afresh =
        timed(|| train(&Dataset { images: [&old.images[..], &new.images].concat(), ..old.clone() }, None, ""))?;
    let mut cells = Vec::new();
    for (model, seconds) in [before, updated, afresh] {
        let figures = evaluate(&model, test)?.scores.overall;
        let on_new = evaluate(&model, new)?.results;
        let found = on_new.iter().flat_map(|image| &image.detections);
        let alarms = found.filter(|found| found.score >= model.threshold()).count();
        let alarms = if on_new.iter().all(|image| image.labels.is_empty()) {
            format!(", {alarms} alarms")
        } else {
            String::new()
        };
        cells.push(format!("{:.3} / {:.3}{alarms}, {seconds:.0} s", figures.ap50, figures.ap));
    }
    println!("| {name} | {} |", cells.join(" | "));
    Ok(())
}

/// The photos of `voc` that show nobody, as background for the classes of `task`.
fn without_people(mut voc: Dataset, task: &Dataset) -> Dataset {
    let classes = std::mem::replace(&mut voc.classes, task.classes.clone());
    voc.images.retain(|image| image.labels.iter().all(|label| classes[label.class].name != "person"));
    for image in &mut voc.images {
        image.labels.clear();
    }
    voc
}

pub fn run(data: &Path) -> Outcome<()> {
    heading(&["AP50 / AP", "Before", "Updated", "Afresh on both"]);
    for set in ["faces", "blood", "chess"] {
        let mut rest = open(data, set, "train")?;
        let old = few(&rest, 20);
        rest.images.retain(|image| !old.images.contains(image));
        compare(&format!("`{set}`: 20 images, then 60"), &old, &few(&rest, 60), &open(data, set, "test")?)?;
    }
    let faces = open(data, "faces", "train")?;
    let others = without_people(open(data, "voc10", "train")?, &faces);
    compare("`faces`: all, then 60 photos of no people", &faces, &few(&others, 60), &open(data, "faces", "test")?)?;
    repeatedly(data)
}

/// Ten small updates of the built-in `person`, on everyday photos that it has not learned.
fn repeatedly(data: &Path) -> Outcome<()> {
    let test = open(data, "pedestrians", "test")?;
    let photos = few(&without_people(open(data, "voc10", "test")?, &test), 50);
    heading(&["Updates", "AP50", "F", "Alarms in all 50"]);
    let mut model = Model::open("person")?;
    for done in 0..=10 {
        if [0, 1, 10].contains(&done) {
            let figures = evaluate(&model, &test)?.scores.overall;
            let found = evaluate(&model, &photos)?.results.into_iter().flat_map(|image| image.detections);
            let alarms = found.filter(|found| found.score >= model.threshold()).count();
            println!("| {done} | {:.3} | {:.3} | {alarms} |", figures.ap50, figures.f);
        }
        if done < 10 {
            let images = photos.images.iter().skip(done).step_by(10).cloned().collect();
            model = houghforest::update(&model, &Dataset { images, ..photos.clone() })?.model;
        }
    }
    Ok(())
}
