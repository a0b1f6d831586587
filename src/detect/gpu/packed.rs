//! A model as one array of words, and the WGSL constants that say where its parts are.

use std::fmt::Write;

use super::job::{MAX_OCTAVES, MAX_TILES, PAGE_SIDE, name_quads};
use super::kernels::GROUPS_A_ROW;
use crate::detect::hypothesis::{
    BANDWIDTH_SQUARED, GROWTH, KERNEL_RADIUS, LEAST_EXTENT, PEAKS_A_BLOCK, RADIAN, SHIFT_STEPS, STOPPED, TRAVEL,
    UNLIKELY, last_trees,
};
use crate::features::{Channels, channels, gall, standard, turned, window};
use crate::model::head::{DEPTH, Head, ONE};
use crate::model::split::{PAST_BAND, Term, Test};
use crate::model::{ServingModel, Split};

#[derive(Default)]
pub(super) struct Packed {
    pub words: Vec<u32>,
    pub constants: String,
}

fn halves(low: u16, high: u16) -> u32 {
    u32::from(low) | u32::from(high) << 16
}

fn split_words(split: Split, left: u16) -> [u32; 2] {
    [halves(split.a, split.b), halves(split.threshold as u16, left)]
}

fn test_words(test: &Test) -> [u32; 4] {
    match *test {
        Test::Template(regions) => bytemuck::cast(regions),
        Test::Sum { terms, below } => {
            let [a, b, c] = terms.map(|Term { place, size: [w, h], weight }| {
                halves(place, u16::from_le_bytes([w | h << 4, weight as u8]))
            });
            [a, b, c, halves(below as u16, 0)]
        }
    }
}

impl Packed {
    pub fn new(model: &ServingModel) -> Self {
        let ServingModel { spec, forest, heads, .. } = model;
        let mut packed = Self::default();
        let mut roots = Vec::new();
        for tree in &forest.trees {
            let first_test = packed.words.len() as u32;
            packed.words.extend(tree.tests.iter().flat_map(test_words));
            roots.push(packed.words.len() as u32);
            for (node, leaf) in tree.nodes.iter().zip(&tree.leaves) {
                let [places, rest] = split_words(node.split, node.left);
                let first = if tree.tests.is_empty() { places } else { first_test + 4 * u32::from(node.split.a) };
                packed.words.extend([first, rest, leaf.first_vote, halves(leaf.votes, leaf.evidence as u16)]);
            }
        }
        if spec.channels == Channels::Gall {
            packed.section("LINEAR", gall::LINEAR.iter().map(|&light| light as u32));
            packed.section("CUBE_ROOT", gall::CUBE_ROOT.iter().map(|&root| root as u32));
            packed.section("DIRECTIONS", gall::DIRECTIONS.map(|[cos, sin]| halves(cos as u16, sin as u16)));
        }
        packed.section("ROOTS", roots);
        packed.section("FLOORS", forest.floors.iter().copied());
        let votes =
            forest.votes.iter().map(|vote| [vote.offset[0] as u8, vote.offset[1] as u8, vote.weight, vote.plane]);
        packed.section("VOTES", votes.map(u32::from_le_bytes));
        packed.section("SHAPES", spec.planes.iter().map(|plane| halves(plane.shape[0], plane.shape[1])));
        packed.section("ANGLES", spec.planes.iter().map(|plane| plane.steps()));
        packed.section("SINES", turned::SINES.iter().filter(|_| spec.is_oriented()).map(|&sine| sine as u32));
        packed.head("GATE", heads.gate.as_ref().map_or(&Head::new(1), |gate| &gate.head), 4);
        packed.head("REGRESS", &heads.regress, heads.move_sums());
        packed.head("VERIFY", &heads.verify, 1);
        packed.head("REFINE", &heads.refine, heads.move_sums());
        packed.head("NAME", &heads.name, 4 * name_quads(model));
        packed.section("KEEP_ABOVE", heads.keep_above.iter().map(|&least| least as u32));
        let test = forest.trees.iter().find_map(|tree| tree.tests.first());
        let [unlikely_refine_trees, unlikely_name_trees] = last_trees(heads, false);
        let unsigned = [
            ("TREES", forest.trees.len()),
            ("PLANES", spec.planes.len()),
            ("BANKS", spec.channels.banks()),
            ("DOMINANT", (spec.channels == Channels::Dominant).into()),
            ("SUMS", matches!(test, Some(Test::Sum { .. })).into()),
            ("TEMPLATES", matches!(test, Some(Test::Template(_))).into()),
            ("FLAT", standard::FLAT.into()),
            ("ORIENTED", spec.is_oriented().into()),
            ("TURN", turned::TURN as usize),
            ("MOVE_QUADS", heads.move_sums() / 4),
            ("NAME_QUADS", name_quads(model)),
            ("UNLIKELY_REFINE_TREES", unlikely_refine_trees),
            ("UNLIKELY_NAME_TREES", unlikely_name_trees),
            ("VERIFY_BLOCKS", heads.keep_above.len()),
            ("HEAD_DEPTH", DEPTH),
            ("MAX_OCTAVES", MAX_OCTAVES),
            ("MAX_TILES", MAX_TILES),
            ("PAGE_SIDE", PAGE_SIDE as usize),
            ("GROUPS_A_ROW", GROUPS_A_ROW as usize),
            ("WINDOW_CELLS", window::CELLS),
            ("FACTS", window::FACTS),
            ("ZERO", window::ZERO),
            ("QUIET", standard::QUIET as usize),
            ("GAIN", standard::GAIN as usize),
            ("PEAKS_A_BLOCK", PEAKS_A_BLOCK),
            ("SHIFT_STEPS", SHIFT_STEPS as usize),
        ];
        let signed = [
            ("RADIUS", spec.radius.into()),
            ("STRIDE", spec.stride.into()),
            ("EXIT_BELOW", forest.exit_below),
            ("HALO", channels::HALO),
            ("CONTEXT", window::CONTEXT),
            ("KERNEL_RADIUS", KERNEL_RADIUS),
            ("BANDWIDTH_SQUARED", BANDWIDTH_SQUARED),
            ("GROWTH", GROWTH * spec.level_spacing()),
            ("GATE_LEAST", heads.gate.as_ref().map_or(0, |gate| gate.least)),
            ("STOPPED", STOPPED),
            ("TRAVEL", TRAVEL),
            ("LEAST_EXTENT", LEAST_EXTENT),
            ("ONE", ONE),
            ("RADIAN", RADIAN),
            ("UNLIKELY", UNLIKELY),
            ("PAST_BAND", PAST_BAND.into()),
        ];
        for (name, value) in unsigned {
            packed.define(name, "u32", value as i64);
        }
        for (name, value) in signed {
            packed.define(name, "i32", value.into());
        }
        packed
    }

    fn define(&mut self, name: &str, kind: &str, value: i64) {
        writeln!(self.constants, "const {name}: {kind} = {value};").expect("a String takes any write");
    }

    fn section(&mut self, name: &str, words: impl IntoIterator<Item = u32>) {
        self.define(name, "u32", self.words.len() as i64);
        self.words.extend(words);
    }

    /// Each leaf's values are padded with zeros to `width`.
    fn head(&mut self, name: &str, head: &Head, width: usize) {
        self.define(&format!("{name}_TREES"), "u32", head.trees.len() as i64);
        self.section(
            &format!("{name}_SPLITS"),
            head.trees.as_flattened().iter().flat_map(|&split| split_words(split, 0)),
        );
        let mut padded = vec![0; head.values.len() / head.outputs * width];
        for (padded, leaf) in padded.chunks_exact_mut(width).zip(head.values.chunks_exact(head.outputs)) {
            padded[..leaf.len()].copy_from_slice(leaf);
        }
        let values = padded.as_chunks().0.iter().map(|&[low, high]| halves(low as u16, high as u16));
        self.section(&format!("{name}_VALUES"), values);
    }
}
