//! Tables with a row a box, and tables of counts.

mod read;
mod separators;
mod write;

pub use read::read;
pub use write::{
    COUNTS_COLUMNS, Extras, boxes_heading, counts_heading, crops_heading, write_boxes, write_counts, write_crop,
};

/// The titles of a turned box's corners.
const CORNER_TITLES: &str = "x1,y1,x2,y2,x3,y3,x4,y4";
