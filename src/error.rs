//! The library's error type.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Every message is one line and names its file, if it has one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system reported.
        source: io::Error,
    },
    /// An image, label or model file is damaged, ambiguous or past a limit.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// An option, setting or frame is not valid.
    #[error("{0}")]
    Invalid(String),
    /// The data cannot train a detector. The message says what to add.
    #[error("cannot train: {0}")]
    Untrainable(String),
    /// No adapter fits, or the device was lost or ran out of memory.
    #[error("GPU: {0}")]
    Gpu(String),
    /// A camera, stream, video file or window failed.
    #[error("{0}")]
    Video(String),
    /// The progress callback asked to stop.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// An [`Error::Io`] for `path`.
    pub fn io(path: impl Into<PathBuf>, source: io::Error) -> Self {
        Self::Io { path: path.into(), source }
    }

    /// An [`Error::File`] for `path`.
    pub fn file(path: impl Into<PathBuf>, cause: impl Display) -> Self {
        Self::File { path: path.into(), cause: cause.to_string() }
    }
}
