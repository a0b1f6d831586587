//! Cameras, streams and video files.
//!
//! [`Capture`] is for live work: it gives the newest frame of any [`Source`] and drops those you were too slow for.
//! [`VideoFile`] gives every frame of a file. [`track`](crate::track) follows detections from frame to frame, and
//! [`VideoWriter`] records. All but Linux cameras and raw frames need the `ffmpeg` program, version 5.1 or later.
//!
//! ```no_run
//! use houghforest::video::{Capture, Tracker};
//! use houghforest::{Detector, Model, Options};
//!
//! let mut detector = Detector::new(&Model::open("face")?, &Options::default())?;
//! let mut tracker = Tracker::default();
//! for frame in &Capture::open("rtsp://camera.local/stream")? {
//!     let frame = frame?;
//!     for track in tracker.update(&detector.detect(&frame.image)?, frame.time) {
//!         println!("face {} is at {:?}", track.id, track.detection.rect);
//!     }
//! }
//! # Ok::<(), houghforest::Error>(())
//! ```

mod camera;
mod capture;
mod decoder;
mod faults;
mod feed;
mod ffmpeg;
mod file;
mod frames;
mod raw;
mod raw_format;
mod sound;
mod source;
mod stream;
mod training;
mod writer;

pub use camera::{CameraInfo, cameras};
pub use capture::{Capture, CaptureOptions};
pub use feed::Counts;
pub use file::{VideoFile, is_video};
pub use frames::{FileFrame, FileFrames, frames, sort_as_frames};
pub use source::Source;
pub use writer::VideoWriter;

#[doc(no_inline)]
pub use crate::track::{Track, Tracker};
use crate::{AsFrame, Frame, Picture};

/// One frame of a video.
#[derive(Clone, Debug)]
pub struct VideoFrame {
    /// The upright picture, as the source gave it: usually YUV.
    pub image: Picture,
    /// How many frames the source gave before this one, dropped ones included.
    pub index: u64,
    /// Seconds from the start: by a recording's own timestamps, or by when a live frame arrived.
    pub time: f64,
}

impl AsFrame for VideoFrame {
    fn as_frame(&self) -> Frame<'_> {
        self.image.as_frame()
    }
}

/// The result of work on one source. The error is a cause, to which the caller puts the source's name.
type Outcome<T = ()> = Result<T, String>;
