//! A trained detector and its file.

pub(crate) mod check;
mod file;
pub(crate) mod fingerprint;
pub(crate) mod forest;
mod format1;
pub(crate) mod head;
pub(crate) mod memory;
pub(crate) mod proportion;
#[cfg(test)]
pub(crate) mod random;
pub(crate) mod spec;
pub(crate) mod split;
mod summary;
pub(crate) mod taxonomy;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use self::spec::Spec;
pub(crate) use self::split::Split;
pub use self::summary::Summary;
pub use self::taxonomy::Branching;
use self::{forest::Forest, head::Heads, memory::Memory, proportion::Proportion};
use crate::features::Level;
use crate::{Error, Result, files};

/// The most classes in a model.
pub(crate) const MAX_CLASSES: usize = 255;

const BUILT_IN: [(&str, &[u8]); 2] =
    [("face", include_bytes!("../../assets/face.hf")), ("person", include_bytes!("../../assets/person.hf"))];

/// Turns the heads' log odds into a probability: `sigmoid(slope × log odds + offset)`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Calibration {
    pub slope: f32,
    pub offset: f32,
}

impl Calibration {
    pub const NONE: Self = Self { slope: 1.0, offset: 0.0 };

    pub fn probability(self, log_odds: f32) -> f32 {
        sigmoid(self.slope * log_odds + self.offset)
    }

    /// The log odds that give `probability`.
    pub fn log_odds(self, probability: f32) -> f32 {
        (log_odds(probability) - self.offset) / self.slope
    }
}

pub(crate) fn sigmoid(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

pub(crate) fn log_odds(probability: f32) -> f32 {
    let probability = probability.clamp(1e-7, 1.0 - 1e-7);
    (probability / (1.0 - probability)).ln()
}

/// Everything in a model file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Parts {
    pub classes: Vec<String>,
    pub spec: Spec,
    pub forest: Forest,
    pub heads: Heads,
    pub calibration: Calibration,
    pub threshold: f32,
    /// The smallest size (the root of a box's area) searched by default, in frame pixels.
    pub smallest: f32,
    /// A typical box's longer side over its size.
    pub elongation: f32,
    /// One for each class, or none if every box is to be judged alone.
    pub proportions: Vec<Proportion>,
    /// The training settings, as names and values.
    pub settings: Vec<(String, String)>,
    /// For each class, how its patches' leaves divide among the classes: equation 27 of Gall, Razavi and Van Gool.
    pub sharing: Vec<Vec<f32>>,
    pub memory: Option<Memory>,
}

impl Parts {
    /// The class of exactly this name, or else of this name in another letter case.
    pub fn class_named(&self, name: &str) -> Option<usize> {
        let any_case = || self.classes.iter().position(|class| class.to_lowercase() == name.trim().to_lowercase());
        self.classes.iter().position(|class| class == name).or_else(any_case)
    }

    /// The least and the greatest ratio of a box's longer side to its size, among the shapes that it has learned.
    pub fn elongations(&self) -> [f32; 2] {
        let of_plane = |plane: &spec::Plane| {
            let [width, height] = plane.shape.map(f32::from);
            (width.max(height) / width.min(height)).sqrt()
        };
        let all = || self.spec.planes.iter().map(of_plane);
        [all().fold(self.elongation, f32::min), all().fold(self.elongation, f32::max)]
    }

    /// The longer side of the smallest box that the default search finds, in whole frame pixels.
    pub fn min_size(&self) -> f32 {
        /// The heads fit a box to an object that is smaller than its level's by up to this share.
        const LEAST_FIT: f32 = 0.7;
        let unit = f32::from(self.spec.unit);
        (LEAST_FIT * unit * Level::nearest(self.smallest, unit).shrink() * self.elongations()[0]).floor()
    }

    /// Bytes of working memory for each cell of a batch: its channels, its share of the Hough planes, and its hits.
    pub fn bytes_a_cell(&self) -> usize {
        let (spec, exits) = (&self.spec, self.forest.exits_early());
        let hits = if exits { 4 } else { 16 * self.forest.trees.len() / usize::from(spec.stride).pow(2) };
        16 * spec.channels.banks() + spec.planes.len() + hits
    }
}

/// A trained detector. Clones share their memory.
#[derive(Clone)]
pub struct Model(
    pub(crate) Arc<Parts>,
    /// The format of the file that it was read from.
    u32,
);

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Model {
    /// How every model file begins.
    pub const OPENING: &str = "HOUGHFST";

    /// Opens the built-in `face` or `person` model, or else a file. A file of either name is `./face`.
    pub fn open(name: impl AsRef<Path>) -> Result<Self> {
        let path = name.as_ref();
        let model = match BUILT_IN.iter().find(|(name, _)| path.as_os_str() == *name) {
            Some((_, bytes)) => file::decode(bytes),
            None => file::decode(&file::read(path)?),
        };
        model.map_err(|cause| Error::file(path, cause))
    }

    /// Reads the contents of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        file::decode(bytes).map_err(Error::Invalid)
    }

    pub(crate) fn new(parts: Parts) -> Self {
        Self(Arc::new(parts), file::VERSION)
    }

    /// The contents of its file, in the latest format.
    pub fn to_bytes(&self) -> Vec<u8> {
        file::encode(&self.0)
    }

    /// Writes it to a file. An older file stays whole if this fails.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        files::write_atomic(path.as_ref(), &self.to_bytes())
    }

    /// The names that [`Detection::class`](crate::Detection::class) indexes.
    pub fn classes(&self) -> &[String] {
        &self.0.classes
    }

    /// The score from which a detection is reported by default.
    pub fn threshold(&self) -> f32 {
        self.0.threshold
    }

    /// What it holds, for printing or as JSON.
    pub fn summary(&self) -> Summary {
        Summary::of(&self.0, self.1)
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("Model").field("classes", &self.classes()).finish_non_exhaustive()
    }
}
