//! `houghforest._native`: converts between Python and the library. The package around it is what users see.

mod dataset;
mod detections;
mod detector;
mod errors;
mod fork;
mod image;
mod job;
mod model;
mod template;
mod tracking;
mod training;

use std::ffi::OsString;
use std::process::ExitCode;

use pyo3::prelude::*;

/// Runs the command line, and gives its exit status. Wrong usage ends the process.
#[pyfunction]
fn run_command(py: Python, arguments: Vec<OsString>) -> u8 {
    let code = py.detach(|| houghforest::cli::run(arguments));
    // An `ExitCode` can only be compared.
    (0..=u8::MAX).find(|&status| ExitCode::from(status) == code).unwrap_or(1)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const FRAMES_IN_FLIGHT: usize = houghforest::FRAMES_IN_FLIGHT;

    #[pymodule_export]
    use super::dataset::{Dataset, remove_temporary_folders};
    #[pymodule_export]
    use super::detector::{Detector, Pending, adapters};
    #[pymodule_export]
    use super::image::{Frames, Image, is_video, list_images};
    #[pymodule_export]
    use super::model::Model;
    #[pymodule_export]
    use super::run_command;
    #[pymodule_export]
    use super::template::Template;
    #[pymodule_export]
    use super::tracking::{Line, Tracker, Tracks, Zone};
    #[pymodule_export]
    use super::training::{Settings, evaluate, train, train_templates, update};
}
