//! Pairs of frames from a video, which one of the papers' methods learns from.

use std::path::Path;

use super::VideoFile;
use crate::{Dataset, Error, Result, images};

/// Frames that are read: about a quarter of a minute, which is plenty of patches.
const MAX_FRAMES: usize = 400;
/// Frames from one pair to the next, so that pairs differ.
const PAIR_INTERVAL: u64 = 10;
/// Frames between the two of a pair: enough for things to move, and few enough to follow them.
const PAIR_GAP: u64 = 2;
/// The longest side that is kept, in pixels. It bounds the memory.
const MAX_SIDE: u32 = 480;

impl Dataset {
    /// Adds pairs of frames from the first 400 of a video of anything. Splits then avoid parting a patch from itself
    /// a moment later.
    pub fn add_video(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let before = self.extras.moments.len();
        let mut earlier = None;
        for frame in VideoFile::open(&path)?.take(MAX_FRAMES) {
            let frame = frame?;
            let shrunk = || images::fit(&frame.image, MAX_SIDE).0;
            match frame.index % PAIR_INTERVAL {
                0 => earlier = Some(shrunk()),
                PAIR_GAP => self.extras.moments.extend(earlier.take().map(|earlier| [earlier, shrunk()])),
                _ => {}
            }
        }
        if self.extras.moments.len() == before {
            return Err(Error::file(path.as_ref(), "has fewer than three frames"));
        }
        Ok(())
    }
}
