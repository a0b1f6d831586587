//! The frames of any file: a video, a stack of pages or a lone image.

use std::iter;
use std::path::{Path, PathBuf};

use super::{VideoFile, is_video};
use crate::images::{self, Stack};
use crate::{Picture, Result};

/// One frame of a file.
pub struct FileFrame {
    /// A lone image has none, so that the caller can [load](images::load) many on several threads.
    pub picture: Option<Picture>,
    /// Its place in its video or stack.
    pub index: u64,
    /// Seconds from the start of its video.
    pub time: Option<f64>,
}

/// What [`frames`] gives.
pub type FileFrames = Box<dyn Iterator<Item = Result<FileFrame>> + Send>;

/// Every frame of the file at `path`, in order.
pub fn frames(path: &Path) -> Result<FileFrames> {
    if is_video(path) && !images::is_still_gif(path) {
        return Ok(Box::new(VideoFile::open(path)?.map(|frame| {
            let frame = frame?;
            Ok(FileFrame { picture: Some(frame.image), index: frame.index, time: Some(frame.time) })
        })));
    }
    let Some(stack) = Stack::open(path)? else {
        return Ok(Box::new(iter::once(Ok(FileFrame { picture: None, index: 0, time: None }))));
    };
    Ok(Box::new(stack.zip(0..).map(|(page, index)| Ok(FileFrame { picture: Some(page?.into()), index, time: None }))))
}

/// Puts a [list](images::list) of images in the order of a video's frames, in which `9.png` comes before `10.png`.
pub fn sort_as_frames(paths: &mut [PathBuf]) {
    // The sort is stable, so names of one length stay in their order.
    paths.sort_by_cached_key(|path| (path.parent().map(Path::to_owned), path.with_extension("").as_os_str().len()));
}
