//! Running a model over a dataset.

use std::collections::HashSet;
use std::ops::ControlFlow;

use super::pairing::Pairing;
use super::scores::score_by_class;
use super::{Batch, ClassMap, Detect, ImageResult, Scores, score};
use crate::dataset::export::coco;
use crate::dataset::{Class, Label, LabelledImage};
use crate::model::fingerprint::Fingerprint;
use crate::{Backend, Dataset, Detection, Detector, Error, Model, Options, Result};

/// What a model found in a dataset, and how well it did.
pub struct Evaluation<'a> {
    /// The figures, for the dataset's classes as any [`ClassMap`] leaves them.
    pub scores: Scores,
    /// Each image's labels and detections, low scores included. Class indices are those of `scores`.
    pub results: Vec<ImageResult>,
    /// The image behind each of `results`. They are in order of id, and unreadable ones are left out.
    pub images: Vec<&'a LabelledImage>,
    /// How many of those the model has learned from, which flatters the figures. There is none if the model does
    /// not know its images, as one of format 1 does not.
    pub learned_images: Option<usize>,
    /// Images that were skipped or learned from, and classes that only one side has.
    pub warnings: Vec<String>,
    /// `results` without the second choices that a detector would not report.
    pub(super) reported: Vec<ImageResult>,
    pub(super) dataset: &'a Dataset,
    classes: Vec<Class>,
}

/// Detects in every image of `dataset` and scores the result. Classes are matched by name, in any
/// spelling that the label readers take for the same.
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
    progress: impl FnMut(usize) -> ControlFlow<()>,
) -> Result<Evaluation<'a>> {
    evaluate_mapped(model, options, dataset, &ClassMap::default(), progress)
}

/// Like [`evaluate_with`], where the model and the data have other names for some classes.
pub fn evaluate_mapped<'a>(
    model: &Model,
    options: &Options,
    dataset: &'a Dataset,
    map: &ClassMap,
    mut progress: impl FnMut(usize) -> ControlFlow<()>,
) -> Result<Evaluation<'a>> {
    dataset.check()?;
    let chosen = Detector::new(model, &Options { backend: Backend::Cpu, adapter: None, ..options.clone() })?;
    // Every class is detected, since only that shows which is a box's first choice.
    let everything = Options { threshold: Some(0.0), second_choices: true, classes: Vec::new(), ..options.clone() };
    let batch = Batch::new(model, &everything, Some(dataset.images.len()))?;
    let only = (!options.classes.is_empty()).then(|| Vec::from_iter(chosen.classes()));
    let Pairing { classes, of_data, of_model, mut warnings } =
        Pairing::new(model.classes(), &dataset.classes, map, only.as_deref())?;
    let names = Vec::from_iter(classes.iter().map(|class| class.name.clone()));
    let known = model.training().memory.as_ref().map_or(&[][..], |memory| &memory.fingerprints);
    let mut learned = 0;

    // pycocotools ranks equal scores by image id.
    let mut queue: Vec<_> = dataset.images.iter().collect();
    queue.sort_by_key(|image| (image.id.as_i64(), image.id.as_u64(), image.id.as_str()));
    let mut results = Vec::new();
    let mut reported = Vec::new();
    let mut scored = Vec::new();
    let mut done = 0;
    let look = |image: &LabelledImage, detect: Detect| {
        let frame = dataset.load(image)?;
        let own = Fingerprint::of(&image.path, &frame);
        Ok::<_, Error>((detect(&frame), known.iter().any(|known| known.matches(&own))))
    };
    let work = |image: &'a LabelledImage, detect: Detect| (image, look(image, detect));
    batch.run(queue.into_iter(), work, |(image, loaded)| {
        match loaded {
            Ok((found, is_learned)) => {
                let relabel = |label: &Label| Some(Label { class: of_data[label.class]?, ..*label });
                let result = |found: &[Detection]| ImageResult {
                    labels: image.labels.iter().filter_map(relabel).collect(),
                    detections: renumbered(found, &of_model),
                };
                learned += usize::from(is_learned);
                let found = found?;
                results.push(result(&found));
                reported.push(result(&if options.second_choices { found } else { first_choices(&found) }));
                scored.push(image);
            }
            Err(error) => warnings.push(format!("{error}; the image and its boxes are not scored")),
        }
        done += 1;
        if progress(done).is_continue() { Ok(()) } else { Err(Error::Cancelled) }
    })?;
    warnings.extend(batch.take_warnings());
    let learned_images = (!known.is_empty()).then_some(learned);
    if learned > 0 {
        warnings.push(learned_note(learned, scored.len()));
    }
    // Classes that are scored as one get the lowest of their thresholds.
    let of_classes = chosen.class_thresholds();
    let own =
        |class| of_model.iter().zip(&of_classes).filter(move |(place, _)| **place == Some(class)).map(|(_, &own)| own);
    let own = Vec::from_iter((0..names.len()).map(|class| own(class).reduce(f32::min).unwrap_or(chosen.threshold())));
    let scores = score_reported(&names, &results, &reported, chosen.threshold(), &own);
    Ok(Evaluation { scores, results, images: scored, learned_images, warnings, reported, dataset, classes })
}

/// Each box of a frame's `detections` (best first) under its likeliest class alone.
pub(crate) fn first_choices(detections: &[Detection]) -> Vec<Detection> {
    let mut seen = HashSet::new();
    detections.iter().copied().filter(|found| seen.insert(found.rect.edges().map(f32::to_bits))).collect()
}

/// AP and recall of all that was `found`, and the figures that depend on a threshold of what was `reported`.
pub(crate) fn score_reported(
    classes: &[String],
    found: &[ImageResult],
    reported: &[ImageResult],
    threshold: f32,
    class_thresholds: &[f32],
) -> Scores {
    let mut scores = score_by_class(classes, reported, threshold, class_thresholds);
    if found != reported {
        scores.take_precision_from(score(classes, found, threshold));
    }
    scores
}

/// Gives detections (best first) the classes at their `places`. Where that makes two choices for a box the same,
/// the better stays.
fn renumbered(detections: &[Detection], places: &[Option<usize>]) -> Vec<Detection> {
    let mut seen = HashSet::new();
    let placed = detections.iter().filter_map(|found| Some(Detection { class: places[found.class]?, ..*found }));
    placed.filter(|found| seen.insert((found.class, found.rect.edges().map(f32::to_bits)))).collect()
}

pub(super) fn learned_note(learned: usize, images: usize) -> String {
    format!("the model has learned from {learned} of these {images} images, so it will do worse on new ones")
}

impl Evaluation<'_> {
    /// The ways that [`coco_results`](Self::coco_results) can begin.
    pub const RESULTS_OPENINGS: [&'static str; 2] = ["[{\"image_id\":", "[]"];

    /// Every detection as a COCO results list, in JSON, with the dataset's image and category ids.
    pub fn coco_results(&self) -> String {
        let mut detections = Vec::new();
        for (image, result) in self.images.iter().zip(&self.results) {
            for found in &result.detections {
                let category_id = &self.classes[found.class].id;
                let annotation = coco::Annotation::detection(&image.id, category_id, found.rect, found.score);
                detections.push(annotation.turned(found.oriented()));
            }
        }
        coco::results(&detections)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::Id;
    use crate::images;
    use crate::model::head::Head;

    #[test]
    fn f_and_count_error_count_what_a_detector_reports() {
        // Two classes that the model cannot tell apart, so that each box's second choice scores as well as its first.
        let mut parts = Model::open("face").unwrap().serving().clone();
        parts.classes = vec!["first".into(), "second".into()];
        parts.set_threshold(0.05);
        parts.heads.name = Head::new(2);
        parts.proportions.clear();
        let model = Model::new(parts);
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/astronaut.jpg");
        let image = images::load(path).unwrap();
        let mut counts = Vec::new();
        for (second_choices, only) in [(false, None), (true, None), (false, Some("second"))] {
            let classes = Vec::from_iter(only.map(String::from));
            let options = Options { second_choices, classes, min_size: Some(80.0), ..Options::default() };
            let found = Detector::new(&model, &options).unwrap().detect(&image).unwrap();
            let labels = found.iter().map(|&Detection { class, rect, .. }| Label::new(class, rect));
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
