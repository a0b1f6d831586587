//! For a model of templates: each verified box starts a fit of its class's edges, which gives the pose and the score.

use std::collections::HashSet;
use std::ops::{Range, RangeInclusive};

use super::fusion::FUSION_IOU;
use super::pose::{Fit, Octaves};
use super::refine::{Candidate, only_class};
use crate::OrientedBox;
use crate::features::edges::MOST_REACH;
use crate::images::oriented::{rotate, wrap};
use crate::model::ServingModel;
use crate::model::template::EdgeModel;

/// The agreement that gets a score of one half, and the log odds for each unit more. A copy that is a quarter hidden
/// keeps more than that, and another part that shares some of its outline reaches less.
const EVEN_AGREEMENT: f32 = 0.45;
const SLOPE: f32 = 15.0;
/// A fit is given up if its coarsest octave agrees less than this at the first look; or in the end less than this, or
/// so much less than another way round.
const ASTRAY: f32 = 0.25;
const HOPELESS: f32 = 0.33;
const OUTCLASSED: f32 = 0.15;
/// A copy that agrees this well is settled. No fit starts from a box of which such copies cover this share.
const SETTLED: f32 = 0.6;
const COVERED: f32 = 0.7;
/// Boxes lead to the same fit if they are alike to within this share of their size, and so many degrees.
const SAME_PLACE: f32 = 0.08;
const SAME_DEGREES: f32 = 8.0;
/// A verified box may be this many times too large or too small for its copy.
const SIZE_ERROR: f32 = 1.15;
/// The reaches of the searches in the coarsest octave, before and after a first look at the agreement, and in each
/// finer one. A verified box is within three pixels there, and each octave leaves the next well under one.
const ROUGH: [usize; 2] = [MOST_REACH; 2];
const CLOSE: [usize; 2] = [2, 1];
const FINE: [usize; 2] = [1; 2];
/// A box may lie on a template any way round whose aspect ratio is within this factor of the box's.
const LIKE_SHAPE: f32 = 1.5;
/// A class that the naming head gives less than this share is not tried.
const LEAST_SHARE: f32 = 0.05;

/// The copies found so far, from left to right.
#[derive(Default)]
struct Copies(Vec<Candidate>);

impl Copies {
    fn first_right_of(&self, x: f32) -> usize {
        self.0.partition_point(|copy| copy.rect.centre()[0] < x)
    }

    /// Those of a like size that may overlap a box.
    fn near(&self, outline: OrientedBox) -> Range<usize> {
        let [x, _] = outline.centre();
        let reach = outline.bounds().w;
        self.first_right_of(x - reach)..self.first_right_of(x + reach)
    }

    /// Whether settled copies of a class leave too little of a box for another.
    fn cover(&self, outline: OrientedBox, class: u8) -> bool {
        let near = self.0[self.near(outline)].iter();
        let settled = near.filter(|copy| copy.log_odds > log_odds(SETTLED) && copy.top_classes[0].0 == class);
        settled.map(|copy| copy.outline().shared_area(&outline)).sum::<f32>() > COVERED * outline.area()
    }

    /// Keeps the best fit of each copy alone. A mean with worse ones, as fusion would take, could only spoil it.
    fn add(&mut self, copy: Candidate) {
        let near = self.near(copy.outline());
        let is_duplicate = |other: &Candidate| other.outline().iou(&copy.outline()) > FUSION_IOU;
        if !self.0[near.clone()].iter().any(|other| other.log_odds >= copy.log_odds && is_duplicate(other)) {
            self.0.extract_if(near, |other| is_duplicate(other)).for_each(drop);
            self.0.insert(self.first_right_of(copy.rect.centre()[0]), copy);
        }
    }
}

/// The same for boxes that lead to the same fit, but for those that fall on either side of a step.
fn rounded(start: OrientedBox) -> [i32; 4] {
    let size = (start.size().ln() / SAME_PLACE).round();
    let [x, y] = start.centre().map(|at| at / (SAME_PLACE * (size * SAME_PLACE).exp()));
    [x, y, size, wrap(start.angle, 90.0) / SAME_DEGREES].map(|steps| steps as i32)
}

/// Replaces the candidates with the copies that they lead to, whose size beside their template's lies in `scales`.
pub(in crate::detect) fn apply(
    model: &ServingModel,
    frame: &Octaves,
    scales: &RangeInclusive<f32>,
    candidates: &mut Vec<Candidate>,
) {
    let start_scales = scales.start() / SIZE_ERROR..=scales.end() * SIZE_ERROR;
    let mut tried = HashSet::new();
    let mut copies = Copies::default();
    Candidate::sort(candidates);
    for candidate in candidates.iter() {
        let start = candidate.outline();
        for (class, _) in candidate.top_classes.into_iter().filter(|&(_, share)| share >= LEAST_SHARE) {
            let template = &model.templates[usize::from(class)];
            let is_new = start_scales.contains(&template.scale(start)) && tried.insert((class, rounded(start)));
            if is_new
                && !copies.cover(start, class)
                && let Some((outline, agreement)) = best_fit(template, frame, start)
                && scales.contains(&template.scale(outline))
            {
                copies.add(Candidate {
                    rect: outline.unturned,
                    angle: outline.angle,
                    heading: rotate([1.0, 0.0], outline.angle),
                    log_odds: log_odds(agreement),
                    top_classes: only_class(class),
                    ..*candidate
                });
            }
        }
    }
    *candidates = copies.0;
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
            fit.refine(frame, 0, &ROUGH);
            if fit.agreement(frame, 0) >= ASTRAY {
                fit.refine(frame, 0, &CLOSE);
                fits.push((fit, fit.agreement(frame, 0)));
            }
        }
    }
    let least = fits.iter().map(|(_, agreement)| agreement - OUTCLASSED).fold(HOPELESS, f32::max);
    // The finest octave holds what differs from copy to copy, and the coarsest too little.
    let judged = template.octaves.len().min(2) - 1;
    let mut best: Option<(Fit, f32)> = None;
    for (mut fit, _) in fits.into_iter().filter(|&(_, agreement)| agreement >= least) {
        for index in 1..=judged {
            fit.refine(frame, index, &FINE);
        }
        let agreement = fit.agreement(frame, judged);
        if best.is_none_or(|(_, most)| agreement > most) {
            best = Some((fit, agreement));
        }
    }
    let (mut fit, agreement) = best?;
    for index in (judged + 1..template.octaves.len()).filter(|_| agreement >= HOPELESS) {
        fit.refine(frame, index, &FINE);
    }
    Some((fit.outline(), agreement))
}
