//! What a model must satisfy before it runs: every index is in range, and no fixed-point sum can overflow.

use std::collections::HashSet;
use std::mem::discriminant;

use super::forest::{Forest, Tree};
use super::head::{ABREAST, BLOCK, Head, LEAVES};
use super::memory::{Anchor, Memory, Tally};
use super::proportion::Proportion;
use super::split::{PatchShape, Term, Test};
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
    require((1..=255).contains(&spec.planes.len()), "it has no planes, or too many")?;
    for plane in &spec.planes {
        require(plane.shape.iter().all(|side| (2..=254).contains(side)), "a box shape is out of range")?;
        require(plane.class.is_none_or(|class| usize::from(class) < classes.len()), "a plane has no class")?;
    }
    forest(&parts.forest, spec)?;
    require(classes.len() * spec.angles() <= MAX_CLASSES, "it has too many classes for its angles")?;
    for (trees, outputs) in heads.all().into_iter().zip([4, 1, 4, classes.len() * spec.angles()]) {
        head(trees, outputs)?;
    }
    let shares = |row: &Vec<f32>| row.len() == classes.len() && row.iter().all(|share| (0.0..=1.0).contains(share));
    require(parts.sharing.len() == classes.len() && parts.sharing.iter().all(shares), "the sharing matrix is wrong")?;
    let sound = |one: &Proportion| one.usual.iter().chain(&one.spread).all(|value| value.abs() < 100.0);
    let proportions = &parts.proportions;
    require(
        [0, classes.len()].contains(&proportions.len()) && proportions.iter().all(sound),
        "its proportions are wrong",
    )?;
    parts.memory.iter().try_for_each(|kept| memory(kept, parts))?;
    require(heads.keep_above.len() * BLOCK == heads.verify.trees.len(), "the verifier's exits don't match its trees")?;
    require(calibration.slope.abs() < 1e3 && calibration.offset.abs() < 1e3, "the calibration is out of range")?;
    require((0.0..=1.0).contains(&parts.threshold), "the threshold is not a probability")?;
    require((1.0..=1e6).contains(&parts.smallest) && (1.0..=1e3).contains(&parts.elongation), "a size is out of range")
}

fn forest(forest: &Forest, spec: &Spec) -> Verdict {
    require((1..=64).contains(&forest.trees.len()), "it has no trees, or too many")?;
    require(forest.votes.iter().all(|vote| usize::from(vote.plane) < spec.planes.len()), "a vote has no plane")?;
    require(forest.floor > 0, "the peak floor is zero")?;
    let kind = |tree: &Tree| tree.tests.first().map(discriminant);
    let kinds: HashSet<_> =
        forest.trees.iter().filter(|tree| tree.depth > 0 || !tree.tests.is_empty()).map(kind).collect();
    require(kinds.len() <= 1, "its trees mix kinds of split")?;
    let mut heaviest_leaves = 0;
    for grown in &forest.trees {
        tree(grown, spec, forest.votes.len())?;
        let weight = |leaf| forest.votes_of(leaf).iter().map(|vote| u64::from(vote.weight)).sum();
        heaviest_leaves += grown.leaves.iter().copied().map(weight).max().unwrap_or(0);
    }
    // At worst, every patch in reach of 3×3 cells sends the middle one all it has. Smoothing then multiplies by 4.
    let patches_across = (forest.reach() as u64 + 6) / u64::from(spec.stride) + 2;
    require(4 * patches_across.pow(2) * heaviest_leaves < 1 << 31, "its votes could overflow a Hough cell")
}

fn tree(tree: &Tree, spec: &Spec, votes: usize) -> Verdict {
    let count = tree.nodes.len();
    require((1..=1 << 16).contains(&count) && tree.leaves.len() == count, "a tree has the wrong number of nodes")?;
    require(tree.depth <= 32, "a tree is too deep")?;
    let shape = spec.patch();
    for test in &tree.tests {
        require(discriminant(test) == discriminant(&tree.tests[0]), "its trees mix kinds of split")?;
        if let Test::Sum { terms, .. } = test {
            terms.iter().try_for_each(|&own| term(own, shape))?;
        }
    }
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
        if tree.tests.is_empty() {
            [node.split.a, node.split.b]
                .into_iter()
                .try_for_each(|place| term(Term { place, size: [1; 2], weight: 1 }, shape))?;
        } else {
            require(usize::from(node.split.a) < tree.tests.len(), "a split has no test")?;
        }
        require(leaf.votes <= 2048, "a leaf has too many votes")?;
        require(u64::from(leaf.first_vote) + u64::from(leaf.votes) <= votes as u64, "a leaf's votes are out of range")?;
    }
    Ok(())
}

fn term(Term { place, size, weight }: Term, shape: PatchShape) -> Verdict {
    require((-1..=1).contains(&weight) && size.iter().all(|&side| side <= 8), "a split's term is out of range")?;
    let (x, y) = (usize::from(place >> 4 & 15), usize::from(place >> 8) / shape.banks);
    require(
        x + usize::from(size[0]) <= shape.side && y + usize::from(size[1]) <= shape.side,
        "a split reads outside its patch",
    )
}

fn memory(memory: &Memory, parts: &Parts) -> Verdict {
    let nodes = parts.forest.trees.iter().map(|tree| tree.nodes.len());
    require(memory.tallies.iter().map(Vec::len).eq(nodes), "its leaf counts don't match its trees")?;
    let sound = |tally: &Tally| [tally.objects, tally.background].iter().all(|weight| (0.0..1e12).contains(weight));
    require(memory.tallies.iter().flatten().all(sound), "a leaf count is out of range")?;
    let shares = [memory.erosion, memory.tallied_updates];
    require(shares.iter().all(|share| (0.0..1e12).contains(share)), "its record of updates is out of range")?;
    for (kept, head) in memory.heads.iter().zip(parts.heads.all()) {
        require(kept.firmness.len() == head.values.len(), "its curvatures don't match its heads")?;
        kept.anchors.iter().chain(&kept.lessons).try_for_each(|kept| anchor(kept, head))?;
    }
    memory.false_alarms.iter().try_for_each(|kept| anchor(kept, &parts.heads.verify))
}

fn anchor(Anchor { weight, leaves, outputs }: &Anchor, head: &Head) -> Verdict {
    let fits = leaves.len() == head.trees.len() && leaves.iter().all(|&leaf| usize::from(leaf) < LEAVES);
    require(fits && outputs.len() == head.outputs && (0.0..1e6).contains(weight), "an anchor doesn't match its head")
}

fn head(head: &Head, outputs: usize) -> Verdict {
    let trees = head.trees.len();
    require(trees <= 8192 && trees.is_multiple_of(ABREAST), "a head has the wrong number of trees")?;
    require(head.outputs == outputs && head.values.len() == trees * LEAVES * outputs, "a head has the wrong outputs")?;
    let mut places = head.trees.as_flattened().iter().flat_map(|split| [split.a, split.b].map(usize::from));
    require(places.all(|place| place < window::CELLS * CHANNELS), "a split reads outside its window")
}
