//! Detections as files that other programs read.

mod record;

pub use record::{Record, RecordedBox};
