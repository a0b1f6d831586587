//! Decoding anything ffmpeg reads into timed RGB frames.

use std::ffi::OsString;

use image::codecs::pnm::PnmDecoder;
use image::{DynamicImage, RgbImage};

use super::ffmpeg::{Ffmpeg, Orphan, error_in, words};

/// Every frame goes to standard output as a PPM, which states its size, once its time in microseconds has gone to
/// standard error. ffmpeg applies rotation metadata before these filters. More encoder threads would delay frames.
const OUTPUT: &str = "-map 0:V:0 -fps_mode passthrough -enc_time_base 1/1000000 \
    -vf settb=AVTB,metadata=add:key=timed:value=1,metadata=print:key=timed:direct=1:file='pipe\\:2' \
    -pix_fmt rgb24 -c:v ppm -threads 1 -flush_packets 1 -f image2pipe pipe:1";

/// An ffmpeg that decodes one input.
pub(super) struct Decoder {
    pub ffmpeg: Ffmpeg,
    /// The last error that ffmpeg reported, fatal or not.
    pub error: Option<String>,
    /// Frames that could not be decoded.
    pub corrupt: u64,
    /// Whether the input states its length. Known only at the `info` level, as is `segmented`.
    pub finite: bool,
    /// Whether the input arrives seconds at a time, as HLS and DASH do.
    pub segmented: bool,
    time: f64,
}

impl Decoder {
    /// Starts decoding `input`, with `options` for its demuxer and protocol.
    pub fn open(level: &str, options: &str, input: OsString) -> Result<Self, String> {
        let args = [words(options), vec!["-i".into(), input], words(OUTPUT)].concat();
        let ffmpeg = Ffmpeg::spawn(level, args, Orphan::Dies)?;
        Ok(Self { ffmpeg, error: None, corrupt: 0, finite: false, segmented: false, time: 0.0 })
    }

    /// The next frame and its time in seconds, or `None` once ffmpeg has exited.
    pub fn read(&mut self) -> Option<(RgbImage, f64)> {
        loop {
            let line = self.ffmpeg.log.recv().ok()?;
            if !self.note(&line) {
                continue;
            }
            match PnmDecoder::new(&mut self.ffmpeg.stdout).and_then(DynamicImage::from_decoder) {
                Ok(image) => return Some((image.into_rgb8(), self.time)),
                // ffmpeg is exiting, and the rest of its log says why.
                Err(_) => _ = std::io::copy(&mut self.ffmpeg.stdout, &mut std::io::sink()),
            }
        }
    }

    /// Why ffmpeg failed, if it did. Call it after the last frame.
    pub fn failure(&self) -> Option<String> {
        (!self.ffmpeg.succeeded()).then(|| self.error.clone().unwrap_or_else(|| "ffmpeg was stopped".into()))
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
            self.finite |= info.starts_with("  Duration: ") && !info.starts_with("  Duration: N/A");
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
