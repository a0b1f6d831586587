//! From each frame's detections to tracks.

use std::ops::Deref;

use super::association::Association;
use super::edge::Shapes;
use super::flow::guess_velocities;
use super::object::Object;
use super::path::{Leg, Step};
use super::thresholds::Thresholds;
use crate::{Detection, Rect};

/// The least time between two frames, in seconds, for sources that repeat a timestamp.
const LEAST_INTERVAL: f32 = 1e-3;
/// The newest interval's share of the usual time between frames.
const PERIOD_RATE: f32 = 0.2;
/// An interval counts as no more than this many of those, so that a pause does not pass for a slow source.
const LONG_INTERVAL: f32 = 4.0;
/// A slower source is taken for a time-lapse, and followed as if its frames were this many seconds apart. Otherwise
/// anything could have gone anywhere between two.
const MAX_PERIOD: f32 = 0.5;
/// The share of a shift of the scene that is expected again in the next frame: none after a jolt, all in a pan.
const SHIFT_PERSISTENCE: f32 = 0.5;

/// A detection with an identity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Track {
    /// The same for one object in every frame. Ids count from 1 and are never reused.
    pub id: u64,
    /// This frame's score and angle, with the smoothed box and the best class so far.
    pub detection: Detection,
}

/// The tracks of one frame, in the order of their detections. It acts as a slice of [`Track`].
///
/// It also holds how each object has moved, which is what a [`Line`](super::Line) or a [`Zone`](super::Zone) reads.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tracks {
    tracks: Vec<Track>,
    pub(super) steps: Vec<Step>,
}

impl Tracks {
    /// The ids that ended with this frame, and will not be seen again.
    pub fn ended(&self) -> impl Iterator<Item = u64> {
        self.steps.iter().filter(|step| step.leg == Leg::Last).map(|step| step.id)
    }
}

impl Deref for Tracks {
    type Target = [Track];

    fn deref(&self) -> &[Track] {
        &self.tracks
    }
}

impl IntoIterator for Tracks {
    type Item = Track;
    type IntoIter = std::vec::IntoIter<Track>;

    fn into_iter(self) -> Self::IntoIter {
        self.tracks.into_iter()
    }
}

impl<'a> IntoIterator for &'a Tracks {
    type Item = &'a Track;
    type IntoIter = std::slice::Iter<'a, Track>;

    fn into_iter(self) -> Self::IntoIter {
        self.tracks.iter()
    }
}

/// Gives each object an id that lasts through low scores and short occlusions, and steadies its box.
///
/// It goes by position, size, velocity and class, and does not recognise an object that has been away. The default
/// has a threshold of 0, for detections that have passed one already.
#[derive(Clone, Debug, Default)]
pub struct Tracker {
    thresholds: Thresholds,
    frame: Option<Rect>,
    shapes: Shapes,
    objects: Vec<Object>,
    last_id: u64,
    /// The last frame's.
    time: Option<f64>,
    /// The usual time between frames, in seconds. It is 0 before the second.
    period: f32,
}

impl Tracker {
    /// A tracker in which a score of `threshold` starts a track.
    ///
    /// Set the detector to [`least_score`](Self::least_score), so that lower scores can continue one.
    pub fn new(threshold: f32) -> Self {
        Self::by_class(&[threshold])
    }

    /// Like [`new`](Self::new), with a threshold for each class. Those are usually the model's.
    pub fn by_class(thresholds: &[f32]) -> Self {
        Self { thresholds: Thresholds(thresholds.to_vec()), ..Self::default() }
    }

    /// Changes the score that starts a track, for each class.
    pub fn set_thresholds(&mut self, thresholds: &[f32]) {
        thresholds.clone_into(&mut self.thresholds.0);
    }

    /// The least score that continues a track. Detections below it are ignored.
    pub fn least_score(&self) -> f32 {
        self.thresholds.least_score()
    }

    /// Says how large the frames are. With that, a box that the edge cuts is completed, a track ends as soon as it
    /// leaves, and a line near the edge also counts the objects that cross it while they are not detected.
    pub fn set_frame_size(&mut self, width: u32, height: u32) {
        self.frame = Some(Rect::new(0.0, 0.0, width as f32, height as f32));
    }

    /// Takes the detections of the frame at `time` seconds, and gives those that belong to a confirmed track.
    /// An object is confirmed in the third frame that shows it, or the fourth if it moves unlike the others.
    pub fn update(&mut self, detections: &[Detection], time: f64) -> Tracks {
        let mut detections = detections.to_vec();
        for found in &mut detections {
            // An object's own sides stay the same as it turns, and those of the box around it do not.
            found.rect = found.outline().unturned;
        }
        detections.retain(|found| self.thresholds.may_continue(found) && is_box(&found.rect));
        self.complete_cut_boxes(&mut detections);
        let is_first_frame = self.time.is_none();
        self.predict(time);
        let owners = self.associate(&detections);

        for object in &mut self.objects {
            object.misses = object.misses.saturating_add(1);
        }
        for (found, owner) in detections.iter().zip(&owners) {
            if let &Some(owner) = owner {
                self.objects[owner].observe(*found, time);
            }
        }
        let mut tracks = Tracks::default();
        for (found, owner) in detections.into_iter().zip(owners) {
            match owner {
                Some(owner) => self.report(owner, &mut tracks),
                None if self.thresholds.is_sure(&found) => {
                    self.objects.push(Object::new(found, time, is_first_frame));
                }
                None => {}
            }
        }
        guess_velocities(&mut self.objects);
        self.forget_ended(&mut tracks);
        tracks
    }

    fn complete_cut_boxes(&mut self, detections: &mut [Detection]) {
        let Some(frame) = self.frame else { return };
        let mut has_new_shape = false;
        for found in detections.iter().filter(|found| self.thresholds.is_sure(found)) {
            has_new_shape |= self.shapes.learn(found, &frame);
        }
        if has_new_shape {
            // What began as a mere piece would mislead the vote on the first step.
            let is_whole = |it: &Object| self.shapes.completed(&it.sighting, &frame) == it.sighting.rect;
            self.objects.retain(|object| object.id.is_some() || is_whole(object));
        }
        for found in detections {
            found.rect = self.shapes.completed(found, &frame);
        }
    }

    fn predict(&mut self, time: f64) {
        let Some(last) = self.time.replace(time) else { return };
        let interval = ((time - last) as f32).max(LEAST_INTERVAL);
        let last_period = if self.period > 0.0 { self.period } else { interval };
        self.period = last_period + PERIOD_RATE * (interval.min(LONG_INTERVAL * last_period) - last_period);
        let elapsed = interval * (MAX_PERIOD / self.period).min(1.0);
        for object in &mut self.objects {
            object.predict(elapsed);
        }
    }

    /// The object of each detection, if it has one.
    fn associate(&mut self, detections: &[Detection]) -> Vec<Option<usize>> {
        let mut association = Association::new(detections, &self.thresholds, self.frame);
        if let Some(shift) = association.scene_shift(&self.objects) {
            let velocity = shift.map(|pixels| SHIFT_PERSISTENCE * pixels / self.period.min(MAX_PERIOD));
            for object in &mut self.objects {
                object.motion.shift(shift, velocity);
            }
        }
        association.continue_tracks(&self.objects);
        association.take_first_steps(&mut self.objects);
        association.line_up_strays(&mut self.objects);
        association.follow_swerves(&mut self.objects);
        association.owners
    }

    /// Adds an object that was seen in this frame, if it is confirmed.
    fn report(&mut self, index: usize, tracks: &mut Tracks) {
        let object = &mut self.objects[index];
        if object.id.is_none() && object.has_proved_itself() {
            self.last_id += 1;
            object.id = Some(self.last_id);
        }
        let Some(id) = object.id else { return };
        let class = object.class();
        tracks.tracks.push(Track { id, detection: object.detection() });
        let add_step = |leg, from, to| tracks.steps.push(Step { id, class, leg, from, to });
        object.path.advance(self.frame, self.period, add_step);
    }

    fn forget_ended(&mut self, tracks: &mut Tracks) {
        for object in self.objects.extract_if(.., |object| object.has_ended(self.frame, self.period)) {
            let Some(id) = object.id else { continue };
            let from = object.path.last();
            let to = object.path.way_out(self.frame, self.period).unwrap_or(from);
            tracks.steps.push(Step { id, class: object.class(), leg: Leg::Last, from, to });
        }
    }
}

/// Whether it has a place and an area.
fn is_box(rect: &Rect) -> bool {
    rect.w > 0.0 && rect.h > 0.0 && rect.edges().iter().all(|edge| edge.is_finite())
}
