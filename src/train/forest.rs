//! Grows Hough trees layer by layer, lowering the weight of object patches that look like background.

use rayon::prelude::*;

use super::bag::{Bag, Material, balance};
use super::director::Director;
use super::leaves::{self, Evidence};
use super::patches::{A_SCENE, Patches};
use super::progress::Meter;
use super::random::Seed;
use super::search::best_split;
use super::settings::Settings;
use super::sources;
use crate::model::Parts;
use crate::model::fingerprint::Fingerprint;
use crate::model::forest::{Node, Tree};
use crate::model::split::{Split, Test};
use crate::{Error, Result};

/// The share of all patches that each tree sees.
const BAG: f64 = 0.7;
/// A patch meets no more trees once its summed evidence is below this.
const EXIT_BELOW: i32 = -100;
/// Leaves are refilled from this many images at a time, with at most this many patches.
const REFILL: (usize, usize) = (256, 100_000);

/// Gives a model its forest, sharing matrix and leaf counts. Each stage samples `count` new patches.
pub(super) fn grow(director: &Director, count: usize, model: &mut Parts, seed: Seed, meter: Meter) -> Result<()> {
    let settings = director.brief.settings;
    let mut trees = vec![Tree::default(); settings.trees];
    trees.iter_mut().for_each(Tree::push_leaf);
    let mut evidence = Vec::new();
    for stage in 1..=usize::from(settings.stages) {
        let depth = (usize::from(settings.depth) * stage).div_ceil(settings.stages.into()) as u8;
        let meter = meter.part("growing the forest", 1.0 / f32::from(settings.stages));
        evidence = pass(director, count, &mut trees, depth, seed.nth(stage), meter)?;
    }
    if settings.refill {
        let meter = meter.part("refilling leaves", 0.0);
        let fingerprints = refill(director, &mut trees, &mut evidence, seed.of("refill"), meter)?;
        model.memory.get_or_insert_default().add_fingerprints(fingerprints);
    }
    model.sharing = leaves::sharing(&evidence, model.classes.len());
    model.forest.exit_below = if settings.early_exit { EXIT_BELOW } else { i32::MIN };
    model.forest.trees = trees;
    leaves::fill(model, &evidence, settings);
    if model.forest.votes.is_empty() {
        return Err(Error::Untrainable("nothing in the boxes looks different from the rest of the images".into()));
    }
    Ok(())
}

/// Takes new patches down the trees, growing them to `depth`, and returns what reaches each node of each.
pub(super) fn pass(
    director: &Director,
    count: usize,
    trees: &mut [Tree],
    depth: u8,
    seed: Seed,
    meter: Meter,
) -> Result<Vec<Vec<Evidence>>> {
    let (patches, share) = (Patches::sample(director, count, seed.of("patches")), 1.0 / trees.len() as f32);
    let material = Material { patches: &patches, companions: director.brief.companions };
    let one = |(index, tree)| {
        let bags = descend(tree, material, depth, director.brief.settings, seed.nth(index));
        meter.advance(share).map(|()| bags.iter().map(Evidence::of).collect())
    };
    trees.par_iter_mut().enumerate().map(one).collect()
}

/// Adds patches from all the images, even if memory cannot hold them at once: a scene for every box and image.
/// Returns the images' fingerprints.
fn refill(
    director: &Director,
    trees: &mut [Tree],
    evidence: &mut [Vec<Evidence>],
    seed: Seed,
    meter: Meter,
) -> Result<Vec<Fingerprint>> {
    let mut fingerprints = Vec::new();
    let (brief, images) = (director.brief, &director.brief.dataset.images);
    let usable: Vec<_> = (0..images.len()).filter(|image| !director.left_out.contains(image)).collect();
    let lots = usable.len().div_ceil(REFILL.0);
    for lot in 0..lots {
        let (wanted, seed) = (Vec::from_iter(usable.iter().copied().skip(lot).step_by(lots)), seed.nth(lot));
        let count = 2 * A_SCENE * wanted.iter().map(|&image| images[image].labels.len() + 1).sum::<usize>();
        let sources = sources::load(brief.dataset, wanted, brief.layout, seed, meter, &mut Vec::new())?;
        let Ok(director) = Director::new(sources.iter().collect(), brief, director.symmetry) else { continue };
        fingerprints.extend(sources.iter().filter_map(|source| source.fingerprint));
        let rounds = count.div_ceil(REFILL.1);
        for round in 0..rounds {
            let more = pass(&director, count / rounds, trees, 0, seed.nth(round), meter)?;
            evidence.iter_mut().flatten().zip(more.into_iter().flatten()).for_each(|(own, more)| own.absorb(more, 1.0));
        }
    }
    Ok(fingerprints)
}

/// Returns a bag for each node. Only those of leaves hold anything.
fn descend(tree: &mut Tree, material: Material, most: u8, settings: &Settings, seed: Seed) -> Vec<Bag> {
    let shape = material.patches.shape;
    let mut bags = Vec::from_iter(tree.nodes.iter().map(|_| Bag::default()));
    bags[0] = Bag::draw(material, BAG, &mut seed.rng());
    let (mut layer, mut depth) = (vec![0], 0);
    while !layer.is_empty() {
        balance(&mut bags, settings.balance);
        let may_grow = depth < most && tree.nodes.len() + 2 * layer.len() <= 1 << 16;
        let divide = |&node: &usize| {
            let parted = |split: Split, tests: &[Test]| {
                bags[node].divide(material, |patch| split.sends_right(tests, shape, |place| patch.value(place)))
            };
            if !tree.is_leaf(node) {
                return Some((node, None, parted(tree.nodes[node].split, &tree.tests)));
            }
            let (split, test) =
                may_grow.then(|| best_split(material, &bags[node], depth, settings, &mut seed.nth(node).rng()))??;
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
                (0..2).for_each(|_| tree.push_leaf());
                tree.depth = tree.depth.max(depth + 1);
                bags.resize_with(tree.nodes.len(), Bag::default);
            }
            bags[node] = Bag::default();
            for (child, mut side) in (usize::from(tree.nodes[node].left)..).zip(sides) {
                side.reweigh(settings.weighting);
                bags[child] = side;
                layer.push(child);
            }
        }
        depth += 1;
    }
    bags
}
