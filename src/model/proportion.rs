//! How a class's boxes compare with the others in their image.

use serde::{Deserialize, Serialize};

use crate::Rect;

/// A box's size and shape: half the logarithm of its area, and of its width over its height.
pub(crate) type Build = [f32; 2];

pub(crate) fn build(rect: Rect) -> Build {
    let [w, h] = [rect.w, rect.h].map(|side| side.max(1.0).ln());
    [(w + h) / 2.0, (w - h) / 2.0]
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Proportion {
    /// Only its difference from another class's counts, so a frame may have any scale.
    pub usual: Build,
    /// How far a box strays from what the others in its image suggest, as a standard deviation.
    pub spread: Build,
}

impl Proportion {
    /// How a box differs from the usual.
    pub fn excess(&self, rect: Rect) -> Build {
        let own = build(rect);
        [0, 1].map(|part| own[part] - self.usual[part])
    }
}
