//! Searching a frame under settings that the window can change, and presenting what was found.

use std::iter;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use houghforest::export::Record;
use houghforest::render::heat_map;
use houghforest::video::{Capture, Source, VideoFrame};
use houghforest::{Detector, Model, Options, Pending, Result};
use image::{GrayImage, RgbImage};

use crate::cli::counting::{CountArgs, Counter, Findings};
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
    counter: Mutex<Counter<'a>>,
    /// How far each class's threshold lies above that of the settings. The keys move them all together.
    margins: Vec<f32>,
    has_searched: AtomicBool,
}

/// A frame and what was found in it.
#[derive(Clone)]
pub struct SearchedFrame<'a> {
    pub frame: VideoFrame,
    findings: Findings<'a>,
    votes: Option<GrayImage>,
}

impl<'a> Searcher<'a> {
    pub fn new(model: &'a Model, options: &Options, count: &CountArgs) -> Result<Self> {
        let detector = Detector::new(model, options)?;
        let settings = Settings { threshold: detector.threshold(), votes: false };
        let counted = Vec::from_iter(detector.classes().map(String::from));
        let thresholds = detector.class_thresholds();
        let margins = thresholds.iter().map(|own| own - settings.threshold).collect();
        let mut counter = Counter::new(count, model.classes(), &counted, thresholds)?;
        if count.track || !count.lines.is_empty() || !count.zones.is_empty() {
            counter = counter.tracking();
        }
        Ok(Self {
            settings: settings.into(),
            detector: detector.into(),
            counter: counter.into(),
            margins,
            has_searched: false.into(),
        })
    }

    /// Searches the newest frame of `capture` again and again, at most `limit` times.
    ///
    /// A frame is chosen only once the GPU is free, so none grows old in a queue. The GPU then works on it while the
    /// one before is finished and shown.
    pub fn follow(&self, capture: &Capture, mut limit: u64) -> impl Iterator<Item = Result<SearchedFrame<'a>>> {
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
            Some(self.collect(pending, true))
        })
    }

    /// Searches one frame, as when it is paused and a setting changes.
    pub fn search(&self, frame: VideoFrame) -> Result<SearchedFrame<'a>> {
        self.collect(self.submit(frame), false)
    }

    pub fn print_totals(&self, source: &Source) {
        self.counter.lock().unwrap().print_totals(source);
    }

    fn submit(&self, frame: VideoFrame) -> Pending<VideoFrame> {
        self.detector.lock().unwrap().submit(frame)
    }

    /// Only a frame that `is_new` is tracked and counted.
    fn collect(&self, pending: Pending<VideoFrame>, is_new: bool) -> Result<SearchedFrame<'a>> {
        let mut detector = self.detector.lock().unwrap();
        let settings = *self.settings.lock().unwrap();
        let mut counter = self.counter.lock().unwrap();
        counter.set_thresholds(self.margins.iter().map(|margin| (settings.threshold + margin).max(0.0)).collect());
        detector.set_threshold(counter.least_score());
        let (frame, detections) = detector.collect(pending)?;
        let votes = settings.votes.then(|| detector.hough_map(&frame.image)).transpose()?;
        for warning in detector.take_warnings() {
            warn(warning);
        }
        let size = frame.image.dimensions();
        if !self.has_searched.swap(true, Ordering::Relaxed) {
            for warning in counter.misplaced(size) {
                warn(warning);
            }
        }
        let findings =
            if is_new { counter.update(&detections, size, frame.time) } else { counter.untracked(&detections, size) };
        Ok(SearchedFrame { frame, findings, votes })
    }
}

impl SearchedFrame<'_> {
    pub fn record(&self, source: &Source) -> Record {
        self.findings.record(source.to_string(), self.frame.index, Some((self.frame.time * 1e6).round() / 1e6))
    }

    /// The frame with its votes, boxes and counts drawn on it.
    pub fn picture(&self) -> RgbImage {
        let mut picture = match &self.votes {
            Some(votes) => heat_map(votes, &self.frame.image),
            None => self.frame.image.clone().into_rgb(),
        };
        self.findings.draw(&mut picture);
        picture
    }
}
