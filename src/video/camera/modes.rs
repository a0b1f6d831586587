//! Choosing a V4L2 camera's format, size and rate.

use std::fmt;

use linuxvideo::format::{FrameIntervals, FrameSizes, PixelFormat as Fourcc};
use linuxvideo::{BufType, Device, Fract};

use super::{DEFAULT_FPS, DEFAULT_SIZE, nearest};
use crate::PixelFormat;
use crate::video::CaptureOptions;

/// The formats that can be read, best first, with their layouts. JPEG has none; it costs time and detail.
pub(super) const FORMATS: [(Fourcc, Option<PixelFormat>); 7] = [
    (Fourcc::YUYV, Some(PixelFormat::Yuyv)),
    (Fourcc::from_fourcc(*b"NV12"), Some(PixelFormat::Nv12)),
    (Fourcc::RGB3, Some(PixelFormat::Rgb)),
    (Fourcc::BGR3, Some(PixelFormat::Bgr)),
    (Fourcc::MJPG, None),
    (Fourcc::JPEG, None),
    (Fourcc::from_fourcc(*b"GREY"), Some(PixelFormat::Grey)),
];

/// The cost of each place down [`FORMATS`], which only breaks ties.
const WORSE_FORMAT: f64 = 0.01;

#[derive(Clone, Copy)]
pub(super) struct Mode {
    pub fourcc: Fourcc,
    pub size: (u32, u32),
    /// Seconds a frame.
    pub interval: Fract,
}

impl Mode {
    fn fps(&self) -> f64 {
        fps(self.interval)
    }

    /// Whether this has the size and rate that were asked for, if any were.
    pub fn satisfies(&self, options: &CaptureOptions) -> bool {
        nearest::satisfies(self.size, self.fps(), options)
    }

    /// How far this is from what is wanted.
    fn cost(&self, options: &CaptureOptions) -> f64 {
        let rank = FORMATS.iter().take_while(|format| format.0 != self.fourcc).count();
        nearest::cost(self.size, self.fps(), options) + rank as f64 * WORSE_FORMAT
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}x{} at {} fps", self.fourcc, self.size.0, self.size.1, (self.fps() * 100.0).round() / 100.0)
    }
}

fn fps(interval: Fract) -> f64 {
    f64::from(interval.denominator()) / f64::from(interval.numerator().max(1))
}

/// The mode nearest to `options`, unless the device has no format that can be read.
pub(super) fn choose(device: &Device, options: &CaptureOptions) -> Option<Mode> {
    let wanted_size = options.size.unwrap_or(DEFAULT_SIZE);
    let wanted = Fract::new(1000, (options.fps.unwrap_or(DEFAULT_FPS) * 1000.0).round() as u32);
    let offered = device.formats(BufType::VIDEO_CAPTURE).flatten().map(|format| format.pixel_format());
    let mut modes = Vec::new();
    for fourcc in offered.filter(|fourcc| FORMATS.iter().any(|format| format.0 == *fourcc)) {
        // A driver that lists a range, or nothing, rounds what it is asked for to what it can do.
        let sizes = match device.frame_sizes(fourcc) {
            Ok(FrameSizes::Discrete(sizes)) => sizes.iter().map(|size| (size.width(), size.height())).collect(),
            Ok(range) => vec![(wanted_size.0.min(range.max_width()), wanted_size.1.min(range.max_height()))],
            Err(_) => vec![wanted_size],
        };
        for size in sizes {
            let intervals = match device.frame_intervals(fourcc, size.0, size.1) {
                Ok(FrameIntervals::Discrete(list)) => list.iter().map(|interval| *interval.fract()).collect(),
                Ok(range) if fps(range.min()) < fps(wanted) => vec![range.min()],
                _ => vec![wanted],
            };
            modes.extend(intervals.into_iter().map(|interval| Mode { fourcc, size, interval }));
        }
    }
    modes.into_iter().min_by(|a, b| a.cost(options).total_cmp(&b.cost(options)))
}
