//! Merges the candidates of one object into one detection.

use std::cmp::Reverse;

use super::context;
use super::refine::{Candidate, GUESSES};
use crate::model::{Parts, log_odds, sigmoid};
use crate::{Detection, Rect};

/// A candidate that overlaps a better one by more than this is averaged into it.
pub(crate) const SAME_BOX: f32 = 0.65;
/// One that overlaps it less, but by more than this, loses [`PENALTY`] of its log odds for each unit of the excess.
const APART: f32 = 0.3;
const PENALTY: f32 = 6.7;
/// A merged candidate adds to the leader's odds in proportion to this power of its own.
const SHARPNESS: f32 = 1.2;
/// A class less likely than this is not reported for a box.
const LEAST_GUESS: f32 = 0.02;

pub(crate) struct Merged {
    pub detection: Detection,
    /// How many classes are likelier for this box.
    pub rank: usize,
    /// The index of its best candidate.
    pub leader: usize,
}

/// Working memory, kept from frame to frame.
#[derive(Default)]
pub(crate) struct Suppressor {
    /// Each candidate's centre and index, from left to right.
    by_x: Vec<(f32, u32)>,
    merged: Vec<bool>,
    /// How much each candidate loses for overlapping a better detection.
    penalty: Vec<f32>,
    classes: Vec<f32>,
    angles: Vec<f32>,
    detections: Vec<Merged>,
}

/// The place of the first of the greatest.
fn likeliest(shares: &[f32]) -> usize {
    (0..shares.len()).rev().max_by(|&a, &b| shares[a].total_cmp(&shares[b])).unwrap_or(0)
}

impl Suppressor {
    /// Returns the detections, best first. It reorders `candidates`.
    pub fn run(&mut self, model: &Parts, frame: Rect, candidates: &mut [Candidate]) -> &[Merged] {
        self.detections.clear();
        Candidate::sort(candidates);
        self.by_x.clear();
        self.by_x.extend((0..).zip(candidates.iter()).map(|(index, candidate)| (candidate.rect.centre()[0], index)));
        self.by_x.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        self.penalty.clear();
        self.penalty.resize(candidates.len(), 0.0);
        self.merged.clear();
        self.merged.resize(candidates.len(), false);
        let angles = model.spec.angles();
        self.angles.resize(angles, 0.0);
        self.classes.resize(model.classes.len(), 0.0);
        for (index, leader) in candidates.iter().enumerate() {
            if self.merged[index] {
                continue;
            }
            let (mut edges, mut total, mut support) = ([0.0; 4], 0.0, 0.0);
            self.angles.fill(0.0);
            self.classes.fill(0.0);
            let [x, _] = leader.rect.centre();
            let first = self.by_x.partition_point(|&(centre, _)| centre < x - leader.rect.w);
            for &(_, other) in self.by_x[first..].iter().take_while(|&&(centre, _)| centre <= x + leader.rect.w) {
                let (member, merged) = (&candidates[other as usize], &mut self.merged[other as usize]);
                let overlap = if *merged { 0.0 } else { leader.rect.iou(&member.rect) };
                let penalty = &mut self.penalty[other as usize];
                if overlap <= SAME_BOX {
                    *penalty = penalty.max(PENALTY * (overlap - APART));
                } else {
                    *merged = true;

                    let weight = sigmoid(member.log_odds).max(1e-6);
                    total += weight;
                    support += ((member.log_odds - leader.log_odds) * SHARPNESS).exp();
                    for (sum, edge) in edges.iter_mut().zip(member.rect.edges()) {
                        *sum += weight * edge;
                    }
                    for (name, probability) in member.guesses {
                        self.classes[usize::from(name) / angles] += weight * probability;
                        self.angles[usize::from(name) % angles] += weight * probability;
                    }
                }
            }
            let rect = Rect::from_edges(edges.map(|sum| sum / total)).intersection(&frame);
            if total == 0.0 || rect.area() <= 0.0 {
                continue;
            }
            let object = leader.log_odds - self.penalty[index] + support.ln();
            let angle = model.spec.planes[likeliest(&self.angles)].angle.map(f32::from);
            for rank in 0..GUESSES.min(self.classes.len()) {
                let class = likeliest(&self.classes);
                let share = std::mem::take(&mut self.classes[class]) / total;
                if rank > 0 && share < LEAST_GUESS {
                    break;
                }
                let detection = Detection { class, score: sigmoid(object) * share, rect, angle };
                self.detections.push(Merged { detection, rank, leader: index });
            }
        }
        context::apply(&model.proportions, frame, &mut self.detections);
        for Merged { detection, .. } in &mut self.detections {
            detection.score = model.calibration.probability(log_odds(detection.score));
        }
        let order = |merged: &Merged| (Reverse(merged.detection.score.to_bits()), merged.leader, merged.rank);
        self.detections.sort_unstable_by_key(order);
        &self.detections
    }
}
