//! Gradient boosting. Splits come from the rows that matter most; leaf values come from all of them.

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
        Self { examples, loss, parameters, width, chunks, grower: Grower::new(parameters.pairs) }
    }

    /// Every row with its first output.
    pub fn rows(&self) -> impl Iterator<Item = (u32, f32)> {
        self.chunks
            .iter()
            .flat_map(|chunk| chunk.rows.iter().copied().zip(chunk.outputs.iter().copied().step_by(self.width)))
    }

    /// Adds `count` trees to `head`, and returns the hessian at each of their values.
    pub fn extend(&mut self, head: &mut Head, count: usize, rng: &mut Rng, progress: ProgressSpan) -> Result<Vec<f32>> {
        let width = self.width;
        let mut values = vec![0; LEAVES * width];
        let mut rows = Vec::new();
        let mut sums = Vec::new();
        let mut hessians = Vec::new();
        self.step(&values);
        for _ in 0..count {
            self.sample(rng, &mut rows, &mut sums);
            let splits = self.grower.grow(&self.examples.windows, &rows, &sums, self.parameters.l2, rng);
            for (value, [gradient, hessian]) in values.iter_mut().zip(self.route(&splits)) {
                let newton = (-gradient / (hessian + self.parameters.l2)).clamp(-MAX_STEP, MAX_STEP);
                hessians.push(hessian);
                *value = (self.parameters.learning_rate * newton * ONE as f32).round() as i16;
            }
            self.step(&values);
            head.trees.push(splits);
            head.values.extend(&values);
            progress.advance(1.0 / count as f32)?;
        }
        Ok(hessians)
    }

    /// Finds each row's leaf, and returns the gradient and hessian by leaf, then output.
    fn route(&mut self, splits: &Splits) -> Vec<[f32; 2]> {
        self.chunks.par_iter_mut().for_each(|chunk| chunk.route(&self.examples.windows, splits, self.width));
        let total = |index: usize| [0, 1].map(|part| self.chunks.iter().map(|chunk| chunk.totals[index][part]).sum());
        (0..LEAVES * self.width).map(total).collect()
    }

    /// Adds each row's leaf to its outputs, and finds its new gradient and hessian.
    fn step(&mut self, values: &[i16]) {
        let width = self.width;
        let loss = (self.loss, &self.examples.targets[..]);
        self.chunks.par_iter_mut().for_each(|chunk| match width {
            1 => vectorised!(_ => chunk.step(loss, values, 1)),
            4 => vectorised!(_ => chunk.step(loss, values, 4)),
            _ => vectorised!(_ => chunk.step(loss, values, width)),
        });
    }

    /// Samples rows in proportion to their importance, weighted to keep sums unbiased. Their gradients are
    /// projected on three random directions, so that the search costs the same for any number of outputs.
    fn sample(&self, rng: &mut Rng, rows: &mut Vec<u32>, sums: &mut Vec<Sums>) {
        let width = self.width;
        let directions = directions(self.width, rng);
        let total: f32 = self.chunks.iter().map(|chunk| chunk.importance.iter().sum::<f32>()).sum();
        let scale = self.parameters.rows as f32 / total.max(1e-12);
        let mut due = rng.random::<f32>();
        rows.clear();
        sums.clear();
        for chunk in &self.chunks {
            for (index, importance) in chunk.importance.iter().enumerate() {
                let chance = (importance * scale).min(1.0);
                due += chance;
                if due >= 1.0 && chance > 0.0 {
                    due -= 1.0;
                    let gradient = &chunk.gradient[index * width..][..width];
                    let hessian = &chunk.hessian[index * width..][..width];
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

impl Chunk {
    #[inline(always)]
    fn step(&mut self, (loss, targets): (Loss, &[Target]), values: &[i16], width: usize) {
        let derivatives = self.gradient.chunks_exact_mut(width).zip(self.hessian.chunks_exact_mut(width));
        for (index, (outputs, (gradient, hessian))) in self.outputs.chunks_exact_mut(width).zip(derivatives).enumerate()
        {
            for (output, value) in outputs.iter_mut().zip(&values[usize::from(self.leaves[index]) * width..][..width]) {
                *output += f32::from(*value) / ONE as f32;
            }
            loss.derivatives(&targets[self.rows[index] as usize], outputs, gradient, hessian);
            let squares = |values: &[f32]| values.iter().map(|value| value * value).sum::<f32>();
            self.importance[index] = (squares(gradient) + HESSIAN_SHARE * squares(hessian)).sqrt();
        }
    }

    /// Finds each row's leaf, and sums gradients and hessians by leaf.
    fn route(&mut self, windows: &Windows, splits: &Splits, width: usize) {
        self.leaves.fill(1);
        for _ in 0..DEPTH {
            for (node, &row) in self.leaves.iter_mut().zip(&self.rows) {
                *node = 2 * *node
                    + u8::from(splits[usize::from(*node) % LEAVES].goes_right(|place| windows.value(row, place)));
            }
        }
        self.totals.fill([0.0; 2]);
        let derivatives = self.gradient.chunks_exact(width).zip(self.hessian.chunks_exact(width));
        for (leaf, (gradient, hessian)) in self.leaves.iter_mut().zip(derivatives) {
            *leaf %= LEAVES as u8;
            for ((total, gradient), hessian) in
                self.totals[usize::from(*leaf) * width..].iter_mut().zip(gradient).zip(hessian)
            {
                *total = [total[0] + gradient, total[1] + hessian];
            }
        }
    }
}
