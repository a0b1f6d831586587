//! What is done to each frame: detection on a worker's thread, then counting and drawing wherever they can be.

use std::sync::Arc;

use houghforest::eval::Detect;
use houghforest::export::Record;
use houghforest::{Detection, Error, Picture, Result, images};

use super::pictures::Drawn;
use super::sources::{Job, Source};
use crate::cli::counting::Counter;

/// What the run wants of its frames.
pub struct Recipe<'a> {
    /// One that has counted nothing, and does not track.
    pub counter: Counter<'a>,
    /// Whether the frames of videos are tracked, and whether images are too.
    pub tracks_videos: bool,
    pub tracks_images: bool,
    pub draws: bool,
    pub crops: bool,
}

/// A frame and its detections.
pub struct Detected {
    pub source: Arc<Source>,
    pub index: u64,
    pub time: Option<f64>,
    /// Whether it is a file of its own, and not part of a video or a stack.
    pub is_lone: bool,
    image: Picture,
    detections: Vec<Detection>,
}

/// A frame that is ready to be written.
pub struct Finished {
    pub source: Arc<Source>,
    pub record: Record,
    /// The tracks that ended with it.
    pub ended: Vec<u64>,
    pub drawn: Option<Drawn>,
    /// The frame with nothing drawn on it, if crops are to be cut from it.
    pub plain: Option<Picture>,
}

/// What a worker hands on. Frames to be tracked must wait for their turn.
pub enum Found {
    Untracked(Finished),
    ToTrack(Detected),
}

impl Recipe<'_> {
    /// Decodes and detects, on a worker's thread.
    pub fn examine(&self, Job { source, picture, index, time }: Job, detect: Detect) -> Result<Found> {
        let is_lone = picture.is_none();
        let image = picture.map_or_else(|| images::load(&source.path).map(Picture::from), Ok)?;
        let detections = detect(&image).map_err(|cause| Error::file(&source.path, cause))?;
        let frame = Detected { source, index, time, is_lone, image, detections };
        let is_tracked = if time.is_some() { self.tracks_videos } else { self.tracks_images };
        if is_tracked {
            return Ok(Found::ToTrack(frame));
        }
        self.finish(frame, &mut self.counter.clone(), 0.0).map(Found::Untracked)
    }

    /// Counts and draws. `seconds` is the frame's time, which an image has only in a sequence.
    pub fn finish(&self, frame: Detected, counter: &mut Counter, seconds: f64) -> Result<Finished> {
        let Detected { source, index, time, mut image, detections, .. } = frame;
        let findings = counter.update(&detections, image.dimensions(), seconds);
        let record = findings.record(source.path.to_string_lossy(), index, time);
        let is_cropped = self.crops && !record.detections.is_empty();
        if !self.draws {
            let plain = is_cropped.then_some(image);
            return Ok(Finished { source, record, ended: findings.ended, drawn: None, plain });
        }
        let plain = is_cropped.then(|| image.clone());
        findings.draw(&mut image);
        let drawn = if time.is_some() { Drawn::Frame(image.into_rgb()) } else { Drawn::still(&image, &source.path)? };
        Ok(Finished { source, record, ended: findings.ended, drawn: Some(drawn), plain })
    }
}
