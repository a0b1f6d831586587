//! A trained detector: the form that detection runs, what is kept of its training, and its file.

mod calibration;
pub(crate) mod check;
pub(crate) mod detail;
mod file;
pub(crate) mod fingerprint;
pub(crate) mod forest;
mod format1;
pub(crate) mod head;
pub(crate) mod memory;
pub(crate) mod proportion;
#[cfg(test)]
pub(crate) mod random;
pub(crate) mod scoring;
mod serving;
pub(crate) mod spec;
pub(crate) mod split;
mod summary;
pub(crate) mod taxonomy;
pub(crate) mod template;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

pub(crate) use self::calibration::{Calibration, log_odds, sigmoid};
pub(crate) use self::file::Contents;
pub(crate) use self::memory::TrainingState;
pub(crate) use self::serving::ServingModel;
pub use self::spec::Orientation;
pub(crate) use self::spec::Spec;
pub(crate) use self::split::Split;
pub use self::summary::Summary;
pub use self::taxonomy::Branching;
use crate::{Error, Result, files};

/// The most classes in a model.
pub(crate) const MAX_CLASSES: usize = 255;

const BUILT_IN: [(&str, &[u8]); 2] =
    [("face", include_bytes!("../../assets/face.hf")), ("person", include_bytes!("../../assets/person.hf"))];

/// A trained detector. Clones share their memory.
#[derive(Clone)]
pub struct Model {
    contents: Arc<Contents>,
    /// The format of the file that it was read from.
    format: u32,
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        self.contents == other.contents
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

    pub(crate) fn from_contents(contents: Contents) -> Self {
        Self { contents: contents.into(), format: file::VERSION }
    }

    /// A model that can detect, and knows nothing of its training.
    pub(crate) fn new(serving: ServingModel) -> Self {
        let classes = serving.classes.len();
        let training = TrainingState { settings: Vec::new(), sharing: vec![vec![0.0; classes]; classes], memory: None };
        Self::from_contents(Contents { serving, training })
    }

    pub(crate) fn serving(&self) -> &ServingModel {
        &self.contents.serving
    }

    pub(crate) fn training(&self) -> &TrainingState {
        &self.contents.training
    }

    /// The contents of its file, in the latest format.
    pub fn to_bytes(&self) -> Vec<u8> {
        file::encode(&self.contents)
    }

    /// Writes it to a file. An older file stays whole if this fails.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        files::write_atomic(path.as_ref(), &self.to_bytes())
    }

    /// The names that [`Detection::class`](crate::Detection::class) indexes.
    pub fn classes(&self) -> &[String] {
        &self.serving().classes
    }

    /// Whether its detections have an [`angle`](crate::Detection::angle).
    pub fn gives_angles(&self) -> bool {
        self.serving().spec.is_oriented() || self.serving().spec.angles() > 1
    }

    /// Whether its boxes are turned, and how far their angle reaches.
    pub fn orientation(&self) -> Orientation {
        self.serving().spec.orientation
    }

    /// The score that best parts objects from false alarms, over all classes. Each class has one of its own near it.
    pub fn threshold(&self) -> f32 {
        self.serving().threshold
    }

    /// For each class, the score from which its detections are reported by default.
    pub fn class_thresholds(&self) -> &[f32] {
        &self.serving().class_thresholds
    }

    /// The same model with another default threshold, for one class or for all.
    pub fn with_threshold(&self, class: Option<&str>, threshold: f32) -> Result<Self> {
        if !(0.0..=1.0).contains(&threshold) {
            return Err(Error::Invalid("the threshold is a probability, from 0 to 1".into()));
        }
        let mut contents = Contents::clone(&self.contents);
        let model = &mut contents.serving;
        match class.map(|name| model.class_named(name)).transpose()? {
            Some(class) if model.classes.len() > 1 => model.class_thresholds[class] = threshold,
            _ => model.set_threshold(threshold),
        }
        Ok(Self::from_contents(contents))
    }

    /// What it holds, for printing or as JSON.
    pub fn summary(&self) -> Summary {
        Summary::of(&self.contents, self.format)
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("Model").field("classes", &self.classes()).finish_non_exhaustive()
    }
}
