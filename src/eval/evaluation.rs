//! Running a model over a dataset.

use std::collections::HashSet;
use std::ops::ControlFlow;

use serde::Serialize;

use super::{Batch, Detect, ImageResult, Scores, score};
use crate::dataset::{Id, LabelledImage};
use crate::{Backend, Dataset, Detection, Detector, Error, Model, Options, Result, images};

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
    /// `results` with the scores that a threshold acts on.
    pub(super) reported: Vec<ImageResult>,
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
    let chosen = Detector::new(model, &Options { backend: Backend::Cpu, adapter: None, ..options.clone() })?;
    // Every class is detected, since only that shows which is a box's first choice.
    let everything = Options { threshold: Some(0.0), second_choices: true, classes: Vec::new(), ..options.clone() };
    let batch = Batch::new(model, &everything, Some(dataset.images.len()))?;
    let names: Vec<String> = dataset.classes.iter().map(|class| class.name.clone()).collect();
    let wanted = |name: &String| options.classes.is_empty() || chosen.classes().any(|class| class == name);
    let mut warnings = compare_classes(model.classes(), &names, wanted)?;
    let in_dataset: Vec<_> =
        model.classes().iter().map(|name| names.iter().position(|other| other == name && wanted(name))).collect();

    // pycocotools ranks equal scores by image id.
    let mut queue: Vec<_> = dataset.images.iter().collect();
    queue.sort_by_key(|image| (image.id.as_i64(), image.id.as_u64(), image.id.as_str()));
    let (mut results, mut reported, mut scored, mut done) = (Vec::new(), Vec::new(), Vec::new(), 0);
    let work =
        |image: &'a LabelledImage, detect: Detect| (image, images::load(&image.path).map(|frame| detect(&frame)));
    batch.run(queue.into_iter(), work, |(image, loaded)| {
        match loaded {
            Ok(found) => {
                let renumber = |found: &Detection| Some(Detection { class: in_dataset[found.class]?, ..*found });
                let result = |found: &[Detection]| ImageResult {
                    labels: image.labels.iter().filter(|label| wanted(&names[label.class])).copied().collect(),
                    detections: found.iter().filter_map(renumber).collect(),
                };
                let mut found = found?;
                results.push(result(&found));
                demote_second_choices(&mut found, model.threshold());
                reported.push(result(&found));
                scored.push(image);
            }
            Err(error) => warnings.push(format!("{error}; the image and its boxes are not scored")),
        }
        done += 1;
        if progress(done).is_continue() { Ok(()) } else { Err(Error::Cancelled) }
    })?;
    warnings.extend(batch.take_warnings());
    let mut scores = score(&names, &reported, chosen.threshold());
    if results != reported {
        scores.take_precision_from(score(&names, &results, chosen.threshold()));
    }
    Ok(Evaluation { scores, results, images: scored, warnings, reported, dataset })
}

/// Gives each of a frame's `detections` (best first) the highest threshold at which a detector reports it.
///
/// A box comes under its less likely classes only at a threshold below the model's.
pub(crate) fn demote_second_choices(detections: &mut [Detection], model_threshold: f32) {
    let mut seen = HashSet::new();
    for found in detections.iter_mut().filter(|found| !seen.insert(found.rect.edges().map(f32::to_bits))) {
        found.score = found.score.min(model_threshold.next_down());
    }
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
            result.detections.iter().map(|&Detection { class, score, rect, .. }| CocoResult {
                image_id: &image.id,
                category_id: &self.dataset.classes[class].id,
                bbox: [rect.x, rect.y, rect.w, rect.h],
                score,
            })
        });
        serde_json::to_string(&entries.collect::<Vec<_>>()).expect("every key is a string") + "\n"
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::{Class, Label};
    use crate::model::head::Head;

    #[test]
    fn f_and_count_error_count_what_a_detector_reports() {
        // Two classes that the model cannot tell apart, so that each box's second choice scores as well as its first.
        let mut parts = (*Model::open("face").unwrap().0).clone();
        (parts.classes, parts.threshold) = (vec!["first".into(), "second".into()], 0.05);
        (parts.heads.name, parts.proportions) = (Head::new(2), Vec::new());
        let model = Model::new(parts);
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/astronaut.jpg");
        let image = images::load(path).unwrap();
        let mut counts = Vec::new();
        for (threshold, only) in [(None, None), (Some(0.049), None), (None, Some("second"))] {
            let classes = Vec::from_iter(only.map(String::from));
            let options = Options { threshold, classes, min_size: Some(80.0), ..Options::default() };
            let found = Detector::new(&model, &options).unwrap().detect(&image).unwrap();
            let labels = found.iter().map(|&Detection { class, rect, .. }| Label { class, rect, ignore: false });
            let labels = labels.collect();
            let dataset = Dataset {
                classes: model.classes().iter().map(|name| Class { id: Id::Null, name: name.clone() }).collect(),
                images: vec![LabelledImage {
                    path: path.into(),
                    width: 512,
                    height: 512,
                    labels,
                    ..Default::default()
                }],
                ..Dataset::default()
            };
            let Evaluation { scores, results, reported, .. } = evaluate(&model, &options, &dataset).unwrap();
            let accepted = reported[0].detections.iter().filter(|found| found.score >= scores.threshold);
            assert_eq!(accepted.count(), found.len());
            assert!(found.is_empty() || (scores.overall.f, scores.overall.count_error) == (1.0, 0.0));
            assert!(results[0].detections.iter().any(|found| found.class == 1 && found.score > 0.05));
            counts.push(found.len());
        }
        assert!(counts[0] > 0 && counts[1] >= 2 * counts[0] && counts[2] == 0, "{counts:?}");
    }
}
