//! Decoding anything ffmpeg reads into timed frames.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::Read;

use super::Outcome;
use super::ffmpeg::{Ffmpeg, Orphan, error_in, words};
use super::raw_format::RawFormat;
use crate::Picture;

/// Every frame goes raw to standard output, once its time in microseconds has gone to standard error. Of the formats
/// named, ffmpeg takes the nearest to the input's, so the usual 4:2:0 is not converted at all. It applies rotation
/// metadata before these filters, and the first of them stretches pixels that are not square. More encoder threads would delay frames.
const OUTPUT: &str = "-map 0:V:0 -map_metadata -1 -map_chapters -1 -fps_mode passthrough -enc_time_base 1/1000000 \
    -vf scale=w='iw*max(sar,1)+0.5':h='ih/min(sar,1)+0.5',\
    format=yuv420p|yuvj420p|yuyv422|gray|gray16le|rgb24|rgba,\
    settb=AVTB,metadata=add:key=timed:value=1,metadata=print:key=timed:direct=1:file='pipe\\:2' \
    -c:v rawvideo -threads 1 -flush_packets 1 -f rawvideo pipe:1";

/// An ffmpeg that decodes one input.
pub(super) struct Decoder {
    pub ffmpeg: Ffmpeg,
    /// The time of the last frame read, in seconds.
    pub time: f64,
    /// How many frames have been read.
    pub frames: u64,
    /// Frames that could not be decoded.
    pub corrupt: u64,
    /// Whether the input arrives seconds at a time, as HLS and DASH do.
    pub segmented: bool,
    /// The length in seconds that the input states, or 0.
    length: f64,
    /// Known once the log has described the output. Later frames are scaled and converted to it.
    format: Option<RawFormat>,
    /// Whether the log is past its description of the input.
    describing_output: bool,
    /// The times of frames that have been announced and not yet read. Some have none.
    announced: VecDeque<Option<f64>>,
    /// The last error that ffmpeg reported, fatal or not.
    error: Option<String>,
}

impl Decoder {
    /// Starts decoding `input`, with `options` for its demuxer and protocol.
    pub fn open(options: &str, input: OsString) -> Outcome<Self> {
        let args = [words(options), vec!["-i".into(), input], words(OUTPUT)].concat();
        Ok(Self {
            ffmpeg: Ffmpeg::spawn("info", args, Orphan::Dies)?,
            time: 0.0,
            frames: 0,
            corrupt: 0,
            segmented: false,
            length: 0.0,
            format: None,
            describing_output: false,
            announced: VecDeque::new(),
            error: None,
        })
    }

    /// The next frame, or `None` once ffmpeg has exited.
    pub fn read(&mut self) -> Option<Picture> {
        loop {
            if let Some(format) = &self.format
                && let Some(time) = self.announced.pop_front()
            {
                let mut bytes = Vec::with_capacity(format.bytes());
                let read = self.ffmpeg.stdout.by_ref().take(format.bytes() as u64).read_to_end(&mut bytes);
                // If the frame is not whole, ffmpeg is exiting and the rest of its log says why.
                if read.is_ok_and(|read| read == format.bytes()) {
                    self.time = time.unwrap_or(self.time);
                    self.frames += 1;
                    return Some(format.picture(bytes));
                }
            }
            let line = self.ffmpeg.log.recv().ok()?;
            if let Err(cause) = self.note(&line) {
                self.ffmpeg.process.kill();
                self.error = Some(cause);
                return None;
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

    /// Takes in one line of the log. Any line may begin with part of a message from another of ffmpeg's threads.
    fn note(&mut self, line: &str) -> Outcome {
        if self.format.is_none() {
            self.describing_output |= line.contains("Output #0, rawvideo, to 'pipe:1'");
            if let Some((_, description)) = line.split_once("Video: rawvideo").filter(|_| self.describing_output) {
                self.format = Some(RawFormat::parse(description)?);
            }
        }
        if let Some((stamp, _)) = line.split_once(" pts_time:")
            && let Some((_, micros)) = stamp.rsplit_once(" pts:")
        {
            self.announced.push_back(micros.trim().parse().ok().map(|micros: f64| micros / 1e6));
            return Ok(());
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
        Ok(())
    }
}
