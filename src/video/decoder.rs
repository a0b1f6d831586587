//! Decoding anything ffmpeg reads into timed frames.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::Read;

use super::Outcome;
use super::faults::{Faults, is_failed_frame};
use super::ffmpeg::{Ffmpeg, Orphan, STOPPED, words};
use super::raw_format::RawFormat;
use crate::Picture;
use crate::images::check_size;

/// Every frame goes raw to standard output, once its time in microseconds has gone to standard error. Of the formats
/// named, ffmpeg takes the nearest to the input's, so the usual 4:2:0 is not converted at all. It applies rotation
/// metadata before these filters. More encoder threads would delay frames.
///
/// The first filter stretches pixels that are not square. It is set up again whenever the size changes, and then logs
/// the new one as a number: 7, five digits for the width and five for the height.
const OUTPUT: &str = "-map 0:V:0 -map_metadata -1 -map_chapters -1 -fps_mode passthrough -enc_time_base 1/1000000 \
    -noautoscale -vf \
    scale=w='st(0,floor(iw*max(sar,1)+0.5));print(7e10+ld(0)*1e5+floor(ih/min(sar,1)+0.5));ld(0)':\
    h='ih/min(sar,1)+0.5',\
    format=yuv420p|yuvj420p|yuyv422|gray|gray16le|rgb24|rgba,\
    settb=AVTB,metadata=add:key=timed:value=1,metadata=print:key=timed:direct=1:file='pipe\\:2' \
    -c:v rawvideo -threads 1 -flush_packets 1 -f rawvideo pipe:1";

/// A frame that the log has told of.
struct Announced {
    /// Some have none.
    time: Option<f64>,
    size: (u32, u32),
}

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
    /// Known once the log has described the output. Later frames are converted to it.
    format: Option<RawFormat>,
    /// Whether the log is past its description of the input.
    describing_output: bool,
    /// That of the frames announced from now on.
    size: (u32, u32),
    /// The frames not yet read.
    announced: VecDeque<Announced>,
    faults: Faults,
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
            size: (0, 0),
            announced: VecDeque::new(),
            faults: Faults::default(),
        })
    }

    /// The next frame, or `None` once ffmpeg has exited.
    pub fn read(&mut self) -> Option<Picture> {
        loop {
            if let Some(format) = &self.format
                && let Some(Announced { time, size }) = self.announced.pop_front()
            {
                let length = format.bytes(size);
                let mut bytes = Vec::with_capacity(length);
                let read = self.ffmpeg.stdout.by_ref().take(length as u64).read_to_end(&mut bytes);
                // If the frame is not whole, ffmpeg is exiting and the rest of its log says why.
                if read.is_ok_and(|read| read == length) {
                    self.time = time.unwrap_or(self.time);
                    self.frames += 1;
                    return Some(format.picture(bytes, size));
                }
            }
            let line = self.ffmpeg.log.recv().ok()?;
            if let Err(cause) = self.note(&line) {
                self.ffmpeg.process.kill();
                self.faults.last = Some(cause);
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
        let failure = (!self.ffmpeg.succeeded()).then_some(STOPPED);
        let last = self.faults.last.as_deref();
        let error = if failure.is_some() || self.frames == 0 { last.or(failure) } else { self.faults.damage() };
        match (error, self.frames) {
            (None, 0) => Err("it holds no frames".into()),
            (None, _) => Ok(()),
            (Some(cause), 0) => Err(cause.into()),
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
            let time = micros.trim().parse().ok().map(|micros: f64| micros / 1e6);
            self.announced.push_back(Announced { time, size: self.size });
            return Ok(());
        }
        if let Some(info) = line.strip_prefix("[info] ") {
            if let Some((clock, _)) = info.strip_prefix("  Duration: ").and_then(|rest| rest.split_once(',')) {
                self.length = clock.split(':').fold(0.0, |sum, part| sum * 60.0 + part.parse().unwrap_or(0.0));
            }
            self.segmented |= info.starts_with("Input #0, hls,") || info.starts_with("Input #0, dash,");
        }
        if let Some(size) = announced_size(line) {
            check_size(size)?;
            self.size = size;
        }
        self.corrupt += u64::from(is_failed_frame(line));
        self.faults.note(line);
        Ok(())
    }
}

/// The size in the number that [`OUTPUT`] logs.
fn announced_size(line: &str) -> Option<(u32, u32)> {
    let number = line.strip_suffix(".000000")?;
    let (width, height) = number.get(number.len().checked_sub(11)?..)?.strip_prefix('7')?.split_at_checked(5)?;
    width.parse().ok().zip(height.parse().ok())
}
