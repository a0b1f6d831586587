//! The least change to a head's values that meets new examples and keeps the old ones.
//!
//! With its splits fixed, a head is linear in its values. The old loss is a quadratic in their change, whose diagonal
//! is the hessians. That alone would let every score sink together, so within each tree the changes must also
//! average to zero over the old examples. The problem is solved by dual coordinate ascent: each row in turn
//! adjusts its own pull on the leaves that it reaches.

use rand::seq::SliceRandom;

use crate::Result;
use crate::model::head::{Head, LEAVES, ONE};
use crate::model::memory::{self, PackedHessian, ReplayExample};
use crate::train::boosting::examples::Target;
use crate::train::boosting::losses::Loss;
use crate::train::progress::ProgressSpan;
use crate::train::random::Rng;

/// The hessian that holds a value where the old examples hardly do.
const L2: f32 = 10.0;
/// Passes over the new examples, and after each over the replay examples and ceilings, which are few and must be
/// met exactly.
const EPOCHS: usize = 6;
const SWEEPS: usize = 6;
/// The share of a Newton step that is taken. Two classes of a softmax step at once, and would overshoot together.
const RELAXATION: f32 = 0.7;
/// The most that one step moves an output. Far from its target a log loss is too flat to steer Newton's method.
const LONGEST_STEP: f32 = 1.0;
/// The most log odds by which a ceiling's pull would lower its row, were there no other. This bounds the change
/// where a ceiling and a replay example contradict each other.
const HARDEST_PULL: f32 = 20.0;

/// What a row asks of the head's outputs.
enum Goal {
    /// To lower their loss.
    Learn(Target),
    /// To stay where the loss of `target` has this gradient, as if that were zero.
    Hold { weight: f32, target: Target, gradient: Vec<f32> },
    /// To be at most this.
    Below(f32),
}

struct Row {
    leaves: Vec<u8>,
    goal: Goal,
    /// By output: where it was before any change,
    start: Vec<f32>,
    /// its dual variable,
    pull: Vec<f32>,
    /// and how far a unit of that moves it.
    reach: Vec<f32>,
}

pub(super) struct Refit {
    old: Head,
    loss: Loss,
    /// For each value: one over the old loss's hessian,
    compliance: Vec<f32>,
    /// and its change before that is centred.
    change: Vec<f32>,
    /// By tree, then output: the mean change that a unit of pull makes, which centring takes away.
    centring: Vec<f32>,
    /// By output: the sum of that over the trees, and of every row's pull.
    total_centring: Vec<f32>,
    total_pull: Vec<f32>,
    rows: Vec<Row>,
}

fn real(outputs: &[i32]) -> Vec<f32> {
    outputs.iter().map(|&output| output as f32 / ONE as f32).collect()
}

/// The place of a row's first output in each tree's values.
fn places(leaves: &[u8], width: usize) -> impl Iterator<Item = usize> {
    leaves.iter().enumerate().map(move |(tree, &leaf)| (tree * LEAVES + usize::from(leaf)) * width)
}

impl Refit {
    /// The old data counts as `scenes` scenes, beside the rows that are to be learned.
    pub fn new(head: &Head, hessians: &[PackedHessian], loss: Loss, scenes: f32) -> Self {
        let width = head.outputs;
        let hessian = Vec::from_iter(hessians.iter().map(|packed| packed.hessian() * scenes + L2));
        let mut centring = Vec::new();
        let mut total_centring = vec![0.0; width];
        for tree in hessian.chunks_exact(LEAVES * width) {
            for (output, total) in total_centring.iter_mut().enumerate() {
                let own = 1.0 / tree.iter().skip(output).step_by(width).sum::<f32>();
                centring.push(own);
                *total += own;
            }
        }
        Self {
            old: head.clone(),
            loss,
            compliance: hessian.into_iter().map(f32::recip).collect(),
            change: vec![0.0; head.values.len()],
            centring,
            total_centring,
            total_pull: vec![0.0; width],
            rows: Vec::new(),
        }
    }

    pub fn learn(&mut self, leaves: Vec<u8>, target: Target) {
        self.add(leaves, Goal::Learn(target));
    }

    /// Holds a replay example to its outputs, as firmly as its examples in `scenes` scenes would.
    pub fn hold(&mut self, example: &ReplayExample, scenes: f32) {
        let outputs = real(&example.outputs);
        let moves = std::array::from_fn(|output| outputs.get(output).copied().unwrap_or(0.0));
        let target = Target { moves, has_heading: true, weight: 1.0, ..Target::default() };
        let mut gradient = vec![0.0; outputs.len()];
        self.loss.derivatives(&target, &outputs, &mut gradient, &mut vec![0.0; outputs.len()]);
        self.add(example.leaves.clone(), Goal::Hold { weight: example.weight * scenes, target, gradient });
    }

    /// Keeps a logit at or below an example's.
    pub fn cap(&mut self, example: &ReplayExample) {
        self.add(example.leaves.clone(), Goal::Below(real(&example.outputs)[0]));
    }

    fn add(&mut self, leaves: Vec<u8>, goal: Goal) {
        let width = self.old.outputs;
        let reach = |output: usize| {
            let own: f32 = places(&leaves, width).map(|place| self.compliance[place + output]).sum();
            (own - self.total_centring[output]).max(1e-9)
        };
        let reach = (0..width).map(reach).collect();
        let start = real(&memory::outputs(&self.old, &leaves));
        self.rows.push(Row { leaves, goal, start, pull: vec![0.0; width], reach });
    }

    /// Goes on from the last solution, with any rows that were added since.
    pub fn solve(&mut self, rng: &mut Rng, progress: ProgressSpan) -> Result<()> {
        let (mut new, mut kept): (Vec<_>, Vec<_>) =
            (0..self.rows.len()).partition(|&row| matches!(self.rows[row].goal, Goal::Learn(_)));
        for _ in 0..EPOCHS {
            new.shuffle(rng);
            self.sweep(&new);
            for _ in 0..SWEEPS {
                kept.shuffle(rng);
                self.sweep(&kept);
            }
            progress.advance(1.0 / EPOCHS as f32)?;
        }
        Ok(())
    }

    fn sweep(&mut self, rows: &[usize]) {
        // A constant width lets the compiler unroll the loops over outputs.
        match self.old.outputs {
            1 => self.sweep_wide(rows, 1),
            4 => self.sweep_wide(rows, 4),
            width => self.sweep_wide(rows, width),
        }
    }

    #[inline(always)]
    fn sweep_wide(&mut self, rows: &[usize], width: usize) {
        let [mut outputs, mut steps, mut hessian] = [(); 3].map(|()| vec![0.0; width]);
        for &row in rows {
            let row = &mut self.rows[row];
            let outputs = &mut outputs[..width];
            let steps = &mut steps[..width];
            for (index, output) in outputs.iter_mut().enumerate() {
                *output = row.start[index] - self.total_pull[index] * self.total_centring[index];
            }
            for place in places(&row.leaves, width) {
                for (output, change) in outputs.iter_mut().zip(&self.change[place..][..width]) {
                    *output += change;
                }
            }
            row.steps(self.loss, outputs, steps, &mut hessian);
            if steps.iter().all(|&step| step == 0.0) {
                continue;
            }
            for place in places(&row.leaves, width) {
                let values = self.change[place..][..width].iter_mut().zip(&self.compliance[place..][..width]);
                for ((change, compliance), step) in values.zip(&*steps) {
                    *change += step * compliance;
                }
            }
            for (index, step) in steps.iter().enumerate() {
                row.pull[index] += step;
                self.total_pull[index] += step;
            }
        }
    }

    /// The head as the solution leaves it.
    pub fn head(&self) -> Head {
        let width = self.old.outputs;
        let mut head = self.old.clone();
        for (place, (value, change)) in head.values.iter_mut().zip(&self.change).enumerate() {
            let output = place % width;
            let mean = self.total_pull[output] * self.centring[place / (LEAVES * width) * width + output];
            *value = value.saturating_add(((change - mean) * ONE as f32).round() as i16);
        }
        head
    }

    /// The hessian of the learned rows' loss at each value of `head`.
    pub fn hessians(&self, head: &Head) -> Vec<f32> {
        let width = head.outputs;
        let mut totals = vec![0.0; head.values.len()];
        let [mut gradient, mut hessian] = [(); 2].map(|()| vec![0.0; width]);
        for row in &self.rows {
            let Goal::Learn(target) = &row.goal else { continue };
            self.loss.derivatives(target, &real(&memory::outputs(head, &row.leaves)), &mut gradient, &mut hessian);
            for place in places(&row.leaves, width) {
                for (total, own) in totals[place..].iter_mut().zip(&hessian) {
                    *total += own;
                }
            }
        }
        totals
    }
}

impl Row {
    /// Writes how its pull should change, now that it has these outputs.
    #[inline(always)]
    fn steps(&self, loss: Loss, outputs: &[f32], steps: &mut [f32], hessian: &mut [f32]) {
        let (target, weight, settled) = match &self.goal {
            Goal::Learn(target) => (target, 1.0, &[][..]),
            Goal::Hold { weight, target, gradient } => (target, *weight, &gradient[..]),
            Goal::Below(ceiling) => {
                let wanted = self.pull[0] + (ceiling - outputs[0]) / self.reach[0];
                steps[0] = wanted.clamp(-HARDEST_PULL / self.reach[0], 0.0) - self.pull[0];
                return;
            }
        };
        loss.derivatives(target, outputs, steps, hessian);
        for (index, step) in steps.iter_mut().enumerate() {
            let reach = self.reach[index];
            let wanted = weight * (settled.get(index).unwrap_or(&0.0) - *step);
            let newton = RELAXATION * (wanted - self.pull[index]) / (1.0 + reach * weight * hessian[index]);
            *step = newton.clamp(-LONGEST_STEP / reach, LONGEST_STEP / reach);
        }
    }
}
