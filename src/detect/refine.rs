//! Past the seam: the last two heads fit and name a verified box. Both back ends end here.

use super::hypothesis::Hypothesis;
use crate::Rect;
use crate::features::Level;
use crate::features::window::Window;
use crate::model::head::ONE;
use crate::model::{MAX_CLASSES, Parts};

/// The most classes that one box is reported under.
pub(crate) const GUESSES: usize = 4;

/// A verified box, before its duplicates are merged.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Candidate {
    pub level: Level,
    /// As verified. Its tile is set to zero, since that depends on the plan.
    pub hypothesis: Hypothesis,
    /// The refined box, in frame pixels.
    pub rect: Rect,
    pub log_odds: f32,
    /// The likeliest classes and their probabilities.
    pub guesses: [(u8, f32); GUESSES],
}

impl Candidate {
    #[inline(always)]
    pub fn new(model: &Parts, level: Level, hypothesis: &Hypothesis, window: &Window) -> Self {
        let rect = hypothesis.rect(level);
        let (edges, moves) = (rect.edges(), model.heads.refine.edge_moves(window));
        let moved = [0, 1, 2, 3].map(|edge| edges[edge] + moves[edge] as f32 / ONE as f32 * [rect.w, rect.h][edge % 2]);
        let log_odds = if model.heads.keep_above.is_empty() {
            (hypothesis.votes as f32 / model.forest.floor as f32).ln()
        } else {
            hypothesis.verdict as f32 / ONE as f32
        };
        let hypothesis = Hypothesis { tile: 0, ..*hypothesis };
        Self { level, hypothesis, rect: Rect::from_edges(moved), log_odds, guesses: name(model, window) }
    }
}

#[inline(always)]
fn name(model: &Parts, window: &Window) -> [(u8, f32); GUESSES] {
    let head = &model.heads.name;
    let mut logits = [0; MAX_CLASSES];
    let logits = &mut logits[..head.outputs];
    head.add(0..head.trees.len(), window, logits);
    let top = logits.iter().copied().max().unwrap_or(0);
    let (mut guesses, mut total) = ([(0, 0.0); GUESSES], 0.0);
    for (class, &logit) in logits.iter().enumerate() {
        let odds = ((logit - top) as f32 / ONE as f32).exp();
        total += odds;
        if let Some(rank) = guesses.iter().position(|&(_, other)| odds > other) {
            guesses[rank..].rotate_right(1);
            guesses[rank] = (class as u8, odds);
        }
    }
    guesses.map(|(class, odds)| (class, odds / total))
}
