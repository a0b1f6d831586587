//! Train an object detector from a few dozen boxed images and run it on any GPU, or none.

#![warn(missing_docs)]

// The command uses the library by its public name, as any program would.
#[cfg(feature = "cli")]
extern crate self as houghforest;

pub mod bench;
// It is here, and not in the binary, so that the Python package can run it too.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod dataset;
mod detect;
mod error;
pub mod eval;
pub mod explain;
mod features;
pub mod files;
// The name `image` is taken by the crate that is re-exported below.
#[path = "image/mod.rs"]
pub mod images;
#[cfg(feature = "label")]
pub mod label;
mod model;
mod parallel;
mod printable;
pub mod render;
pub mod scenes;
pub mod track;
mod train;
#[cfg(feature = "video")]
pub mod video;

pub use dataset::{Dataset, export};
#[cfg(feature = "gpu")]
pub use detect::gpu::{Adapter, adapter_number, adapters};
pub use detect::{Backend, Batch, Detect, Detector, FRAMES_IN_FLIGHT, GpuWork, Options, Pending};
pub use error::{Error, Result};
pub use image;
pub use images::frame::{AsFrame, Frame, Picture, PixelFormat, YuvColours, YuvMatrix};
pub use images::geometry::{Detection, Rect};
pub use images::oriented::OrientedBox;
pub use model::{Branching, Model, Orientation, Summary};
pub use train::{
    Drift, FalseAlarms, Progress, Settings, Template, Trained, settings, train, train_templates, train_templates_with,
    train_with, update, update_with,
};
#[cfg(feature = "gpu")]
pub use wgpu;
