//! What passes between the stages, and the constants that both back ends share.

use bytemuck::{Pod, Zeroable};

use crate::features::Level;
use crate::features::turned::TURN;
use crate::model::head::{self, Heads, ONE};
use crate::{OrientedBox, Rect};

/// Hough cells along the side of a block.
pub(crate) const BLOCK: i32 = 8;
/// The most peaks that a block gives in one plane. A block is about an object wide, so a crowd loses none.
pub(crate) const PEAKS_A_BLOCK: usize = 4;
/// Hough cells on each side that mean shift reads.
pub(crate) const KERNEL_RADIUS: i32 = 2;
/// Steps of mean shift. A peak starts within a cell of its mode, so few are needed.
pub(crate) const SHIFT_STEPS: u32 = 3;
/// The square of the radius of its Epanechnikov kernel: 2.5 Hough cells, in 1/16 of one. It fills the cells read.
pub(crate) const BANDWIDTH_SQUARED: i32 = 40 * 40;
/// A box grows by so many 1/1024 for each 1/16 of a quarter octave, which makes it about 44/256 larger.
pub(crate) const GROWTH: i32 = 11;
/// The farthest that mean shift moves a peak along an axis, in 1/16 of a Hough cell.
pub(crate) const TRAVEL: i32 = 32;
/// The least width and height of a box, in 1/16 of a level pixel.
pub(crate) const LEAST_EXTENT: i32 = 32;
/// Steps of [`TURN`] in a radian.
pub(crate) const RADIAN: i32 = 163;
/// A verified box with no higher logit from the verifier is not worth every tree of the last two heads.
pub(crate) const UNLIKELY: i32 = -3 * ONE;
/// On a GPU, the logit that marks a peak which the gate has stopped.
#[cfg(feature = "gpu")]
pub(crate) const STOPPED: i32 = -1;

/// How many trees of the refining and of the naming head a verified box meets. An unlikely one needs only a rough fit,
/// and no name if there is but one.
#[inline(always)]
pub(crate) fn last_trees(heads: &Heads, likely: bool) -> [usize; 2] {
    let [refine, name] = [heads.refine.trees.len(), heads.name.trees.len()];
    if likely { [refine, name] } else { [refine.min(head::BLOCK), if heads.name.outputs == 1 { 0 } else { name }] }
}

/// A possible object, from its Hough peak to the verifier's logit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Hypothesis {
    /// Left, top, right and bottom, in 1/16 of a level pixel. A bare peak has none yet.
    pub edges: [i32; 4],
    /// The peak's Hough cell.
    pub peak: [i32; 2],
    /// An index into the batch.
    pub tile: u32,
    pub plane: u32,
    /// The smoothed votes at the peak.
    pub votes: u32,
    /// The verifier's log odds, in 1 / [`ONE`].
    pub logit: i32,
    /// How far the box is turned clockwise about its centre, in steps of [`TURN`].
    pub angle: u32,
    pub padding: u32,
}

impl Hypothesis {
    /// The middle of the peak's Hough cell, in 1/16 of one.
    #[inline(always)]
    pub fn peak_centre(&self) -> [i32; 2] {
        self.peak.map(|cell| 16 * cell + 8)
    }

    /// Its box in frame pixels.
    pub fn outline(&self, level: Level) -> OrientedBox {
        let scale = level.shrink() / 16.0;
        let unturned = Rect::from_edges(self.edges.map(|edge| edge as f32 * scale));
        OrientedBox { unturned, angle: self.angle as f32 * 360.0 / TURN as f32 }
    }
}
