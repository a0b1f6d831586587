//! Every frame of a video file.

use std::path::{Path, PathBuf};

use super::decoder::Decoder;
use super::feed::Feed;
use super::source::split_scheme;
use super::{Outcome, Source, VideoFrame};
use crate::images::decode::file_url;
use crate::images::has_extension;
use crate::{Error, Result};

const EXTENSIONS: &str = "3gp asf avi flv gif h264 h265 hevc m2ts m4v mjpeg mjpg mkv mov mp4 mpeg mpg mts mxf ogv ts \
    vob webm wmv y4m";

/// Whether `path` has the extension of a video file, or is the URL of a stream.
pub fn is_video(path: impl AsRef<Path>) -> bool {
    has_extension(path.as_ref(), EXTENSIONS) || split_scheme(&path.as_ref().to_string_lossy()).is_some()
}

/// An iterator over every frame of a file, upright and in order, with none dropped or doubled. It needs ffmpeg.
///
/// A damaged file gives the frames that can be decoded, and then one error.
///
/// ```no_run
/// for frame in houghforest::video::VideoFile::open("clip.mp4")? {
///     let frame = frame?;
///     println!("frame {} is shown at {:.3} s", frame.index, frame.time);
/// }
/// # Ok::<(), houghforest::Error>(())
/// ```
pub struct VideoFile {
    path: PathBuf,
    decoder: Option<Decoder>,
}

impl VideoFile {
    /// Starts decoding the file. A URL is refused: [`Capture`](super::Capture) reads those.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if let stream @ Source::Stream(_) = Source::from(path) {
            return Err(Error::Video(format!("{stream}: not a file; download it, or use `houghforest watch`")));
        }
        let decoder = decode(path, false).map_err(|cause| Error::file(path, cause))?;
        Ok(Self { path: path.into(), decoder: Some(decoder) })
    }
}

impl Iterator for VideoFile {
    type Item = Result<VideoFrame>;

    fn next(&mut self) -> Option<Self::Item> {
        let decoder = self.decoder.as_mut()?;
        match decoder.read() {
            Some(image) => Some(Ok(VideoFrame { image, index: decoder.frames - 1, time: decoder.time })),
            None => self.decoder.take()?.outcome().err().map(|cause| Err(Error::file(&self.path, cause))),
        }
    }
}

/// Feeds the frames of a file at their own pace.
pub(super) fn run(feed: &Feed, path: &Path, looping: bool) -> Outcome {
    let mut decoder = decode(path, looping)?;
    feed.drain(&mut decoder, |decoder, image| feed.play(image, decoder.time));
    decoder.outcome()
}

/// Starts ffmpeg on a file. If that is a playlist, it cannot reach the network.
fn decode(path: &Path, looping: bool) -> Outcome<Decoder> {
    path.metadata().map_err(|error| error.to_string())?;
    let options = format!("-protocol_whitelist file -stream_loop {}", if looping { -1 } else { 0 });
    Decoder::open(&options, file_url(path))
}
