//! The second head decides whether a box holds an object, and gives up early on clear failures. The last two then read
//! the window of each box that passes.

use crate::detect::hypothesis::{Hypothesis, UNLIKELY, last_trees};
use crate::features::window::Window;
use crate::model::head::{BLOCK, EDGE_OUTPUTS, Heads};

/// Sets the verifier's logit, and says whether the hypothesis passed every block.
#[inline(always)]
pub(crate) fn verify(heads: &Heads, window: &Window, hypothesis: &mut Hypothesis) -> bool {
    let mut sum = [0];
    for (block, &least) in heads.keep_above.iter().enumerate() {
        heads.verify.add(block * BLOCK..(block + 1) * BLOCK, window, &mut sum);
        if sum[0] < least {
            return false;
        }
    }
    hypothesis.logit = sum[0];
    true
}

/// Fills `sums` with the refining head's, and then the naming head's.
#[inline(always)]
pub(crate) fn sum_last_heads(heads: &Heads, window: &Window, hypothesis: &Hypothesis, sums: &mut [i32]) {
    let [refine, name] = last_trees(heads, hypothesis.logit > UNLIKELY);
    let (moves, logits) = sums[..heads.move_sums() + heads.name.outputs].split_at_mut(heads.move_sums());
    moves.fill(0);
    logits.fill(0);
    // A constant width lets the compiler unroll the loop over outputs.
    match heads.refine.outputs {
        EDGE_OUTPUTS => heads.refine.add(0..refine, window, &mut moves[..EDGE_OUTPUTS]),
        outputs => heads.refine.add(0..refine, window, &mut moves[..outputs]),
    }
    heads.name.add(0..name, window, logits);
}
