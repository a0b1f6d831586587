//! Running a model over a dataset.

use std::ops::ControlFlow;

use serde::Serialize;

use super::{Batch, Detect, ImageResult, Scores, score};
use crate::dataset::{Id, LabelledImage};
use crate::{Dataset, Detection, Error, Model, Options, Result, images};

/// What a model found in a dataset, and how well it did.
pub struct Evaluation<'a> {
    /// The figures, for the dataset's classes.
    pub scores: Scores,
    /// Each image's labels and detections, low scores included. Class indices are the dataset's.
    pub results: Vec<ImageResult>,
    /// The image behind each of `results`. They are in order of id, and unreadable ones are left out.
    pub images: Vec<&'a LabelledImage>,
    /// Images that were skipped, and classes that only one side has.
    pub warnings: Vec<String>,
    dataset: &'a Dataset,
}

/// Detects in every image of `dataset` and scores the result. Classes are matched by name.
///
/// Low scores are kept, as AP needs; [`Options::threshold`] only sets where F and count error are taken.
pub fn evaluate<'a>(model: &Model, options: &Options, dataset: &'a Dataset) -> Result<Evaluation<'a>> {
    evaluate_with(model, options, dataset, |_| ControlFlow::Continue(()))
}

/// Like [`evaluate`], calling `progress` with the number of images done. It breaks to cancel.
pub fn evaluate_with<'a>(
    model: &Model,
    options: &Options,
    dataset: &'a Dataset,
    mut progress: impl FnMut(usize) -> ControlFlow<()>,
) -> Result<Evaluation<'a>> {
    let batch = Batch::new(model, &Options { threshold: Some(0.0), ..options.clone() }, Some(dataset.images.len()))?;
    let names: Vec<String> = dataset.classes.iter().map(|class| class.name.clone()).collect();
    let wanted = |name: &String| options.classes.is_empty() || batch.classes().contains(name);
    let mut warnings = compare_classes(model.classes(), &names, wanted)?;
    let in_dataset: Vec<_> = model.classes().iter().map(|name| names.iter().position(|other| other == name)).collect();

    // pycocotools ranks equal scores by image id.
    let mut queue: Vec<_> = dataset.images.iter().collect();
    queue.sort_by_key(|image| (image.id.as_i64(), image.id.as_u64(), image.id.as_str()));
    let (mut results, mut scored, mut done) = (Vec::new(), Vec::new(), 0);
    let work =
        |image: &'a LabelledImage, detect: Detect| (image, images::load(&image.path).map(|frame| detect(&frame)));
    batch.run(queue.into_iter(), work, |(image, loaded)| {
        match loaded {
            Ok(found) => {
                let renumber = |found: Detection| Some(Detection { class: in_dataset[found.class]?, ..found });
                let labels = image.labels.iter().filter(|label| wanted(&names[label.class])).copied().collect();
                results.push(ImageResult { labels, detections: found?.into_iter().filter_map(renumber).collect() });
                scored.push(image);
            }
            Err(error) => warnings.push(format!("{error}; the image and its boxes are not scored")),
        }
        done += 1;
        if progress(done).is_continue() { Ok(()) } else { Err(Error::Cancelled) }
    })?;
    warnings.extend(batch.take_warnings());
    let scores = score(&names, &results, options.threshold.unwrap_or(model.threshold()));
    Ok(Evaluation { scores, results, images: scored, warnings, dataset })
}

/// Warnings about the wanted classes that only one side has, or an error if they share none.
fn compare_classes(model: &[String], data: &[String], wanted: impl Fn(&String) -> bool) -> Result<Vec<String>> {
    let only_in = |these: &[String], those: &[String]| -> Vec<String> {
        these.iter().filter(|name| wanted(name) && !those.contains(name)).cloned().collect()
    };
    if !model.iter().any(|name| wanted(name) && data.contains(name)) {
        let (model, data) = (only_in(model, &[]).join(", "), data.join(", "));
        return Err(Error::Invalid(format!("no class to score: the model finds [{model}] and the data has [{data}]")));
    }
    let notes = [
        (only_in(data, model), "the model lacks these classes, so their boxes count as missed"),
        (only_in(model, data), "the data lacks these classes, so they are not scored"),
    ];
    let notes = notes.into_iter().filter(|(names, _)| !names.is_empty());
    Ok(notes.map(|(names, note)| format!("{note}: {}", names.join(", "))).collect())
}

/// An entry of a COCO results list.
#[derive(Serialize)]
struct CocoResult<'a> {
    image_id: &'a Id,
    category_id: &'a Id,
    bbox: [f32; 4],
    score: f32,
}

impl Evaluation<'_> {
    /// The ways that [`coco_results`](Self::coco_results) can begin.
    pub const RESULTS_OPENINGS: [&'static str; 2] = ["[{\"image_id\":", "[]"];

    /// Every detection as a COCO results list, in JSON, with the dataset's image and category ids.
    pub fn coco_results(&self) -> String {
        let entries = self.images.iter().zip(&self.results).flat_map(|(image, result)| {
            result.detections.iter().map(|&Detection { class, score, rect }| CocoResult {
                image_id: &image.id,
                category_id: &self.dataset.classes[class].id,
                bbox: [rect.x, rect.y, rect.w, rect.h],
                score,
            })
        });
        serde_json::to_string(&entries.collect::<Vec<_>>()).expect("every key is a string") + "\n"
    }
}
