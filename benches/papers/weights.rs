//! Table 1 of the weighted Hough forest's paper, and its picture of sample weights.

use std::path::Path;

use houghforest::explain::sample_weights;
use houghforest::{Dataset, Model, Options, eval, images};
use image::imageops::{self, FilterType};
use image::{GrayImage, Luma};

use crate::common::{Outcome, few, open, uiuc};
use crate::{figures, heading, on_cpu, train};

/// The weights of some training objects at one size, after their mean over many.
fn weight_maps(model: &Model, dataset: &Dataset, [w, h]: [u32; 2], shown: usize) -> Outcome<Vec<GrayImage>> {
    let mut objects = dataset.clone();
    objects.images.retain(|image| !image.labels.is_empty());
    let mut maps = Vec::new();
    for image in few(&objects, 40).images {
        let map = sample_weights(model, &images::load(&image.path)?, image.labels[0].rect)?;
        maps.push(imageops::resize(&map, w, h, FilterType::Triangle));
    }
    let sum = |x, y| maps.iter().map(|map| u32::from(map[(x, y)][0])).sum::<u32>();
    let most = (0..w * h).map(|at| sum(at % w, at / w)).fold(1, u32::max);
    let mean = GrayImage::from_fn(w, h, |x, y| [(255 * sum(x, y) / most) as u8].into());
    Ok([mean].into_iter().chain(maps.into_iter().step_by(40 / shown)).collect())
}

pub fn run(data: &Path) -> Outcome<()> {
    heading(&["Best F", "Plain", "Masks, 20%", "Masks, 40%", "Masks, 60%", "Weighted", "Votes, plain over weighted"]);
    let mut picture = GrayImage::from_pixel(840, 320, Luma([255]));
    // As in the paper, only the sizes of the test objects are searched.
    for (set, sizes, map, top, shown) in
        [("cars", [84.0, 119.0], [200, 80], 0, 3), ("pedestrians", [120.0, 220.0], [83, 230], 90, 8)]
    {
        let plain = open(data, set, "train")?;
        let test = open(data, set, "test")?;
        let options = Options { min_size: Some(sizes[0]), max_size: Some(sizes[1]), ..on_cpu() };
        let best_f = |model: &Model| -> Outcome<String> {
            let evaluation = eval::evaluate(model, &options, &test)?;
            Ok(format!(
                "{:.2}",
                if set == "cars" { uiuc(&evaluation.results)[1] } else { evaluation.scores.overall.best_f }
            ))
        };
        let unweighted = train(&plain, Some("weighted"), "weighting=0")?;
        let weighted = train(&plain, Some("weighted"), "")?;
        let mut cells = vec![best_f(&unweighted)?];
        for content in [0.2, 0.4, 0.6] {
            let mut masked = plain.clone();
            let masks = data.join(set).join("masks");
            cells.push(if masks.is_dir() {
                masked.add_masks(masks)?;
                best_f(&train(&masked, Some("weighted"), &format!("weighting=0 content={content}"))?)?
            } else {
                "no masks".into()
            });
        }
        cells.push(best_f(&weighted)?);
        let fewer = unweighted.summary().votes as f32 / weighted.summary().votes as f32;
        println!("| `{set}` | {} | {fewer:.0}× |", cells.join(" | "));
        for (place, weights) in (0..).zip(weight_maps(&weighted, &plain, map, shown)?) {
            imageops::replace(&mut picture, &weights, place * i64::from(map[0] + 10), top);
        }
    }
    Ok(picture.save(figures::path("weights.png")?)?)
}
