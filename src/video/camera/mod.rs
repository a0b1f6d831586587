//! Finding cameras.

use std::fmt;

/// A camera attached to this machine.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CameraInfo {
    /// The number that opens it.
    pub index: u32,
    /// What it calls itself.
    pub name: String,
    /// The mode it would be opened in, or why it cannot be opened.
    pub detail: String,
}

impl fmt::Display for CameraInfo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {} ({})", self.index, self.name, self.detail)
    }
}

/// The cameras attached to this machine, the default first.
pub fn cameras() -> Vec<CameraInfo> {
    let describe = |index| {
        let path = format!("/dev/video{index}");
        let name = linuxvideo::Device::open(&path).ok()?.capabilities().ok()?.card().to_owned();
        Some(CameraInfo { index, name, detail: path })
    };
    (0..64).filter_map(describe).collect()
}
