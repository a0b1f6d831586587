//! How much work the labelling page saves: `cargo bench --bench labelling -- DATA logs chess:60 bolts`.
//!
//! Each set's training images, or so many of them, are opened bare. A user then plays their true boxes through the
//! page's API: three boxes first, then corrections to each image that the page offers, once the model has caught up.

mod client;
#[expect(dead_code)]
#[path = "../common/mod.rs"]
mod common;
mod user;

use std::path::Path;
use std::time::Instant;

use houghforest::Dataset;
use houghforest::dataset::Label;
use houghforest::label::{Options, Server, Session};
use serde_json::json;

use self::client::Client;
use self::common::Outcome;
use self::user::Corrections;

const FIRST_BOXES: usize = 3;

fn main() -> Outcome<()> {
    let mut arguments = common::arguments();
    let data = arguments.next().ok_or("give the folder of data sets, then sets such as `logs` or `chess:60`")?;
    for set in arguments {
        let (name, count) = set.split_once(':').map_or((set.as_str(), None), |(name, count)| (name, Some(count)));
        let mut truth = common::open(Path::new(&data), name, "train")?;
        if let Some(count) = count {
            truth = common::few(&truth, count.parse()?);
        }
        play(&set, &truth)?;
    }
    Ok(())
}

/// Serves copies of the images, in their order, and names the classes.
fn serve(truth: &Dataset, folder: &Path) -> Outcome<Client> {
    for (index, image) in truth.images.iter().enumerate() {
        let name = Path::new(&format!("{index:05}")).with_extension(image.path.extension().unwrap_or_default());
        std::fs::copy(&image.path, folder.join(name))?;
    }
    let server = Server::bind(Session::open(folder, &Options::default())?, 0)?;
    let client = Client::new(server.address());
    std::thread::spawn(|| server.run());
    client.edit(json!([{"op": "rename_class", "class": 0, "name": truth.classes[0].name}]));
    for class in &truth.classes[1..] {
        client.edit(json!([{"op": "add_class", "name": class.name}]));
    }
    Ok(client)
}

fn play(set: &str, truth: &Dataset) -> Outcome<()> {
    let folder = tempfile::tempdir()?;
    let client = serve(truth, folder.path())?;
    let start = Instant::now();
    let mut open = Vec::from_iter(0..truth.images.len());
    let mut all = Corrections::default();
    let mut boxes = 0;
    while let Some(&next) = open.first() {
        let offered = client.wait_for_learner()["least_sure"][0].as_u64();
        let image = offered.map_or(next, |offered| offered as usize);
        open.retain(|&other| other != image);
        let objects = Vec::from_iter(truth.images[image].labels.iter().filter(|label| !label.ignore).copied());
        let corrections = label(&client, image, objects.clone());
        eprintln!("{:4.0} s, image {image}: {} boxes; {corrections}", start.elapsed().as_secs_f32(), objects.len());
        all += corrections;
        boxes += objects.len();
    }
    println!("{set}: {:.1}% corrections for {boxes} boxes: {all}", 100.0 * all.total() as f32 / boxes as f32);
    // The next set must have the cores to itself.
    client.wait_until(|status| status["learning"]["activity"] == "idle");
    Ok(())
}

/// Works on one image until it is finished.
fn label(client: &Client, image: usize, mut missing: Vec<Label>) -> Corrections {
    let mut corrections = Corrections::default();
    if client.get("status")["generation"] == 0 && missing.len() > FIRST_BOXES {
        corrections += user::correct(client, image, &mut missing, FIRST_BOXES);
        let drawn = Instant::now();
        client.wait_until(|status| status["generation"] != 0 || !status["learning"]["error"].is_null());
        let proposals = client.proposals(image).len();
        println!("{proposals} proposals {:.1} s after the third box", drawn.elapsed().as_secs_f32());
    }
    corrections += user::correct(client, image, &mut missing, usize::MAX);
    corrections
}
