//! For a model of templates: each verified box starts a fit of its class's edges, which gives the pose and the score.

use super::fusion::FUSION_IOU;
use super::pose::{Fit, Octaves};
use super::refine::Candidate;
use crate::OrientedBox;
use crate::images::oriented::{rotate, turn_between};
use crate::model::ServingModel;
use crate::model::template::EdgeModel;

/// The agreement that gets a score of one half, and the log odds for each unit more. A copy that is a quarter hidden
/// keeps more than that, and another part that shares some of its outline reaches less.
const EVEN_AGREEMENT: f32 = 0.55;
const SLOPE: f32 = 15.0;
/// A fit is given up if its coarsest octave agrees less than this, or so much less than another way round.
const HOPELESS: f32 = 0.35;
const OUTCLASSED: f32 = 0.15;
/// A copy that agrees this well is settled. No fit starts from a box of which such copies cover this share.
const SETTLED: f32 = 0.7;
const COVERED: f32 = 0.7;
/// Boxes with this IoU that are within so many degrees lead to the same fit.
const SAME_IOU: f32 = 0.8;
const SAME_DEGREES: f32 = 6.0;
/// A box may lie on a template any way round whose aspect ratio is within this factor of the box's.
const LIKE_SHAPE: f32 = 1.5;
/// A class that the naming head gives less than this share is not tried.
const LEAST_SHARE: f32 = 0.05;

/// Replaces the candidates with the copies that they lead to, one for each.
pub(in crate::detect) fn apply(model: &ServingModel, frame: &Octaves, candidates: &mut Vec<Candidate>) {
    Candidate::sort(candidates);
    let mut tried = Vec::<OrientedBox>::new();
    let mut copies = Vec::<Candidate>::new();
    for candidate in candidates.iter() {
        let start = candidate.outline();
        let is_settled = |copy: &&Candidate| {
            copy.log_odds > log_odds(SETTLED) && copy.top_classes[0].0 == candidate.top_classes[0].0
        };
        let covered: f32 = copies.iter().filter(is_settled).map(|copy| copy.outline().shared_area(&start)).sum();
        let is_same = |other: &OrientedBox| {
            other.iou(&start) > SAME_IOU && turn_between(other.angle, start.angle, 90.0).abs() < SAME_DEGREES
        };
        if covered > COVERED * start.area() || tried.iter().any(is_same) {
            continue;
        }
        tried.push(start);
        for (class, _) in candidate.top_classes.into_iter().filter(|&(_, share)| share >= LEAST_SHARE) {
            let Some((outline, agreement)) = best_fit(&model.templates[usize::from(class)], frame, start) else {
                continue;
            };
            // A mean with a worse fit would only spoil the best, so fusion is left nothing to merge.
            let is_duplicate = |other: &Candidate| other.outline().iou(&outline) > FUSION_IOU;
            if copies.iter().any(|other| other.log_odds >= log_odds(agreement) && is_duplicate(other)) {
                continue;
            }
            copies.retain(|other| !is_duplicate(other));
            copies.push(Candidate {
                rect: outline.unturned,
                angle: outline.angle,
                heading: rotate([1.0, 0.0], outline.angle),
                log_odds: log_odds(agreement),
                top_classes: std::array::from_fn(|rank| (class, f32::from(rank == 0))),
                ..*candidate
            });
        }
    }
    *candidates = copies;
}

fn log_odds(agreement: f32) -> f32 {
    SLOPE * (agreement - EVEN_AGREEMENT)
}

/// The box and agreement of the best fit from a box, whichever way round the template lies on it.
fn best_fit(template: &EdgeModel, frame: &Octaves, start: OrientedBox) -> Option<(OrientedBox, f32)> {
    let aspect = |[w, h]: [f32; 2]| (w / h).ln();
    let mut fits = Vec::new();
    for way in [0.0, 90.0, 180.0, 270.0].map(|turn| start.facing(start.angle + turn)) {
        let [own, wanted] = [way.sides(), template.sides].map(aspect);
        if own * wanted >= 0.0 || (own - wanted).abs() < LIKE_SHAPE.ln() {
            let mut fit = Fit::new(template, way);
            fit.refine(frame, 0);
            fits.push((fit, fit.agreement(frame, 0)));
        }
    }
    let least = fits.iter().map(|(_, agreement)| agreement - OUTCLASSED).fold(HOPELESS, f32::max);
    // The finest octave holds what differs from copy to copy, and the coarsest too little.
    let judged = template.octaves.len().min(2) - 1;
    let mut best: Option<(Fit, f32)> = None;
    for (mut fit, _) in fits.into_iter().filter(|&(_, agreement)| agreement >= least) {
        for index in 1..=judged {
            fit.refine(frame, index);
        }
        let agreement = fit.agreement(frame, judged);
        if best.is_none_or(|(_, most)| agreement > most) {
            best = Some((fit, agreement));
        }
    }
    let (mut fit, agreement) = best?;
    for index in (judged + 1..template.octaves.len()).filter(|_| agreement >= HOPELESS) {
        fit.refine(frame, index);
    }
    Some((fit.outline(), agreement))
}
