//! Chooses the examples that a head keeps, as the leaves that they reach.

use super::examples::Examples;
use super::losses::Loss;
use super::random::{Rng, thin};
use crate::model::head::{DEPTH, Head, LEAVES};
use crate::model::memory::Anchor;

/// The anchors that a head keeps: this many, or so many for each output if that is more. Each adds a byte a tree to
/// the file.
const ANCHORS: usize = 256;
const ANCHORS_AN_OUTPUT: usize = 12;

pub(super) fn room(head: &Head) -> usize {
    if head.trees.is_empty() { 0 } else { ANCHORS.max(ANCHORS_AN_OUTPUT * head.outputs) }
}

/// Where the window that `value` reads from ends in each tree.
pub(super) fn leaves(head: &Head, value: impl Fn(usize) -> u8) -> Vec<u8> {
    let mut nodes = vec![1u8; head.trees.len()];
    for _ in 0..DEPTH {
        for (node, splits) in nodes.iter_mut().zip(&head.trees) {
            *node = 2 * *node + u8::from(splits[usize::from(*node)].goes_right(&value));
        }
    }
    nodes.into_iter().map(|node| node - LEAVES as u8).collect()
}

/// At most `count` of `rows`, to stand for them all.
pub(super) fn draw(
    head: &Head,
    loss: Loss,
    examples: &Examples,
    mut rows: Vec<u32>,
    count: usize,
    rng: &mut Rng,
) -> Vec<Anchor> {
    let each = thin(rng, &mut rows, count) / examples.scenes as f32;
    let anchor = |row: u32| {
        // Only the verifier weighs its rows.
        let weight = each * if matches!(loss, Loss::Presence) { examples.truths[row as usize].weight } else { 1.0 };
        Anchor::new(head, weight, leaves(head, |place| examples.windows.value(row, place)))
    };
    rows.into_iter().map(anchor).collect()
}
