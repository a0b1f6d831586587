//! Fits linear templates by averaged stochastic gradient descent.

use fearless_simd::{f32x16, prelude::*};
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::boost::Loss;
use super::random::Seed;
use super::windows::Windows;
use crate::features::CHANNELS;
use crate::features::window::{CELLS, FACTS};
use crate::model::template::{LENGTH, Template};
use crate::parallel::vectorised;

/// Parts of the rows that descend side by side, to be averaged after each pass. The number is fixed, so that
/// the result doesn't depend on the number of threads.
const SHARDS: usize = 2;
/// Rows that share one read of the weights.
const BATCH: usize = 8;
/// Batches are drawn from neighbouring rows, which share cache lines, in runs of this many.
const RUN: usize = 4;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([f32; CHANNELS]);

const ZEROS: Lanes = Lanes([0.0; CHANNELS]);

/// Centres each value and scales it to about unit variance. The bias takes the place of the facts.
struct Whitener {
    means: Vec<Lanes>,
    gains: Vec<Lanes>,
}

impl Whitener {
    fn new(windows: &Windows, rows: &[u32]) -> Self {
        let sample: Vec<_> = rows.iter().step_by(rows.len().div_ceil(1000)).collect();
        let (mut means, mut gains) = (vec![ZEROS; CELLS], vec![ZEROS; CELLS]);
        for cell in 0..FACTS {
            for channel in 0..CHANNELS {
                let values = || sample.iter().map(|&&row| f32::from(windows.cell(row, cell)[channel]));
                let mean = values().sum::<f32>() / sample.len() as f32;
                let variance = values().map(|value| (value - mean).powi(2)).sum::<f32>() / sample.len() as f32;
                let emphasis = if channel < 3 { knob!("lcolour", 0.5) } else { 1.0 };
                (means[cell].0[channel], gains[cell].0[channel]) =
                    (mean, emphasis / ((variance + 100.0) * LENGTH as f32).sqrt());
            }
        }
        (means[CELLS - 1].0[0], gains[CELLS - 1].0[0]) = (-1.0, 0.3);
        Self { means, gains }
    }

    fn template(&self, weights: &[Lanes]) -> Template {
        let flat = |lanes: &[Lanes]| Vec::from_iter(lanes.iter().flat_map(|lanes| lanes.0));
        let mut raw: Vec<f32> =
            flat(weights).iter().zip(flat(&self.gains)).map(|(weight, gain)| weight * gain).collect();
        let constant = std::mem::take(&mut raw[LENGTH - CHANNELS]);
        let scale = raw.iter().fold(1e-20, |most: f32, weight| most.max(weight.abs())) / 127.0;
        let weights: Vec<i8> = raw.iter().map(|weight| (weight / scale).round() as i8).collect();
        let at_mean: f32 =
            weights.iter().zip(flat(&self.means)).map(|(&weight, mean)| f32::from(weight) * scale * mean).sum();
        Template { weights, scale, bias: constant - at_mean }
    }
}

/// A template for each of `width` outputs. The step starts at `rate` and falls to zero over the `passes`.
pub(super) fn fit(
    windows: &Windows,
    rows: &[u32],
    width: usize,
    loss: &impl Loss,
    (rate, passes): (f32, usize),
    seed: Seed,
) -> Vec<Template> {
    if rows.len() < SHARDS * BATCH || passes == 0 {
        return Vec::new();
    }
    let whitener = Whitener::new(windows, rows);
    let mut weights = vec![ZEROS; width * CELLS];
    let mut runs = rows.as_chunks::<RUN>().0.to_vec();
    for pass in 0..passes {
        runs.shuffle(&mut seed.nth(pass).rng());
        let batches = runs.as_flattened().as_chunks::<BATCH>().0;
        let descend = |batches: &[[u32; BATCH]]| {
            let (mut own, mut step) = (weights.clone(), Step::new(width));
            vectorised!(simd => for (index, batch) in batches.iter().enumerate() {
                let rate = rate * (1.0 - (pass as f32 + index as f32 / batches.len() as f32) / passes as f32);
                step.load(simd, windows, &whitener, batch);
                step.take(simd, &mut own, batch, loss, rate);
            });
            own
        };
        let shards: Vec<_> = batches.par_chunks(batches.len().div_ceil(SHARDS)).map(descend).collect();
        for (index, mean) in weights.iter_mut().enumerate() {
            mean.0 = std::array::from_fn(|lane| {
                shards.iter().map(|shard| shard[index].0[lane]).sum::<f32>() / shards.len() as f32
            });
        }
    }
    weights.chunks_exact(CELLS).map(|weights| whitener.template(weights)).collect()
}

/// The working memory of one batch.
struct Step {
    /// By cell, then row.
    inputs: Vec<[Lanes; BATCH]>,
    /// By row, then output.
    outputs: Vec<f32>,
    descent: Vec<f32>,
    curvature: Vec<f32>,
}

impl Step {
    fn new(width: usize) -> Self {
        let zeros = vec![0.0; BATCH * width];
        Self {
            inputs: vec![[ZEROS; BATCH]; CELLS],
            outputs: zeros.clone(),
            descent: zeros,
            curvature: vec![0.0; width],
        }
    }

    #[inline(always)]
    fn load<S: Simd>(&mut self, simd: S, windows: &Windows, whitener: &Whitener, batch: &[u32; BATCH]) {
        for (cell, inputs) in self.inputs.iter_mut().enumerate() {
            let (mean, gain) =
                (f32x16::load_array(simd, whitener.means[cell].0), f32x16::load_array(simd, whitener.gains[cell].0));
            for (input, &row) in inputs.iter_mut().zip(batch) {
                let mut values = [0.0; CHANNELS];
                for (value, &byte) in values.iter_mut().zip(windows.cell(row, cell)) {
                    *value = f32::from(byte);
                }
                ((f32x16::load_array(simd, values) - mean) * gain).store_array(&mut input.0);
            }
        }
    }

    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, weights: &mut [Lanes], batch: &[u32; BATCH], loss: &impl Loss, rate: f32) {
        let width = self.curvature.len();
        for (output, weights) in weights.chunks_exact(CELLS).enumerate() {
            let mut sums = [f32x16::splat(simd, 0.0); BATCH];
            for (weight, inputs) in weights.iter().zip(&self.inputs) {
                for (sum, input) in sums.iter_mut().zip(inputs) {
                    *sum += f32x16::load_array(simd, weight.0) * f32x16::load_array(simd, input.0);
                }
            }
            for (row, sum) in sums.iter().enumerate() {
                self.outputs[row * width + output] = sum.as_slice().iter().sum();
            }
        }
        for ((&row, outputs), descent) in
            batch.iter().zip(self.outputs.chunks_exact(width)).zip(self.descent.chunks_exact_mut(width))
        {
            loss.slope(row, outputs, descent, &mut self.curvature);
        }
        for (output, weights) in weights.chunks_exact_mut(CELLS).enumerate() {
            let steps: [f32; BATCH] = std::array::from_fn(|row| rate * self.descent[row * width + output]);
            if steps.iter().all(|step| step.abs() < 1e-3 * rate) {
                continue;
            }
            for (weight, inputs) in weights.iter_mut().zip(&self.inputs) {
                let mut moved = f32x16::load_array(simd, weight.0);
                for (&step, input) in steps.iter().zip(inputs) {
                    moved += f32x16::load_array(simd, input.0) * step;
                }
                moved.store_array(&mut weight.0);
            }
        }
    }
}
