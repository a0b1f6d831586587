//! Ids and smoothing.

use houghforest::video::Tracker;
use houghforest::{Detection, Rect};

fn at(x: f32, class: usize) -> Detection {
    Detection::new(class, 0.9, Rect::new(x, 50.0, 40.0, 40.0))
}

fn ids(tracker: &mut Tracker, detections: &[Detection], frame: u32) -> Vec<u64> {
    tracker.update(detections, f64::from(frame) / 30.0).iter().map(|track| track.id).collect()
}

#[test]
fn an_id_lasts_through_a_few_missed_frames_but_not_many() {
    for (missed, id) in [(5, 1), (30, 2)] {
        let mut tracker = Tracker::default();
        assert_eq!(ids(&mut tracker, &[at(0.0, 0)], 0), [1]);
        assert!((1..=missed).all(|frame| ids(&mut tracker, &[], frame).is_empty()));
        assert_eq!(ids(&mut tracker, &[at(4.0, 0)], missed + 1), [id]);
    }
}

#[test]
fn objects_keep_their_ids_when_one_passes_behind_the_other() {
    let mut tracker = Tracker::default();
    for frame in 0..40 {
        let both = [at(frame as f32 * 8.0, 0), at(320.0 - frame as f32 * 8.0, 0)];
        let seen = if (18..23).contains(&frame) { 1 } else { 2 };
        assert_eq!(ids(&mut tracker, &both[..seen], frame), [1, 2][..seen], "frame {frame}");
    }
}

#[test]
fn another_class_or_a_distant_box_is_another_object() {
    let mut tracker = Tracker::default();
    ids(&mut tracker, &[at(0.0, 0)], 0);
    assert_eq!(ids(&mut tracker, &[at(0.0, 1), at(100.0, 0)], 1), [2, 3]);
}

#[test]
fn jitter_is_halved_without_trailing_a_moving_object() {
    let mut tracker = Tracker::default();
    for frame in 0..60 {
        let x = frame as f32 * 5.0;
        let jitter = if frame % 2 == 0 { 2.0 } else { -2.0 };
        let track = tracker.update(&[at(x + jitter, 0)], f64::from(frame) / 30.0)[0];
        assert!(frame < 20 || (track.detection.rect.x - x).abs() < 1.0, "frame {frame}: {track:?}");
    }
}
