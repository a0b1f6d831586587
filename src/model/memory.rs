//! What a model keeps of its training data, so that it can learn more without forgetting. It holds no pixels.

use serde::{Deserialize, Serialize};

use super::MAX_CLASSES;
use super::fingerprint::Fingerprint;
use super::head::{Head, LEAVES, PerHead};

/// What `inspect`, `eval` and `update` read of a model, and detection does not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TrainingState {
    /// The training settings, as names and values.
    pub settings: Vec<(String, String)>,
    /// For each class, how its patches' leaves divide among the classes: equation 27 of Gall, Razavi and Van Gool.
    pub sharing: Vec<Vec<f32>>,
    pub memory: Option<Memory>,
}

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

/// How firmly the training data holds a value of a head: its loss's hessian there, for each scene.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PackedHessian(pub(super) u8);

impl PackedHessian {
    /// Keeps an eighth of an octave, from 2⁻²⁴ to 2⁸.
    pub fn new(hessian: f32) -> Self {
        Self((8.0 * (hessian.log2() + 24.0)).round() as u8)
    }

    pub fn hessian(self) -> f32 {
        (f32::from(self.0) / 8.0 - 24.0).exp2()
    }
}

/// An example as one head saw it. Every update holds the head's outputs for it to the same values, so that errors
/// don't add up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReplayExample {
    /// How many examples it stands for, for each scene.
    pub weight: f32,
    /// Where it ended in each tree.
    pub leaves: Vec<u8>,
    /// What the head said of it when it was learned.
    pub outputs: Vec<i32>,
}

impl ReplayExample {
    /// An example that is to keep the outputs that `head` gives it now.
    pub fn new(head: &Head, weight: f32, leaves: Vec<u8>) -> Self {
        Self { weight, outputs: outputs(head, &leaves), leaves }
    }
}

/// A head's outputs for an example that ends in these leaves. Migration calls it before a model is checked, so it
/// passes over whatever is out of range.
pub(crate) fn outputs(head: &Head, leaves: &[u8]) -> Vec<i32> {
    let width = head.outputs.min(MAX_CLASSES);
    let mut sums = vec![0i32; width];
    for (tree, &leaf) in leaves.iter().enumerate() {
        let values = head.values.get((tree * LEAVES + usize::from(leaf)) * width..).unwrap_or_default();
        for (sum, &value) in sums.iter_mut().zip(values) {
            *sum = sum.saturating_add(value.into());
        }
    }
    sums
}

/// What a head keeps of its examples. The hessians hold each value alone, and the replay examples hold their sums.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct HeadMemory {
    /// An entry for each value.
    pub hessians: Vec<PackedHessian>,
    /// In random order. No update changes them.
    pub from_training: Vec<ReplayExample>,
    pub from_updates: Vec<ReplayExample>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Memory {
    /// How many images it was trained on.
    pub images: u32,
    pub symmetry: Symmetry,
    /// By tree, then node.
    pub tallies: Vec<Vec<Tally>>,
    pub heads: PerHead<HeadMemory>,
    /// Boxes that updates have unlearned. The output of each is the most that the verifier may give it.
    pub false_alarms: Vec<ReplayExample>,
    /// The share of the old objects' mean score that unlearning false alarms has cost so far.
    pub erosion: f32,
    /// What the updates in the tallies count for, where training counts for one.
    pub tallied_updates: f32,
    /// Of the images that it has learned from, in training or updates, sorted. Format 1 kept none.
    pub fingerprints: Vec<Fingerprint>,
}

impl Memory {
    pub fn add_fingerprints(&mut self, more: impl IntoIterator<Item = Fingerprint>) {
        self.fingerprints.extend(more);
        self.fingerprints.sort_unstable();
        self.fingerprints.dedup();
    }
}
