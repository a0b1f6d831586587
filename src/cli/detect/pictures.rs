//! `--save`: each source with its boxes drawn on.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use houghforest::export::{Folder, Record};
use houghforest::render::{Encoding, encode};
use houghforest::video::VideoWriter;
use houghforest::{Error, Result, files};
use image::{ImageFormat, RgbImage};

use super::sources::Source;

/// Comes before the extension of everything saved, so that a second run replaces only what the first one drew.
const MARK: &str = "boxes";

/// A frame with its boxes on.
pub enum Drawn {
    /// The bytes of an image file.
    Still(Encoding, Vec<u8>),
    /// A frame of a video.
    Frame(RgbImage),
}

impl Drawn {
    /// A JPEG stays a JPEG, and any other image becomes a PNG.
    pub fn still(picture: &RgbImage, source: &Path) -> Result<Self> {
        let is_jpeg = ImageFormat::from_path(source).is_ok_and(|format| format == ImageFormat::Jpeg);
        let encoding = if is_jpeg { Encoding::Jpeg } else { Encoding::Png };
        Ok(Self::Still(encoding, encode(picture, encoding)?))
    }
}

/// Whether `path` is named as the pictures are.
pub fn is_drawn(path: &Path) -> bool {
    path.with_extension("").extension().is_some_and(|mark| mark == MARK)
}

/// The folder that pictures and videos are saved in.
pub struct Pictures {
    folder: Folder,
    /// The real paths of the sources.
    inputs: HashSet<PathBuf>,
    video: Option<VideoWriter>,
}

impl Pictures {
    pub fn create<'a>(folder: &Path, inputs: impl Iterator<Item = &'a Path>) -> Result<Self> {
        let inputs = inputs.filter_map(|path| path.canonicalize().ok()).collect();
        Ok(Self { folder: Folder::create(folder)?, inputs, video: None })
    }

    /// Writes an image, or adds a frame to its video. After an error, the rest of that video is not saved.
    pub fn save(&mut self, source: &Source, record: &Record, drawn: Drawn) -> Result<()> {
        match drawn {
            Drawn::Still(Encoding::Jpeg, bytes) => files::write_atomic(&self.claim(source, record, "jpg")?, &bytes),
            Drawn::Still(Encoding::Png, bytes) => files::write_atomic(&self.claim(source, record, "png")?, &bytes),
            Drawn::Frame(picture) => {
                if record.frame == 0 {
                    self.video =
                        Some(VideoWriter::create(self.claim(source, record, "mp4")?)?.with_sound_of(&source.path));
                }
                let Some(mut video) = self.video.take() else { return Ok(()) };
                video.write(&picture, record.time.unwrap_or_default()).map(|()| self.video = Some(video))
            }
        }
    }

    /// Completes the video being written, if there is one.
    pub fn finish_video(&mut self) -> Result<()> {
        self.video.take().map_or(Ok(()), VideoWriter::finish)
    }

    fn claim(&mut self, source: &Source, record: &Record, extension: &str) -> Result<PathBuf> {
        self.inputs.extend(source.path.canonicalize());
        let page = if record.frame > 0 { format!("{:06}.", record.frame) } else { String::new() };
        let path = self.folder.claim(&source.name, &format!("{page}{MARK}.{extension}"))?;
        if path.canonicalize().is_ok_and(|real| self.inputs.contains(&real)) {
            return Err(Error::file(path, "is also an input; choose another folder for --save"));
        }
        Ok(path)
    }
}
