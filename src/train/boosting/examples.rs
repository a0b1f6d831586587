//! The rows that a booster learns from: a window and its target each.

use super::windows::Windows;
use crate::model::head::HEADING_OUTPUTS;

/// What is true of a window's box.
#[derive(Clone, Copy, Default)]
pub(crate) struct Target {
    /// Intersection over union with the nearest object.
    pub overlap: f32,
    /// That object's class.
    pub class: usize,
    /// How far each edge is from that object's, as a share of the box's width or height; then the rest of
    /// [`HEADING_OUTPUTS`].
    pub moves: [f32; HEADING_OUTPUTS],
    /// Whether the object's heading is known.
    pub has_heading: bool,
    /// How many proposals it stands for.
    pub weight: f32,
    /// The log odds that the verifier has given it so far.
    pub logit: f32,
}

impl Target {
    /// What the verifier should say of it: 0 up to an overlap of one half, and 1 for a perfect box.
    #[inline(always)]
    pub fn label(&self) -> f32 {
        (2.0 * self.overlap - 1.0).max(0.0)
    }
}

#[derive(Default)]
pub(crate) struct Examples {
    pub windows: Windows,
    pub targets: Vec<Target>,
    /// How many scenes they came from.
    pub scenes: usize,
}

impl Examples {
    /// Those that overlap an object by at least this much.
    pub fn rows(&self, overlap: f32) -> Vec<u32> {
        (0..).zip(&self.targets).filter(|(_, target)| target.overlap >= overlap).map(|(row, _)| row).collect()
    }
}
