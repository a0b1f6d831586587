//! Counting the objects that cross a line.

use std::collections::HashMap;

use super::Tracks;
use super::path::{Leg, Step};
use super::plane::{Segment, between, moved};
use crate::{Error, Result};

/// Which way a line is crossed, as the picture shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// Towards smaller x, over a line that is more upright than level.
    Left,
    /// Towards greater x, over such a line.
    Right,
    /// Towards smaller y, over any other line.
    Up,
    /// Towards greater y, over any other line.
    Down,
}

impl Direction {
    /// `left`, `right`, `up` or `down`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Left => "left",
            Self::Right => "right",
            Self::Up => "up",
            Self::Down => "down",
        }
    }
}

/// An object's centre going over a [`Line`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Crossing {
    /// Its track.
    pub id: u64,
    /// The track's class at the time.
    pub class: usize,
    /// Which way it went.
    pub direction: Direction,
    /// When it was on the line, in seconds. That lies between two frames.
    pub time: f64,
}

/// Counts the objects whose centre crosses a segment, by class and direction.
///
/// An object that wavers on the line counts once. It counts as going back only when it is a quarter of its box past.
#[derive(Clone, Debug)]
pub struct Line {
    segment: Segment,
    counts: HashMap<(usize, Direction), u64>,
    /// One for each track that has not ended.
    approaches: HashMap<u64, Approach>,
}

/// How one object stands to the line.
#[derive(Clone, Copy, Debug)]
struct Approach {
    /// The side that it counts as being on.
    side: bool,
    /// Whether it counts as soon as it is over, and not only once it is clear, as when it first comes from afar.
    is_primed: bool,
    has_crossed: bool,
    /// When it last changed sides, if that was through the segment and not around an end.
    crossed_at: Option<f64>,
}

impl Line {
    /// A line between two points, each as x and y in pixels. Their order does not matter.
    pub fn new(from: [f32; 2], to: [f32; 2]) -> Result<Self> {
        if from == to || !between(from, to).iter().all(|side| side.is_finite()) {
            return Err(Error::Invalid("a line needs two different points".into()));
        }
        Ok(Self { segment: Segment { from, to }, counts: HashMap::new(), approaches: HashMap::new() })
    }

    /// Its two ends.
    pub fn points(&self) -> [[f32; 2]; 2] {
        [self.segment.from, self.segment.to]
    }

    /// The two ways that it can be crossed: left and right, or up and down.
    pub fn directions(&self) -> [Direction; 2] {
        if self.is_upright() { [Direction::Left, Direction::Right] } else { [Direction::Up, Direction::Down] }
    }

    /// How many objects of a class have crossed in a direction.
    pub fn count(&self, class: usize, direction: Direction) -> u64 {
        self.counts.get(&(class, direction)).copied().unwrap_or(0)
    }

    /// Takes one frame's tracks, and gives the new crossings. It needs every result of one tracker, in order.
    pub fn update(&mut self, tracks: &Tracks) -> Vec<Crossing> {
        let mut crossings = Vec::new();
        for step in &tracks.steps {
            if let Some(time) = self.follow(step) {
                let direction = self.direction_into(self.segment.side(step.to.centre));
                *self.counts.entry((step.class, direction)).or_default() += 1;
                crossings.push(Crossing { id: step.id, class: step.class, direction, time });
            }
            if step.leg == Leg::Last {
                self.approaches.remove(&step.id);
            }
        }
        crossings
    }

    /// The time of the crossing that `step` completes, if it does.
    fn follow(&mut self, step: &Step) -> Option<f64> {
        let segment = &self.segment;
        let crossed_at = segment.crossed_by(step.segment()).map(|share| step.time_at(share));
        if step.leg == Leg::Entry {
            return crossed_at;
        }
        let [before, after] = [step.from, step.to].map(|waypoint| segment.side(waypoint.centre));
        let first = || Approach {
            side: before,
            is_primed: step.from.is_clear_of(segment),
            has_crossed: false,
            crossed_at: None,
        };
        let approach = self.approaches.entry(step.id).or_insert_with(first);
        if before != after {
            approach.crossed_at = crossed_at;
        }
        let is_clear = step.to.is_clear_of(segment);
        if after == approach.side {
            approach.is_primed |= is_clear && !approach.has_crossed;
            return None;
        }
        if !approach.is_primed && !is_clear {
            return None;
        }
        *approach = Approach { side: after, is_primed: false, has_crossed: true, ..*approach };
        approach.crossed_at
    }

    fn is_upright(&self) -> bool {
        let [x, y] = between(self.segment.from, self.segment.to);
        y.abs() > x.abs()
    }

    fn direction_into(&self, side: bool) -> Direction {
        let rising = if self.is_upright() { [1.0, 0.0] } else { [0.0, 1.0] };
        let is_rising = self.segment.side(moved(self.segment.from, rising, 1.0)) == side;
        self.directions()[usize::from(is_rising)]
    }
}
