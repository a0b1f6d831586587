//! Grows Hough trees layer by layer, lowering the weight of object patches that look like background.

mod bag;
mod candidates;
pub(crate) mod criterion;
pub(crate) mod floor;
pub(crate) mod leaves;
pub(crate) mod offsets;
pub(crate) mod patches;
pub(crate) mod search;

use rayon::prelude::*;

use self::bag::{Bag, PatchStore, balance};
use self::leaves::LeafSamples;
use self::patches::Patches;
use self::search::best_split;
use super::augment::sampler::SceneSampler;
use super::papers::refill::refill;
use super::progress::ProgressSpan;
use super::random::Seed;
use super::settings::Settings;
use crate::model::ServingModel;
use crate::model::fingerprint::Fingerprint;
use crate::model::forest::{Node, Tree};
use crate::model::memory::Tally;
use crate::model::split::{Split, Test};
use crate::{Error, Result};

/// The share of all patches that each tree sees. Less makes the trees differ more, and each weaker.
const BAG: f64 = 0.7;
/// A patch meets no more trees once its summed evidence is below this: one leaf that is 90% sure of background.
const EXIT_BELOW: i32 = -100;

/// What growing a forest learns beside its trees.
pub(crate) struct Grown {
    pub sharing: Vec<Vec<f32>>,
    /// By tree, then node.
    pub tallies: Vec<Vec<Tally>>,
    pub refilled_from: Vec<Fingerprint>,
}

/// Gives a model its forest. Each stage samples `count` new patches.
pub(crate) fn grow(
    sampler: &SceneSampler,
    count: usize,
    model: &mut ServingModel,
    seed: Seed,
    progress: ProgressSpan,
) -> Result<Grown> {
    let settings = sampler.task.settings;
    let mut trees = vec![Tree::default(); settings.trees];
    for tree in &mut trees {
        tree.push_leaf();
    }
    let mut samples = Vec::new();
    for stage in 1..=usize::from(settings.papers.stages) {
        let depth = (usize::from(settings.depth) * stage).div_ceil(settings.papers.stages.into()) as u8;
        let progress = progress.part("growing the forest", 1.0 / f32::from(settings.papers.stages));
        samples = pass(sampler, count, &mut trees, depth, seed.nth(stage), progress)?;
    }
    let mut refilled_from = Vec::new();
    if settings.papers.refill {
        let progress = progress.part("refilling leaves", 0.0);
        refilled_from = refill(sampler, &mut trees, &mut samples, seed.of("refill"), progress)?;
    }
    let sharing = leaves::sharing(&samples, model.classes.len());
    model.forest.exit_below = if settings.early_exit { EXIT_BELOW } else { i32::MIN };
    model.forest.trees = trees;
    model.forest.floors = vec![1; model.spec.planes.len()];
    let tallies = leaves::fill(model, &samples, &sharing, settings);
    if model.forest.votes.is_empty() {
        return Err(Error::Untrainable("nothing in the boxes looks different from the rest of the images".into()));
    }
    Ok(Grown { sharing, tallies, refilled_from })
}

/// Takes new patches down the trees, growing them to `depth`, and returns what reaches each node of each.
pub(crate) fn pass(
    sampler: &SceneSampler,
    count: usize,
    trees: &mut [Tree],
    depth: u8,
    seed: Seed,
    progress: ProgressSpan,
) -> Result<Vec<Vec<LeafSamples>>> {
    let patches = Patches::sample(sampler, count, seed.of("patches"));
    let share = 1.0 / trees.len() as f32;
    let store = PatchStore { patches: &patches, auxiliary: sampler.task.auxiliary };
    let one = |(index, tree)| {
        let bags = descend(tree, store, depth, sampler.task.settings, seed.nth(index));
        progress.advance(share).map(|()| bags.iter().map(LeafSamples::of).collect())
    };
    trees.par_iter_mut().enumerate().map(one).collect()
}

/// Returns a bag for each node. Only those of leaves hold anything.
fn descend(tree: &mut Tree, store: PatchStore, most: u8, settings: &Settings, seed: Seed) -> Vec<Bag> {
    let shape = store.patches.shape;
    let mut bags = Vec::from_iter(tree.nodes.iter().map(|_| Bag::default()));
    bags[0] = Bag::draw(store, BAG, &mut seed.rng());
    let mut layer = vec![0];
    let mut depth = 0;
    while !layer.is_empty() {
        if depth == 0 || !settings.papers.lower_only {
            balance(&mut bags, settings.papers.balance);
        }
        let may_grow = depth < most && tree.nodes.len() + 2 * layer.len() <= 1 << 16;
        let divide = |&node: &usize| {
            let parted = |split: Split, tests: &[Test]| {
                bags[node].divide(store, |patch| split.sends_right(tests, shape, |place| patch.value(place)))
            };
            if !tree.is_leaf(node) {
                return Some((node, None, parted(tree.nodes[node].split, &tree.tests)));
            }
            let (split, test) =
                may_grow.then(|| best_split(store, &bags[node], depth, settings, &mut seed.nth(node).rng()))??;
            let sides = parted(split, test.as_slice());
            sides.iter().all(|side| side.samples.len() >= settings.min_leaf.div_ceil(2)).then_some((
                node,
                Some((split, test)),
                sides,
            ))
        };
        let divided: Vec<_> = layer.par_iter().filter_map(divide).collect();
        layer.clear();
        for (node, new, sides) in divided {
            if let Some((split, test)) = new {
                let split = if test.is_some() { Split { a: tree.tests.len() as u16, ..split } } else { split };
                tree.tests.extend(test);
                tree.nodes[node] = Node { split, left: tree.nodes.len() as u16 };
                tree.push_leaf();
                tree.push_leaf();
                tree.depth = tree.depth.max(depth + 1);
                bags.resize_with(tree.nodes.len(), Bag::default);
            }
            bags[node] = Bag::default();
            for (child, mut side) in (usize::from(tree.nodes[node].left)..).zip(sides) {
                side.reweigh(settings.weighting, settings.papers.lower_only);
                bags[child] = side;
                layer.push(child);
            }
        }
        depth += 1;
    }
    bags
}
