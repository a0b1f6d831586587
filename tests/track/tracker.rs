//! Ids, classes and smoothing.

use houghforest::track::Tracker;
use houghforest::{Detection, OrientedBox, Rect};

use crate::support::{FPS, SIDE, at, follow, ids, places, tracker, walk};

fn scored(score: f32, found: Detection) -> Detection {
    Detection { score, ..found }
}

#[test]
fn an_object_is_reported_from_its_third_frame_and_a_flash_never() {
    let flash = at(400.0, 300.0);
    let frames = (0..6).map(|frame| [at(100.0, 100.0)].into_iter().chain((frame < 2).then_some(flash)).collect());
    assert_eq!(Vec::from_iter(follow(frames).iter().map(ids)), [&[][..], &[], &[1], &[1], &[1], &[1]]);
}

#[test]
fn a_low_score_continues_a_track_but_starts_none() {
    let frame =
        |frame| vec![scored(if frame < 3 { 0.9 } else { 0.2 }, at(100.0, 100.0)), scored(0.4, at(300.0, 100.0))];
    let tracks = follow((0..100).map(frame));
    assert!(tracks[2..].iter().all(|tracks| ids(tracks) == [1]));
    assert_eq!(tracks[99][0].detection.score, 0.2);
}

#[test]
fn each_class_starts_tracks_at_its_own_threshold() {
    let mut tracker = Tracker::by_class(&[0.8, 0.3]);
    let found = [0, 1].map(|class| Detection { class, score: 0.5, ..at(100.0 + 200.0 * class as f32, 100.0) });
    let tracks = Vec::from_iter((0..3).flat_map(|frame| tracker.update(&found, f64::from(frame) / FPS)));
    assert_eq!(Vec::from_iter(tracks.iter().map(|track| track.detection.class)), [1]);
}

#[test]
fn an_id_lasts_through_an_occlusion_but_not_an_absence() {
    for (hidden, id) in [(45, 1), (70, 2)] {
        let is_seen = |frame| !(30..30 + hidden).contains(&frame);
        let tracks = follow((0..120).map(|n| Vec::from_iter(is_seen(n).then(|| at(50.0 + n as f32, 100.0)))));
        assert!(tracks[30..30 + hidden].iter().all(|tracks| tracks.is_empty()));
        assert_eq!(ids(&tracks[119]), [id]);
        assert_eq!(Vec::from_iter(tracks.iter().flat_map(|tracks| tracks.ended())), Vec::from_iter(1..id));
    }
}

#[test]
fn objects_keep_their_ids_when_one_passes_behind_the_other() {
    let frames = (0..40).map(|frame| {
        let both = [at(20.0 + frame as f32 * 4.0, 100.0), at(180.0 - frame as f32 * 4.0, 100.0)];
        both[..if (17..24).contains(&frame) { 1 } else { 2 }].to_vec()
    });
    let tracks = follow(frames);
    let both = ids(&tracks[5]);
    for (frame, tracks) in tracks.iter().enumerate().skip(5) {
        assert_eq!(ids(tracks), both[..if (17..24).contains(&frame) { 1 } else { 2 }], "frame {frame}");
    }
}

#[test]
fn time_and_not_the_number_of_frames_says_where_an_object_is() {
    let mut tracker = tracker();
    // After the gap, the second object is where the first would be one frame on.
    for frame in [0, 1, 2, 3, 4, 5, 10, 11, 19, 20] {
        let x = 100.0 + 10.0 * frame as f32;
        let tracks = tracker.update(&[at(x, 100.0), at(x - 40.0, 100.0)], f64::from(frame) / FPS);
        assert!(frame < 3 || ids(&tracks) == [1, 2], "frame {frame}: {tracks:?}");
    }
}

#[test]
fn a_time_lapse_is_followed_and_so_is_a_source_that_resumes_after_a_pause() {
    let mut lapse = tracker();
    let mut paused = tracker();
    for frame in 0..30 {
        let found = [at(100.0 + 5.0 * frame as f32, 100.0)];
        let tracks = lapse.update(&found, 600.0 * f64::from(frame));
        assert!(frame < 2 || ids(&tracks) == [1], "frame {frame}");
        let tracks = paused.update(&found, f64::from(frame) / FPS + if frame < 10 { 0.0 } else { 600.0 });
        assert!(frame < 12 || ids(&tracks) == [2], "frame {frame}");
    }
}

#[test]
fn ids_survive_a_camera_that_pans_and_is_knocked() {
    let frames = (0..90).map(|frame| {
        let pan = 60.0 * (frame as f32 / 8.0).sin() + if frame > 40 { 2.5 * SIDE } else { 0.0 };
        // The last is hidden while the camera is knocked.
        let seen = if (35..50).contains(&frame) { 5 } else { 6 };
        let scene = [[100.0, 100.0], [150.0, 110.0], [190.0, 90.0], [300.0, 200.0], [330.0, 260.0], [420.0, 120.0]];
        scene[..seen].iter().map(|[x, y]| at(x + pan, y - pan / 3.0)).collect()
    });
    for (frame, tracks) in follow(frames).iter().enumerate().skip(3) {
        assert_eq!(ids(tracks), [1, 2, 3, 4, 5, 6][..tracks.len().max(5)], "frame {frame}");
    }
}

#[test]
fn an_object_keeps_its_id_when_it_bounces_stops_or_swings() {
    let bounce = Vec::from_iter(places(100.0, 400.0, 10.0).chain(places(400.0, 100.0, 10.0)));
    let stop = Vec::from_iter(places(100.0, 400.0, 25.0).chain([400.0; 30]));
    let swing = Vec::from_iter((0..200).map(|frame| 300.0 + 30.0 * (frame as f32 / 5.0).sin()));
    for path in [bounce, stop, swing] {
        let seen = Vec::from_iter(walk(path.iter().copied()).iter().flat_map(ids));
        assert_eq!(seen, vec![1; path.len() - 2], "{path:?}");
    }
}

#[test]
fn a_fast_object_is_followed_among_others_that_go_their_own_way() {
    let frames = (0..20).map(|frame| {
        let still = (0..5).map(|index| at(50.0 + 100.0 * index as f32, 200.0));
        still.chain((frame >= 5).then(|| at(30.0 * frame as f32, 100.0))).collect()
    });
    assert!(follow(frames)[8..].iter().all(|tracks| ids(tracks) == [1, 2, 3, 4, 5, 6]));
}

#[test]
fn a_track_has_its_best_class_over_time() {
    let classes = [1, 0, 0, 0, 1, 0, 1, 0, 0, 1];
    let tracks = follow(classes.map(|class| vec![Detection { class, ..at(100.0, 100.0) }]));
    assert!(tracks[2..].iter().all(|tracks| ids(tracks) == [1] && tracks[0].detection.class == 0));
}

#[test]
fn of_two_objects_in_one_place_each_takes_its_own_class() {
    let frames = (0..20).map(|frame| {
        let apart = if frame % 2 == 0 { 0.5 } else { -0.5 };
        vec![at(100.0 + apart, 100.0), Detection { class: 1, ..at(100.0 - apart, 100.0) }]
    });
    assert!(follow(frames)[2..].iter().all(|tracks| ids(tracks) == [1, 2]));
}

fn bolt(x: f32, angle: f32) -> Detection {
    Detection::turned(0, 0.9, OrientedBox::new([x, 200.0], [100.0, 16.0], angle))
}

#[test]
fn a_spinning_part_keeps_its_id_its_sides_and_each_frames_angle() {
    let spinning = |frame: usize| bolt(100.0 + 4.0 * frame as f32, 12.0 * frame as f32 % 180.0);
    for (frame, tracks) in follow((0..60).map(|frame| vec![spinning(frame)])).iter().enumerate().skip(5) {
        let [found, truth] = [tracks[0].detection, spinning(frame)];
        assert_eq!((ids(tracks), found.angle, found.sides), (vec![1], truth.angle, truth.sides));
        assert!(found.outline().iou(&truth.outline()) > 0.9 && found.rect.iou(&truth.rect) > 0.9, "{frame}: {found:?}");
    }
}

#[test]
fn crossed_parts_keep_their_own_ids() {
    let frames = (0..20).map(|frame| {
        let apart = if frame % 2 == 0 { 0.5 } else { -0.5 };
        vec![bolt(300.0 + apart, 30.0), bolt(300.0 - apart, 150.0)]
    });
    assert!(follow(frames)[2..].iter().all(|tracks| ids(tracks) == [1, 2]));
}

#[test]
fn jitter_is_halved_without_trailing_a_moving_object() {
    let place = |frame: usize| 50.0 + frame as f32 * 3.0;
    let tracks = follow((0..60).map(|frame| vec![at(place(frame) + [1.0, -1.0][frame % 2], 100.0)]));
    for (frame, tracks) in tracks.iter().enumerate().skip(20) {
        assert!((tracks[0].detection.rect.centre()[0] - place(frame)).abs() < 0.5, "frame {frame}: {tracks:?}");
    }
}

#[test]
fn a_box_keeps_up_with_an_object_that_doubles_its_size_in_a_second() {
    let growing = |frame: usize| {
        let side = 40.0 * (frame.saturating_sub(30) as f32 / 30.0).exp2();
        Detection { rect: Rect::new(300.0 - side / 2.0, 200.0 - side / 2.0, side, side), ..at(0.0, 0.0) }
    };
    for (frame, tracks) in follow((0..90).map(|frame| vec![growing(frame)])).iter().enumerate().skip(2) {
        assert!(ids(tracks) == [1] && tracks[0].detection.rect.iou(&growing(frame).rect) > 0.8, "{frame}: {tracks:?}");
    }
}

#[test]
fn nonsense_boxes_and_times_disturb_nothing() {
    let mut tracker = Tracker::default();
    let boxes =
        [Rect::new(f32::NAN, 0.0, 5.0, 5.0), Rect::new(0.0, 0.0, 0.0, 5.0), Rect::new(0.0, 0.0, f32::INFINITY, 5.0)];
    let mut found = Vec::from_iter(boxes.map(|rect| Detection { rect, ..at(0.0, 0.0) }));
    found.extend([scored(f32::NAN, at(300.0, 100.0)), at(100.0, 100.0)]);
    for (frame, time) in [0.0, 0.0, 0.1, 0.05, f64::NAN, 0.2, 0.3].into_iter().enumerate() {
        let tracks = tracker.update(&found, time);
        assert!(frame < 2 || (ids(&tracks) == [1] && tracks[0].detection == found[4]), "{time}: {tracks:?}");
    }
}
