//! Cameras: V4L2 on Linux, and ffmpeg elsewhere.

#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", expect(dead_code, reason = "compiled so that its parsing is tested"))]
mod desktop;
#[cfg(target_os = "linux")]
mod modes;
mod nearest;
#[cfg(target_os = "linux")]
mod v4l2;

use std::fmt;

#[cfg(not(target_os = "linux"))]
use desktop as system;
pub(super) use system::run;
#[cfg(target_os = "linux")]
use v4l2 as system;

const DEFAULT_SIZE: (u32, u32) = (640, 480);
const DEFAULT_FPS: f64 = 30.0;
const NO_CAMERA: &str = "none was found; connect one, or name a video file or a stream's URL";
const NO_SUCH_CAMERA: &str = "there is no such camera; `houghforest devices` lists them";

/// A camera attached to this machine.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CameraInfo {
    /// Its number, for [`Source::Camera`](super::Source::Camera).
    pub index: u32,
    /// What it calls itself.
    pub name: String,
    /// On Linux, the mode it opens in by default, or why it cannot be opened.
    pub detail: Option<String>,
}

impl fmt::Display for CameraInfo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.index, self.name)?;
        match &self.detail {
            Some(detail) => write!(f, " ({detail})"),
            None => Ok(()),
        }
    }
}

/// The cameras attached to this machine, the default first. Outside Linux there are none without ffmpeg.
pub fn cameras() -> Vec<CameraInfo> {
    system::list()
}
