//! Draws scenes, trains on them, and detects in a new one: `cargo run --release --example drawn [PICTURE]`.

use houghforest::scenes::Scenes;
use houghforest::{Detector, Options, Settings, render};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let scenes = Scenes::default();
    let folder = tempfile::tempdir()?;
    let dataset = scenes.write(folder.path(), 0..40)?;

    // Shapes are easy, so a fraction of the usual effort will do.
    let mut settings = Settings::default();
    settings.set("effort", "0.2")?;
    let trained = houghforest::train(&dataset, &settings)?;
    println!("{}", trained.validation.ok_or("there were too few images to validate on")?);

    let (mut picture, labels) = scenes.draw(1000);
    let found = Detector::new(&trained.model, &Options::default())?.detect(&picture)?;
    render::draw_detections(&mut picture, &found, trained.model.classes());
    let path = std::env::args().nth(1).unwrap_or("drawn.png".into());
    picture.save(&path)?;
    println!("found {} of {} objects in a new scene: see {path}", found.len(), labels.len());
    Ok(())
}
