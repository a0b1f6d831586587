//! The second head decides whether a box holds an object, and gives up early on clear failures.

use crate::detect::hypothesis::Hypothesis;
use crate::features::window::Window;
use crate::model::head::{BLOCK, Heads};

/// Sets the verdict, and says whether the hypothesis passed every block.
#[inline(always)]
pub(crate) fn verify(heads: &Heads, window: &Window, hypothesis: &mut Hypothesis) -> bool {
    let mut sum = [0];
    for (block, &least) in heads.keep_above.iter().enumerate() {
        heads.verify.add(block * BLOCK..(block + 1) * BLOCK, window, &mut sum);
        if sum[0] < least {
            return false;
        }
    }
    hypothesis.verdict = sum[0];
    true
}
