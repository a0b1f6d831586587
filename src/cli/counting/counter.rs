//! One source's tracker, lines and zones.

use std::collections::HashSet;

use houghforest::export::{Event, EventKind, LineCount, ZoneCount};
use houghforest::track::{Line, Tracker, Tracks, Zone, ZoneEvent};
use houghforest::{Detection, Error, Rect, Result};

use super::args::{CountArgs, Named};
use super::findings::{Findings, Outline};

/// Turns each frame's detections into [`Findings`].
#[derive(Clone)]
pub struct Counter<'a> {
    pub(super) lines: Vec<Named<Line>>,
    pub(super) zones: Vec<Named<Zone>>,
    /// The names of the model's classes.
    pub(super) classes: &'a [String],
    /// The numbers of those that are detected.
    pub(super) counted: Vec<usize>,
    tracker: Option<Tracker>,
    /// By class.
    thresholds: Vec<f32>,
    captions: bool,
}

impl<'a> Counter<'a> {
    /// One that follows nothing between frames. `counted` names those of `classes` that are detected.
    pub fn new(args: &CountArgs, classes: &'a [String], counted: &[String], thresholds: Vec<f32>) -> Result<Self> {
        let lines = named(&args.lines, "line");
        let zones = named(&args.zones, "zone");
        let mut names = HashSet::new();
        for name in lines.iter().map(|line| &line.name).chain(zones.iter().map(|zone| &zone.name)) {
            if !names.insert(name) {
                return Err(Error::Invalid(format!("two lines or zones are called {name:?}")));
            }
        }
        let counted = (0..classes.len()).filter(|&class| counted.contains(&classes[class])).collect();
        Ok(Self { lines, zones, classes, counted, tracker: None, thresholds, captions: !args.no_captions })
    }

    /// The same, with a new tracker.
    pub fn tracking(self) -> Self {
        Self { tracker: Some(Tracker::default()), ..self }
    }

    pub fn set_thresholds(&mut self, thresholds: Vec<f32>) {
        self.thresholds = thresholds;
    }

    /// The least score that it needs from the detector.
    pub fn least_score(&self) -> f32 {
        match self.tracker {
            Some(_) => Tracker::by_class(&self.thresholds).least_score(),
            None => self.thresholds.iter().copied().fold(1.0, f32::min),
        }
    }

    /// Warnings about the lines and zones that lie wholly off a frame of this size.
    pub fn misplaced(&self, (width, height): (u32, u32)) -> Vec<String> {
        let frame = Rect::new(0.0, 0.0, width as f32, height as f32).edges();
        let is_off = |points: &[[f32; 2]], axis: usize| {
            points.iter().all(|point| point[axis] < frame[axis])
                || points.iter().all(|point| point[axis] > frame[axis + 2])
        };
        let off = self.shapes().filter(|(_, points)| is_off(points, 0) || is_off(points, 1));
        off.map(|(name, _)| format!("{name} lies outside the frame of {width}x{height} pixels")).collect()
    }

    /// Takes the detections of the frame of this size at `time` seconds, down to [`least_score`](Self::least_score).
    pub fn update(&mut self, detections: &[Detection], size: (u32, u32), time: f64) -> Findings<'a> {
        let Some(tracker) = &mut self.tracker else {
            let mut findings = self.untracked(detections, size);
            let is_in_a_zone = |found: &Detection| self.zones.iter().any(|zone| zone.shape.contains(found));
            findings.detections.retain(|found| self.zones.is_empty() || is_in_a_zone(found));
            return findings;
        };
        tracker.set_thresholds(&self.thresholds);
        tracker.set_frame_size(size.0, size.1);
        let tracks = tracker.update(detections, time);
        let events = self.events(&tracks);
        let (ids, detections) = tracks.iter().map(|track| (track.id, track.detection)).unzip();
        Findings { ids, ended: tracks.ended().collect(), events, ..self.findings(detections, size) }
    }

    /// A frame by itself, with the counts as they stand.
    pub fn untracked(&self, detections: &[Detection], size: (u32, u32)) -> Findings<'a> {
        let sure = detections.iter().filter(|found| found.score >= self.thresholds[found.class]);
        self.findings(sure.copied().collect(), size)
    }

    fn events(&mut self, tracks: &Tracks) -> Vec<Event> {
        let mut events = Vec::new();
        let mut add = |kind, name: &String, id, class: usize, time| {
            events.push(Event { kind, name: name.clone(), id, class: self.classes[class].clone(), time: millis(time) });
        };
        for Named { name, shape } in &mut self.lines {
            for crossing in shape.update(tracks) {
                let direction = crossing.direction.name().into();
                add(EventKind::Cross { direction }, name, crossing.id, crossing.class, crossing.time);
            }
        }
        for Named { name, shape } in &mut self.zones {
            for event in shape.update(tracks) {
                match event {
                    ZoneEvent::Enter(visit) => add(EventKind::Enter, name, visit.id, visit.class, visit.start),
                    ZoneEvent::Exit(visit) => {
                        let seconds = millis(visit.seconds());
                        add(EventKind::Exit { seconds }, name, visit.id, visit.class, visit.end);
                    }
                }
            }
        }
        events
    }

    fn findings(&self, detections: Vec<Detection>, size: (u32, u32)) -> Findings<'a> {
        let mut lines = Vec::new();
        for Named { name, shape } in &self.lines {
            for &class in &self.counted {
                lines.extend(shape.directions().map(|direction| LineCount {
                    name: name.clone(),
                    class: self.classes[class].clone(),
                    direction: direction.name().into(),
                    count: shape.count(class, direction),
                }));
            }
        }
        let mut zones = Vec::new();
        for Named { name, shape } in &self.zones {
            zones.extend(self.counted.iter().map(|&class| ZoneCount {
                name: name.clone(),
                class: self.classes[class].clone(),
                count: shape.occupancy(class, &detections) as u64,
                visits: self.tracker.is_some().then(|| shape.visits(class)),
            }));
        }
        let outlines = self.shapes().map(|(name, points)| Outline { name: name.clone(), points }).collect();
        let Self { classes, captions, .. } = *self;
        Findings { detections, size, lines, zones, outlines, classes, captions, ..Findings::default() }
    }

    /// The name and the points of each line, then of each zone.
    fn shapes(&self) -> impl Iterator<Item = (&String, Vec<[f32; 2]>)> {
        let lines = self.lines.iter().map(|line| (&line.name, line.shape.points().to_vec()));
        lines.chain(self.zones.iter().map(|zone| (&zone.name, zone.shape.points().to_vec())))
    }
}

/// Calls each that has no name by its kind and its place, as in `line2`.
fn named<T: Clone>(shapes: &[Named<T>], kind: &str) -> Vec<Named<T>> {
    let mut shapes = shapes.to_vec();
    for (shape, number) in shapes.iter_mut().zip(1..).filter(|(shape, _)| shape.name.is_empty()) {
        shape.name = format!("{kind}{number}");
    }
    shapes
}

fn millis(seconds: f64) -> f64 {
    (seconds * 1e3).round() / 1e3
}
