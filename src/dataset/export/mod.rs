//! Detections as files that other programs read.

mod coco;
mod dataset;
mod folder;
mod labels;
mod lines;
mod numbering;
mod outline;
mod record;
mod writer;

pub(crate) use coco::Coco;
pub use folder::Folder;
pub(crate) use outline::Outline;
pub use record::{Record, RecordedBox};
pub use writer::{Format, Writer};
