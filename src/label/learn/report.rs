//! What the page is told of learning.

use serde::Serialize;

use crate::eval::Scores;

/// What the learner is doing.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    /// It has yet to look at the latest labels.
    #[default]
    Waking,
    Drafting,
    /// The full model.
    Training,
    Surveying,
    Validating,
    Idle,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub activity: Activity,
    /// The share of the full model's training that is done.
    pub done: f32,
    /// How many boxes the latest model learned from.
    pub boxes: usize,
    pub validation: Option<Scores>,
    /// Why the latest draft or training failed.
    pub error: Option<String>,
    pub saved_model: Option<SavedModel>,
}

#[derive(Serialize)]
pub struct SavedModel {
    /// The revision of the labels that it learned from.
    pub revision: u64,
    pub warnings: Vec<String>,
}
