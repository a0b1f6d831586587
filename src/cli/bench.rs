//! `bench`: time detection, from a decoded frame to final boxes.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use houghforest::bench::{self, Timing};
use houghforest::{AsFrame, GpuWork, Picture, PixelFormat, Result, images};
use image::imageops::{self, FilterType};

use super::options::{DetectArgs, pixel_formats};
use super::{print, print_json, warn};

/// Long enough for a steady median, and for `auto` to settle.
const DURATION: Duration = Duration::from_secs(2);

const EXAMPLES: &str = "\
Examples:
  houghforest bench --min-size 100
  houghforest bench -m parts.hf photo.jpg --size 1920x1080 --pixel-format nv12 --backend gpu --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The frame [default: a built-in portrait at 640x480]
    image: Option<PathBuf>,
    /// Scale the frame to this size first
    #[arg(long, value_name = "WxH", value_parser = super::parse_size)]
    size: Option<(u32, u32)>,
    /// The layout in which the detector gets the frame
    #[arg(long, value_name = "FORMAT", default_value = "rgb24", value_parser = pixel_formats())]
    pixel_format: PixelFormat,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    detect: DetectArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (model, options) = args.detect.load()?;
    let image = match (&args.image, args.size) {
        (Some(path), None) => images::load(path)?,
        (Some(path), Some((width, height))) => {
            imageops::resize(&images::load(path)?, width, height, FilterType::Triangle)
        }
        (None, Some((width, height))) => bench::portrait(width, height),
        (None, None) => bench::portrait(640, 480),
    };
    let picture = Picture::encode(&image, args.pixel_format, Default::default());
    let timing = bench::time(&model, &options, picture.as_frame(), DURATION)?;
    for warning in timing.warnings.iter() {
        warn(warning);
    }
    if args.json { print_json(&timing) } else { print(text(&timing)) }.map(|()| ExitCode::SUCCESS)
}

fn text(timing: &Timing) -> String {
    let Timing { width, height, pixel_format, adapter, detections, median_ms, p99_ms, fps, frames, .. } = timing;
    let mut lines = vec![
        format!("{width}x{height} {pixel_format} on {adapter}, {detections} found"),
        format!("median {median_ms:.3} ms, p99 {p99_ms:.3} ms, {fps} fps over {frames} frames"),
    ];
    if let Some((work, host_ms)) = timing.gpu_work.zip(timing.host_ms) {
        let GpuWork { submissions, passes, allocations, uploaded_bytes, readback_bytes, .. } = work;
        lines.push(format!(
            "{} fps with frames in flight; {host_ms:.3} ms a frame on the host",
            timing.frames_per_second
        ));
        lines.push(format!(
            "a frame: {uploaded_bytes} bytes up, {readback_bytes} down; \
            submissions {submissions}, passes {passes}, allocations {allocations}"
        ));
    }
    lines.extend(timing.stages.iter().map(|(name, time)| format!("  {name:<11}{time:9.3} ms")));
    lines.join("\n")
}
