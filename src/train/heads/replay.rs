//! Chooses the examples that a head keeps, as the leaves that they reach.

use super::Objective;
use crate::model::head::{DEPTH, Head, HeadKind, LEAVES};
use crate::model::memory::ReplayExample;
use crate::train::boosting::examples::Examples;
use crate::train::random::{Rng, subsample};

/// The replay examples that a head keeps: this many, or so many for each output if that is more. Each adds a byte a
/// tree to the file.
const REPLAY_SIZE: usize = 256;
const REPLAY_AN_OUTPUT: usize = 12;

pub(crate) fn room(head: &Head) -> usize {
    if head.trees.is_empty() { 0 } else { REPLAY_SIZE.max(REPLAY_AN_OUTPUT * head.outputs) }
}

/// Where the window that `value` reads from ends in each tree.
pub(crate) fn leaves(head: &Head, value: impl Fn(usize) -> u8) -> Vec<u8> {
    let mut nodes = vec![1u8; head.trees.len()];
    for _ in 0..DEPTH {
        for (node, splits) in nodes.iter_mut().zip(&head.trees) {
            *node = 2 * *node + u8::from(splits[usize::from(*node)].goes_right(&value));
        }
    }
    nodes.into_iter().map(|node| node - LEAVES as u8).collect()
}

/// At most `count` of the examples that a head learns from, to stand for them all.
pub(crate) fn draw(
    head: &Head,
    kind: HeadKind,
    examples: &Examples,
    count: usize,
    rng: &mut Rng,
) -> Vec<ReplayExample> {
    let mut rows = examples.rows(Objective::of(kind).least_overlap);
    let each = subsample(rng, &mut rows, count) / examples.scenes as f32;
    let keep = |row: u32| {
        // Only the verifier weighs its rows.
        let weight = each * if kind == HeadKind::Verify { examples.targets[row as usize].weight } else { 1.0 };
        ReplayExample::new(head, weight, leaves(head, |place| examples.windows.value(row, place)))
    };
    rows.into_iter().map(keep).collect()
}
