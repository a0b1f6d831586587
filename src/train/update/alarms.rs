//! Finds the false alarms in an update's own images, and how low the verifier must score them.

use std::fmt;
use std::path::Path;

use image::RgbImage;
use rayon::prelude::*;

use crate::dataset::{Label, LabelledImage};
use crate::detect::boxes::refine::Candidate;
use crate::detect::cpu::{verify, verify_peak};
use crate::eval::ImageResult;
use crate::features::window::BLANK;
use crate::model::ServingModel;
use crate::model::head::{MAX_SUMS, ONE};
use crate::model::memory::ReplayExample;
use crate::parallel::vectorised;
use crate::train::heads::mining::NEAR;
use crate::train::heads::replay;
use crate::train::progress::ProgressSpan;
use crate::train::validate;
use crate::{Dataset, Detector, Model, OrientedBox, Result};

/// Boxes that overlap by more than this may be merged into one detection, whose odds are at most the sum of theirs.
const POOLED: f32 = 0.6;
/// False boxes are taken this far below the threshold, in log odds, so that the next frame's stay below it too.
const MARGIN: f32 = 0.3;
/// A box this much further down adds next to nothing to a detection.
const NEGLIGIBLE: f32 = 3.0;
/// About the verifier's share in a box's log odds. The naming head has the rest.
const VERIFIER_SHARE: f32 = 0.6;

/// How many boxes a model reports in an update's images where there is no object.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FalseAlarms {
    /// With the old model.
    pub before: usize,
    /// With the updated one.
    pub after: usize,
}

impl fmt::Display for FalseAlarms {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "False alarms in the new images: {} before, {} after.", self.before, self.after)
    }
}

/// What a search found.
#[derive(Default)]
pub(super) struct Findings<'a> {
    pub false_alarms: usize,
    /// The image that has the most, if any has one.
    pub worst: Option<&'a Path>,
    /// The boxes behind those, and behind near misses, each with the most that the verifier may give it.
    pub ceilings: Vec<ReplayExample>,
    /// Of the images that have boxes.
    pub results: Vec<ImageResult>,
}

/// Searches `images` as `detect` would.
pub(super) fn search<'a>(
    model: &ServingModel,
    dataset: &Dataset,
    images: &[&'a LabelledImage],
    progress: ProgressSpan,
) -> Result<Findings<'a>> {
    let limit = model.calibration.log_odds(model.lowest_threshold()) - MARGIN;
    let near_miss = model.calibration.probability(limit);
    let model = Model::new(model.clone());
    let one = |detector: &mut Detector, image: &&LabelledImage| {
        progress.advance(1.0 / images.len() as f32)?;
        let pixels = dataset.load(image)?;
        let found = detector.detect(&pixels)?;
        let has_near_miss =
            found.iter().any(|found| found.score >= near_miss && is_false(found.outline(), &image.labels));
        let ceilings = if has_near_miss { ceilings(detector, &pixels, &image.labels, limit)? } else { Vec::new() };
        let false_alarms = found
            .iter()
            .filter(|found| {
                found.score >= model.class_thresholds()[found.class] && is_false(found.outline(), &image.labels)
            })
            .count();
        Ok((false_alarms, ceilings, found))
    };
    let each = images.par_iter().map_init(|| validate::detector(&model, false), one).collect::<Result<Vec<_>>>()?;
    let mut findings = Findings::default();
    let mut most = 0;
    for (image, (false_alarms, ceilings, detections)) in images.iter().zip(each) {
        if false_alarms > most {
            most = false_alarms;
            findings.worst = Some(&image.path);
        }
        findings.false_alarms += false_alarms;
        findings.ceilings.extend(ceilings);
        if !image.labels.is_empty() {
            findings.results.push(ImageResult { labels: image.labels.clone(), detections });
        }
    }
    Ok(findings)
}

/// Whether a box is clear of every object, and not in a region that is to be ignored.
fn is_false(found: OrientedBox, labels: &[Label]) -> bool {
    let covers = |label: &Label| label.ignore && label.outline().shared_area(&found) > 0.5 * found.area();
    labels.iter().all(|label| label.outline().iou(&found) < NEAR && !covers(label))
}

/// The logits at which no false boxes, however they are merged, have log odds above `limit`.
fn ceilings(detector: &mut Detector, pixels: &RgbImage, labels: &[Label], limit: f32) -> Result<Vec<ReplayExample>> {
    let mut boxes = Vec::new();
    detector.on_cpu(pixels.dimensions().into(), |model, cpu, plan| {
        let verifier = &model.heads.verify;
        let mut window = BLANK;
        let mut sums = [0; MAX_SUMS];
        cpu.revisit(model, &pixels.into(), plan, |cpu, tiles| {
            cpu.peaks(model, tiles);
            let layers = &cpu.layers[..tiles.len()];
            for mut peak in layers.iter().flat_map(|layer| &layer.peaks).copied() {
                if verifier.trees.is_empty()
                    || !vectorised!(simd => verify_peak(simd, model, tiles, layers, &mut peak, &mut window))
                {
                    continue;
                }
                verify::sum_last_heads(&model.heads, &window, &peak, &mut sums);
                let candidate = Candidate::new(model, tiles[peak.tile as usize].level, &peak, &sums);
                if candidate.log_odds > limit - NEGLIGIBLE && is_false(candidate.outline(), labels) {
                    boxes.push((candidate, replay::leaves(verifier, |place| window.as_flattened()[place])));
                }
            }
        });
    })?;
    let ceiling = |(own, leaves): &(Candidate, Vec<u8>)| {
        let pooled = boxes.iter().filter(|(other, _)| other.outline().iou(&own.outline()) > POOLED);
        let excess = pooled.map(|(other, _)| other.log_odds.exp()).sum::<f32>().ln() - limit;
        let logit = own.hypothesis.logit - (excess / VERIFIER_SHARE * ONE as f32) as i32;
        (excess > 0.0).then(|| ReplayExample { weight: 1.0, leaves: leaves.clone(), outputs: vec![logit] })
    };
    Ok(boxes.iter().filter_map(ceiling).collect())
}
