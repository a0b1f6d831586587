//! What a model must satisfy before it runs: every index is in range, and no fixed-point sum can overflow.

use std::collections::HashSet;
use std::mem::discriminant;

use super::detail::Detail;
use super::forest::{Forest, Tree};
use super::head::{ABREAST, BLOCK, HEADING_OUTPUTS, Head, HeadKind, Heads, LEAVES};
use super::memory::{Memory, ReplayExample, Tally};
use super::proportion::Proportion;
use super::scoring::{Largest, Scoring};
use super::split::{PatchShape, Term, Test};
use super::template::{EdgeModel, EdgePoint};
use super::{Contents, MAX_CLASSES, Orientation, ServingModel, Spec, Split};
use crate::features::{CHANNELS, window};

type Checked = Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub(crate) fn all(Contents { serving: model, training }: &Contents) -> Checked {
    let ServingModel { classes, spec, heads, calibration, .. } = model;
    require((1..=MAX_CLASSES).contains(&classes.len()), "it has no classes, or too many")?;
    require((8..=128).contains(&spec.unit), "the unit size is out of range")?;
    require((1..=8).contains(&spec.radius) && (1..=16).contains(&spec.stride), "the patch size is out of range")?;
    require(matches!(spec.levels, 2 | 4), "the levels of an octave are out of range")?;
    require((1..=255).contains(&spec.planes.len()), "it has no planes, or too many")?;
    for plane in &spec.planes {
        require(plane.shape.iter().all(|side| (2..=254).contains(side)), "a box shape is out of range")?;
        require(plane.class.is_none_or(|class| usize::from(class) < classes.len()), "a plane has no class")?;
    }
    forest(&model.forest, spec)?;
    require(classes.len() * spec.angles() <= MAX_CLASSES, "it has too many classes for its angles")?;
    let expected = Heads::empty(classes.len() * spec.angles(), spec.orientation);
    // A model whose headings failed validation keeps their outputs.
    let has_spare_outputs = spec.orientation == Orientation::HalfTurn && heads.refine.outputs == HEADING_OUTPUTS;
    head(&heads.regress, expected.regress.outputs)?;
    heads.gate.iter().try_for_each(|gate| head(&gate.head, 1))?;
    head(&heads.verify, 1)?;
    head(&heads.refine, if has_spare_outputs { HEADING_OUTPUTS } else { expected.refine.outputs })?;
    head(&heads.name, expected.name.outputs)?;
    let shares = |row: &Vec<f32>| row.len() == classes.len() && row.iter().all(|share| (0.0..=1.0).contains(share));
    require(
        training.sharing.len() == classes.len() && training.sharing.iter().all(shares),
        "the sharing matrix is wrong",
    )?;
    let sound = |one: &Proportion| one.usual.iter().chain(&one.spread).all(|value| value.abs() < 100.0);
    let proportions = &model.proportions;
    require(
        [0, classes.len()].contains(&proportions.len()) && proportions.iter().all(sound),
        "its proportions are wrong",
    )?;
    if let Some(kept) = &training.memory {
        memory(kept, model)?;
    }
    require(heads.keep_above.len() * BLOCK == heads.verify.trees.len(), "the verifier's exits don't match its trees")?;
    require(calibration.slope.abs() < 1e3 && calibration.offset.abs() < 1e3, "the calibration is out of range")?;
    let mut thresholds = model.class_thresholds.iter().chain([&model.threshold]);
    require(model.class_thresholds.len() == classes.len(), "a class has no threshold")?;
    require(thresholds.all(|threshold| (0.0..=1.0).contains(threshold)), "a threshold is not a probability")?;
    let Scoring { name_weight, largest, .. } = model.scoring;
    let is_sound = |Largest { size, share }| size >= 1.0 && share > 0.0;
    require((0.0..=1.0).contains(&name_weight) && largest.is_none_or(is_sound), "its scoring is out of range")?;
    if let Some(own) = &model.detail {
        detail(own, classes.len())?;
    }
    let is_templated = model.templates.len() == classes.len() && spec.orientation == Orientation::FullTurn;
    require(model.templates.is_empty() || is_templated, "its templates don't match its classes")?;
    model.templates.iter().try_for_each(template)?;
    require((1.0..=1e6).contains(&model.smallest) && (1.0..=1e3).contains(&model.elongation), "a size is out of range")
}

fn forest(forest: &Forest, spec: &Spec) -> Checked {
    require((1..=64).contains(&forest.trees.len()), "it has no trees, or too many")?;
    require(forest.votes.iter().all(|vote| usize::from(vote.plane) < spec.planes.len()), "a vote has no plane")?;
    require(forest.floors.len() == spec.planes.len() && !forest.floors.contains(&0), "a plane has no peak floor")?;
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

fn tree(tree: &Tree, spec: &Spec, votes: usize) -> Checked {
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

fn term(Term { place, size, weight }: Term, shape: PatchShape) -> Checked {
    require((-1..=1).contains(&weight) && size.iter().all(|&side| side <= 8), "a split's term is out of range")?;
    let x = usize::from(place >> 4 & 15);
    let y = usize::from(place >> 8) / shape.banks;
    require(
        x + usize::from(size[0]) <= shape.side && y + usize::from(size[1]) <= shape.side,
        "a split reads outside its patch",
    )
}

fn memory(memory: &Memory, model: &ServingModel) -> Checked {
    let nodes = model.forest.trees.iter().map(|tree| tree.nodes.len());
    require(memory.tallies.iter().map(Vec::len).eq(nodes), "its leaf counts don't match its trees")?;
    let sound = |tally: &Tally| [tally.objects, tally.background].iter().all(|weight| (0.0..1e12).contains(weight));
    require(memory.tallies.iter().flatten().all(sound), "a leaf count is out of range")?;
    let shares = [memory.erosion, memory.tallied_updates];
    require(shares.iter().all(|share| (0.0..1e12).contains(share)), "its record of updates is out of range")?;
    for kind in HeadKind::ALL {
        let kept = &memory.heads[kind];
        let head = &model.heads[kind];
        require(kept.hessians.len() == head.values.len(), "its hessians don't match its heads")?;
        kept.from_training.iter().chain(&kept.from_updates).try_for_each(|kept| replay_example(kept, head))?;
    }
    memory.false_alarms.iter().try_for_each(|kept| replay_example(kept, &model.heads.verify))
}

fn replay_example(ReplayExample { weight, leaves, outputs }: &ReplayExample, head: &Head) -> Checked {
    let fits = leaves.len() == head.trees.len() && leaves.iter().all(|&leaf| usize::from(leaf) < LEAVES);
    require(
        fits && outputs.len() == head.outputs && (0.0..1e6).contains(weight),
        "a replay example doesn't match its head",
    )
}

fn detail(Detail { classes, parts }: &Detail, count: usize) -> Checked {
    let are_known = classes.is_sorted_by(|a, b| a < b) && classes.last().is_some_and(|&last| usize::from(last) < count);
    require(are_known, "its detail names a class that it lacks")?;
    for part in parts {
        let [left, top, right, bottom] = part.edges;
        let is_near = part.edges.iter().all(|edge| (-1.0..=2.0).contains(edge));
        require(is_near && left < right && top < bottom, "a detail lies outside its box")?;
        head(&part.head, classes.len())?;
    }
    Ok(())
}

fn template(EdgeModel { sides, octaves }: &EdgeModel) -> Checked {
    require(sides.iter().all(|side| (1.0..=1e6).contains(side)), "a template's size is out of range")?;
    require(!octaves.is_empty() && octaves.iter().all(|own| own.octave < 16), "a template's octaves are out of range")?;
    let is_sound = |&EdgePoint { at, normal, contrast, weight, .. }: &EdgePoint| {
        at.iter().chain(&normal).all(|value| value.abs() <= 1e6) && contrast > 0.0 && (0.0..=1.0).contains(&weight)
    };
    require(octaves.iter().flat_map(|own| &own.points).all(is_sound), "a template's edge is out of range")
}

fn head(head: &Head, outputs: usize) -> Checked {
    let trees = head.trees.len();
    require(trees <= 8192 && trees.is_multiple_of(ABREAST), "a head has the wrong number of trees")?;
    require(head.outputs == outputs && head.values.len() == trees * LEAVES * outputs, "a head has the wrong outputs")?;
    let mut places = head.trees.as_flattened().iter().flat_map(|split| [split.a, split.b].map(usize::from));
    require(places.all(|place| place < window::CELLS * CHANNELS), "a split reads outside its window")
}
