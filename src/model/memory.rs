//! What a model keeps of its training data, so that it can learn more without forgetting. It holds no pixels.

use serde::{Deserialize, Serialize};

/// The changes of pose that leave an object what it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Symmetry {
    pub flip: bool,
    pub turn: bool,
}

/// The training patches that ended in a leaf.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tally {
    /// The summed weight of those on objects, and of the rest.
    pub objects: f32,
    pub background: f32,
    /// How many lay on objects.
    pub patches: u32,
}

impl Tally {
    /// How likely a patch there is to lie on an object.
    pub fn probability(self) -> f32 {
        self.objects / (self.objects + self.background).max(f32::MIN_POSITIVE)
    }
}

/// How firmly the training data holds a value of a head: its loss's curvature there, for each scene.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Firmness(u8);

impl Firmness {
    /// Keeps an eighth of an octave, from 2⁻²⁴ to 2⁸.
    pub fn new(curvature: f32) -> Self {
        Self((8.0 * (curvature.log2() + 24.0)).round() as u8)
    }

    pub fn curvature(self) -> f32 {
        (f32::from(self.0) / 8.0 - 24.0).exp2()
    }
}

/// A training example as one head saw it. An update keeps the head's output for it steady.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Anchor {
    /// How many examples it stands for, for each scene.
    pub weight: f32,
    /// Where it ended in each tree.
    pub leaves: Vec<u8>,
}

/// What a head keeps of its examples. Firmness holds each value alone, and anchors hold their sums.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recollection {
    /// An entry for each value.
    pub firmness: Vec<Firmness>,
    pub anchors: Vec<Anchor>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Memory {
    /// How many images it has learned from.
    pub images: u32,
    pub symmetry: Symmetry,
    /// By tree, then node.
    pub tallies: Vec<Vec<Tally>>,
    /// For each of [`Heads::all`](super::head::Heads::all).
    pub heads: [Recollection; 4],
}
