//! Writing a video file.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use image::RgbImage;

use super::ffmpeg::{Ffmpeg, Orphan, error_in, words};
use crate::images::decode::file_url;
use crate::images::has_extension;
use crate::{Error, Result, files};

/// Frames reach ffmpeg as PPMs in IVF, the simplest container in which each has a time of its own.
/// Players want 4:2:0 chroma, and that wants even sides.
const ARGUMENTS: &str = "-f ivf -c:v ppm -i pipe:0 -fps_mode passthrough -enc_time_base 1/1000 \
    -vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -pix_fmt yuv420p -y";

/// Writes an `.mp4`, `.mov`, `.mkv` or `.webm` file in which each frame keeps its time. It needs ffmpeg.
///
/// The file is completed even if the writer is dropped or the program is killed; [`finish`](Self::finish) also
/// reports errors.
pub struct VideoWriter {
    path: PathBuf,
    ffmpeg: Ffmpeg,
    /// The time of the last frame, in milliseconds.
    last: Option<u64>,
}

impl VideoWriter {
    /// Prepares to write `path`. A file already there is replaced once there is a frame to write.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let speed = match path {
            _ if has_extension(path, "mp4 mov mkv") => "-preset veryfast",
            _ if has_extension(path, "webm") => "-deadline realtime -cpu-used 8",
            _ => return Err(Error::file(path, "the name of a video to write must end in .mp4, .mov, .mkv or .webm")),
        };
        files::check_output(path, &[])?;
        let args = [words(ARGUMENTS), words(speed), vec![file_url(path)]].concat();
        let ffmpeg = Ffmpeg::spawn("error", args, Orphan::Finishes).map_err(|cause| Error::file(path, cause))?;
        Ok(Self { path: path.into(), ffmpeg, last: None })
    }

    /// Adds a frame, shown at `time` seconds or a millisecond after the last frame, whichever is later.
    /// It is scaled to the size of the first frame.
    pub fn write(&mut self, image: &RgbImage, time: f64) -> Result<()> {
        self.send(image, time).or_else(|error| {
            self.close()?;
            Err(Error::io(&self.path, error))
        })
    }

    /// Completes the file.
    pub fn finish(mut self) -> Result<()> {
        self.close()
    }

    fn send(&mut self, image: &RgbImage, time: f64) -> io::Result<()> {
        let pipe = self.ffmpeg.stdin.as_mut().ok_or(io::ErrorKind::NotConnected)?;
        if self.last.is_none() {
            // Signature, version, header length, codec and size (left to the PPMs), time base, frame count, padding.
            let time_base = [1000u32, 1].map(u32::to_le_bytes).concat();
            pipe.write_all(&[&b"DKIF\0\0\x20\0"[..], &[0; 8], &time_base, &[0; 8]].concat())?;
        }
        let millis = ((time * 1e3).round() as u64).max(self.last.map_or(0, |last| last.saturating_add(1)));
        self.last = Some(millis);
        let header = format!("P6\n{} {}\n255\n", image.width(), image.height());
        let length = u32::try_from(header.len() + image.len()).map_err(io::Error::other)?;
        pipe.write_all(&[&length.to_le_bytes()[..], &millis.to_le_bytes(), header.as_bytes()].concat())?;
        pipe.write_all(image)
    }

    fn close(&mut self) -> Result<()> {
        if self.ffmpeg.stdin.take().is_none() || self.last.is_none() {
            return Ok(());
        }
        // ffmpeg 5 exits with success after failing to write, so its log counts too.
        let errors: Vec<_> = self.ffmpeg.log.iter().filter_map(|line| error_in(&line)).collect();
        match errors.first() {
            None if self.ffmpeg.succeeded() => Ok(()),
            cause => Err(Error::file(&self.path, cause.map_or("ffmpeg was stopped", String::as_str))),
        }
    }
}

impl Drop for VideoWriter {
    fn drop(&mut self) {
        let _ = self.close();
    }
}
