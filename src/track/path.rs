//! The way that an object's centre goes, as the steps that lines and zones count by.
//!
//! A detector finds an object only once most of it is in view, and a fast one covers the last stretch between two
//! frames. So a path that begins or ends at the frame's edge is drawn on to the outside.

use super::plane::{Point, Segment, between, length_in, moved};
use crate::Rect;

/// An object has a heading once it has moved this many sides of its box, which is well past a detector's jitter.
const STRIDE: f32 = 0.5;
/// An object is at the edge if its heading takes its centre outside within this many sides of its box, and the
/// distance that it goes in [`UNSEEN_FRAMES`].
const EDGE_REACH: f32 = 1.25;
/// The frame in which it is outside, and two in which the detector may have missed it.
const UNSEEN_FRAMES: f32 = 3.0;
/// A centre is clear of a line when it is this many sides of its box away. Jitter does not take it so far.
const CLEARANCE: f32 = 0.25;

/// Where an object was at one time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Waypoint {
    pub centre: Point,
    pub sides: [f32; 2],
    pub time: f64,
}

impl Waypoint {
    pub fn new(rect: &Rect, time: f64) -> Self {
        Self { centre: rect.centre(), sides: [rect.w, rect.h], time }
    }

    pub fn is_clear_of(&self, segment: &Segment) -> bool {
        length_in(self.sides, segment.offset(self.centre)) >= CLEARANCE
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Leg {
    /// From outside the frame to where it was first seen. This comes late, once it has a heading.
    Entry,
    /// From one sighting to the next.
    Seen,
    /// From the last sighting to outside the frame, or to nowhere if it vanished. No step follows.
    Last,
}

/// A straight piece of one track's path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Step {
    pub id: u64,
    pub class: usize,
    pub leg: Leg,
    pub from: Waypoint,
    pub to: Waypoint,
}

impl Step {
    pub fn segment(&self) -> Segment {
        Segment { from: self.from.centre, to: self.to.centre }
    }

    /// The time at a share of the way, from 0 to 1.
    pub fn time_at(&self, share: f32) -> f64 {
        self.from.time + f64::from(share) * (self.to.time - self.from.time)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Path {
    /// The last waypoint that a step has reached, and those after it.
    pending: Vec<Waypoint>,
    /// Where its present stride began.
    anchor: Waypoint,
    /// Its velocity over the last whole stride, in pixels a second.
    heading: Option<Point>,
    /// Whether its first stride is still to tell if it came in from outside.
    may_have_entered: bool,
}

impl Path {
    pub fn new(start: Waypoint, may_have_entered: bool) -> Self {
        Self { pending: vec![start], anchor: start, heading: None, may_have_entered }
    }

    pub fn extend(&mut self, waypoint: Waypoint) {
        self.pending.push(waypoint);
    }

    /// Gives `step` each piece that it has not had yet. `period` is the usual time between frames.
    pub fn advance(&mut self, frame: Option<Rect>, period: f32, mut step: impl FnMut(Leg, Waypoint, Waypoint)) {
        for &[from, to] in self.pending.array_windows() {
            let stride = between(self.anchor.centre, to.centre);
            if length_in(to.sides, stride) >= STRIDE {
                let heading = moved([0.0; 2], stride, 1.0 / ((to.time - self.anchor.time) as f32).max(period));
                if std::mem::take(&mut self.may_have_entered)
                    && let Some(outside) = outside(self.anchor, heading, -1.0, frame, period)
                {
                    step(Leg::Entry, outside, self.anchor);
                }
                self.heading = Some(heading);
                self.anchor = to;
            }
            step(Leg::Seen, from, to);
        }
        self.pending.drain(..self.pending.len() - 1);
    }

    /// Where it was last seen.
    pub fn last(&self) -> Waypoint {
        self.pending[self.pending.len() - 1]
    }

    /// Where it would leave the frame, if it was last at the edge and heading out.
    pub fn way_out(&self, frame: Option<Rect>, period: f32) -> Option<Waypoint> {
        outside(self.last(), self.heading?, 1.0, frame, period)
    }
}

/// Where `velocity` takes an object at the edge, forwards in time if `sense` is 1 and backwards if it is -1.
fn outside(from: Waypoint, velocity: Point, sense: f32, frame: Option<Rect>, period: f32) -> Option<Waypoint> {
    let seconds = sense * (EDGE_REACH / length_in(from.sides, velocity) + UNSEEN_FRAMES * period);
    let centre = moved(from.centre, velocity, seconds);
    // All that is known of the time is that the next frame did not show it.
    let time = from.time + f64::from(sense * period);
    (!frame?.contains(centre)).then_some(Waypoint { centre, time, ..from })
}
