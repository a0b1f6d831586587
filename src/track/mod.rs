//! Following objects from frame to frame.

use crate::{Detection, Rect};

/// An object is forgotten once it has been missed in more than this many frames, and for more than this many seconds.
/// The first serves slow sources, and the second fast ones.
const MAX_MISSES: u32 = 5;
const MAX_AGE: f64 = 0.5;
/// A detection may continue a track up to this [`gap`]: about one box away.
const MAX_GAP: f32 = 1.0;
/// The least time between two frames, in seconds, for sources that repeat a timestamp.
const LEAST_INTERVAL: f32 = 1e-3;
/// The time constant of the smoothing, in seconds: about two frames, which steadies a box with no visible lag.
const SMOOTHING: f32 = 0.06;

/// A detection with an identity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Track {
    /// The same for one object in every frame. Ids count from 1 and are never reused.
    pub id: u64,
    /// This frame's class and score, with the smoothed box.
    pub detection: Detection,
}

/// Gives each object an id that lasts through a few missed frames, and steadies its box.
///
/// It goes by class, position, size and velocity, and does not recognise an object that has been away.
#[derive(Clone, Debug, Default)]
pub struct Tracker {
    objects: Vec<Object>,
    last_id: u64,
}

#[derive(Clone, Debug)]
struct Object {
    track: Track,
    /// Of the centre, in pixels a second.
    velocity: [f32; 2],
    seen_at: f64,
    missed: u32,
}

impl Tracker {
    /// Takes the detections of the frame at `time` seconds, and gives one track for each, in the same order.
    pub fn update(&mut self, detections: &[Detection], time: f64) -> Vec<Track> {
        self.objects.retain(|object| object.missed <= MAX_MISSES || time - object.seen_at <= MAX_AGE);
        let mut pairs = Vec::new();
        for (known, object) in self.objects.iter_mut().enumerate() {
            object.missed += 1;
            let class = object.track.detection.class;
            let expected = object.predict(time);
            let alike = detections.iter().enumerate().filter(|(_, detection)| detection.class == class);
            let gaps = alike.map(|(found, detection)| (gap(&expected, &detection.rect), known, found));
            pairs.extend(gaps.filter(|pair| pair.0 < MAX_GAP));
        }
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));

        let mut tracks = vec![None; detections.len()];
        for (_, known, found) in pairs {
            if self.objects[known].missed > 0 && tracks[found].is_none() {
                tracks[found] = Some(self.objects[known].observe(detections[found], time));
            }
        }
        let tracks = tracks.into_iter().zip(detections);
        tracks.map(|(track, &detection)| track.unwrap_or_else(|| self.begin(detection, time))).collect()
    }

    fn begin(&mut self, detection: Detection, time: f64) -> Track {
        self.last_id += 1;
        let track = Track { id: self.last_id, detection };
        self.objects.push(Object { track, velocity: [0.0; 2], seen_at: time, missed: 0 });
        track
    }
}

impl Object {
    /// Where it should be at `time`. Its velocity is trusted only briefly.
    fn predict(&self, time: f64) -> Rect {
        let [dx, dy] = self.velocity.map(|speed| speed * (time - self.seen_at).clamp(0.0, MAX_AGE) as f32);
        let rect = self.track.detection.rect;
        Rect { x: rect.x + dx, y: rect.y + dy, ..rect }
    }

    /// One step of an alpha-beta filter, which does not trail an object that moves steadily.
    fn observe(&mut self, seen: Detection, time: f64) -> Track {
        let expected = self.predict(time);
        let elapsed = ((time - self.seen_at) as f32).max(LEAST_INTERVAL);
        // A large surprise is movement and not jitter, so it is followed at once.
        let alpha = (1.0 - (-elapsed / SMOOTHING).exp()).max(2.0 * gap(&expected, &seen.rect)).min(1.0);
        let beta = alpha * alpha / (2.0 - alpha);
        for (axis, speed) in self.velocity.iter_mut().enumerate() {
            *speed += beta * (seen.rect.centre()[axis] - expected.centre()[axis]) / elapsed.max(SMOOTHING / 2.0);
        }
        let from = expected.edges();
        let to = seen.rect.edges();
        let rect = Rect::from_edges(std::array::from_fn(|edge| from[edge] + alpha * (to[edge] - from[edge])));
        self.track.detection = Detection { rect, ..seen };
        self.seen_at = time;
        self.missed = 0;
        self.track
    }
}

/// How unlike two boxes are: the distance between their centres in box sizes, plus the log of their size ratio.
fn gap(a: &Rect, b: &Rect) -> f32 {
    let [ax, ay] = a.centre();
    let [bx, by] = b.centre();
    (ax - bx).hypot(ay - by) / a.size() + (a.size() / b.size()).ln().abs()
}
