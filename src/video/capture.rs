//! The newest frame of a live source.

use std::iter::{self, FromFn};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use super::feed::{Counts, Feed};
use super::{Source, VideoFrame, camera, file, raw, stream};
use crate::images::has_extension;
use crate::{Error, PixelFormat, Result};

/// How to open a [`Source`]. A setting that does not apply to the source is an error.
#[derive(Clone, Debug, Default)]
pub struct CaptureOptions {
    /// The width and height to ask of a camera (640×480 by default), or those of raw frames.
    pub size: Option<(u32, u32)>,
    /// The rate to ask of a camera (30 by default), or at which to play raw frames (by default, as they come).
    pub fps: Option<f64>,
    /// The layout of raw frames: RGB by default.
    pub pixel_format: Option<PixelFormat>,
    /// Whether a file starts again at its end.
    pub looping: bool,
}

impl CaptureOptions {
    fn check(&self, source: &Source) -> Result<()> {
        let sized = matches!(source, Source::Camera(_) | Source::Stdin);
        let fault = if !sized && (self.size.is_some() || self.fps.is_some()) {
            "only a camera or raw frames take a size or a frame rate"
        } else if self.pixel_format.is_some() && *source != Source::Stdin {
            "only raw frames take a pixel format"
        } else if self.looping && !matches!(source, Source::File(_)) {
            "only a file can loop"
        } else if self.size.is_some_and(|(w, h)| w.min(h) == 0 || w.max(h) > 16384) {
            "the width and height must be from 1 to 16384"
        } else if self.fps.is_some_and(|fps| !(0.01..=1000.0).contains(&fps)) {
            "the frame rate must be from 0.01 to 1000"
        } else {
            return Ok(());
        };
        Err(Error::Invalid(format!("{source}: {fault}")))
    }
}

/// A source read on a thread of its own, which keeps only the newest frame, so that a slow reader is never behind.
///
/// Iterate over a reference to it. Every method takes `&self`, so another thread can pause or stop it.
/// Dropping it releases the camera or ends ffmpeg.
pub struct Capture {
    source: Source,
    feed: Arc<Feed>,
    thread: Option<JoinHandle<()>>,
}

impl Capture {
    /// Opens a [`Source`], or text that names one, and waits for its first frame.
    pub fn open(source: impl Into<Source>) -> Result<Self> {
        Self::open_with(source, &CaptureOptions::default())
    }

    /// Like [`open`](Self::open), with options.
    pub fn open_with(source: impl Into<Source>, options: &CaptureOptions) -> Result<Self> {
        let source = source.into();
        options.check(&source)?;
        let mut capture = Self { source: source.clone(), feed: Arc::default(), thread: None };
        let feed = capture.feed.clone();
        let options = options.clone();
        capture.thread = Some(thread::spawn(move || {
            let run = || match &source {
                Source::Camera(index) => camera::run(&feed, *index, &options),
                Source::Stream(url) => stream::run(&feed, url),
                Source::File(path) if has_extension(path, "sdp") => stream::run_session(&feed, path),
                Source::File(path) => file::run(&feed, path, options.looping),
                Source::Stdin => raw::run(&feed, &options),
            };
            // A panic must not leave the reader waiting.
            let end = panic::catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| Err("capture panicked".into()));
            feed.change(|state| state.end = Some(end));
        }));
        let mut state = capture.feed.wait(|state| state.newest.is_some() || state.end.is_some());
        if state.newest.is_none() {
            let cause = state.end.take().and_then(Result::err);
            return Err(Error::Video(capture.named(cause.as_deref().unwrap_or("it ended before its first frame"))));
        }
        drop(state);
        Ok(capture)
    }

    /// Waits for a frame not yet read, and gives the newest. Gives `None` once the source has ended or is stopped.
    pub fn read(&self) -> Result<Option<VideoFrame>> {
        let mut state = self.feed.wait(|state| !state.paused && (state.newest.is_some() || state.end.is_some()));
        if state.stopped {
            return Ok(None);
        }
        if let Some(frame) = state.newest.take() {
            return Ok(Some(frame));
        }
        match state.end.replace(Ok(())) {
            Some(Err(cause)) => Err(Error::Video(self.named(&cause))),
            _ => Ok(None),
        }
    }

    /// Gives the newest frame if one is waiting. [`read`](Self::read) tells whether the source has ended.
    pub fn try_read(&self) -> Option<VideoFrame> {
        let mut state = self.feed.state();
        if state.paused || state.stopped { None } else { state.newest.take() }
    }

    /// Withholds frames, or gives them again. A file resumes where it was, and a live source at the present.
    pub fn set_paused(&self, paused: bool) {
        self.feed.change(|state| state.paused = paused);
    }

    /// Ends the capture, and wakes any thread that is waiting for a frame.
    pub fn stop(&self) {
        self.feed.change(|state| {
            state.stopped = true;
            if let Some(ffmpeg) = state.ffmpeg.take() {
                ffmpeg.kill();
            }
        });
    }

    /// What has become of the frames so far.
    pub fn counts(&self) -> Counts {
        self.feed.state().counts
    }

    /// What has happened since the last call that a person should know, such as a lost connection.
    pub fn take_warnings(&self) -> Vec<String> {
        self.feed.state().warnings.drain(..).map(|warning| self.named(&warning)).collect()
    }

    fn named(&self, message: &str) -> String {
        format!("{}: {message}", self.source)
    }
}

impl<'a> IntoIterator for &'a Capture {
    type Item = Result<VideoFrame>;
    type IntoIter = FromFn<Box<dyn FnMut() -> Option<Self::Item> + Send + 'a>>;

    fn into_iter(self) -> Self::IntoIter {
        iter::from_fn(Box::new(|| self.read().transpose()))
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        self.stop();
        // Nothing can interrupt a read of standard input; that thread ends at its next frame.
        if let Some(thread) = self.thread.take().filter(|_| self.source != Source::Stdin) {
            let _ = thread.join();
        }
    }
}
