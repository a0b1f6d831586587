//! Train an object detector from a few dozen boxed images and run it on any GPU, or none.

#![warn(missing_docs)]

pub mod bench;
pub mod dataset;
mod detect;
mod error;
pub mod eval;
pub mod explain;
pub mod export;
mod features;
pub mod files;
mod frame;
mod geometry;
pub mod images;
mod model;
mod parallel;
pub mod render;
pub mod scenes;
mod train;
#[cfg(feature = "video")]
pub mod video;

pub use dataset::Dataset;
#[cfg(feature = "gpu")]
pub use detect::gpu::{Adapter, adapter_number, adapters};
pub use detect::{Backend, Detector, FRAMES_IN_FLIGHT, GpuWork, Options, Pending};
pub use error::{Error, Result};
pub use frame::{AsFrame, Frame, Picture, PixelFormat, YuvColours, YuvMatrix};
pub use geometry::{Detection, Rect};
pub use image;
pub use model::{Branching, Model, Summary};
pub use train::{Progress, Settings, Trained, train, train_with, update, update_with};
#[cfg(feature = "gpu")]
pub use wgpu;
