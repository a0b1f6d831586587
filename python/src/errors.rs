//! The library's errors, and its panics, as Python exceptions.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use houghforest::Error;
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyValueError};
use pyo3::import_exception;
use pyo3::prelude::*;

import_exception!(houghforest.errors, HoughForestError);
import_exception!(houghforest.errors, FileError);
import_exception!(houghforest.errors, TrainingError);
import_exception!(houghforest.errors, GpuError);

pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        // From its number, Python makes a `FileNotFoundError` or the like.
        Error::Io { path, source } => match source.raw_os_error().filter(|_| cfg!(unix)) {
            Some(number) => {
                let cause = source.to_string().replace(&format!(" (os error {number})"), "");
                PyOSError::new_err((number, cause, path.into_os_string()))
            }
            None => std::io::Error::new(source.kind(), message).into(),
        },
        Error::File { .. } => FileError::new_err(message),
        Error::Invalid(_) => PyValueError::new_err(message),
        Error::Untrainable(_) => TrainingError::new_err(message),
        Error::Gpu(_) => GpuError::new_err(message),
        Error::Cancelled => PyKeyboardInterrupt::new_err(message),
        _ => HoughForestError::new_err(message),
    }
}

/// Runs `work` without the GIL.
pub fn detached<T: Send>(py: Python, work: impl FnOnce() -> houghforest::Result<T> + Send) -> PyResult<T> {
    py.detach(|| caught(work))
}

/// Runs `work`. A panic becomes an ordinary exception, where PyO3's own would pass every `except Exception`.
pub fn caught<T>(work: impl FnOnce() -> houghforest::Result<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(internal_error)?.map_err(exception)
}

fn internal_error(panic: Box<dyn Any + Send>) -> PyErr {
    let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    HoughForestError::new_err(format!("internal error, please report it: {}", cause.unwrap_or("no cause was given")))
}

/// `value` as JSON, for Python to parse.
pub fn json(value: &impl serde::Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(|cause| HoughForestError::new_err(cause.to_string()))
}
