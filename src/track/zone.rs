//! Counting and timing the objects that visit a polygon.

use std::collections::BTreeMap;

use super::Tracks;
use super::path::{Leg, Step};
use super::plane::Segment;
use crate::{Detection, Error, Result};

/// An object's stay in a [`Zone`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Visit {
    /// Its track.
    pub id: u64,
    /// The track's class when it came in.
    pub class: usize,
    /// When its centre came in, in seconds.
    pub start: f64,
    /// When its centre was last inside.
    pub end: f64,
}

impl Visit {
    /// Its length.
    pub fn seconds(&self) -> f64 {
        self.end - self.start
    }
}

/// The start or the end of a [`Visit`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ZoneEvent {
    /// An object came in, or was first seen inside.
    Enter(Visit),
    /// It left, or its track ended inside.
    Exit(Visit),
}

/// Counts the objects whose centre is in a polygon, and times their visits.
///
/// An object that wavers on the outline makes one visit, which is over once it is a quarter of its box outside.
/// One that passes through between two frames makes a visit too.
#[derive(Clone, Debug)]
pub struct Zone {
    corners: Vec<[f32; 2]>,
    /// The visits that are not over, by track.
    open: BTreeMap<u64, Visit>,
    /// By class.
    tallies: BTreeMap<usize, Tally>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    entries: u64,
    exits: u64,
    /// The length of the visits that are over.
    seconds: f64,
}

impl Zone {
    /// A zone with these corners in order around it, each as x and y in pixels. It need not be convex.
    pub fn new(corners: &[[f32; 2]]) -> Result<Self> {
        let mut corners = corners.to_vec();
        corners.dedup();
        // Some tools close a polygon by repeating its first corner.
        if corners.len() > 1 && corners.first() == corners.last() {
            corners.pop();
        }
        let zone = Self { corners, open: BTreeMap::new(), tallies: BTreeMap::new() };
        let is_finite = zone.corners.as_flattened().iter().all(|value| value.is_finite());
        if !is_finite || !zone.edges().any(|edge| zone.corners.iter().any(|&corner| edge.turn(corner) != 0.0)) {
            return Err(Error::Invalid("a zone needs three or more corners that are not in one line".into()));
        }
        let cut = |a: &Segment, b: &Segment| a.turn(b.from) * a.turn(b.to) < 0.0;
        if zone.edges().any(|a| zone.edges().any(|b| cut(&a, &b) && cut(&b, &a))) {
            return Err(Error::Invalid("a zone's outline may not cross itself; give its corners in order".into()));
        }
        Ok(zone)
    }

    /// Its corners, in order.
    pub fn points(&self) -> &[[f32; 2]] {
        &self.corners
    }

    /// Whether a detection's centre is inside. This needs no tracks, and serves still images.
    pub fn contains(&self, detection: &Detection) -> bool {
        self.encloses(detection.rect.centre())
    }

    /// How many objects of a class are among `detections` and inside.
    pub fn occupancy<'a>(&self, class: usize, detections: impl IntoIterator<Item = &'a Detection>) -> usize {
        detections.into_iter().filter(|found| found.class == class && self.contains(found)).count()
    }

    /// How many visits objects of a class have begun.
    pub fn visits(&self, class: usize) -> u64 {
        self.tallies.get(&class).map_or(0, |tally| tally.entries)
    }

    /// The mean length of those that are over, in seconds, if any is.
    pub fn mean_seconds(&self, class: usize) -> Option<f64> {
        self.tallies.get(&class).filter(|tally| tally.exits > 0).map(|tally| tally.seconds / tally.exits as f64)
    }

    /// The visits that are not over, with their lengths so far.
    pub fn open_visits(&self) -> impl Iterator<Item = Visit> {
        self.open.values().copied()
    }

    /// Takes one frame's tracks, and gives what happened. It needs every result of one tracker, in order.
    pub fn update(&mut self, tracks: &Tracks) -> Vec<ZoneEvent> {
        let mut events = Vec::new();
        for step in &tracks.steps {
            self.follow(step, &mut events);
        }
        events
    }

    fn follow(&mut self, step: &Step, events: &mut Vec<ZoneEvent>) {
        let Step { id, class, leg, to, .. } = *step;
        // An entry comes after the steps that follow it, so it tells only of a zone that was passed unseen.
        if leg == Leg::Entry && (self.open.contains_key(&id) || self.encloses(to.centre)) {
            return;
        }
        if let Some([start, end]) = self.part_inside(step) {
            let visit = self.open.entry(id).or_insert_with(|| {
                let visit = Visit { id, class, start, end: start };
                self.tallies.entry(class).or_default().entries += 1;
                events.push(ZoneEvent::Enter(visit));
                visit
            });
            visit.end = end;
        }
        let Some(&visit) = self.open.get(&id) else { return };
        if leg != Leg::Seen || (!self.encloses(to.centre) && self.edges().all(|edge| to.is_clear_of(&edge))) {
            self.open.remove(&id);
            let tally = self.tallies.entry(visit.class).or_default();
            tally.exits += 1;
            tally.seconds += visit.seconds();
            events.push(ZoneEvent::Exit(visit));
        }
    }

    /// The first and the last time at which a step is inside, if it ever is.
    fn part_inside(&self, step: &Step) -> Option<[f64; 2]> {
        let ends = [(0.0, step.from), (1.0, step.to)];
        let ends = ends.into_iter().filter(|(_, end)| self.encloses(end.centre)).map(|(share, _)| share);
        let shares = ends.chain(self.edges().filter_map(|edge| edge.crossed_by(step.segment())));
        let span = shares.map(|share| [share; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        span.map(|span| span.map(|share| step.time_at(share)))
    }

    /// By the even-odd rule. Of two zones that share an edge, one has the points on it.
    fn encloses(&self, point: [f32; 2]) -> bool {
        let mut inside = false;
        for edge in self.edges() {
            let [from_below, to_below] = [edge.from, edge.to].map(|end| end[1] > point[1]);
            let downwards = if to_below { edge } else { Segment { from: edge.to, to: edge.from } };
            inside ^= from_below != to_below && downwards.side(point);
        }
        inside
    }

    fn edges(&self) -> impl Iterator<Item = Segment> {
        let next = self.corners.iter().cycle().skip(1);
        self.corners.iter().zip(next).map(|(&from, &to)| Segment { from, to })
    }
}
