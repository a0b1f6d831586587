//! Scoring detections against labels, by COCO's rules.

mod matching;
mod ranking;
mod scores;

pub use matching::{ImageResult, Outcome, matches};
pub use scores::{ClassScores, Figures, Scores, score};
