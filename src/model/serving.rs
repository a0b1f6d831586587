//! The form of a model that both back ends run.

use serde::{Deserialize, Serialize};

use super::detail::Detail;
use super::forest::Forest;
use super::head::Heads;
use super::proportion::Proportion;
use super::scoring::Scoring;
use super::spec::Plane;
use super::template::EdgeModel;
use super::{Calibration, Spec};
use crate::{Error, Result};

/// All that detection reads of a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ServingModel {
    pub classes: Vec<String>,
    pub spec: Spec,
    pub forest: Forest,
    pub heads: Heads,
    /// There is none unless classes look alike.
    pub detail: Option<Detail>,
    /// One for each class if the model was learned from templates, and otherwise none.
    pub templates: Vec<EdgeModel>,
    pub scoring: Scoring,
    pub calibration: Calibration,
    /// The best for all classes together. Each class's own is drawn towards it.
    pub threshold: f32,
    /// For each class, the least score that is reported by default.
    pub class_thresholds: Vec<f32>,
    /// The smallest size (the root of a box's area) searched by default, in frame pixels.
    pub smallest: f32,
    /// A typical box's longer side over its size.
    pub elongation: f32,
    /// One for each class, or none if every box is to be judged alone.
    pub proportions: Vec<Proportion>,
}

impl ServingModel {
    /// The class of exactly this name, or else of this name in another letter case.
    pub fn class_named(&self, name: &str) -> Result<usize> {
        let any_case = || self.classes.iter().position(|class| class.to_lowercase() == name.trim().to_lowercase());
        let unknown = || Error::Invalid(format!("the model has no class {name:?}, only {}", self.classes.join(", ")));
        self.classes.iter().position(|class| class == name).or_else(any_case).ok_or_else(unknown)
    }

    pub fn lowest_threshold(&self) -> f32 {
        self.class_thresholds.iter().copied().fold(1.0, f32::min)
    }

    /// Gives every class the same threshold.
    pub fn set_threshold(&mut self, threshold: f32) {
        self.threshold = threshold;
        self.class_thresholds = vec![threshold; self.classes.len()];
    }

    /// The least and the greatest ratio of a box's longer side to its size, among the shapes that it has learned.
    pub fn elongations(&self) -> [f32; 2] {
        let of_plane = |plane: &Plane| {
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
        (LEAST_FIT * unit * self.spec.level_for(self.smallest).shrink() * self.elongations()[0]).floor()
    }

    /// Bytes of working memory for each cell of a batch: its channels, its share of the Hough planes, and its hits.
    pub fn bytes_a_cell(&self) -> usize {
        let spec = &self.spec;
        let hits =
            if self.forest.exits_early() { 4 } else { 16 * self.forest.trees.len() / usize::from(spec.stride).pow(2) };
        16 * spec.channels.banks() + spec.planes.len() + hits
    }
}
