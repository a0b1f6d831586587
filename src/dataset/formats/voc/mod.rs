//! Pascal VOC XML, a file an image.

mod read;
mod write;

pub use read::read;
pub use write::write;
