//! Past the seam: the last two heads fit and name a verified box. Both back ends end here.

use super::hypothesis::Hypothesis;
use crate::Rect;
use crate::features::Level;
use crate::features::window::Window;
use crate::model::head::{BLOCK, Head, ONE};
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
        let (rect, heads) = (hypothesis.rect(level), &model.heads);
        let mut log_odds = if heads.keep_above.is_empty() {
            (hypothesis.votes as f32 / model.forest.floor as f32).ln()
        } else {
            hypothesis.verdict as f32 / ONE as f32
        };
        let mut logits = [0.0; MAX_CLASSES];
        let logits = &mut logits[..heads.name.outputs];
        for (logit, template) in logits.iter_mut().zip(&heads.class_templates) {
            *logit = template.apply(window).clamp(-30.0, 30.0);
        }
        if !heads.class_templates.is_empty() {
            log_odds += knob!("second", 0.35) * (logits.iter().map(|logit| logit.exp()).sum::<f32>().ln() - log_odds);
        }
        // An unlikely box is not worth every tree.
        let trees = if log_odds > knob!("unlikely", -3.0) { usize::MAX } else { BLOCK };
        let (mut edges, moves) = (rect.edges(), heads.refine.edge_moves(trees, window));
        for (index, edge) in edges.iter_mut().enumerate() {
            *edge += moves[index] as f32 / ONE as f32 * [rect.w, rect.h][index % 2];
        }
        let hypothesis = Hypothesis { tile: 0, ..*hypothesis };
        Self { level, hypothesis, rect: Rect::from_edges(edges), log_odds, guesses: name(&heads.name, window, logits) }
    }
}

#[inline(always)]
fn name(head: &Head, window: &Window, logits: &mut [f32]) -> [(u8, f32); GUESSES] {
    let mut sums = [0; MAX_CLASSES];
    head.add(0..head.trees.len(), window, &mut sums[..head.outputs]);
    logits
        .iter_mut()
        .zip(sums)
        .for_each(|(logit, sum)| *logit = *logit * knob!("lname", 1.0) + sum as f32 / ONE as f32);
    let top = logits.iter().copied().fold(f32::MIN, f32::max);
    let (mut guesses, mut total) = ([(0, 0.0); GUESSES], 0.0);
    for (class, &logit) in logits.iter().enumerate() {
        let odds = (logit - top).exp();
        total += odds;
        if let Some(rank) = guesses.iter().position(|&(_, other)| odds > other) {
            guesses[rank..].rotate_right(1);
            guesses[rank] = (class as u8, odds);
        }
    }
    guesses.map(|(class, odds)| (class, odds / total))
}
