//! Decoding anything ffmpeg reads into timed RGB frames.

use std::ffi::OsString;

use image::codecs::pnm::PnmDecoder;
use image::{DynamicImage, RgbImage};

use super::Outcome;
use super::ffmpeg::{Ffmpeg, Orphan, error_in, words};

/// Every frame goes to standard output as a PPM, which states its size, once its time in microseconds has gone to
/// standard error. ffmpeg applies rotation metadata before these filters. More encoder threads would delay frames.
const OUTPUT: &str = "-map 0:V:0 -fps_mode passthrough -enc_time_base 1/1000000 \
    -vf settb=AVTB,metadata=add:key=timed:value=1,metadata=print:key=timed:direct=1:file='pipe\\:2' \
    -pix_fmt rgb24 -c:v ppm -threads 1 -flush_packets 1 -f image2pipe pipe:1";

/// An ffmpeg that decodes one input.
pub(super) struct Decoder {
    pub ffmpeg: Ffmpeg,
    /// The time of the last frame read, in seconds.
    pub time: f64,
    /// How many frames have been read.
    pub frames: u64,
    /// Frames that could not be decoded.
    pub corrupt: u64,
    /// Whether the input arrives seconds at a time, as HLS and DASH do. Known only at the `info` level.
    pub segmented: bool,
    /// The length in seconds that the input states, or 0. Known only at the `info` level.
    length: f64,
    /// The last error that ffmpeg reported, fatal or not.
    error: Option<String>,
}

impl Decoder {
    /// Starts decoding `input`, with `options` for its demuxer and protocol.
    pub fn open(level: &str, options: &str, input: OsString) -> Outcome<Self> {
        let args = [words(options), vec!["-i".into(), input], words(OUTPUT)].concat();
        let ffmpeg = Ffmpeg::spawn(level, args, Orphan::Dies)?;
        Ok(Self { ffmpeg, time: 0.0, frames: 0, corrupt: 0, segmented: false, length: 0.0, error: None })
    }

    /// The next frame, or `None` once ffmpeg has exited.
    pub fn read(&mut self) -> Option<RgbImage> {
        loop {
            let line = self.ffmpeg.log.recv().ok()?;
            if !self.note(&line) {
                continue;
            }
            match PnmDecoder::new(&mut self.ffmpeg.stdout).and_then(DynamicImage::from_decoder) {
                Ok(image) => {
                    self.frames += 1;
                    return Some(image.into_rgb8());
                }
                // ffmpeg is exiting, and the rest of its log says why.
                Err(_) => _ = std::io::copy(&mut self.ffmpeg.stdout, &mut std::io::sink()),
            }
        }
    }

    /// Whether the input has an end. Some live streams state the length of their first part, and then outlast it.
    pub fn is_recording(&self) -> bool {
        self.length > 0.0 && self.time < self.length + 1.0
    }

    /// Whether the whole input was decoded. Call it after the last frame.
    pub fn outcome(self) -> Outcome {
        let error = self.error.or((!self.ffmpeg.succeeded()).then(|| "ffmpeg was stopped".into()));
        match (error, self.frames) {
            (None, 0) => Err("it holds no frames".into()),
            (None, _) => Ok(()),
            (Some(cause), 0) => Err(cause),
            (Some(cause), read) => Err(format!("damaged, so the {read} frames read may not be all: {cause}")),
        }
    }

    /// Takes in one line of the log, and says whether it announced a frame.
    fn note(&mut self, line: &str) -> bool {
        // The line may begin with part of a message from another of ffmpeg's threads.
        if let Some((stamp, _)) = line.split_once(" pts_time:")
            && let Some((_, micros)) = stamp.rsplit_once(" pts:")
        {
            self.time = micros.trim().parse().map_or(self.time, |micros: f64| micros / 1e6);
            return true;
        }
        if let Some(info) = line.strip_prefix("[info] ") {
            if let Some((clock, _)) = info.strip_prefix("  Duration: ").and_then(|rest| rest.split_once(',')) {
                self.length = clock.split(':').fold(0.0, |sum, part| sum * 60.0 + part.parse().unwrap_or(0.0));
            }
            self.segmented |= info.starts_with("Input #0, hls,") || info.starts_with("Input #0, dash,");
        } else if !line.contains("non monotonically increasing dts") {
            // The wording of ffmpeg 5, then that of later versions.
            let failed = ["Error while decoding stream", "Error submitting packet to decoder", "Decoding error"];
            self.corrupt += u64::from(failed.iter().any(|text| line.contains(text)));
            self.error = error_in(line).or(self.error.take());
        }
        false
    }
}
