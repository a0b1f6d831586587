//! `bench`: time detection, from a decoded frame to final boxes.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use houghforest::{Detector, Error, Options, Result, images};
use image::imageops::{self, FilterType};
use serde_json::{Map, json};

use super::options::DetectArgs;
use super::{print, print_json, warn};

const PHOTO: &[u8] = include_bytes!("../../assets/astronaut.jpg");
/// Long enough for `auto` to settle.
const WARM_UP: Duration = Duration::from_millis(1500);
const MEASURE: Duration = Duration::from_secs(2);

const EXAMPLES: &str = "\
Examples:
  houghforest bench --min-size 100
  houghforest bench -m parts.hf photo.jpg --size 1920x1080 --backend gpu --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The frame [default: a built-in portrait at 640x480]
    image: Option<PathBuf>,
    /// Scale the frame to this size first
    #[arg(long, value_name = "WxH", value_parser = super::parse_size)]
    size: Option<(u32, u32)>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    detect: DetectArgs,
}

/// The milliseconds that `share` of `times` lie below.
fn percentile(times: &mut [Duration], share: f64) -> f64 {
    times.sort_unstable();
    times[((times.len() - 1) as f64 * share).round() as usize].as_micros() as f64 / 1000.0
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (model, options) = args.detect.load()?;
    let mut frame = match &args.image {
        Some(path) => images::load(path)?,
        None => image::load_from_memory(PHOTO).map_err(|cause| Error::Invalid(cause.to_string()))?.into_rgb8(),
    };
    if let Some((width, height)) = args.size.or(args.image.is_none().then_some((640, 480))) {
        frame = imageops::resize(&frame, width, height, FilterType::Triangle);
    }
    let mut detector = Detector::new(&model, &Options { profile: true, ..options })?;
    let (mut found, start) = (detector.detect(&frame)?, Instant::now());
    while start.elapsed() < WARM_UP {
        found = detector.detect(&frame)?;
    }
    let (mut times, mut stages, start) = (Vec::new(), Vec::<(&str, Vec<Duration>)>::new(), Instant::now());
    while times.len() < 3 || start.elapsed() < MEASURE {
        let before = Instant::now();
        detector.detect(&frame)?;
        times.push(before.elapsed());
        for &(name, time) in detector.stages() {
            match stages.iter_mut().find(|(stage, _)| *stage == name) {
                Some((_, times)) => times.push(time),
                None => stages.push((name, vec![time])),
            }
        }
    }
    detector.take_warnings().iter().for_each(warn);
    let (median, p99) = (percentile(&mut times, 0.5), percentile(&mut times, 0.99));
    let (fps, adapter, (width, height)) =
        ((1e4 / median.max(0.001)).round() / 10.0, detector.adapter(), frame.dimensions());
    let stages = stages.into_iter().map(|(name, mut times)| (name, percentile(&mut times, 0.5)));
    if args.json {
        let stages: Map<_, _> = stages.map(|(name, time)| (name.into(), time.into())).collect();
        print_json(&json!({
            "median_ms": median, "p99_ms": p99, "fps": fps, "stages": stages, "adapter": adapter,
            "width": width, "height": height, "frames": times.len(), "detections": found.len(),
        }))?;
    } else {
        print(format_args!("{width}x{height} on {adapter}, {} found", found.len()))?;
        print(format_args!("median {median:.3} ms, p99 {p99:.3} ms, {fps} fps over {} frames", times.len()))?;
        stages.into_iter().try_for_each(|(name, time)| print(format_args!("  {name:<11}{time:9.3} ms")))?;
    }
    Ok(ExitCode::SUCCESS)
}
