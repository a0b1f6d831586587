//! Feeding a tracker.

use houghforest::track::{Tracker, Tracks};
use houghforest::{Detection, Rect};

pub const FPS: f64 = 30.0;
/// Of every box.
pub const SIDE: f32 = 20.0;

/// A sure detection of class 0, by its centre.
pub fn at(x: f32, y: f32) -> Detection {
    Detection { score: 0.9, rect: Rect::new(x - SIDE / 2.0, y - SIDE / 2.0, SIDE, SIDE), ..Detection::default() }
}

/// A tracker of 640×480 frames, with a threshold of 0.5.
pub fn tracker() -> Tracker {
    let mut tracker = Tracker::new(0.5);
    tracker.set_frame_size(640, 480);
    tracker
}

/// The tracks of each frame.
pub fn follow(frames: impl IntoIterator<Item = Vec<Detection>>) -> Vec<Tracks> {
    let mut tracker = tracker();
    frames.into_iter().zip(0..).map(|(found, frame)| tracker.update(&found, f64::from(frame) / FPS)).collect()
}

/// The tracks of one object that has these places along y = 100, with empty frames before and after.
pub fn walk(places: impl IntoIterator<Item = f32>) -> Vec<Tracks> {
    let seen = places.into_iter().map(|x| vec![at(x, 100.0)]);
    follow([vec![]].into_iter().chain(seen).chain(vec![vec![]; 100]))
}

/// From `start` to just before `end`, by `step`.
pub fn places(start: f32, end: f32, step: f32) -> impl Iterator<Item = f32> {
    let count = ((end - start).abs() / step).ceil() as u32;
    (0..count).map(move |index| start + step.copysign(end - start) * index as f32)
}

pub fn ids(tracks: &Tracks) -> Vec<u64> {
    tracks.iter().map(|track| track.id).collect()
}
