//! Random valid models, for tests.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::forest::{Forest, Leaf, Node, Tree, Vote};
use super::head::{BLOCK, Gate, HEADING_OUTPUTS, Head, Heads, LEAVES, ONE, TURN_OUTPUTS};
use super::proportion::Proportion;
use super::scoring::Scoring;
use super::spec::{Boxes, Plane, Selection};
use super::split::{Term, Test};
use super::{Calibration, Model, Orientation, ServingModel, Spec, Split, check};
use crate::features::{CHANNELS, Channels, window};

fn split(rng: &mut Pcg64Mcg, cell: impl Fn(&mut Pcg64Mcg) -> usize) -> Split {
    Split::between([cell(rng), cell(rng)], rng.random_range(0..CHANNELS), rng.random_range(-6..8))
}

fn tree(rng: &mut Pcg64Mcg, spec: &Spec, votes: &mut Vec<Vote>) -> Tree {
    let side = 2 * usize::from(spec.radius);
    let depth = 6;
    let mut tree = Tree { depth, ..Tree::default() };
    let mut depths = vec![0];
    while let Some(&own) = depths.get(tree.nodes.len()) {
        if own < 2 || (own < depth && rng.random_bool(0.8)) {
            let split =
                split(rng, |rng| rng.random_range(0..side * spec.channels.banks()) << 4 | rng.random_range(0..side));
            tree.nodes.push(Node { split, left: depths.len() as u16 });
            tree.leaves.push(Leaf::default());
            depths.extend([own + 1; 2]);
        } else {
            let leaf = Leaf {
                first_vote: votes.len() as u32,
                votes: rng.random_range(0..4),
                evidence: rng.random_range(-128..=128),
            };
            for _ in 0..leaf.votes {
                let offset = [(); 2].map(|()| rng.random_range(-30..=30));
                votes.push(Vote { offset, weight: rng.random(), plane: rng.random_range(0..spec.planes.len()) as u8 });
            }
            tree.push_leaf();
            tree.leaves.push(leaf);
        }
    }
    tree
}

fn head(rng: &mut Pcg64Mcg, trees: usize, outputs: usize, spread: i16) -> Head {
    let cell = |rng: &mut Pcg64Mcg| {
        if rng.random_bool(0.1) {
            rng.random_range(window::FACTS..window::CELLS)
        } else {
            rng.random_range(0..window::CELLS)
        }
    };
    Head {
        outputs,
        trees: (0..trees).map(|_| std::array::from_fn(|_| split(rng, cell))).collect(),
        values: (0..trees * LEAVES * outputs).map(|_| rng.random_range(-spread..=spread)).collect(),
    }
}

/// Gives every split of a tree a test: a template over dominant orientations, and otherwise a weighted sum.
fn add_tests(rng: &mut Pcg64Mcg, spec: &Spec, tree: &mut Tree) {
    let shape = spec.patch();
    for node in tree.nodes.iter_mut().filter(|node| node.split != Split::NEVER) {
        let term = |rng: &mut Pcg64Mcg, weight| {
            let size = [(); 2].map(|()| rng.random_range(0..=3));
            let [x, y] = [0, 1].map(|axis| rng.random_range(0..shape.side - usize::from(size[axis])));
            let row = y * shape.banks + rng.random_range(0..shape.banks);
            Term { place: (row << 8 | x << 4 | rng.random_range(0..CHANNELS)) as u16, size, weight }
        };
        let (test, threshold) = match spec.channels {
            Channels::Dominant => (Test::Template([(); 16].map(|()| rng.random::<u8>() * rng.random_range(0..2))), 6),
            _ => (Test::Sum { terms: [1, -1, rng.random_range(-1..=1)].map(|weight| term(rng, weight)), below: 90 }, 0),
        };
        node.split = Split { a: tree.tests.len() as u16, b: 0, threshold };
        tree.tests.push(test);
    }
}

fn checked(serving: ServingModel) -> Model {
    let model = Model::new(serving);
    assert_eq!(check::all(&model.contents), Ok(()));
    model
}

/// A model of three classes whose geometry, trees and heads all follow from `seed`.
pub(crate) fn model(seed: u64) -> Model {
    variant(seed, Channels::Standard, false)
}

/// The same with so many classes, and more than a block of trees in each of the last two heads.
/// About half of its verified boxes are unlikely.
#[cfg(feature = "gpu")]
pub(crate) fn with_classes(seed: u64, classes: usize) -> Model {
    let rng = &mut Pcg64Mcg::seed_from_u64(seed);
    let mut serving = model(seed).serving().clone();
    serving.classes = (0..classes).map(|class| class.to_string()).collect();
    serving.proportions.clear();
    serving.class_thresholds = vec![0.1; classes];
    serving.heads.refine = head(rng, 136, 4, 100);
    serving.heads.name = head(rng, 72, classes, 600);
    serving.heads.keep_above = vec![-2 * ONE, -4 * ONE];
    for value in &mut serving.heads.verify.values {
        *value -= (3 * ONE as usize / (2 * BLOCK)) as i16;
    }
    checked(serving)
}

/// The same with turned boxes and headings.
pub(crate) fn oriented(seed: u64, channels: Channels) -> Model {
    let rng = &mut Pcg64Mcg::seed_from_u64(seed);
    let mut serving = variant(seed, channels, false).serving().clone();
    serving.spec.orientation = Orientation::FullTurn;
    for plane in &mut serving.spec.planes {
        plane.angle = Some(rng.random_range(0..360));
    }
    serving.proportions.clear();
    serving.heads.regress = head(rng, 72, TURN_OUTPUTS, 500);
    serving.heads.refine = head(rng, 72, HEADING_OUTPUTS, 100);
    checked(serving)
}

/// The same on any channels, with tests or with differences of two values.
pub(crate) fn variant(seed: u64, channels: Channels, tests: bool) -> Model {
    let rng = &mut Pcg64Mcg::seed_from_u64(seed);
    let plane = |_| Plane { shape: [(); 2].map(|()| rng.random_range(8..60)), class: None, angle: None };
    let planes = (0..=seed % 3).map(plane).collect();
    let spec = Spec {
        unit: rng.random_range(20..48),
        radius: rng.random_range(2..=8),
        stride: rng.random_range(2..=4),
        levels: if seed.is_multiple_of(2) { 4 } else { 2 },
        channels,
        planes,
        orientation: Orientation::Upright,
        boxes: Boxes::Mean,
        selection: Selection::Merge,
    };
    let mut votes = Vec::new();
    let mut trees: Vec<_> = (0..3).map(|_| tree(rng, &spec, &mut votes)).collect();
    for tree in trees.iter_mut().filter(|_| tests) {
        add_tests(rng, &spec, tree);
    }
    let serving = ServingModel {
        classes: ["a", "b", "c"].map(String::from).into(),
        forest: Forest { trees, votes, exit_below: -60, floors: vec![2000; spec.planes.len()] },
        heads: Heads {
            regress: head(rng, 72, 4, 250),
            verify: head(rng, 2 * BLOCK, 1, 600),
            keep_above: vec![-ONE / 2, -ONE / 4],
            refine: head(rng, 8, 4, 100),
            name: head(rng, 8, 3, 2000),
            gate: (!seed.is_multiple_of(3)).then(|| Gate { head: head(rng, 16, 1, 600), least: -ONE / 4 }),
        },
        calibration: Calibration::NONE,
        threshold: 0.1,
        class_thresholds: vec![0.1; 3],
        detail: None,
        templates: Vec::new(),
        scoring: Scoring::USUAL,
        smallest: f32::from(spec.unit) * rng.random_range(0.5..1.1),
        elongation: 1.0,
        proportions: vec![Proportion { usual: [3.0, 0.0], spread: [0.2; 2] }; 3],
        spec,
    };
    checked(serving)
}
