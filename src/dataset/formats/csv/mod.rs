//! Tables with a row a box, and tables of counts.

mod read;
mod separators;
mod write;

pub use read::read;
pub use write::{BOXES_HEADING, COUNTS_HEADING, write_boxes, write_counts};
