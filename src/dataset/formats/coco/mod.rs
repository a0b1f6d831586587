//! COCO JSON: label files, and the results lists that are scored against them.

mod dataset;
mod read;
mod rle;
mod write;

pub use read::{is_other_task, read};
pub use rle::Rle;
pub use write::{Annotation, Coco, results};
