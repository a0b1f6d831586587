//! A thousand identical parts on a belt, counted exactly.

use houghforest::track::{Direction, Line, Zone};
use houghforest::{Detection, Rect};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::support::{FPS, SIDE, at, tracker};

const FRAME: Rect = Rect::new(0.0, 0.0, 640.0, 480.0);
const PARTS: u64 = 1000;
/// Lines at both edges of the frame, and in its middle.
const LINES: [f32; 3] = [4.0, 320.0, 636.0];

/// Lengths are in widths of a part.
#[derive(Clone, Copy, Debug)]
struct Belt {
    /// How far it moves before each frame.
    speed: fn(u32) -> f32,
    /// The least and greatest distance between the centres of a lane's parts.
    pitch: [f32; 2],
    lanes: u64,
    /// The shares of parts that the detector misses, and of frames that are dropped.
    missed: f64,
    dropped: f64,
    /// How far the camera shakes.
    shake: f32,
    /// How far the detector's centres are off.
    jitter: f32,
    /// How many false boxes it finds in a frame, on average.
    false_alarms: f64,
    /// How far across the first frame the first parts are.
    head_start: f32,
    /// Whether something like a part lies still beside the belt.
    bystander: bool,
    /// The share of its speed that a part seems to lose across the frame.
    perspective: f32,
    /// Whether parts are also found while the frame's edge cuts them, by the piece that shows.
    cut: bool,
}

impl Default for Belt {
    fn default() -> Self {
        Self {
            speed: |_| 1.5,
            pitch: [1.2, 4.0],
            lanes: 1,
            missed: 0.0,
            dropped: 0.0,
            shake: 0.0,
            jitter: 0.05,
            false_alarms: 0.0,
            head_start: 0.0,
            bystander: false,
            perspective: 0.0,
            cut: false,
        }
    }
}

impl Belt {
    /// What each of [`LINES`] counts to the right, then all that they count to the left, then the visits to a zone
    /// that is narrower than a frame's travel.
    fn count(&self, seed: u64) -> [u64; 5] {
        let rng = &mut Pcg64Mcg::seed_from_u64(seed);
        let mut parts = Vec::new();
        for lane in 0..self.lanes {
            let mut x = self.head_start - rng.random_range(3.0..5.0);
            for _ in 0..PARTS / self.lanes {
                parts.push([x * SIDE, 60.0 + 1.5 * SIDE * lane as f32]);
                x -= rng.random_range(self.pitch[0]..=self.pitch[1]);
            }
        }
        let mut tracker = tracker();
        let mut lines = LINES.map(|x| Line::new([x, 0.0], [x, 480.0]).unwrap());
        let mut zone = Zone::new(&[[200.0, 0.0], [205.0, 0.0], [205.0, 480.0], [200.0, 480.0]]).unwrap();
        for frame in 0.. {
            parts.retain(|[x, _]| *x < 900.0);
            if parts.is_empty() {
                break;
            }
            let [right, down] = [(); 2].map(|()| self.shake * SIDE * rng.random_range(-1.0..1.0));
            let mut found = Vec::new();
            for [x, y] in &mut parts {
                *x += (self.speed)(frame) * SIDE * (1.0 - self.perspective * (*x / 640.0).clamp(0.0, 1.0));
                let margin = if self.cut { -0.1 * SIDE } else { SIDE / 2.0 };
                if (margin..640.0 - margin).contains(&(*x + right)) && !rng.random_bool(self.missed) {
                    let [dx, dy] = [(); 2].map(|()| self.jitter * SIDE * rng.random_range(-1.0..1.0));
                    let whole = at(*x + right + dx, *y + down + dy);
                    found.push(Detection { rect: whole.rect.intersection(&FRAME), ..whole });
                }
            }
            if rng.random_bool(self.false_alarms) {
                found.push(at(rng.random_range(0.0..640.0), rng.random_range(0.0..200.0)));
            }
            found.extend(self.bystander.then(|| at(40.0 + right, 30.0 + down)));
            if rng.random_bool(self.dropped) {
                continue;
            }
            let tracks = tracker.update(&found, f64::from(frame) / FPS);
            for line in &mut lines {
                line.update(&tracks);
            }
            zone.update(&tracks);
        }
        let [first, middle, last] = lines.each_ref().map(|line| line.count(0, Direction::Right));
        [first, middle, last, lines.iter().map(|line| line.count(0, Direction::Left)).sum(), zone.visits(0)]
    }
}

fn assert_exact(belt: Belt) {
    assert_eq!(belt.count(0), [PARTS, PARTS, PARTS, 0, PARTS], "{belt:?}");
}

#[test]
fn at_any_speed_up_to_one_and_a_half_widths_a_frame() {
    for speed in [(|_| 0.2) as fn(u32) -> f32, |_| 0.7, |_| 1.0, |_| 1.5] {
        assert_exact(Belt { speed, ..Belt::default() });
        assert_exact(Belt { speed, lanes: 10, ..Belt::default() });
    }
}

#[test]
fn evenly_spaced_so_that_each_part_comes_to_where_another_was() {
    for pitch in [1.1, 1.3, 1.5, 2.0, 3.0] {
        assert_exact(Belt { pitch: [pitch; 2], ..Belt::default() });
        assert_exact(Belt { pitch: [pitch; 2], lanes: 4, ..Belt::default() });
    }
}

#[test]
fn with_boxes_that_the_frames_edge_cuts() {
    for speed in [(|_| 1.1) as fn(u32) -> f32, |_| 1.3, |_| 1.5] {
        assert_exact(Belt { speed, cut: true, pitch: [1.2, 1.5], lanes: 2, ..Belt::default() });
        assert_exact(Belt { speed, cut: true, pitch: [1.2, 2.0], ..Belt::default() });
    }
}

#[test]
fn far_apart_so_that_each_part_is_alone() {
    assert_exact(Belt { pitch: [35.0, 45.0], ..Belt::default() });
}

#[test]
fn on_a_belt_that_changes_speed_or_stops_dead() {
    assert_exact(Belt { speed: |frame| 0.8 + 0.7 * (frame as f32 / 20.0).sin(), lanes: 2, ..Belt::default() });
    assert_exact(Belt { perspective: 0.5, pitch: [2.5, 5.0], lanes: 4, ..Belt::default() });
    let halting = Belt { speed: |frame| if frame % 90 < 60 { 1.5 } else { 0.0 }, lanes: 2, ..Belt::default() };
    assert_eq!(halting.count(0)[1], PARTS);
}

#[test]
fn on_a_belt_that_is_full_in_the_first_frame() {
    // The first parts start between the last two lines.
    let full = Belt { head_start: 26.0, ..Belt::default() };
    let slow = Belt { pitch: [1.5; 2], speed: |_| 0.4, ..full };
    for belt in [Belt { lanes: 4, ..full }, Belt { pitch: [4.0; 2], ..full }, slow] {
        assert_eq!(belt.count(0)[2..4], [PARTS, 0], "{belt:?}");
    }
}

#[test]
fn beside_something_that_lies_still() {
    let belt = Belt { bystander: true, head_start: -40.0, ..Belt::default() };
    assert_exact(belt);
    assert_exact(Belt { pitch: [1.5; 2], ..belt });
}

#[test]
fn despite_a_poor_detector_dropped_frames_and_a_shaking_camera() {
    let belt = Belt { lanes: 4, ..Belt::default() };
    let poor = Belt { missed: 0.1, false_alarms: 0.3, jitter: 0.1, ..belt };
    assert!(poor.count(0)[1].abs_diff(PARTS) <= 2);
    for belt in [Belt { missed: 0.1, ..belt }, Belt { dropped: 0.2, ..belt }, Belt { shake: 0.3, ..belt }] {
        assert_eq!(belt.count(0)[1], PARTS, "{belt:?}");
    }
}
