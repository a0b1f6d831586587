//! Running a model over many images, and scoring its detections by COCO's rules.

mod evaluation;
mod matching;
mod mistakes;
mod ranking;
mod report;
mod scores;

pub use crate::detect::{Batch, Detect};
pub(crate) use evaluation::demote_second_choices;
pub use evaluation::{Evaluation, evaluate, evaluate_with};
pub use matching::{ImageResult, Outcome, matches};
pub use scores::{ClassScores, Figures, Scores, score};
