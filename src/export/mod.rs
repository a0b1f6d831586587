//! Detections as files that other programs read.

mod coco;
mod folder;
mod labels;
mod lines;
mod record;
mod writer;

pub use folder::Folder;
pub use record::{Record, RecordedBox};
pub use writer::{Format, Writer};
