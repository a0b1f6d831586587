//! Lines and zones.

use houghforest::Detection;
use houghforest::track::Direction::{self, Down, Left, Right, Up};
use houghforest::track::{Line, Tracks, Zone, ZoneEvent};

use crate::support::{FPS, at, follow, places, tracker, walk};

fn upright(x: f32) -> Line {
    Line::new([x, 0.0], [x, 480.0]).unwrap()
}

fn crossings(mut line: Line, frames: &[Tracks]) -> Vec<Direction> {
    frames.iter().flat_map(|tracks| line.update(tracks)).map(|crossing| crossing.direction).collect()
}

fn band(left: f32, right: f32) -> Zone {
    Zone::new(&[[left, 0.0], [right, 0.0], [right, 480.0], [left, 480.0]]).unwrap()
}

/// The length of each visit, in frames. Each must have been announced.
fn visits(zone: &mut Zone, frames: &[Tracks]) -> Vec<f64> {
    let events = Vec::from_iter(frames.iter().flat_map(|tracks| zone.update(tracks)));
    let length = |pair: &[ZoneEvent]| match pair {
        [ZoneEvent::Enter(first), ZoneEvent::Exit(last)] if first.start == last.start => (last.seconds() * FPS).round(),
        _ => panic!("{events:?}"),
    };
    events.chunks(2).map(length).collect()
}

/// Comes to rest at `x` and trembles there.
fn waver(x: f32) -> impl Iterator<Item = f32> {
    (0..200).map(move |frame| x + 2.0 * (frame as f32 / 3.0).sin())
}

#[test]
fn a_crossing_has_its_class_direction_and_time_whichever_end_comes_first() {
    let frames = follow((0..40).map(|frame| {
        let step = 4.0 * frame as f32;
        vec![at(250.0 + step, 100.0), Detection { class: 1, ..at(390.0 - step, 400.0) }]
    }));
    for mut line in [upright(300.0), Line::new([300.0, 480.0], [300.0, 0.0]).unwrap()] {
        let all = frames.iter().flat_map(|tracks| line.update(tracks));
        let all = Vec::from_iter(all.map(|it| (it.id, it.class, it.direction, (it.time * FPS * 10.0).round())));
        assert_eq!(all, [(1, 0, Right, 125.0), (2, 1, Left, 225.0)]);
        assert_eq!([(0, Right), (0, Left), (1, Left)].map(|(class, way)| line.count(class, way)), [1, 0, 1]);
    }
    let there_and_back = follow(places(50.0, 150.0, 2.0).chain(places(150.0, 50.0, 2.0)).map(|y| vec![at(90.0, y)]));
    assert_eq!(crossings(Line::new([0.0, 90.0], [200.0, 110.0]).unwrap(), &there_and_back), [Down, Up]);
}

#[test]
fn an_object_that_stops_on_the_line_counts_once_and_one_that_only_lies_on_it_never() {
    let arrives = || places(250.0, 300.0, 2.0).chain(waver(300.0));
    assert_eq!(crossings(upright(300.0), &walk(arrives())), [Right]);
    assert_eq!(crossings(upright(300.0), &walk(arrives().chain(places(300.0, 350.0, 2.0)))), [Right]);
    assert_eq!(crossings(upright(300.0), &walk(arrives().chain(places(300.0, 250.0, 2.0)))), [Right, Left]);
    assert_eq!(crossings(upright(300.0), &walk(waver(300.0))), []);
}

#[test]
fn passing_the_end_of_a_line_is_no_crossing() {
    let frames = walk(places(250.0, 350.0, 2.0));
    assert_eq!(crossings(Line::new([300.0, 105.0], [300.0, 480.0]).unwrap(), &frames), []);
}

#[test]
fn a_line_at_the_edge_counts_objects_that_are_never_seen_beyond_it() {
    for step in [0.2, 3.0, 30.0] {
        for (frames, direction) in [(walk(places(15.0, 628.0, step)), Right), (walk(places(625.0, 12.0, step)), Left)] {
            for x in [0.0, 5.0, 16.0, 635.0, 640.0] {
                assert_eq!(crossings(upright(x), &frames), [direction], "{step} a frame, at {x}");
            }
        }
    }
}

#[test]
fn an_object_that_appears_or_vanishes_away_from_the_edge_has_not_crossed() {
    let frames = walk(places(100.0, 540.0, 3.0));
    for x in [5.0, 95.0, 545.0, 635.0] {
        assert_eq!(crossings(upright(x), &frames), [], "at {x}");
    }
    let there_already = follow(places(15.0, 100.0, 3.0).map(|x| vec![at(x, 100.0)]));
    assert_eq!(crossings(upright(5.0), &there_already), []);
}

#[test]
fn a_zone_times_each_visit() {
    let mut zone = band(200.0, 300.0);
    let frames = walk(places(101.0, 401.0, 2.0).chain(places(401.0, 101.0, 4.0)));
    assert_eq!(visits(&mut zone, &frames), [50.0, 25.0]);
    assert_eq!((zone.visits(0), zone.mean_seconds(0).map(|seconds| (seconds * 100.0).round())), (2, Some(125.0)));
    assert_eq!((zone.visits(1), zone.mean_seconds(1), zone.open_visits().count()), (0, None, 0));
}

#[test]
fn a_zone_counts_an_object_that_is_never_seen_inside_or_wavers_on_its_outline_or_vanishes_in_it() {
    assert_eq!(visits(&mut band(205.0, 210.0), &walk(places(110.0, 400.0, 30.0))), [0.0]);
    assert_eq!(visits(&mut band(300.0, 400.0), &walk(places(250.0, 300.0, 2.0).chain(waver(300.0)))).len(), 1);
    assert_eq!(visits(&mut band(200.0, 300.0), &walk([250.0; 31])), [30.0]);
}

#[test]
fn a_zone_may_be_concave_and_neighbours_share_no_object() {
    let corner =
        Zone::new(&[[0.0, 0.0], [100.0, 0.0], [100.0, 50.0], [50.0, 50.0], [50.0, 100.0], [0.0, 100.0], [0.0, 0.0]]);
    let found = [at(25.0, 75.0), at(75.0, 25.0), at(75.0, 75.0), at(25.0, 50.0), at(120.0, 50.0)];
    assert_eq!(found.map(|found| corner.as_ref().unwrap().contains(&found)), [true, true, false, true, false]);
    assert_eq!([band(0.0, 75.0), band(75.0, 200.0)].map(|zone| zone.occupancy(0, &found)), [2, 3]);
}

#[test]
fn shapes_that_can_count_nothing_are_refused() {
    assert!(Line::new([1.0, 2.0], [1.0, 2.0]).is_err() && Line::new([1.0, 2.0], [f32::NAN, 2.0]).is_err());
    let bow_tie = [[0.0, 0.0], [9.0, 0.0], [0.0, 9.0], [9.0, 9.0]];
    for corners in [&[][..], &bow_tie[..2], &[[0.0, 0.0], [1.0, 1.0], [2.0, 2.0]], &bow_tie] {
        assert!(Zone::new(corners).is_err(), "{corners:?}");
    }
}

#[test]
fn nothing_is_kept_of_tracks_that_have_ended() {
    let mut tracker = tracker();
    let mut line = upright(300.0);
    let mut zone = band(200.0, 400.0);
    let mut sizes = Vec::new();
    for frame in 0..5000 {
        let column = |index: u32| 15.0 + 30.0 * (frame % 4 + 4 * index) as f32;
        let found = (0..50).map(|index| at(column(index / 10), 30.0 + 45.0 * (index % 10) as f32));
        let tracks = tracker.update(&Vec::from_iter(found), f64::from(frame) / FPS);
        line.update(&tracks);
        zone.update(&tracks);
        if frame % 1000 == 999 {
            // The description lists all that they hold.
            sizes.push(format!("{tracker:?}{line:?}{zone:?}").len());
        }
    }
    assert!(line.count(0, Right) > 12_000 && sizes[4] < sizes[0] * 11 / 10, "{sizes:?}");
}
