//! Which detection of a frame is which object. The surest cases are settled first, each by an optimal assignment.

use super::assignment::{Pair, assign};
use super::motion::{Forecast, Motion};
use super::neighbours::Neighbours;
use super::object::Object;
use super::plane::{Point, between, length};
use super::shift::{self, Ballot};
use super::thresholds::Thresholds;
use crate::{Detection, OrientedBox, Rect};

/// The cost, as a negative log-likelihood, at which a detection is rather another object. For an object that was just
/// seen it is over 3 standard deviations. A wider gate lets one that is hidden take its neighbour's box.
const GATE: f32 = 6.0;
/// The same under a trial motion, whose own doubt costs about 1. Only sure detections that nothing wants are tried.
const TRIAL_GATE: f32 = 7.0;
/// What a detection costs for each factor of e by which its score is under the threshold. Low scores so continue a
/// track only where they fit it well.
const LOW_SCORE_COST: f32 = 1.2;
/// What it costs to be of another class than the object. Look-alikes flicker, so that is not ruled out.
const OTHER_CLASS_COST: f32 = 2.0;
/// What it costs to lie so differently that the two boxes would share nothing, were they in one place. That keeps
/// crossed bolts apart, and costs a round part little whatever angle it is given.
const TURN_COST: f32 = 3.0;
/// How far an object may move in a frame before its velocity is known, in longer sides of its box.
const FIRST_STEP: f32 = 2.5;
/// How far objects may jump together, in the same unit. That is a fast part's step over a dropped frame.
const MAX_SHIFT: f32 = 4.0;
/// The most objects that vote on a shift. The time grows with their square.
const MAX_BALLOTS: usize = 16;
/// Boxes whose sides are further apart than this squared Mahalanobis distance do not vote for each other.
const MAX_MISFIT: f32 = 4.0;
/// What a shift of the scene costs, in votes for each side of a box that it is long. People in a row fit one by chance.
const SHIFT_COST: f32 = 0.33;
/// What it costs besides for each vote against it. Evenly spaced parts always fit a shift by their pitch.
const SHIFT_RESISTANCE: f32 = 0.7;
/// What a shared first step costs in the same unit, for each voter well inside the frame. On a belt that is full of
/// evenly spaced parts, the shortest step that fits is then taken.
const STEP_COST: f32 = 0.25;
/// Slower than this, in sizes of a box a second, is at rest: the speed is only jitter.
const LEAST_FLOW: f32 = 0.3;
/// An object may have swerved if it has been missed in no more frames than this. After more, it is probably hidden.
const SWERVE_MISSES: u32 = 1;

/// A motion to try for the object with this number.
type Trial = (usize, Motion);

/// One frame's detections, as objects claim them.
pub(super) struct Association<'a> {
    detections: &'a [Detection],
    neighbours: Neighbours,
    thresholds: &'a Thresholds,
    frame: Option<Rect>,
    /// The object of each detection, so far.
    pub owners: Vec<Option<usize>>,
}

impl<'a> Association<'a> {
    pub fn new(detections: &'a [Detection], thresholds: &'a Thresholds, frame: Option<Rect>) -> Self {
        let neighbours = Neighbours::new(detections.iter().map(|found| found.rect.centre()).enumerate());
        Self { detections, neighbours, thresholds, frame, owners: vec![None; detections.len()] }
    }

    /// How far the objects of known velocity all are from where they were expected, if several agree that they are.
    pub fn scene_shift(&self, objects: &[Object]) -> Option<Point> {
        let voters = voters(objects, true);
        let ballots = Vec::from_iter(voters.iter().map(|voter| self.ballot(voter, |_| 1.0)));
        let against = shift::votes(&ballots, [0.0; 2]);
        shift::elect(&ballots, against + 1.0, SHIFT_COST + SHIFT_RESISTANCE * against)
    }

    /// Gives detections to the objects of known velocity.
    pub fn continue_tracks(&mut self, objects: &[Object]) {
        let mut pairs = Vec::new();
        for (index, object) in objects.iter().enumerate().filter(|(_, object)| object.has_velocity()) {
            pairs.extend(self.pairs(index, object, &object.motion, GATE));
        }
        self.claim(&pairs);
    }

    /// Gives what is left to the objects that were seen once. On a belt, those may have come to where their neighbours
    /// were, so they first vote on a step that they share. A box at the edge has less need of one: it may be new.
    pub fn take_first_steps(&mut self, objects: &mut [Object]) {
        let voters = voters(objects, false);
        let ballots =
            Vec::from_iter(voters.iter().map(|voter| self.ballot(voter, |rect| 0.5 + self.depth(rect) / 2.0)));
        // A guess that came from moving neighbours takes more than one vote to overturn.
        let is_carried = |voter: &&Object| length(voter.motion.velocity()) > LEAST_FLOW * voter.sighting.rect.size();
        let least = shift::votes(&ballots, [0.0; 2]) + f32::from(voters.iter().any(is_carried));
        let cost = voters.iter().map(|voter| STEP_COST * self.depth(&voter.sighting.rect).powi(2)).sum();
        let step = shift::elect(&ballots, least, cost).unwrap_or_default();
        let new = self.unmatched(objects).filter(|(_, object)| !object.has_velocity());
        let trials = Vec::from_iter(new.map(|(index, object)| (index, object.stepped(step))));
        self.try_out(objects, &trials);
    }

    /// Finds the objects that move unlike all others: three boxes left over in three frames, evenly along a line.
    pub fn line_up_strays(&mut self, objects: &mut [Object]) {
        let strays = |misses| self.unmatched(objects).filter(move |(_, it)| !it.has_velocity() && it.misses == misses);
        let earlier = Neighbours::new(strays(1).map(|(index, object)| (index, object.sighting.rect.centre())));
        let mut trials = Vec::new();
        for (index, object) in strays(0) {
            let seen = object.sighting.rect;
            for first in earlier.within(seen.centre(), FIRST_STEP * seen.w.max(seen.h)) {
                trials.push((index, object.coming_from(&objects[first])));
            }
        }
        self.try_out(objects, &trials);
    }

    /// Gives the last detections to confirmed objects that were just seen close by, and must have turned or stopped.
    pub fn follow_swerves(&mut self, objects: &mut [Object]) {
        let recent = self.unmatched(objects).filter(|(_, it)| it.id.is_some() && it.misses <= SWERVE_MISSES);
        let trials = Vec::from_iter(recent.map(|(index, object)| (index, object.motion.swerved(object.age))));
        self.try_out(objects, &trials);
    }

    /// Assigns the sure detections under trial motions, of which an object may have several. It keeps the winning one.
    fn try_out(&mut self, objects: &mut [Object], trials: &[Trial]) {
        let mut tried = Vec::new();
        for (index, motion) in trials {
            let pairs = self.pairs(*index, &objects[*index], motion, TRIAL_GATE);
            let sure = pairs.filter(|pair| self.thresholds.is_sure(&self.detections[pair.detection]));
            tried.extend(sure.map(|pair| (pair, motion)));
        }
        let key = |pair: &Pair| (pair.object, pair.detection);
        tried.sort_by(|a, b| key(&a.0).cmp(&key(&b.0)).then(b.0.gain.total_cmp(&a.0.gain)));
        tried.dedup_by_key(|(pair, _)| key(pair));
        self.claim(&Vec::from_iter(tried.iter().map(|&(pair, _)| pair)));
        for (pair, &motion) in tried {
            if self.owners[pair.detection] == Some(pair.object) {
                objects[pair.object].motion = motion;
            }
        }
    }

    fn claim(&mut self, pairs: &[Pair]) {
        for pair in assign(pairs) {
            self.owners[pair.detection] = Some(pair.object);
        }
    }

    /// The objects that have no detection yet, with their numbers.
    fn unmatched<'o>(&self, objects: &'o [Object]) -> impl Iterator<Item = (usize, &'o Object)> + use<'o> {
        let mut is_matched = vec![false; objects.len()];
        for &owner in self.owners.iter().flatten() {
            is_matched[owner] = true;
        }
        objects.iter().enumerate().filter(move |&(index, _)| !is_matched[index])
    }

    /// The detections around `centre` that have no object yet, with their numbers.
    fn unclaimed(&self, centre: Point, reach: f32) -> impl Iterator<Item = (usize, &Detection)> {
        let free = self.neighbours.within(centre, reach).filter(|&index| self.owners[index].is_none());
        free.map(|index| (index, &self.detections[index]))
    }

    /// The unclaimed detections that may be object number `index`, if it moves by `motion`.
    fn pairs(&self, index: usize, object: &Object, motion: &Motion, gate: f32) -> impl Iterator<Item = Pair> {
        let expected = motion.expectation();
        self.unclaimed(expected.likeliest().centre, expected.reach(gate)).filter_map(move |(detection, found)| {
            let mut cost = expected.cost(&found.rect);
            if !self.thresholds.is_sure(found) {
                cost += LOW_SCORE_COST * (self.thresholds.of(found.class) / found.score).ln();
            }
            if found.class != object.class() {
                cost += OTHER_CLASS_COST;
            }
            if let (Some(seen), Some(before)) = (found.oriented(), object.sighting.angle) {
                cost += TURN_COST * (1.0 - seen.iou(&OrientedBox { angle: before, ..seen }));
            }
            (cost < gate).then_some(Pair { object: index, detection, gain: gate - cost })
        })
    }

    /// The ways from where `voter` is expected to the sure detections like it.
    fn ballot(&self, voter: &Object, weight: impl Fn(&Rect) -> f32) -> Ballot {
        let expected = voter.motion.expectation();
        let Forecast { centre, variance, .. } = expected.likeliest();
        let sides = voter.motion.sides();
        let mut choices = Vec::new();
        for (_, found) in self.unclaimed(centre, MAX_SHIFT * sides[0].max(sides[1])) {
            if self.thresholds.is_sure(found) && expected.sides.misfit(&found.rect) < MAX_MISFIT {
                choices.push((between(centre, found.rect.centre()), weight(&found.rect)));
            }
        }
        Ballot { variance, sides, choices }
    }

    /// How far inside the frame a box is: from 0 at the edge to 1 where it cannot just have come in.
    fn depth(&self, rect: &Rect) -> f32 {
        let Some(frame) = self.frame else { return 1.0 };
        let [x, y] = rect.centre();
        let sides = [x.min(frame.w - x) / rect.w, y.min(frame.h - y) / rect.h];
        sides.map(|sides| (sides / MAX_SHIFT).clamp(0.0, 1.0)).iter().product()
    }
}

/// An even sample of the objects that were in the last frame, and that have a velocity or do not.
fn voters(objects: &[Object], has_velocity: bool) -> Vec<&Object> {
    let all = Vec::from_iter(objects.iter().filter(|it| it.misses == 0 && it.has_velocity() == has_velocity));
    all.iter().copied().step_by(all.len().div_ceil(MAX_BALLOTS).max(1)).collect()
}
