//! Every frame of a video file.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::VideoFrame;
use super::decoder::Decoder;
use super::ffmpeg::file_url;
use crate::{Error, Result};

const EXTENSIONS: &str = "3gp asf avi flv gif h264 h265 hevc m2ts m4v mjpeg mjpg mkv mov mp4 mpeg mpg mts mxf ogv ts \
    vob webm wmv y4m";

/// Whether the extension of `path` is that of a video file.
pub fn is_video(path: impl AsRef<Path>) -> bool {
    has_extension(path.as_ref(), EXTENSIONS)
}

/// Whether the extension of `path` is one of the words of `list`.
pub(super) fn has_extension(path: &Path, list: &str) -> bool {
    path.extension().is_some_and(|extension| list.split(' ').any(|known| extension.eq_ignore_ascii_case(known)))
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
    index: u64,
}

impl VideoFile {
    /// Starts decoding the file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Ok(Self { path: path.into(), decoder: Some(decode(path)?), index: 0 })
    }
}

/// Starts ffmpeg on a file, and on nothing but files that it may refer to.
pub(super) fn decode(path: &Path) -> Result<Decoder> {
    File::open(path).map_err(|source| Error::io(path, source))?;
    Decoder::open("error", "-protocol_whitelist file", file_url(path)).map_err(|cause| Error::file(path, cause))
}

impl Iterator for VideoFile {
    type Item = Result<VideoFrame>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some((image, time)) = self.decoder.as_mut()?.read() {
            self.index += 1;
            return Some(Ok(VideoFrame { image, index: self.index - 1, time }));
        }
        let decoder = self.decoder.take()?;
        let cause = match (decoder.failure().or(decoder.error), self.index) {
            (None, 0) => "it holds no frames".into(),
            (None, _) => return None,
            (Some(cause), 0) => cause,
            (Some(cause), read) => format!("damaged, so the {read} frames read may not be all: {cause}"),
        };
        Some(Err(Error::file(&self.path, cause)))
    }
}
