//! What a model keeps of a template: points on its edges, which a copy's pose is fitted to.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::OrientedBox;

/// The sizes of the copies that are found, beside their template's, unless a detector is given other limits.
pub(crate) const USUAL_SCALES: RangeInclusive<f32> = 0.8..=1.25;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EdgeModel {
    /// The template's width and height, in pixels.
    pub sides: [f32; 2],
    /// The coarsest first. There is at least one.
    pub octaves: Vec<EdgeOctave>,
}

impl EdgeModel {
    /// A box's size beside the template's.
    pub fn scale(&self, copy: OrientedBox) -> f32 {
        copy.size() / (self.sides[0] * self.sides[1]).sqrt()
    }
}

/// The edges that show once the template is halved so many times.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EdgeOctave {
    pub octave: u8,
    pub points: Vec<EdgePoint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EdgePoint {
    /// From the template's centre, in its pixels.
    pub at: [f32; 2],
    /// A unit vector across the edge, towards the brighter side.
    pub normal: [f32; 2],
    /// The difference in luma between a pixel of the octave ahead and one behind.
    pub contrast: f32,
    /// Whether it lies on the outline of the mask, where the background may be lighter or darker.
    pub is_outline: bool,
    /// Its share in the fit. Those of an octave add up to one.
    pub weight: f32,
}
