//! Searching a frame under settings that the window can change, and presenting what was found.

use std::iter;
use std::sync::Mutex;

use houghforest::export::Record;
use houghforest::render::{draw_box, draw_detections, heat_map};
use houghforest::video::{Capture, Source, Tracker, VideoFrame};
use houghforest::{Detection, Detector, Model, Options, Pending, Result};
use image::{GrayImage, RgbImage};

use crate::cli::warn;

#[derive(Clone, Copy)]
pub struct Settings {
    pub threshold: f32,
    /// Whether to overlay the Hough votes.
    pub votes: bool,
}

pub struct Searcher<'a> {
    /// Locked apart from the detector, so that a key never waits for a search.
    pub settings: Mutex<Settings>,
    detector: Mutex<Detector>,
    classes: &'a [String],
}

/// A frame and what was found in it.
#[derive(Clone)]
pub struct SearchedFrame<'a> {
    pub frame: VideoFrame,
    detections: Vec<Detection>,
    /// The track of each detection, or nothing without `--track`.
    ids: Vec<u64>,
    votes: Option<GrayImage>,
    classes: &'a [String],
}

impl<'a> Searcher<'a> {
    pub fn new(model: &'a Model, options: &Options) -> Result<Self> {
        let detector = Detector::new(model, options)?;
        let settings = Settings { threshold: detector.threshold(), votes: false };
        Ok(Self { settings: settings.into(), detector: detector.into(), classes: model.classes() })
    }

    /// Searches the newest frame of `capture` again and again, at most `limit` times.
    ///
    /// A frame is chosen only once the GPU is free, so none grows old in a queue. The GPU then works on it while the
    /// one before is finished and shown.
    pub fn follow(
        &self,
        capture: &Capture,
        mut limit: u64,
        mut tracker: Option<Tracker>,
    ) -> impl Iterator<Item = Result<SearchedFrame<'a>>> {
        let mut ahead = None;
        iter::from_fn(move || {
            limit = limit.checked_sub(1)?;
            let mut pending = match ahead.take() {
                Some(pending) => pending,
                None => match capture.read().transpose()? {
                    Ok(frame) => self.submit(frame),
                    Err(error) => return Some(Err(error)),
                },
            };
            pending.wait();
            if pending.is_on_gpu() && limit > 0 {
                ahead = capture.try_read().map(|frame| self.submit(frame));
            }
            Some(self.collect(pending, tracker.as_mut()))
        })
    }

    /// Searches one frame, as when it is paused and a setting changes.
    pub fn search(&self, frame: VideoFrame) -> Result<SearchedFrame<'a>> {
        self.collect(self.submit(frame), None)
    }

    fn submit(&self, frame: VideoFrame) -> Pending<VideoFrame> {
        self.detector.lock().unwrap().submit(frame)
    }

    fn collect(&self, pending: Pending<VideoFrame>, tracker: Option<&mut Tracker>) -> Result<SearchedFrame<'a>> {
        let mut detector = self.detector.lock().unwrap();
        let settings = *self.settings.lock().unwrap();
        detector.set_threshold(settings.threshold);
        let (frame, mut detections) = detector.collect(pending)?;
        let mut ids = Vec::new();
        let votes = settings.votes.then(|| detector.hough_map(&frame.image)).transpose()?;
        for warning in detector.take_warnings() {
            warn(warning);
        }
        if let Some(tracker) = tracker {
            let tracks = tracker.update(&detections, frame.time);
            (detections, ids) = tracks.iter().map(|track| (track.detection, track.id)).unzip();
        }
        Ok(SearchedFrame { frame, detections, ids, votes, classes: self.classes })
    }
}

impl SearchedFrame<'_> {
    pub fn record(&self, source: &Source) -> Record {
        let VideoFrame { image, index, time } = &self.frame;
        let mut record = Record::new(source.to_string(), *index, image.dimensions(), &self.detections, self.classes);
        record.time = Some((time * 1e6).round() / 1e6);
        for (found, &id) in record.detections.iter_mut().zip(&self.ids) {
            found.id = Some(id);
        }
        record
    }

    /// The frame with its votes and boxes drawn on it.
    pub fn picture(&self) -> RgbImage {
        let mut picture = match &self.votes {
            Some(votes) => heat_map(votes, &self.frame.image),
            None => self.frame.image.clone().into_rgb(),
        };
        if self.ids.is_empty() {
            draw_detections(&mut picture, &self.detections, self.classes);
        }
        for (found, id) in self.detections.iter().zip(&self.ids).rev() {
            let label = format!("{} #{id} {:.2}", self.classes[found.class], found.score);
            draw_box(&mut picture, found.rect, found.class, &label);
        }
        picture
    }
}
