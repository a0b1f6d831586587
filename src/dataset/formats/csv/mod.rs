//! Tables with a row a box, and tables of counts.

mod read;
mod separators;
mod write;

pub use read::read;
pub use write::{COUNTS_COLUMNS, CROPS_HEADING, boxes_heading, counts_heading, write_boxes, write_counts, write_crop};
