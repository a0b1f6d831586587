//! Every method's effect on a validation part of `faces`, with and without the heads.

use std::path::Path;

use houghforest::{Dataset, Detector, Options, images};
use image::imageops;

use crate::common::{Outcome, few, open};
use crate::{VOTES_ONLY, evaluate, heading, mean_work, on_cpu, train};

/// Rows of changes to the defaults. Those that begin with `--` add data.
const METHODS: &str = "seed=0, seed=1, seed=2, channels=gall, split=pixel, split=boxes, split=sum, \
    split=sum weight_penalty=0.01, split=template, thresholds=3, objective=entropy, objective=offsets, \
    objective=alternate, objective=weighted, regression=gaussian, weighting=0, weighting=1, transforms=true, --video, \
    --unlabelled, depth=8, min_leaf=100, min_gain=0.05, stages=3, refill=true, leaves=parzen, leaves=mixture, \
    leaves=gaussian, min_probability=0.8, max_spread=12, combine=multiply, early_exit=false, boxes=backprojection, \
    select=greedy, select=joint, augment=false";
/// Quicker than the defaults.
const EFFORT: &str = "effort=0.5 name_trees=0";

/// Three images in four to learn from, and the rest.
fn split(data: &Path) -> Outcome<[Dataset; 2]> {
    let all = open(data, "faces", "train")?;
    Ok([false, true].map(|held| {
        let images = all.images.iter().enumerate().filter(|(index, _)| (index % 4 == 3) == held);
        Dataset { images: images.map(|(_, image)| image.clone()).collect(), ..all.clone() }
    }))
}

pub fn run(data: &Path) -> Outcome<()> {
    let [learned, held] = split(data)?;
    heading(&["Change", "Votes alone, AP50", "With heads, AP50 / AP", "Votes for an image"]);
    for method in METHODS.split(", ") {
        let mut learned = learned.clone();
        match method {
            "--video" => learned.add_video(data.join("video/person.mp4"))?,
            "--unlabelled" => learned.add_unlabelled(data.join("voc10/train"))?,
            _ => {}
        }
        let changes = format!("{EFFORT} {}", if method.starts_with("--") { "" } else { method });
        let forest = train(&learned, None, &format!("{changes} {VOTES_ONLY}"))?;
        let whole = train(&learned, None, &changes)?;
        let alone = evaluate(&forest, &held)?.scores.overall;
        let with = evaluate(&whole, &held)?.scores.overall;
        let votes = mean_work(&forest, &held, |work| work.votes)?;
        println!("| `{method}` | {:.3} | {:.3} / {:.3} | {votes} |", alone.ap50, with.ap50, with.ap);
    }
    Ok(())
}

/// Turns each image by quarters, and looks at its best box.
pub fn angles(data: &Path) -> Outcome<()> {
    let [learned, held] = split(data)?;
    let held = few(&held, 100);
    heading(&["Best box of a turned image", "Is a face", "Has the angle, within 45°"]);
    for changes in ["angles=1", "angles=8"] {
        let model = train(&learned, None, changes)?;
        let mut detector = Detector::new(&model, &Options { threshold: Some(0.0), ..on_cpu() })?;
        let mut faces = 0;
        let mut angles = 0;
        for image in &held.images {
            let mut pixels = images::load(&image.path)?;
            let mut boxes = Vec::from_iter(image.labels.iter().map(|label| label.rect));
            for angle in [0.0, 90.0, 180.0, 270.0] {
                let found = detector.detect(&pixels)?;
                if let Some(best) = found.first().filter(|best| boxes.iter().any(|rect| rect.iou(&best.rect) >= 0.5)) {
                    faces += 1;
                    angles += usize::from(best.angle.is_some_and(|own| (own - angle + 45.0).rem_euclid(360.0) <= 90.0));
                }
                let height = pixels.height() as f32;
                for rect in boxes.iter_mut() {
                    *rect = houghforest::Rect::new(height - rect.y - rect.h, rect.x, rect.h, rect.w);
                }
                pixels = imageops::rotate90(&pixels);
            }
        }
        println!("| `{changes}` | {faces} of {} | {angles} |", 4 * held.images.len());
    }
    Ok(())
}
