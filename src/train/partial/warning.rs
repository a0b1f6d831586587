//! Notices when the labelled images hold many objects that have no box.

use super::is_taken;
use crate::dataset::Label;
use crate::features::window::GRIDS;
use crate::features::{CHANNELS, descriptor};
use crate::model::ServingModel;
use crate::model::head::Heads;
use crate::train::augment::warp;
use crate::train::data::sources::Source;
use crate::train::random::{Seed, subsample};
use crate::train::validate;
use crate::{OrientedBox, Result};

/// The images that are searched, and the strongest peaks of each that are compared with its boxes.
const IMAGES: usize = 3;
const PEAKS: usize = 100;
/// A peak is an object if it correlates this well with a boxed one.
const ALIKE: f32 = 0.75;
/// They are many if they are this many, and outnumber the boxes.
const MANY: usize = 5;

/// The heads have learned such objects as background, but the forest still proposes them.
pub(in crate::train) fn unboxed_objects(
    model: &ServingModel,
    sources: &[&Source],
    seed: Seed,
) -> Result<Option<String>> {
    let mut sources = Vec::from_iter(sources.iter().filter(|source| !source.labels.is_empty() && !source.is_tight()));
    subsample(&mut seed.rng(), &mut sources, IMAGES);
    let regress = model.heads.regress.clone();
    let heads = Heads { regress, ..Heads::empty(model.heads.name.outputs, model.spec.orientation) };
    let proposer = ServingModel { heads, detail: None, proportions: Vec::new(), ..model.clone() };
    let picture = |index: usize| Some((sources[index].octaves[0].clone(), sources[index].labels.clone()));
    let mut boxes = 0;
    let mut unboxed = 0;
    for (source, result) in sources.iter().zip(validate::search(proposer, sources.len(), picture)?) {
        let mut labels = result.labels;
        let objects = labels.iter().filter(|label| !label.ignore);
        boxes += objects.clone().count();
        let examples = Vec::from_iter(objects.take(PEAKS).map(|label| appearance(source, label.outline())));
        for found in result.detections.iter().take(PEAKS) {
            if is_taken(found, &labels) {
                continue;
            }
            let own = appearance(source, found.outline());
            let correlation = |other: &Vec<f32>| own.iter().zip(other).map(|(a, b)| a * b).sum::<f32>();
            if examples.iter().any(|other| correlation(other) >= ALIKE) {
                unboxed += 1;
                labels.push(Label::new(found.class, found.rect));
            }
        }
    }
    Ok((unboxed >= MANY.max(boxes)).then(|| {
        format!(
            "beside {boxes} boxes, at least {unboxed} things that look the same have none, and were learned as \
             background; if they are objects too, train with --partial"
        )
    }))
}

/// A box's channels, each less its mean, at a length of one.
fn appearance(source: &Source, outline: OrientedBox) -> Vec<f32> {
    let window = descriptor::of(&warp::resized(source, outline, [descriptor::SIDE; 2]));
    let cells = &window[GRIDS[1].0..GRIDS[2].0];
    let mut values = Vec::new();
    for channel in 0..CHANNELS {
        let own = || cells.iter().map(|cell| f32::from(cell[channel]));
        let mean = own().sum::<f32>() / cells.len() as f32;
        values.extend(own().map(|value| value - mean));
    }
    let length = values.iter().map(|value| value * value).sum::<f32>().sqrt().max(1.0);
    values.into_iter().map(|value| value / length).collect()
}
