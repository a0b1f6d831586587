//! Grows Hough trees layer by layer, lowering the weight of object patches that look like background.

use std::ops::Range;

use rand::RngExt;
use rayon::prelude::*;

use super::histogram::{Cut, Histogram, Probe, Sums, certainty, explained};
use super::leaves;
use super::patches::{Part, Patches};
use super::progress::Meter;
use super::random::{Rng, Seed};
use super::settings::Settings;
use crate::Result;
use crate::features::CHANNELS;
use crate::model::Split;
use crate::model::forest::{Forest, Leaf, Node, Tree, Vote};
use crate::parallel::vectorised;

/// The most samples that a node's split is chosen on.
const SEARCH_SAMPLES: usize = 768;
/// The share of all patches that each tree sees.
const BAG: f64 = 0.7;
/// The ε of the weighted forest's equation 4.
const EPSILON: f32 = 1e-6;

#[derive(Clone, Copy)]
pub(super) struct Sample {
    patch: u32,
    pub part: Option<Part>,
    pub weight: f32,
}

/// The weighted share of samples that lie on objects.
pub(super) fn object_share(samples: &[Sample]) -> f32 {
    let weight = |on_object| {
        samples.iter().filter(|sample| sample.part.is_some() == on_object).map(|sample| sample.weight).sum::<f32>()
    };
    let objects = weight(true);
    objects / (objects + weight(false)).max(f32::MIN_POSITIVE)
}

pub(super) fn grow(patches: &Patches, settings: &Settings, seed: Seed, meter: Meter) -> Result<Forest> {
    let one = |index| {
        let grown = grow_tree(patches, settings, seed.nth(index));
        meter.advance(1.0 / settings.trees as f32).map(|()| grown)
    };
    let exit_below = if settings.early_exit { -knob!("exit", 100.0) as i32 } else { i32::MIN };
    let mut forest = Forest { exit_below, floor: 1, ..Forest::default() };
    for (mut tree, votes) in (0..settings.trees).into_par_iter().map(one).collect::<Result<Vec<_>>>()? {
        for leaf in tree.leaves.iter_mut().filter(|leaf| leaf.votes > 0) {
            leaf.first_vote += forest.votes.len() as u32;
        }
        forest.trees.push(tree);
        forest.votes.extend(votes);
    }
    Ok(forest)
}

fn grow_tree(patches: &Patches, settings: &Settings, seed: Seed) -> (Tree, Vec<Vote>) {
    let mut rng = seed.rng();
    let bagged = (0..).zip(&patches.parts).filter(|_| rng.random_bool(BAG));
    let mut samples: Vec<_> = bagged.map(|(patch, &part)| Sample { patch, part, weight: 1.0 }).collect();
    balance(&mut samples);
    let mut tree = Tree { depth: 0, nodes: vec![Node { split: Split::NEVER, left: 0 }], leaves: Vec::new() };
    // The samples of each node.
    let mut ranges: Vec<Range<usize>> = std::iter::once(0..samples.len()).collect();
    let mut layer = 0..1;
    while !layer.is_empty() && tree.depth < settings.depth && tree.nodes.len() + 2 * layer.len() <= 1 << 16 {
        let search =
            |node: usize| best_split(patches, &samples[ranges[node].clone()], settings, &mut seed.nth(node).rng());
        let splits: Vec<_> = layer.clone().into_par_iter().map(search).collect();
        for (node, split) in layer.clone().zip(splits).filter_map(|(node, split)| Some((node, split?))) {
            let Range { start, end } = ranges[node];
            let goes_left =
                |sample: &Sample| !split.goes_right(|place| patches.cell(sample.patch, place >> 4)[place & 15]);
            let (left, right): (Vec<_>, Vec<_>) = samples[start..end].iter().copied().partition(goes_left);
            if left.len().min(right.len()) < settings.min_leaf.div_ceil(2) {
                continue;
            }
            let middle = start + left.len();
            samples[start..middle].copy_from_slice(&left);
            samples[middle..end].copy_from_slice(&right);
            tree.nodes[node] = Node { split, left: tree.nodes.len() as u16 };
            for child in [start..middle, middle..end] {
                reweigh(&mut samples[child.clone()], settings.weighting);
                tree.nodes.push(Node { split: Split::NEVER, left: tree.nodes.len() as u16 });
                ranges.push(child);
            }
        }
        balance(&mut samples);
        layer = layer.end..tree.nodes.len();
        tree.depth += u8::from(!layer.is_empty());
    }
    let mut votes = Vec::new();
    for (index, (node, range)) in tree.nodes.iter().zip(ranges).enumerate() {
        let is_leaf = usize::from(node.left) == index;
        tree.leaves.push(if is_leaf {
            leaves::summarise(&samples[range], settings, &mut votes)
        } else {
            Leaf::default()
        });
    }
    (tree, votes)
}

/// Equations 4 and 5 of the weighted forest, with the exponent scaled by `strength`.
fn reweigh(node: &mut [Sample], strength: f32) {
    let share = object_share(node);
    // One more patch of each kind keeps a small pure node from taking all the weight.
    let prior = EPSILON + knob!("wprior", 1.0) / node.len() as f32;
    let factor = ((share + prior) / (1.0 - share + prior)).powf(0.5 * strength);
    node.iter_mut().filter(|sample| sample.part.is_some()).for_each(|sample| sample.weight *= factor);
}

/// Gives objects as much weight in all as the background has, however many patches each gave.
fn balance(samples: &mut [Sample]) {
    let share = object_share(samples);
    if share > 0.0 && share < 1.0 {
        samples
            .iter_mut()
            .filter(|sample| sample.part.is_some())
            .for_each(|sample| sample.weight *= (1.0 - share) / share);
    }
}

fn best_split(patches: &Patches, node: &[Sample], settings: &Settings, rng: &mut Rng) -> Option<Split> {
    let share = object_share(node);
    if node.len() < 2 * settings.min_leaf || share < knob!("pure", 0.02) {
        return None;
    }
    let by_offset = share > 0.95 || (share > knob!("regshare", 0.3) && rng.random_bool(knob!("regprob", 0.5).into()));
    // Past three planes, entropy is taken over three random groups of them.
    let grouping: u64 = rng.random();
    let sums = |sample: &Sample| -> Sums {
        let weight = sample.weight;
        match sample.part {
            Some(Part { offset: [x, y], .. }) if by_offset => [weight, weight * x, weight * y, 0.0],
            Some(Part { plane, .. }) => {
                let group = if plane < 3 { u64::from(plane) } else { grouping.rotate_left(plane.into()) / 7 % 3 };
                [0, 1, 2, 3].map(|part| if part == 0 || part == group + 1 { weight } else { 0.0 })
            }
            None => [weight, 0.0, 0.0, 0.0],
        }
    };
    let counted: Vec<_> = node.iter().filter(|sample| !by_offset || sample.part.is_some()).collect();
    let step = counted.len().div_ceil(SEARCH_SAMPLES).max(1);
    let chosen: Vec<_> = counted
        .iter()
        .skip(rng.random_range(0..step))
        .step_by(step)
        .map(|&sample| (sample.patch, sums(sample)))
        .collect();
    let least_weight =
        chosen.iter().map(|(_, sums)| sums[0]).sum::<f32>() * (settings.min_leaf as f32 / node.len() as f32).max(0.02);
    let mut best = (Cut::NONE, Probe::default());
    for _ in 0..settings.tests.div_ceil(CHANNELS) {
        let cells = [(); 2].map(|()| rng.random_range(0..patches.side) << 4 | rng.random_range(0..patches.side));
        let pair = |patch: u32| [patches.cell(patch, cells[0]), patches.cell(patch, cells[1])];
        let probe = Probe::new(cells, (0..12).map(|_| pair(chosen[rng.random_range(0..chosen.len())].0)));
        let cut = vectorised!(simd => {
            let mut histogram = Histogram::EMPTY;
            for (patch, sums) in &chosen {
                histogram.add(simd, &probe.slots(simd, pair(*patch)), sums);
            }
            if by_offset { histogram.best(least_weight, |sums| explained(sums, 1e-9)) } else { histogram.best(least_weight, certainty) }
        });
        if cut.gain > best.0.gain {
            best = (cut, probe);
        }
    }
    (best.0.gain > 0.0).then(|| best.1.split(best.0))
}
