//! Prints the faces in a photo: `cargo run --release --example detect assets/astronaut.jpg`.

use houghforest::{Detector, Model, Options, images};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let photo = images::load(std::env::args().nth(1).ok_or("name a photo")?)?;
    let model = Model::open("face")?;
    let mut detector = Detector::new(&model, &Options::default())?;
    for found in detector.detect(&photo)? {
        println!("{} {:.2} {:?}", model.classes()[found.class], found.score, found.rect);
    }
    Ok(())
}
