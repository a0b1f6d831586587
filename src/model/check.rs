//! What a model must satisfy before it runs: every index is in range, and no fixed-point sum can overflow.

use super::forest::{Forest, Tree};
use super::head::{ABREAST, BLOCK, Head, LEAVES};
use super::template::{self, Template};
use super::{MAX_CLASSES, Parts, Spec, Split};
use crate::features::{CHANNELS, window};

type Verdict = Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub(crate) fn all(parts: &Parts) -> Verdict {
    let Parts { classes, spec, heads, calibration, .. } = parts;
    require((1..=MAX_CLASSES).contains(&classes.len()), "it has no classes, or too many")?;
    require((8..=128).contains(&spec.unit), "the unit size is out of range")?;
    require((1..=8).contains(&spec.radius) && (1..=16).contains(&spec.stride), "the patch size is out of range")?;
    require((1..=255).contains(&spec.shapes.len()), "it has no planes, or too many")?;
    require(spec.shapes.as_flattened().iter().all(|side| (2..=254).contains(side)), "a box shape is out of range")?;
    forest(&parts.forest, spec)?;
    for (trees, outputs) in [(&heads.regress, 4), (&heads.verify, 1), (&heads.refine, 4), (&heads.name, classes.len())]
    {
        head(trees, outputs)?;
    }
    require([0, classes.len()].contains(&heads.class_templates.len()), "the templates don't match the classes")?;
    let whole = |template: &Template| template.weights.len() == template::LENGTH && template.scale.abs() < 1e6 && template.bias.abs() < 1e12;
    require(heads.class_templates.iter().all(whole), "a template is not whole")?;
    require(heads.keep_above.len() * BLOCK == heads.verify.trees.len(), "the verifier's exits don't match its trees")?;
    require(calibration.slope.abs() < 1e3 && calibration.offset.abs() < 1e3, "the calibration is out of range")?;
    require((0.0..=1.0).contains(&parts.threshold), "the threshold is not a probability")?;
    require((1.0..=1e6).contains(&parts.smallest) && (1.0..=1e3).contains(&parts.elongation), "a size is out of range")
}

fn places(split: Split) -> [usize; 2] {
    [split.a.into(), split.b.into()]
}

fn forest(forest: &Forest, spec: &Spec) -> Verdict {
    require((1..=64).contains(&forest.trees.len()), "it has no trees, or too many")?;
    require(forest.votes.iter().all(|vote| usize::from(vote.plane) < spec.shapes.len()), "a vote has no plane")?;
    require(forest.floor > 0, "the peak floor is zero")?;
    let mut heaviest_leaves = 0;
    for grown in &forest.trees {
        tree(grown, spec, forest.votes.len())?;
        let weight = |leaf| forest.votes_of(leaf).iter().map(|vote| u64::from(vote.weight)).sum();
        heaviest_leaves += grown.leaves.iter().copied().map(weight).max().unwrap_or(0);
    }
    // At worst, every patch in reach of a cell sends it all it has. Smoothing then multiplies by 16.
    let patches_across = (forest.reach() as u64 + 4) / u64::from(spec.stride) + 2;
    require(16 * patches_across.pow(2) * heaviest_leaves < 1 << 31, "its votes could overflow a Hough cell")
}

fn tree(tree: &Tree, spec: &Spec, votes: usize) -> Verdict {
    let count = tree.nodes.len();
    require((1..=1 << 16).contains(&count) && tree.leaves.len() == count, "a tree has the wrong number of nodes")?;
    require(tree.depth <= 32, "a tree is too deep")?;
    let side = 2 * usize::from(spec.radius);
    let mut depths = vec![0; count];
    for (index, (node, leaf)) in tree.nodes.iter().zip(&tree.leaves).enumerate() {
        let left = usize::from(node.left);
        if left == index {
            require(node.split == Split::NEVER, "a leaf has a split")?;
        } else {
            require(left > index && left + 1 < count, "a node's children are out of range")?;
            require(depths[index] < tree.depth, "a tree is deeper than it says")?;
            for child in [left, left + 1] {
                depths[child] = depths[child].max(depths[index] + 1);
            }
        }
        let in_patch = |place: &usize| place >> 8 < side && (place >> 4) & 15 < side;
        require(places(node.split).iter().all(in_patch), "a split reads outside its patch")?;
        require(leaf.votes <= 512, "a leaf has too many votes")?;
        require(u64::from(leaf.first_vote) + u64::from(leaf.votes) <= votes as u64, "a leaf's votes are out of range")?;
    }
    Ok(())
}

fn head(head: &Head, outputs: usize) -> Verdict {
    let trees = head.trees.len();
    require(trees <= 8192 && trees.is_multiple_of(ABREAST), "a head has the wrong number of trees")?;
    require(head.outputs == outputs && head.values.len() == trees * LEAVES * outputs, "a head has the wrong outputs")?;
    let mut places = head.trees.as_flattened().iter().copied().flat_map(places);
    require(places.all(|place| place < window::CELLS * CHANNELS), "a split reads outside its window")
}
