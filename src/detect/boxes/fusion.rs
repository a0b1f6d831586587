//! Non-maximum suppression, by weighted box fusion: the candidates of one object become one detection.

use super::detail;
use super::refine::{Candidate, TOP_CLASSES};
use crate::images::oriented::{direction, turn_between};
use crate::model::{Orientation, ServingModel, sigmoid};
use crate::{Detection, Frame, OrientedBox, Rect};

/// A candidate whose IoU with a better one is above this is averaged into it.
pub(crate) const FUSION_IOU: f32 = 0.65;
/// One with a lower IoU, but above this, may be a neighbour. It stays, and loses some of its score, as in soft NMS.
const PENALTY_IOU: f32 = 0.3;
/// A box that shares at most this of the larger one's area has an IoU safely under that.
const UNRELATED: f32 = 0.99 * PENALTY_IOU;
/// The log odds that it loses for each unit of IoU above that: about 2.3 at the point of fusion.
const PENALTY: f32 = 6.7;
/// A fused candidate adds to the leader's odds in proportion to this power of its own, so weak ones add little.
const SHARPNESS: f32 = 1.2;
/// The least weight of a candidate in a mean, which keeps a group of hopeless ones from dividing by zero.
const LEAST_WEIGHT: f32 = 1e-6;
/// A second choice less likely than this is noise, and is dropped.
const LEAST_SHARE: f32 = 0.02;

/// A box under one of its classes. Its score is not yet calibrated when it leaves [`Fusion`].
pub(crate) struct Fused {
    pub detection: Detection,
    /// How many classes are likelier for this box.
    pub rank: usize,
    /// The index of its best candidate.
    pub leader: usize,
}

/// Weighted sums over the candidates of one object.
#[derive(Default)]
struct Group {
    weight: f32,
    edges: [f32; 4],
    /// How far they are turned from the leader, in degrees.
    turn: f32,
    heading: [f32; 2],
    /// Their odds together, as a multiple of the leader's.
    odds_ratio: f32,
    classes: Vec<f32>,
    angles: Vec<f32>,
}

impl Group {
    fn clear(&mut self) {
        self.weight = 0.0;
        self.edges = [0.0; 4];
        self.turn = 0.0;
        self.heading = [0.0; 2];
        self.odds_ratio = 0.0;
        self.classes.fill(0.0);
        self.angles.fill(0.0);
    }

    fn add(&mut self, member: &Candidate, leader: &Candidate) {
        let weight = sigmoid(member.log_odds).max(LEAST_WEIGHT);
        self.weight += weight;
        self.odds_ratio += ((member.log_odds - leader.log_odds) * SHARPNESS).exp();
        let mut outline = member.outline();
        if member.angle != leader.angle {
            outline = outline.facing(leader.angle);
            self.turn += weight * turn_between(leader.angle, outline.angle, 360.0);
        }
        self.heading = [0, 1].map(|axis| self.heading[axis] + weight * member.heading[axis]);
        for (sum, edge) in self.edges.iter_mut().zip(outline.unturned.edges()) {
            *sum += weight * edge;
        }
        let angles = self.angles.len();
        for (output, probability) in member.top_classes {
            self.classes[usize::from(output) / angles] += weight * probability;
            self.angles[usize::from(output) % angles] += weight * probability;
        }
    }
}

/// The place of the first of the greatest.
fn argmax(shares: &[f32]) -> usize {
    (0..shares.len()).rev().max_by(|&a, &b| shares[a].total_cmp(&shares[b])).unwrap_or(0)
}

/// What the search for a leader's neighbours reads of a candidate.
struct Placed {
    centre_x: f32,
    index: u32,
    bounds: Rect,
    area: f32,
}

pub(super) struct Fusion<'a> {
    model: &'a ServingModel,
    frame: Rect,
    /// The frame's own, unless it is a texture.
    pixels: Option<Frame<'a>>,
    /// The best first.
    candidates: &'a [Candidate],
    /// From left to right.
    by_x: Vec<Placed>,
    is_fused: Vec<bool>,
    /// The log odds that each candidate loses for overlapping a better detection.
    penalties: Vec<f32>,
}

impl<'a> Fusion<'a> {
    /// It sorts `candidates`.
    pub fn new(
        model: &'a ServingModel,
        frame: Rect,
        pixels: Option<Frame<'a>>,
        candidates: &'a mut [Candidate],
    ) -> Self {
        Candidate::sort(candidates);
        let place = |(own, index): (&Candidate, u32)| Placed {
            centre_x: own.rect.centre()[0],
            index,
            bounds: own.outline().bounds(),
            area: own.rect.area(),
        };
        let mut by_x = Vec::from_iter(candidates.iter().zip(0..).map(place));
        by_x.sort_unstable_by(|a, b| a.centre_x.total_cmp(&b.centre_x).then(a.index.cmp(&b.index)));
        let count = candidates.len();
        Self { model, frame, pixels, candidates, by_x, is_fused: vec![false; count], penalties: vec![0.0; count] }
    }

    /// The classes of one box follow each other, the likeliest first.
    pub fn run(mut self) -> Vec<Fused> {
        let classes = vec![0.0; self.model.classes.len()];
        let mut group = Group { classes, angles: vec![0.0; self.model.spec.angles()], ..Group::default() };
        let mut fused = Vec::new();
        for leader in 0..self.candidates.len() {
            if !self.is_fused[leader] {
                self.gather(leader, &mut group);
                self.report(leader, &mut group, &mut fused);
            }
        }
        fused
    }

    /// Fills `group` with a leader's duplicates, and penalises its other neighbours.
    fn gather(&mut self, leader: usize, group: &mut Group) {
        let leader = &self.candidates[leader];
        let [x, _] = leader.rect.centre();
        let outline = leader.outline();
        let bounds = outline.bounds();
        let first = self.by_x.partition_point(|other| other.centre_x < x - bounds.w);
        let class_of = |candidate: &Candidate| usize::from(candidate.top_classes[0].0) / self.model.spec.angles();
        group.clear();
        for other in self.by_x[first..].iter().take_while(|other| other.centre_x <= x + bounds.w) {
            // Most are far above or below, or of another size.
            if bounds.intersection(&other.bounds).area() <= UNRELATED * outline.area().max(other.area) {
                continue;
            }
            let index = other.index as usize;
            let member = &self.candidates[index];
            let competes = self.model.scoring.classes_compete || class_of(member) == class_of(leader);
            let iou = if competes && !self.is_fused[index] { outline.iou(&member.outline()) } else { 0.0 };
            if iou > FUSION_IOU {
                self.is_fused[index] = true;
                group.add(member, leader);
            } else {
                self.penalties[index] = self.penalties[index].max(PENALTY * (iou - PENALTY_IOU));
            }
        }
    }

    /// A group's box, with no class or score yet. Only an upright one is cut to the frame.
    fn mean_box(&self, leader: usize, group: &Group) -> Detection {
        let unturned = Rect::from_edges(group.edges.map(|sum| sum / group.weight));
        let mean = OrientedBox { unturned, angle: self.candidates[leader].angle + group.turn / group.weight };
        match self.model.spec.orientation {
            Orientation::HalfTurn => Detection::turned(0, 0.0, mean.lengthwise()),
            Orientation::FullTurn => Detection::turned(0, 0.0, mean.facing(direction(group.heading))),
            Orientation::Upright => {
                let angle = self.model.spec.planes[argmax(&group.angles)].angle.map(f32::from);
                Detection { angle, ..Detection::new(0, 0.0, unturned.intersection(&self.frame)) }
            }
        }
    }

    /// Adds a group's mean box to `fused`, under each of its likeliest classes.
    fn report(&self, leader: usize, group: &mut Group, fused: &mut Vec<Fused>) {
        let mean = self.mean_box(leader, group);
        let rect = mean.rect;
        if group.weight == 0.0 || rect.area() <= 0.0 {
            return;
        }
        let objectness = sigmoid(self.candidates[leader].log_odds - self.penalties[leader] + group.odds_ratio.ln());
        for share in &mut group.classes {
            *share /= group.weight;
        }
        if let Some((detail, pixels)) = self.model.detail.as_ref().zip(self.pixels) {
            detail::rename(detail, &pixels, rect, objectness, &mut group.classes);
        }
        for rank in 0..TOP_CLASSES.min(group.classes.len()) {
            let class = argmax(&group.classes);
            let share = std::mem::take(&mut group.classes[class]);
            if rank > 0 && share < LEAST_SHARE {
                break;
            }
            fused.push(Fused { detection: Detection { class, score: objectness * share, ..mean }, rank, leader });
        }
    }
}
