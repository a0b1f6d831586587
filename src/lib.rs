//! Train an object detector from a few dozen boxed images and run it on any GPU, or none.

#![warn(missing_docs)]

pub mod dataset;
mod error;
pub mod eval;
pub mod export;
pub mod files;
mod geometry;
pub mod images;
pub mod render;
#[cfg(feature = "video")]
pub mod video;

pub use dataset::Dataset;
pub use error::{Error, Result};
pub use geometry::{Detection, Rect};
