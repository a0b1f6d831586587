//! Detections as files that other programs read.

mod counted;
mod crops;
mod folder;
mod format;
mod record;
mod text;
mod writer;

pub(crate) use super::formats::coco;
pub use counted::{Event, EventKind, LineCount, ZoneCount};
pub use crops::Crops;
pub use folder::Folder;
pub use format::Format;
pub use record::{Record, RecordedBox};
pub(super) use record::{corners, hundredths};
pub use writer::Writer;
