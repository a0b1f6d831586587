//! Gradient boosting. Splits come from the rows that matter most; leaf values come from all of them.

use std::ops::Range;

use rand::RngExt;
use rayon::prelude::*;

use super::examples::{Examples, Target};
use super::grower::Grower;
use super::histogram::Sums;
use super::losses::Loss;
use super::windows::Windows;
use crate::Result;
use crate::model::head::{DEPTH, Head, LEAVES, ONE, Splits};
use crate::parallel::vectorised;
use crate::train::progress::ProgressSpan;
use crate::train::random::Rng;

/// Rows in a chunk. It is fixed, so that sums don't depend on the number of threads.
const ROWS_A_CHUNK: usize = 1024;
/// Neighbouring rows that share one random number, and so tend to be sampled together. Each keeps its own chance.
/// The search waits on memory, and neighbours share their cache lines.
const ROWS_A_DRAW: usize = 16;

/// How much a row's hessian counts towards its importance, beside its gradient.
const HESSIAN_SHARE: f32 = 0.01;
/// The longest Newton step of a leaf. Where the loss is nearly flat, a full one would overshoot.
const MAX_STEP: f32 = 3.0;

#[derive(Clone, Copy)]
pub(crate) struct Hyperparameters {
    /// The share of each Newton step that is taken. Less generalises better, and needs more trees.
    pub learning_rate: f32,
    /// Added to a leaf's hessian. More holds the values of small leaves nearer zero.
    pub l2: f32,
    /// Rows sampled for each tree's splits.
    pub rows: usize,
    /// Pairs of cells tried in each tree.
    pub pairs: usize,
}

/// A run of rows and their state.
struct Chunk {
    rows: Vec<u32>,
    /// By row, then output.
    outputs: Vec<f32>,
    gradient: Vec<f32>,
    hessian: Vec<f32>,
    importance: Vec<f32>,
    leaves: Vec<u8>,
    /// Gradient and hessian by leaf, then output.
    totals: Vec<[f32; 2]>,
}

pub(crate) struct Booster<'a> {
    examples: &'a Examples,
    loss: Loss,
    parameters: Hyperparameters,
    width: usize,
    one_output_a_tree: bool,
    chunks: Vec<Chunk>,
    grower: Grower,
}

impl<'a> Booster<'a> {
    /// Fits `width` outputs on `rows`. `start` gives the value that a row's outputs start from.
    pub fn new(
        examples: &'a Examples,
        rows: &[u32],
        width: usize,
        start: impl Fn(u32) -> f32,
        loss: Loss,
        parameters: Hyperparameters,
    ) -> Self {
        let chunk = |rows: &[u32]| Chunk {
            rows: rows.to_vec(),
            outputs: rows.iter().flat_map(|&row| std::iter::repeat_n(start(row), width)).collect(),
            gradient: vec![0.0; rows.len() * width],
            hessian: vec![0.0; rows.len() * width],
            importance: vec![0.0; rows.len()],
            leaves: vec![0; rows.len()],
            totals: vec![[0.0; 2]; LEAVES * width],
        };
        let chunks = rows.chunks(ROWS_A_CHUNK).map(chunk).collect();
        Self {
            examples,
            loss,
            parameters,
            width,
            one_output_a_tree: false,
            chunks,
            grower: Grower::new(parameters.pairs),
        }
    }

    /// Every row with its first output.
    pub fn rows(&self) -> impl Iterator<Item = (u32, f32)> {
        self.chunks
            .iter()
            .flat_map(|chunk| chunk.rows.iter().copied().zip(chunk.outputs.iter().copied().step_by(self.width)))
    }

    /// Gives each tree one output, in turn. Its splits then serve that class alone, and it leaves the others as they are.
    pub fn one_output_a_tree(self) -> Self {
        Self { one_output_a_tree: true, ..self }
    }

    /// Adds what `head` says of each row to its outputs, so that more trees go on from there.
    pub fn resume(&mut self, head: &Head) {
        let width = self.width;
        self.chunks.par_iter_mut().for_each(|chunk| {
            for (splits, values) in head.trees.iter().zip(head.values.chunks_exact(LEAVES * width)) {
                chunk.find_leaves(&self.examples.windows, splits);
                vectorised!(_ => for (outputs, &leaf) in chunk.outputs.chunks_exact_mut(width).zip(&chunk.leaves) {
                    add_leaf(outputs, values, leaf);
                });
            }
        });
    }

    /// Adds `count` trees to `head`, and returns the hessian at each of their values.
    pub fn extend(&mut self, head: &mut Head, count: usize, rng: &mut Rng, progress: ProgressSpan) -> Result<Vec<f32>> {
        let width = self.width;
        let mut values = vec![0; LEAVES * width];
        let mut rows = Vec::new();
        let mut sums = Vec::new();
        let mut hessians = Vec::new();
        self.step(&values, self.outputs_of(head.trees.len()));
        for _ in 0..count {
            let own = self.outputs_of(head.trees.len());
            self.sample(own.clone(), rng, &mut rows, &mut sums);
            let splits = self.grower.grow(&self.examples.windows, &rows, &sums, self.parameters.l2, rng);
            for (place, [gradient, hessian]) in self.route(&splits).into_iter().enumerate() {
                let newton = (-gradient / (hessian + self.parameters.l2)).clamp(-MAX_STEP, MAX_STEP);
                hessians.push(hessian);
                let step = if own.contains(&(place % width)) { newton } else { 0.0 };
                values[place] = (self.parameters.learning_rate * step * ONE as f32).round() as i16;
            }
            head.trees.push(splits);
            head.values.extend(&values);
            self.step(&values, self.outputs_of(head.trees.len()));
            progress.advance(1.0 / count as f32)?;
        }
        Ok(hessians)
    }

    /// The outputs that a head's tree of this number fits.
    fn outputs_of(&self, tree: usize) -> Range<usize> {
        if self.one_output_a_tree { tree % self.width..tree % self.width + 1 } else { 0..self.width }
    }

    /// Finds each row's leaf, and returns the gradient and hessian by leaf, then output.
    fn route(&mut self, splits: &Splits) -> Vec<[f32; 2]> {
        self.chunks.par_iter_mut().for_each(|chunk| chunk.route(&self.examples.windows, splits, self.width));
        let total = |index: usize| [0, 1].map(|part| self.chunks.iter().map(|chunk| chunk.totals[index][part]).sum());
        (0..LEAVES * self.width).map(total).collect()
    }

    /// Adds each row's leaf to its outputs, and finds its new derivatives, and its importance for the `next` outputs.
    fn step(&mut self, values: &[i16], next: Range<usize>) {
        let width = self.width;
        let loss = (self.loss, &self.examples.targets[..]);
        self.chunks.par_iter_mut().for_each(|chunk| match width {
            1 => vectorised!(_ => chunk.step(loss, values, 1, 0..1)),
            4 => vectorised!(_ => chunk.step(loss, values, 4, next.clone())),
            5 => vectorised!(_ => chunk.step(loss, values, 5, next.clone())),
            _ => vectorised!(_ => chunk.step(loss, values, width, next.clone())),
        });
    }

    /// Samples rows in proportion to their importance, weighted to keep sums unbiased. Their gradients are
    /// projected on three random directions, so that the search costs the same for any number of outputs.
    fn sample(&self, own: Range<usize>, rng: &mut Rng, rows: &mut Vec<u32>, sums: &mut Vec<Sums>) {
        let width = self.width;
        let directions = directions(own.len(), rng);
        let total: f32 = self.chunks.iter().map(|chunk| chunk.importance.iter().sum::<f32>()).sum();
        let scale = self.parameters.rows as f32 / total.max(1e-12);
        let mut draw = 0.0;
        rows.clear();
        sums.clear();
        for chunk in &self.chunks {
            for (index, importance) in chunk.importance.iter().enumerate() {
                if index % ROWS_A_DRAW == 0 {
                    draw = rng.random::<f32>();
                }
                let chance = (importance * scale).min(1.0);
                if draw < chance {
                    let gradient = &chunk.gradient[index * width..][own.clone()];
                    let hessian = &chunk.hessian[index * width..][own.clone()];
                    let along = |direction: &[f32]| direction.iter().zip(gradient).map(|(a, b)| a * b).sum::<f32>();
                    let weight = hessian.iter().copied().fold(0.0, f32::max);
                    rows.push(chunk.rows[index]);
                    sums.push(
                        [weight, along(&directions[0]), along(&directions[1]), along(&directions[2])]
                            .map(|sum| sum / chance),
                    );
                }
            }
        }
    }
}

/// Three orthonormal directions, or as many as `width` dimensions hold.
fn directions(width: usize, rng: &mut Rng) -> [Vec<f32>; 3] {
    let mut directions: [Vec<f32>; 3] = Default::default();
    for index in 0..width.min(3) {
        let mut direction: Vec<f32> = (0..width).map(|_| rng.random::<f32>() - 0.5).collect();
        for earlier in &directions[..index] {
            let shared: f32 = direction.iter().zip(earlier).map(|(a, b)| a * b).sum();
            for (own, earlier) in direction.iter_mut().zip(earlier) {
                *own -= shared * earlier;
            }
        }
        let length = direction.iter().map(|entry| entry * entry).sum::<f32>().sqrt().max(1e-12);
        directions[index] = direction.into_iter().map(|entry| entry / length).collect();
    }
    directions
}

#[inline(always)]
fn add_leaf(outputs: &mut [f32], values: &[i16], leaf: u8) {
    let values = &values[usize::from(leaf) * outputs.len()..][..outputs.len()];
    for (output, value) in outputs.iter_mut().zip(values) {
        *output += f32::from(*value) / ONE as f32;
    }
}

/// How much a row's derivatives can change a tree.
#[inline(always)]
fn importance(gradient: &[f32], hessian: &[f32]) -> f32 {
    let squares = |values: &[f32]| values.iter().map(|value| value * value).sum::<f32>();
    (squares(gradient) + HESSIAN_SHARE * squares(hessian)).sqrt()
}

impl Chunk {
    #[inline(always)]
    fn step(&mut self, (loss, targets): (Loss, &[Target]), values: &[i16], width: usize, next: Range<usize>) {
        let derivatives = self.gradient.chunks_exact_mut(width).zip(self.hessian.chunks_exact_mut(width));
        for (index, (outputs, (gradient, hessian))) in self.outputs.chunks_exact_mut(width).zip(derivatives).enumerate()
        {
            add_leaf(outputs, values, self.leaves[index]);
            loss.derivatives(&targets[self.rows[index] as usize], outputs, gradient, hessian);
            self.importance[index] = importance(&gradient[next.clone()], &hessian[next.clone()]);
        }
    }

    fn find_leaves(&mut self, windows: &Windows, splits: &Splits) {
        self.leaves.fill(1);
        for _ in 0..DEPTH {
            for (node, &row) in self.leaves.iter_mut().zip(&self.rows) {
                *node = 2 * *node
                    + u8::from(splits[usize::from(*node) % LEAVES].goes_right(|place| windows.value(row, place)));
            }
        }
        for leaf in &mut self.leaves {
            *leaf %= LEAVES as u8;
        }
    }

    /// Finds each row's leaf, and sums gradients and hessians by leaf.
    fn route(&mut self, windows: &Windows, splits: &Splits, width: usize) {
        self.find_leaves(windows, splits);
        self.totals.fill([0.0; 2]);
        let derivatives = self.gradient.chunks_exact(width).zip(self.hessian.chunks_exact(width));
        for (leaf, (gradient, hessian)) in self.leaves.iter().zip(derivatives) {
            for ((total, gradient), hessian) in
                self.totals[usize::from(*leaf) * width..].iter_mut().zip(gradient).zip(hessian)
            {
                *total = [total[0] + gradient, total[1] + hessian];
            }
        }
    }
}
