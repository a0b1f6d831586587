//! Counts a drawn belt of 1,000 identical parts with a model trained on the spot, times the tracker's share of a frame
//! with 200 objects, and follows memory over two million tracks.
//!
//! `cargo bench --bench tracking`

use std::time::{Duration, Instant};

use houghforest::scenes::{Scenes, Shape};
use houghforest::track::{Direction, Line, Tracker, Zone};
use houghforest::{Backend, Detection, Detector, Model, Options, Rect, Settings};
use image::{Rgb, RgbImage};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const PARTS: usize = 1000;
/// The width of a part, and the distance between lanes, in pixels.
const WIDTH: f32 = 28.0;
const LANE: f32 = 42.0;
const FPS: f64 = 30.0;

/// Rings that go right.
struct Belt {
    size: [u32; 2],
    centres: Vec<[f32; 2]>,
}

impl Belt {
    /// It starts empty. `pitch` is the least and the greatest distance between the centres in a lane, in widths.
    fn new(length: u32, lanes: usize, pitch: [f32; 2]) -> Self {
        let rng = &mut Pcg64Mcg::seed_from_u64(0);
        let mut centres = Vec::new();
        for lane in 1..=lanes {
            let mut x = -WIDTH * rng.random_range(3.0..5.0);
            for _ in 0..PARTS / lanes {
                centres.push([x, LANE * lane as f32]);
                x -= WIDTH * rng.random_range(pitch[0]..=pitch[1]);
            }
        }
        Self { size: [length, (LANE * (lanes + 1) as f32) as u32], centres }
    }

    /// Moves on by so many widths and draws a frame, until the last part is long gone.
    fn advance(&mut self, widths: f32) -> Option<RgbImage> {
        let [length, height] = self.size;
        self.centres.retain(|[x, _]| *x < length as f32 + 10.0 * WIDTH);
        let mut image = RgbImage::from_pixel(length, height, Rgb([190, 185, 180]));
        for [x, y] in &mut self.centres {
            *x += widths * WIDTH;
            for column in (*x - WIDTH) as u32..((*x + WIDTH) as u32).min(length) {
                for row in (*y - WIDTH) as u32..(*y + WIDTH) as u32 {
                    if (0.3..=0.5).contains(&((column as f32 + 0.5 - *x).hypot(row as f32 + 0.5 - *y) / WIDTH)) {
                        image.put_pixel(column, row, Rgb([60, 70, 90]));
                    }
                }
            }
        }
        (!self.centres.is_empty()).then_some(image)
    }
}

/// A tracker with lines at both edges and in the middle, and a zone narrower than a part.
struct Counters {
    tracker: Tracker,
    lines: [Line; 3],
    zone: Zone,
    frames: u32,
}

impl Counters {
    fn new(threshold: f32, [width, height]: [u32; 2]) -> Outcome<Self> {
        let mut tracker = Tracker::new(threshold);
        tracker.set_frame_size(width, height);
        let [right, bottom] = [width as f32, height as f32];
        let line = |x| Line::new([x, 0.0], [x, bottom]);
        let zone = Zone::new(&[[200.0, 0.0], [205.0, 0.0], [205.0, bottom], [200.0, bottom]])?;
        Ok(Self { tracker, lines: [line(5.0)?, line(right / 2.0)?, line(right - 5.0)?], zone, frames: 0 })
    }

    /// Returns the number of tracks.
    fn update(&mut self, detections: &[Detection]) -> usize {
        let tracks = self.tracker.update(detections, f64::from(self.frames) / FPS);
        self.frames += 1;
        for line in &mut self.lines {
            line.update(&tracks);
        }
        self.zone.update(&tracks);
        tracks.len()
    }
}

/// The times of one frame.
struct Timed {
    tracks: usize,
    detecting: Duration,
    tracking: Duration,
}

fn run(model: &Model, mut belt: Belt, speed: f32) -> Outcome<(Counters, Vec<Timed>)> {
    let mut counters = Counters::new(model.threshold(), belt.size)?;
    let options =
        Options { backend: Backend::Cpu, threshold: Some(counters.tracker.least_score()), ..Options::default() };
    let mut detector = Detector::new(model, &options)?;
    let mut times = Vec::new();
    while let Some(image) = belt.advance(speed) {
        let start = Instant::now();
        let detections = detector.detect(&image)?;
        let detecting = start.elapsed();
        let tracks = counters.update(&detections);
        times.push(Timed { tracks, detecting, tracking: start.elapsed() - detecting });
    }
    Ok((counters, times))
}

fn count(model: &Model) -> Outcome {
    println!(
        "| Widths a frame | Lanes | Pitch | Lines: entry, middle, exit | Backwards | Zone |\n|{}",
        "---|".repeat(6)
    );
    for (speed, lanes, pitch) in
        [(0.5, 4, [1.2, 4.0]), (1.0, 4, [1.2, 4.0]), (1.5, 4, [1.2, 4.0]), (1.5, 1, [1.2, 2.0]), (1.5, 1, [1.5; 2])]
    {
        let (Counters { lines, zone, .. }, _) = run(model, Belt::new(480, lanes, pitch), speed)?;
        let forwards = lines.each_ref().map(|line| line.count(0, Direction::Right));
        let backwards: u64 = lines.iter().map(|line| line.count(0, Direction::Left)).sum();
        println!("| {speed} | {lanes} | {pitch:?} | {forwards:?} | {backwards} | {} |", zone.visits(0));
    }
    Ok(())
}

fn time(model: &Model) -> Outcome {
    let (_, mut times) = run(model, Belt::new(960, 10, [1.2, 2.0]), 1.0)?;
    times.retain(|frame| frame.tracks >= 190);
    let mean = |part: fn(&Timed) -> f64| times.iter().map(part).sum::<f64>() / times.len() as f64;
    let detecting = mean(|frame| frame.detecting.as_secs_f64() * 1e3);
    let tracking = mean(|frame| frame.tracking.as_secs_f64() * 1e3);
    println!(
        "\n{:.0} tracks a frame: {detecting:.2} ms to detect, {tracking:.3} ms to track and count, a share of {:.1}%",
        mean(|frame| frame.tracks as f64),
        100.0 * tracking / (detecting + tracking)
    );
    Ok(())
}

/// Made-up boxes stand in for the detector here. Only Linux reports the memory.
fn remember() -> Outcome {
    let mut counters = Counters::new(0.5, [240, 4300])?;
    for goal in [100_000, 1_000_000, 2_000_000] {
        while counters.zone.visits(0) < goal {
            let rect = |index: u32| {
                Rect::new((counters.frames % 3 + index % 3 * 3) as f32 * 25.0, (index / 3) as f32 * LANE, WIDTH, WIDTH)
            };
            counters.update(&Vec::from_iter((0..300).map(|index| Detection {
                score: 0.9,
                rect: rect(index),
                ..Detection::default()
            })));
        }
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap_or("unknown");
        println!("{goal} tracks: {} resident", resident.trim());
    }
    Ok(())
}

fn main() -> Outcome {
    remember()?;
    let folder = tempfile::tempdir()?;
    let scenes = Scenes { shapes: vec![Shape::Ring], count: [3, 12], sizes: [24.0, 34.0], ..Scenes::default() };
    let model = houghforest::train(&scenes.write(&folder, 0..20)?, &Settings::default())?.model;
    count(&model)?;
    time(&model)
}
