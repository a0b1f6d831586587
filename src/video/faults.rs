//! Telling from ffmpeg's log whether an input is damaged.
//!
//! A decoder logs errors about pictures that it then decodes whole, such as the APP fields of many webcams' MJPEG. So
//! its errors count only once a frame has failed or been patched. Those of the demuxer and of ffmpeg itself always do.

use std::collections::HashSet;

use super::ffmpeg::{error_in, speaker};

/// A frame could not be decoded: the wording of ffmpeg 5, then that of later versions.
const FAILED: [&str; 3] = ["Error while decoding stream", "Error submitting packet to decoder", "Decoding error"];
/// A frame was decoded with parts made up.
const PATCHED: [&str; 2] = ["] concealing ", "corrupt decoded frame"];
const NEEDS_SDP: &str = "its packets do not say what they hold; give the sender's .sdp file in place of the URL";

/// Whether this line of the log reports a frame that could not be decoded.
pub(super) fn is_failed_frame(line: &str) -> bool {
    FAILED.iter().any(|text| line.contains(text))
}

#[derive(Default)]
pub(super) struct Faults {
    /// The last error, harmless or not.
    pub last: Option<String>,
    /// Who has logged errors. Some come before the log has named the demuxer.
    speakers: HashSet<String>,
    /// The demuxer's name, unless the decoder has the same, as for a bare MJPEG or H.264 stream.
    demuxer: Option<String>,
    has_bad_frames: bool,
}

impl Faults {
    /// Takes in one line of the log.
    pub fn note(&mut self, line: &str) {
        if let Some((_, input)) = line.split_once("[info] Input #0, ") {
            self.demuxer = input.split_once(", from").map(|(name, _)| name.into());
        } else if let Some((_, codec)) = line.split_once(": Video: ") {
            self.demuxer.take_if(|name| codec.split([' ', ',']).next() == Some(name));
        }
        self.has_bad_frames |= is_failed_frame(line) || PATCHED.iter().any(|text| line.contains(text));
        // Frames with one timestamp trouble only the muxer of our raw output.
        if let Some(cause) = error_in(line).filter(|_| !line.contains("non monotonically increasing dts")) {
            // What follows this advice says only that the data is invalid.
            if self.last.as_deref() != Some(NEEDS_SDP) {
                self.last = Some(if line.contains("without an SDP file") { NEEDS_SDP.into() } else { cause });
            }
            self.speakers.insert(speaker(line).into());
        }
    }

    /// Why frames may be missing or wrong, if they may.
    pub fn damage(&self) -> Option<&str> {
        // From version 6 on, ffmpeg's own parts have names such as `in#0`.
        let counts = |name: &String| name.is_empty() || name.contains('#') || Some(name) == self.demuxer.as_ref();
        let is_damaged = self.has_bad_frames || self.speakers.iter().any(counts);
        is_damaged.then(|| self.last.as_deref().unwrap_or("a frame is corrupt"))
    }
}
