//! Past the seam: the sums of the last two heads fit and name a verified box. Both back ends end here.

use crate::detect::hypothesis::{Hypothesis, UNLIKELY};
use crate::features::Level;
use crate::images::oriented::rotate;
use crate::model::ServingModel;
use crate::model::head::{EDGE_OUTPUTS, ONE, limit_moves, turn_scale};
use crate::{OrientedBox, Rect};

/// The most classes that one box is reported under.
pub(crate) const TOP_CLASSES: usize = 4;

/// A verified box, before its duplicates are merged.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Candidate {
    pub level: Level,
    /// As verified. Its tile is set to zero, since that depends on the plan.
    pub hypothesis: Hypothesis,
    /// The refined box, in frame pixels, before it is turned.
    pub rect: Rect,
    /// How far it is turned clockwise, in degrees.
    pub angle: f32,
    /// A vector that points where the object faces, and is longer the surer that is.
    pub heading: [f32; 2],
    pub log_odds: f32,
    /// The likeliest outputs of the naming head, and their probabilities.
    pub top_classes: [(u8, f32); TOP_CLASSES],
}

impl Candidate {
    /// `sums` holds the refining head's, and then the naming head's.
    #[inline(always)]
    pub fn new(model: &ServingModel, level: Level, hypothesis: &Hypothesis, sums: &[i32]) -> Self {
        let heads = &model.heads;
        let (outputs, logits) = sums.split_at(heads.move_sums());
        let &moves = outputs.first_chunk().expect("there is a sum for each edge");
        let verified = hypothesis.outline(level);
        let rect = verified.unturned;
        let mut log_odds = if heads.keep_above.is_empty() {
            model.forest.hough_score(hypothesis.plane, hypothesis.votes).ln()
        } else {
            hypothesis.logit as f32 / ONE as f32
        };
        let likely = hypothesis.logit > UNLIKELY;
        let moves = limit_moves(moves);
        let mut edges = rect.edges();
        for (index, edge) in edges.iter_mut().enumerate() {
            *edge += moves[index] as f32 / ONE as f32 * [rect.w, rect.h][index % 2];
        }
        let plane = hypothesis.plane as usize;
        let angles = model.spec.angles();
        let class = model.spec.planes[plane].class;
        let has_name_head = !heads.name.trees.is_empty();
        let top_classes = if !has_name_head && (class.is_some() || angles > 1) {
            only_class((usize::from(class.unwrap_or(0)) * angles + plane % angles) as u8)
        } else if heads.name.outputs == 1 && !likely {
            only_class(0)
        } else {
            let (top_classes, own) = name(&logits[..heads.name.outputs]);
            log_odds += if has_name_head { model.scoring.name_weight * (own - log_odds) } else { 0.0 };
            top_classes
        };
        let hypothesis = Hypothesis { tile: 0, ..*hypothesis };
        let rect = Rect::from_edges(edges);
        let mut candidate = Self { level, hypothesis, rect, angle: 0.0, heading: [0.0; 2], log_odds, top_classes };
        if let [turn, cos, sin, _] = outputs[EDGE_OUTPUTS..] {
            let turn = (turn as f32 / ONE as f32).clamp(-1.0, 1.0) * turn_scale(verified.sides());
            let centre = verified.to_image([0, 1].map(|axis| rect.centre()[axis] - verified.centre()[axis]));
            candidate.rect = OrientedBox::new(centre, [rect.w, rect.h], 0.0).unturned;
            candidate.angle = verified.angle + turn.to_degrees();
            candidate.heading = rotate([cos as f32, sin as f32], verified.angle);
        }
        candidate
    }

    pub fn outline(&self) -> OrientedBox {
        OrientedBox { unturned: self.rect, angle: self.angle }
    }

    /// Sorts the best first, in an order that does not depend on the back end.
    pub fn sort(candidates: &mut [Self]) {
        candidates.sort_unstable_by(|a, b| {
            b.log_odds.total_cmp(&a.log_odds).then_with(|| (a.level, a.hypothesis).cmp(&(b.level, b.hypothesis)))
        });
    }
}

/// The likeliest outputs of a box that can be only this one.
#[inline(always)]
pub(super) fn only_class(output: u8) -> [(u8, f32); TOP_CLASSES] {
    std::array::from_fn(|rank| (output, f32::from(rank == 0)))
}

/// The likeliest outputs, and the log odds of any against the background.
#[inline(always)]
fn name(sums: &[i32]) -> ([(u8, f32); TOP_CLASSES], f32) {
    let top = sums.iter().copied().fold(i32::MIN, i32::max);
    let mut top_classes = [(0, 0.0); TOP_CLASSES];
    let mut total = 0.0;
    for (class, &sum) in sums.iter().enumerate() {
        let odds = ((sum - top) as f32 / ONE as f32).exp();
        total += odds;
        if let Some(rank) = top_classes.iter().position(|&(_, other)| odds > other) {
            top_classes[rank..].rotate_right(1);
            top_classes[rank] = (class as u8, odds);
        }
    }
    (top_classes.map(|(class, odds)| (class, odds / total)), top as f32 / ONE as f32 + total.ln())
}
