//! Timing detection, and checking that an adapter finds what the CPU does.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use image::RgbImage;
use image::imageops::{self, FilterType};
use serde::{Serialize, Serializer};

use crate::detect::stages::WAIT;
use crate::{Backend, Detector, FRAMES_IN_FLIGHT, Frame, GpuWork, Model, Options, Picture, PixelFormat, Result};

/// NASA's portrait of Eileen Collins, scaled to a size.
pub fn portrait(width: u32, height: u32) -> RgbImage {
    let photo = image::load_from_memory(include_bytes!("../assets/astronaut.jpg")).expect("it is a JPEG");
    imageops::resize(&photo.into_rgb8(), width, height, FilterType::Triangle)
}

/// How fast a detector is on one frame, from pixels in memory to final boxes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Timing {
    /// What ran it: see [`Detector::adapter`].
    pub adapter: String,
    /// The frame's width in pixels.
    pub width: u32,
    /// The frame's height in pixels.
    pub height: u32,
    /// The [name](PixelFormat::name) of the frame's format.
    pub pixel_format: &'static str,
    /// How many objects were found.
    pub detections: usize,
    /// How many frames were timed one at a time.
    pub frames: usize,
    /// Their median time.
    pub median_ms: f64,
    /// The time that 99% of them stay within.
    pub p99_ms: f64,
    /// Frames a second at the median time.
    pub fps: f64,
    /// Frames a second with [`FRAMES_IN_FLIGHT`] submitted at a time.
    pub frames_per_second: f64,
    /// On a GPU, the median time that a frame takes of the calling thread, waiting aside.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_ms: Option<f64>,
    /// On a GPU, what it was asked to do for the last frame.
    #[serde(flatten)]
    pub gpu_work: Option<GpuWork>,
    /// Median milliseconds by stage. A GPU's kernels are timed in a run of their own, and fill its `wait`.
    #[serde(serialize_with = "as_map")]
    pub stages: Vec<(&'static str, f64)>,
    /// What went wrong without stopping detection.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

fn as_map<S: Serializer>(pairs: &[(&'static str, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().copied())
}

/// The milliseconds that `share` of `times` lie below.
fn percentile(times: &mut [Duration], share: f64) -> f64 {
    times.sort_unstable();
    times[((times.len() - 1) as f64 * share).round() as usize].as_micros() as f64 / 1000.0
}

/// The times of frames that ran one after another.
#[derive(Default)]
struct Laps {
    whole: Vec<Duration>,
    host: Vec<Duration>,
    stages: Vec<(&'static str, Vec<Duration>)>,
}

impl Laps {
    fn run(detector: &mut Detector, frame: Frame, duration: Duration) -> Result<Self> {
        let mut laps = Self::default();
        let start = Instant::now();
        while laps.whole.is_empty() || start.elapsed() < duration {
            let before = Instant::now();
            detector.detect(frame)?;
            let whole = before.elapsed();
            let waited = detector.stages().iter().find(|stage| stage.0 == WAIT).map_or(Duration::ZERO, |stage| stage.1);
            laps.whole.push(whole);
            laps.host.push(whole.saturating_sub(waited));
            for &(name, time) in detector.stages() {
                match laps.stages.iter_mut().find(|stage| stage.0 == name) {
                    Some((_, times)) => times.push(time),
                    None => laps.stages.push((name, vec![time])),
                }
            }
        }
        Ok(laps)
    }

    fn by_stage(self) -> impl Iterator<Item = (&'static str, f64)> {
        self.stages.into_iter().map(|(name, mut times)| (name, percentile(&mut times, 0.5)))
    }
}

/// Frames a second, with frames in flight.
fn throughput(detector: &mut Detector, frame: Frame, duration: Duration) -> Result<f64> {
    let mut in_flight = VecDeque::new();
    let mut submitted = 0;
    let start = Instant::now();
    while submitted < FRAMES_IN_FLIGHT || start.elapsed() < duration {
        if in_flight.len() == FRAMES_IN_FLIGHT {
            detector.collect(in_flight.pop_front().expect("it is full"))?;
        }
        in_flight.push_back(detector.submit(frame));
        submitted += 1;
    }
    for pending in in_flight {
        detector.collect(pending)?;
    }
    Ok(submitted as f64 / start.elapsed().as_secs_f64())
}

/// Times detection in `frame`: for `duration` one frame at a time, and for half as long with frames in flight.
///
/// It warms up for as long again if `auto` has a choice to make.
pub fn time(model: &Model, options: &Options, frame: Frame, duration: Duration) -> Result<Timing> {
    let mut detector = Detector::new(model, &Options { profile: false, ..options.clone() })?;
    let detections = detector.detect(frame)?.len();
    throughput(&mut detector, frame, if options.backend == Backend::Auto { duration } else { duration / 4 })?;
    let frames_per_second = throughput(&mut detector, frame, duration / 2)?;
    let mut laps = Laps::run(&mut detector, frame, duration)?;
    let gpu_work = detector.gpu_work();
    let median_ms = percentile(&mut laps.whole, 0.5);
    let tenths = |rate: f64| (10.0 * rate).round() / 10.0;
    let mut timing = Timing {
        adapter: detector.adapter(),
        width: frame.width(),
        height: frame.height(),
        pixel_format: frame.format().name(),
        detections,
        frames: laps.whole.len(),
        median_ms,
        p99_ms: percentile(&mut laps.whole, 0.99),
        fps: tenths(1000.0 / median_ms.max(0.001)),
        frames_per_second: tenths(frames_per_second),
        host_ms: gpu_work.map(|_| percentile(&mut laps.host, 0.5)),
        gpu_work,
        stages: laps.by_stage().collect(),
        warnings: detector.take_warnings(),
    };
    if gpu_work.is_some() {
        let mut profiled = Detector::new(model, &Options { backend: Backend::Gpu, profile: true, ..options.clone() })?;
        profiled.detect(frame)?;
        let is_kernel = |(name, _): &(&str, f64)| timing.stages.iter().all(|stage| stage.0 != *name);
        let kernels = Vec::from_iter(Laps::run(&mut profiled, frame, duration / 4)?.by_stage().filter(is_kernel));
        timing.stages.extend(kernels);
    }
    Ok(timing)
}

/// How one built-in model fares on one size of frame.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// The model's name.
    pub model: &'static str,
    /// How many boxes the CPU finds at any score, over all the pixel formats that were tried.
    pub boxes: usize,
    /// The pixel formats in which the boxes differ from the CPU's in any bit.
    pub differs_in: Vec<&'static str>,
    /// Its times on RGB.
    #[serde(flatten)]
    pub timing: Timing,
}

/// Runs both built-in models on the portrait at 640×480 and 1920×1080, and compares their boxes with the CPU's.
///
/// `adapter` is as in [`Options::adapter`]. With none, the CPU's threads are compared with one thread.
pub fn check(adapter: Option<&str>) -> Result<Vec<Trial>> {
    /// Small enough to take the finest levels that a camera's frame is usually searched at.
    const MIN_SIZE: f32 = 40.0;
    /// Hundreds of frames on a card, and one on a software adapter.
    const DURATION: Duration = Duration::from_millis(200);

    let backend = if adapter.is_some() { Backend::Gpu } else { Backend::Cpu };
    let options =
        Options { backend, adapter: adapter.map(String::from), min_size: Some(MIN_SIZE), ..Options::default() };
    let every_box = Options { threshold: Some(0.0), ..options.clone() };
    let reference = Options { backend: Backend::Cpu, threads: Some(1), ..every_box.clone() };
    // Formats are converted alike for every model and size, so the small frame tries them all for one.
    let cases: [(_, _, &[_]); 4] = [
        ("face", (640, 480), &PixelFormat::ALL),
        ("face", (1920, 1080), &[PixelFormat::Nv12]),
        ("person", (640, 480), &[PixelFormat::Rgb]),
        ("person", (1920, 1080), &[PixelFormat::Rgb]),
    ];
    let mut trials = Vec::new();
    for (name, (width, height), formats) in cases {
        let model = Model::open(name)?;
        let image = portrait(width, height);
        let mut tested = Detector::new(&model, &every_box)?;
        let mut trusted = Detector::new(&model, &reference)?;
        let mut boxes = 0;
        let mut differs_in = Vec::new();
        for &format in formats {
            let picture = Picture::encode(&image, format, Default::default());
            let expected = trusted.detect(&picture)?;
            boxes += expected.len();
            if tested.detect(&picture)? != expected {
                differs_in.push(format.name());
            }
        }
        trials.push(Trial {
            model: name,
            boxes,
            differs_in,
            timing: time(&model, &options, (&image).into(), DURATION)?,
        });
    }
    Ok(trials)
}
