//! One object's life: tentative, confirmed, missed and ended.

use super::motion::Motion;
use super::path::{Path, Waypoint};
use super::plane::{Point, between};
use crate::{Detection, OrientedBox, Rect};

/// The sightings that confirm an object. Any two boxes make a velocity, and only a third tests it.
const HITS: u32 = 3;
/// The frames in a row that may miss an object that is not yet confirmed.
const TENTATIVE_MISSES: u32 = 2;
/// A confirmed object ends once it has been missed for this many seconds, about as long as one walker hides another.
const MAX_AGE: f32 = 2.0;
/// One that was on its way out of the frame ends after this many, before it takes the box of one that comes in.
const EDGE_AGE: f32 = 0.4;

#[derive(Clone, Debug)]
pub(super) struct Object {
    /// Given when it is confirmed.
    pub id: Option<u64>,
    pub motion: Motion,
    /// Its last detection, whose `rect` is as it lies before it is turned.
    pub sighting: Detection,
    /// Frames since then.
    pub misses: u32,
    /// Seconds since then.
    pub age: f32,
    pub path: Path,
    hits: u32,
    /// Each class that it has been detected as with the sum of those scores, the greatest first.
    classes: Vec<(usize, f64)>,
}

impl Object {
    /// An object of the first frame was there already, and has not come in.
    pub fn new(found: Detection, time: f64, is_first_frame: bool) -> Self {
        let motion = Motion::new(found.rect);
        Self {
            id: None,
            motion,
            sighting: found,
            misses: 0,
            age: 0.0,
            path: Path::new(Waypoint::new(&smoothed(found, &motion).rect, time), !is_first_frame),
            hits: 1,
            classes: vec![(found.class, found.score.into())],
        }
    }

    /// Its best class over time.
    pub fn class(&self) -> usize {
        self.classes[0].0
    }

    /// Where it is believed to be, with its best class.
    pub fn detection(&self) -> Detection {
        Detection { class: self.class(), ..smoothed(self.sighting, &self.motion) }
    }

    /// Whether it has been seen twice, so that its velocity is more than a guess.
    pub fn has_velocity(&self) -> bool {
        self.hits > 1
    }

    /// Its motion if it had gone further by `step` since it was seen.
    pub fn stepped(&self, step: Point) -> Motion {
        let mut motion = self.motion;
        motion.shift(step, step.map(|pixels| pixels / self.age));
        motion
    }

    /// Its motion if it is the same as `earlier`, where each was seen once.
    pub fn coming_from(&self, earlier: &Self) -> Motion {
        let step = between(earlier.sighting.rect.centre(), self.sighting.rect.centre());
        let interval = earlier.age - self.age;
        let mut motion = Motion::new(earlier.sighting.rect);
        motion.shift([0.0; 2], step.map(|pixels| pixels / interval));
        motion.predict(interval);
        motion.correct(self.sighting.rect);
        motion.predict(self.age);
        motion
    }

    pub fn predict(&mut self, elapsed: f32) {
        self.motion.predict(elapsed);
        self.age += elapsed;
    }

    /// Takes in its detection.
    pub fn observe(&mut self, found: Detection, time: f64) {
        self.motion.correct(found.rect);
        self.sighting = found;
        self.path.extend(Waypoint::new(&self.detection().rect, time));
        self.misses = 0;
        self.age = 0.0;
        self.hits = self.hits.saturating_add(1);
        match self.classes.iter_mut().find(|(class, _)| *class == found.class) {
            Some((_, sum)) => *sum += f64::from(found.score),
            None => self.classes.push((found.class, found.score.into())),
        }
        self.classes.sort_by(|a, b| b.1.total_cmp(&a.1));
    }

    pub fn has_proved_itself(&self) -> bool {
        self.hits >= HITS
    }

    /// Whether it has been missed for too long, or has left the frame.
    pub fn has_ended(&self, frame: Option<Rect>, period: f32) -> bool {
        if self.id.is_none() {
            return self.misses > TENTATIVE_MISSES;
        }
        let is_off = |frame: Rect| frame.intersection(&self.detection().rect).area() == 0.0;
        let is_outside = self.misses > 0 && frame.is_some_and(is_off);
        let has_walked_out = self.age > EDGE_AGE && self.path.way_out(frame, period).is_some();
        is_outside || has_walked_out || self.age > MAX_AGE
    }
}

/// `sighting` with the centre and the sides of `motion`.
fn smoothed(sighting: Detection, motion: &Motion) -> Detection {
    match sighting.oriented() {
        Some(seen) => {
            Detection::turned(sighting.class, sighting.score, OrientedBox { unturned: motion.rect(), ..seen })
        }
        None => Detection { rect: motion.rect(), ..sighting },
    }
}
