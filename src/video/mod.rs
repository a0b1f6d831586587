//! Cameras, streams and video files.

mod camera;
mod decoder;
mod ffmpeg;
mod file;
mod writer;

use image::RgbImage;

pub use camera::{CameraInfo, cameras};
pub use file::{VideoFile, is_video};
pub use writer::VideoWriter;

/// One frame of a video.
#[derive(Clone, Debug)]
pub struct VideoFrame {
    /// The upright picture.
    pub image: RgbImage,
    /// How many frames the source gave before this one, dropped ones included.
    pub index: u64,
    /// Seconds from the start of the video.
    pub time: f64,
}
