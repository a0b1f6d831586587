//! What a model proposes for an image, and how sure of it the model is.

use std::path::Path;

use serde::Serialize;

use crate::dataset::pixels::check_box;
use crate::label::project::{Kind, Shape};
use crate::model::{log_odds, sigmoid};
use crate::{Backend, Detector, Model, Options, Result, images};

/// The doubt about an image in which nothing is found. It may be empty, or unlike all that the model has seen.
const DOUBT_OF_NOTHING: f32 = 0.25;

#[derive(Clone, Serialize)]
pub struct Proposal {
    #[serde(flatten)]
    pub shape: Shape,
    /// Its odds over those of its class's threshold, as a probability. So the threshold is 0.5 in every model.
    pub score: f32,
}

pub struct Proposer {
    pub model: Model,
    /// The project's key of each of the model's classes.
    pub keys: Vec<Option<usize>>,
    /// Counts the models of a session from 1.
    pub generation: u64,
}

impl Proposer {
    /// The best comes first.
    pub fn propose(&self, path: &Path) -> Result<Vec<Proposal>> {
        let pixels = images::load(path)?;
        let options = Options { backend: Backend::Cpu, threshold: Some(0.0), ..Options::default() };
        let mut proposals = Vec::new();
        for (number, found) in Detector::new(&self.model, &options)?.detect(&pixels)?.into_iter().enumerate() {
            let score = sigmoid(log_odds(found.score) - log_odds(self.model.class_thresholds()[found.class]));
            let is_in_image = check_box(found.rect, pixels.dimensions()).is_ok();
            if let Some(class) = self.keys[found.class].filter(|_| is_in_image) {
                let id = format!("{}.{number}", self.generation);
                proposals.push(Proposal { shape: Shape::new(id, Kind::Object, class, found.outline()), score });
            }
        }
        proposals.sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok(proposals)
    }
}

/// The mistakes to be expected among an image's proposals, for each object that is to be expected.
pub fn doubt(proposals: &[Proposal]) -> f32 {
    let mistakes: f32 = proposals.iter().map(|one| one.score.min(1.0 - one.score)).sum();
    let objects: f32 = proposals.iter().map(|one| one.score).sum();
    (DOUBT_OF_NOTHING + mistakes) / (1.0 + objects)
}
