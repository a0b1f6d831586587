//! Gradient boosting. Splits come from the rows that matter most; leaf values come from all of them.

use rand::RngExt;
use rayon::prelude::*;

use super::examples::{Examples, Truth};
use super::grower::Grower;
use super::histogram::Sums;
use super::losses::Loss;
use super::progress::Meter;
use super::random::Rng;
use super::windows::Windows;
use crate::Result;
use crate::model::head::{DEPTH, Head, LEAVES, ONE, Splits};
use crate::parallel::vectorised;

/// Rows in a task. It is fixed, so that sums don't depend on the number of threads.
const ROWS_A_TASK: usize = 1024;

/// How much a row's curvature counts towards its importance, beside its descent.
const CURVATURE_SHARE: f32 = 0.01;

#[derive(Clone, Copy)]
pub(super) struct Recipe {
    pub rate: f32,
    /// The curvature that holds a leaf's value towards zero.
    pub prior: f32,
    /// Rows sampled for each tree's splits.
    pub rows: usize,
    /// Pairs of cells tried in each tree.
    pub pairs: usize,
}

/// A run of rows and their state.
struct Task {
    rows: Vec<u32>,
    /// By row, then output.
    outputs: Vec<f32>,
    descent: Vec<f32>,
    curvature: Vec<f32>,
    importance: Vec<f32>,
    leaves: Vec<u8>,
    /// Descent and curvature by leaf, then output.
    totals: Vec<[f32; 2]>,
}

pub(super) struct Booster<'a> {
    examples: &'a Examples,
    loss: Loss,
    recipe: Recipe,
    width: usize,
    tasks: Vec<Task>,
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
        recipe: Recipe,
    ) -> Self {
        let task = |rows: &[u32]| Task {
            rows: rows.to_vec(),
            outputs: rows.iter().flat_map(|&row| std::iter::repeat_n(start(row), width)).collect(),
            descent: vec![0.0; rows.len() * width],
            curvature: vec![0.0; rows.len() * width],
            importance: vec![0.0; rows.len()],
            leaves: vec![0; rows.len()],
            totals: vec![[0.0; 2]; LEAVES * width],
        };
        let tasks = rows.chunks(ROWS_A_TASK).map(task).collect();
        Self { examples, loss, recipe, width, tasks, grower: Grower::new(recipe.pairs) }
    }

    /// Every row with its first output.
    pub fn rows(&self) -> impl Iterator<Item = (u32, f32)> {
        self.tasks
            .iter()
            .flat_map(|task| task.rows.iter().copied().zip(task.outputs.iter().copied().step_by(self.width)))
    }

    /// Adds `count` trees to `head`, and returns the curvature at each of their values.
    pub fn extend(&mut self, head: &mut Head, count: usize, rng: &mut Rng, meter: Meter) -> Result<Vec<f32>> {
        let width = self.width;
        let mut values = vec![0; LEAVES * width];
        let (mut rows, mut sums, mut curvatures) = (Vec::new(), Vec::new(), Vec::new());
        self.step(&values);
        for _ in 0..count {
            self.sample(rng, &mut rows, &mut sums);
            let splits = self.grower.grow(&self.examples.windows, &rows, &sums, self.recipe.prior, rng);
            for (value, [descent, curvature]) in values.iter_mut().zip(self.route(&splits)) {
                let newton = (descent / (curvature + self.recipe.prior)).clamp(-3.0, 3.0);
                curvatures.push(curvature);
                *value = (self.recipe.rate * newton * ONE as f32).round() as i16;
            }
            self.step(&values);
            head.trees.push(splits);
            head.values.extend(&values);
            meter.advance(1.0 / count as f32)?;
        }
        Ok(curvatures)
    }

    /// Finds each row's leaf, and returns the descent and curvature by leaf, then output.
    fn route(&mut self, splits: &Splits) -> Vec<[f32; 2]> {
        self.tasks.par_iter_mut().for_each(|task| task.route(&self.examples.windows, splits, self.width));
        let total = |index: usize| [0, 1].map(|part| self.tasks.iter().map(|task| task.totals[index][part]).sum());
        (0..LEAVES * self.width).map(total).collect()
    }

    /// Adds each row's leaf to its outputs, and finds its new slope.
    fn step(&mut self, values: &[i16]) {
        let (width, loss) = (self.width, (self.loss, &self.examples.truths[..]));
        self.tasks.par_iter_mut().for_each(|task| match width {
            1 => vectorised!(_ => task.step(loss, values, 1)),
            4 => vectorised!(_ => task.step(loss, values, 4)),
            _ => vectorised!(_ => task.step(loss, values, width)),
        });
    }

    /// Samples rows in proportion to their importance, weighted to keep sums unbiased. Their descents are
    /// projected on three random directions, so that the search costs the same for any number of outputs.
    fn sample(&self, rng: &mut Rng, rows: &mut Vec<u32>, sums: &mut Vec<Sums>) {
        let (width, directions) = (self.width, directions(self.width, rng));
        let total: f32 = self.tasks.iter().map(|task| task.importance.iter().sum::<f32>()).sum();
        let (scale, mut due) = (self.recipe.rows as f32 / total.max(1e-12), rng.random::<f32>());
        rows.clear();
        sums.clear();
        for task in &self.tasks {
            for (index, importance) in task.importance.iter().enumerate() {
                let chance = (importance * scale).min(1.0);
                due += chance;
                if due >= 1.0 && chance > 0.0 {
                    due -= 1.0;
                    let (descent, curvature) =
                        (&task.descent[index * width..][..width], &task.curvature[index * width..][..width]);
                    let along = |direction: &[f32]| direction.iter().zip(descent).map(|(a, b)| a * b).sum::<f32>();
                    let weight = curvature.iter().copied().fold(0.0, f32::max);
                    rows.push(task.rows[index]);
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
            direction.iter_mut().zip(earlier).for_each(|(own, earlier)| *own -= shared * earlier);
        }
        let length = direction.iter().map(|entry| entry * entry).sum::<f32>().sqrt().max(1e-12);
        directions[index] = direction.into_iter().map(|entry| entry / length).collect();
    }
    directions
}

impl Task {
    #[inline(always)]
    fn step(&mut self, (loss, truths): (Loss, &[Truth]), values: &[i16], width: usize) {
        let slopes = self.descent.chunks_exact_mut(width).zip(self.curvature.chunks_exact_mut(width));
        for (index, (outputs, (descent, curvature))) in self.outputs.chunks_exact_mut(width).zip(slopes).enumerate() {
            for (output, value) in outputs.iter_mut().zip(&values[usize::from(self.leaves[index]) * width..][..width]) {
                *output += f32::from(*value) / ONE as f32;
            }
            loss.slope(&truths[self.rows[index] as usize], outputs, descent, curvature);
            let squares = |values: &[f32]| values.iter().map(|value| value * value).sum::<f32>();
            self.importance[index] = (squares(descent) + CURVATURE_SHARE * squares(curvature)).sqrt();
        }
    }

    /// Finds each row's leaf, and sums the slopes by leaf.
    fn route(&mut self, windows: &Windows, splits: &Splits, width: usize) {
        self.leaves.fill(1);
        for _ in 0..DEPTH {
            for (node, &row) in self.leaves.iter_mut().zip(&self.rows) {
                *node = 2 * *node
                    + u8::from(splits[usize::from(*node) % LEAVES].goes_right(|place| windows.value(row, place)));
            }
        }
        self.totals.fill([0.0; 2]);
        let slopes = self.descent.chunks_exact(width).zip(self.curvature.chunks_exact(width));
        for (leaf, (descent, curvature)) in self.leaves.iter_mut().zip(slopes) {
            *leaf %= LEAVES as u8;
            for ((total, descent), curvature) in
                self.totals[usize::from(*leaf) * width..].iter_mut().zip(descent).zip(curvature)
            {
                *total = [total[0] + descent, total[1] + curvature];
            }
        }
    }
}
