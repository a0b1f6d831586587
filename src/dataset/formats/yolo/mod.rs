//! YOLO's text files, one an image, and the lists that name their class numbers.

mod class_list;
pub mod numbering;
mod read;
mod write;

pub use read::{has_rows, label_file, read};
pub use write::write;
