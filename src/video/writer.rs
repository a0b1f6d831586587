//! Writing a video file.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use image::RgbImage;
use image::imageops::{self, FilterType};

use super::ffmpeg::{Ffmpeg, Orphan, error_in, words};
use super::sound;
use crate::images::decode::file_url;
use crate::images::has_extension;
use crate::{Error, Result, files};

/// Frames reach ffmpeg as PPMs in IVF, the simplest container in which each has a time of its own.
/// Players want 4:2:0 chroma, and that wants even sides. A key frame every two seconds starts a part that is written
/// at once, so that a full disk or a power cut loses little.
const ARGUMENTS: &str = "-f ivf -c:v ppm -i pipe:0 -fps_mode passthrough -enc_time_base 1/1000 \
    -vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -pix_fmt yuv420p \
    -force_key_frames expr:not(lt(t,prev_forced_t+2)) -flush_packets 1 -y";
/// A plain MP4 has its index at the end, and cannot be played without it. Each fragment has its own.
const FRAGMENTED: &str = "-preset veryfast -movflags frag_keyframe+delay_moov+default_base_moof";
/// Each extension, with ffmpeg's name for its container and the options that it needs.
const CONTAINERS: [[&str; 3]; 4] = [
    ["mp4", "mp4", FRAGMENTED],
    ["mov", "mov", FRAGMENTED],
    ["mkv", "matroska", "-preset veryfast"],
    ["webm", "webm", "-deadline realtime -cpu-used 8"],
];

/// Writes an `.mp4`, `.mov`, `.mkv` or `.webm` file in which each frame keeps its time. It needs ffmpeg.
///
/// The file is completed even if the writer is dropped or the program is killed; [`finish`](Self::finish) also
/// reports errors. If the disk fills, the file plays up to there.
pub struct VideoWriter {
    path: PathBuf,
    muxer: &'static str,
    ffmpeg: Ffmpeg,
    sound: Option<PathBuf>,
    /// Known once there is a frame.
    written: Option<Written>,
}

#[derive(Clone, Copy)]
struct Written {
    size: (u32, u32),
    /// The times of the first frame and the last, in milliseconds.
    first: u64,
    last: u64,
    frames: u64,
}

impl VideoWriter {
    /// Prepares to write `path`. A file already there is replaced once there is a frame to write.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let Some(&[_, muxer, options]) = CONTAINERS.iter().find(|[extension, ..]| has_extension(path, extension))
        else {
            return Err(Error::file(path, "the name of a video to write must end in .mp4, .mov, .mkv or .webm"));
        };
        files::check_output(path, &[])?;
        let args = [words(ARGUMENTS), words(options), vec![file_url(path)]].concat();
        let ffmpeg = Ffmpeg::spawn("error", args, Orphan::Finishes).map_err(|cause| Error::file(path, cause))?;
        Ok(Self { path: path.into(), muxer, ffmpeg, sound: None, written: None })
    }

    /// Has [`finish`](Self::finish) add the sound of the video file that the frames and their times come from, if it
    /// has any.
    pub fn with_sound_of(mut self, source: impl AsRef<Path>) -> Self {
        // A pipe cannot be read twice, and an SDP file holds only the address of a stream.
        let source = source.as_ref();
        self.sound = (source.is_file() && !has_extension(source, "sdp")).then(|| source.into());
        self
    }

    /// Adds a frame, shown at `time` seconds or a millisecond after the last frame, whichever is later.
    /// It is fitted into the size of the first frame, between black bars if it has another shape.
    pub fn write(&mut self, image: &RgbImage, time: f64) -> Result<()> {
        let size = self.written.map_or(image.dimensions(), |written| written.size);
        let fitted = (size != image.dimensions()).then(|| letterbox(image, size));
        self.send(fitted.as_ref().unwrap_or(image), time).or_else(|error| {
            self.close()?;
            Err(Error::io(&self.path, error))
        })
    }

    /// Completes the file.
    pub fn finish(mut self) -> Result<()> {
        self.close()?;
        if files::is_stream(&self.path) {
            return Ok(());
        }
        let (Some(source), Some(Written { first, last, frames, .. })) = (&self.sound, self.written) else {
            return Ok(());
        };
        // The last frame is shown for as long as the average one.
        let end = last + ((last - first) / (frames - 1).max(1)).max(1);
        sound::add(&self.path, self.muxer, source, [first, end].map(|millis| millis as f64 / 1e3))
            .map_err(|cause| Error::file(&self.path, format!("it is saved, but without sound: {cause}")))
    }

    fn send(&mut self, image: &RgbImage, time: f64) -> io::Result<()> {
        let pipe = self.ffmpeg.stdin.as_mut().ok_or(io::ErrorKind::NotConnected)?;
        if self.written.is_none() {
            // Signature, version, header length, codec and size (left to the PPMs), time base, frame count, padding.
            let time_base = [1000u32, 1].map(u32::to_le_bytes).concat();
            pipe.write_all(&[&b"DKIF\0\0\x20\0"[..], &[0; 8], &time_base, &[0; 8]].concat())?;
        }
        let millis = ((time * 1e3).round() as u64).max(self.written.map_or(0, |it| it.last.saturating_add(1)));
        let written =
            self.written.get_or_insert(Written { size: image.dimensions(), first: millis, last: 0, frames: 0 });
        written.last = millis;
        written.frames += 1;
        let header = format!("P6\n{} {}\n255\n", image.width(), image.height());
        let length = u32::try_from(header.len() + image.len()).map_err(io::Error::other)?;
        pipe.write_all(&[&length.to_le_bytes()[..], &millis.to_le_bytes(), header.as_bytes()].concat())?;
        pipe.write_all(image)
    }

    fn close(&mut self) -> Result<()> {
        if self.ffmpeg.stdin.take().is_none() || self.written.is_none() {
            return Ok(());
        }
        self.ffmpeg.finish(error_in).map_err(|cause| Error::file(&self.path, cause))
    }
}

/// `image` as large as fits, in the middle of a black picture of this size.
fn letterbox(image: &RgbImage, (width, height): (u32, u32)) -> RgbImage {
    let zoom = (width as f32 / image.width() as f32).min(height as f32 / image.height() as f32);
    let [wide, high] = [image.width(), image.height()].map(|side| ((side as f32 * zoom).round() as u32).max(1));
    let mut picture = RgbImage::new(width, height);
    let [left, top] = [(width, wide), (height, high)].map(|(outer, inner)| i64::from(outer.saturating_sub(inner) / 2));
    imageops::replace(&mut picture, &imageops::resize(image, wide, high, FilterType::Triangle), left, top);
    picture
}

impl Drop for VideoWriter {
    fn drop(&mut self) {
        let _ = self.close();
    }
}
