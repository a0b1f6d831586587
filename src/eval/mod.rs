//! Running a model over many images, and scoring its detections by COCO's rules.

mod angles;
mod evaluation;
mod matching;
mod mistakes;
mod pairing;
mod ranking;
mod report;
mod scores;

pub use crate::detect::{Batch, Detect};
pub use angles::Angles;
pub use evaluation::{Evaluation, evaluate, evaluate_mapped, evaluate_with};
pub(crate) use evaluation::{first_choices, score_reported};
pub use matching::{ImageResult, Outcome, matches};
pub use pairing::ClassMap;
pub use scores::{ClassScores, Figures, Scores, score};
