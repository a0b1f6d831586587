//! The least change to a head's values that meets new examples and keeps the old ones.
//!
//! With its splits fixed, a head is linear in its values. The old loss is a quadratic in their change, whose diagonal
//! is the firmness. That alone would let every score sink together, so within each tree the changes must also
//! average to zero over the old examples. The problem is solved by dual coordinate ascent: each row in turn
//! adjusts its own pull on the leaves that it reaches.

use rand::seq::SliceRandom;

use crate::Result;
use crate::model::head::{Head, LEAVES, ONE};
use crate::model::memory::{self, Anchor, Firmness};
use crate::train::examples::Truth;
use crate::train::losses::Loss;
use crate::train::progress::Meter;
use crate::train::random::Rng;

/// The curvature that holds a value where the old examples hardly do.
const PRIOR: f32 = 10.0;
/// Passes over the new examples, and after each over the anchors and ceilings, which are few and must be met exactly.
const EPOCHS: usize = 6;
const SWEEPS: usize = 6;
/// The share of a Newton step that is taken. Two classes of a softmax step at once, and would overshoot together.
const RELAXATION: f32 = 0.7;
/// The most that one step moves an output. Far from its target a log loss is too flat to steer Newton's method.
const LONGEST_STEP: f32 = 1.0;
/// The most log odds by which a ceiling's pull would lower its row, were there no other. This bounds the change
/// where a ceiling and an anchor contradict each other.
const HARDEST_PULL: f32 = 20.0;

/// What a row asks of the head's outputs.
enum Goal {
    /// To lower their loss.
    Learn(Truth),
    /// To stay where the loss of `truth` has this descent, as if that were zero.
    Hold { weight: f32, truth: Truth, descent: Vec<f32> },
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
    /// For each value: one over the old loss's curvature,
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
    pub fn new(head: &Head, firmness: &[Firmness], loss: Loss, scenes: f32) -> Self {
        let width = head.outputs;
        let curvature = Vec::from_iter(firmness.iter().map(|firmness| firmness.curvature() * scenes + PRIOR));
        let mut centring = Vec::new();
        let mut total_centring = vec![0.0; width];
        for tree in curvature.chunks_exact(LEAVES * width) {
            for (output, total) in total_centring.iter_mut().enumerate() {
                let own = 1.0 / tree.iter().skip(output).step_by(width).sum::<f32>();
                centring.push(own);
                *total += own;
            }
        }
        Self {
            old: head.clone(),
            loss,
            compliance: curvature.into_iter().map(f32::recip).collect(),
            change: vec![0.0; head.values.len()],
            centring,
            total_centring,
            total_pull: vec![0.0; width],
            rows: Vec::new(),
        }
    }

    pub fn learn(&mut self, leaves: Vec<u8>, truth: Truth) {
        self.add(leaves, Goal::Learn(truth));
    }

    /// Holds an anchor to its outputs, as firmly as its examples in `scenes` scenes would.
    pub fn hold(&mut self, anchor: &Anchor, scenes: f32) {
        let outputs = real(&anchor.outputs);
        let truth = Truth { moves: outputs[..].try_into().unwrap_or_default(), weight: 1.0, ..Truth::default() };
        let mut descent = vec![0.0; outputs.len()];
        self.loss.slope(&truth, &outputs, &mut descent, &mut vec![0.0; outputs.len()]);
        self.add(anchor.leaves.clone(), Goal::Hold { weight: anchor.weight * scenes, truth, descent });
    }

    /// Keeps a verdict at or below an anchor's.
    pub fn cap(&mut self, anchor: &Anchor) {
        self.add(anchor.leaves.clone(), Goal::Below(real(&anchor.outputs)[0]));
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
    pub fn solve(&mut self, rng: &mut Rng, meter: Meter) -> Result<()> {
        let (mut new, mut kept): (Vec<_>, Vec<_>) =
            (0..self.rows.len()).partition(|&row| matches!(self.rows[row].goal, Goal::Learn(_)));
        for _ in 0..EPOCHS {
            new.shuffle(rng);
            self.sweep(&new);
            for _ in 0..SWEEPS {
                kept.shuffle(rng);
                self.sweep(&kept);
            }
            meter.advance(1.0 / EPOCHS as f32)?;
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
        let [mut outputs, mut steps, mut curvature] = [(); 3].map(|()| vec![0.0; width]);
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
            row.steps(self.loss, outputs, steps, &mut curvature);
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

    /// The curvature of the learned rows' loss at each value of `head`.
    pub fn curvatures(&self, head: &Head) -> Vec<f32> {
        let width = head.outputs;
        let mut totals = vec![0.0; head.values.len()];
        let [mut descent, mut curvature] = [(); 2].map(|()| vec![0.0; width]);
        for row in &self.rows {
            let Goal::Learn(truth) = &row.goal else { continue };
            self.loss.slope(truth, &real(&memory::outputs(head, &row.leaves)), &mut descent, &mut curvature);
            for place in places(&row.leaves, width) {
                for (total, own) in totals[place..].iter_mut().zip(&curvature) {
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
    fn steps(&self, loss: Loss, outputs: &[f32], steps: &mut [f32], curvature: &mut [f32]) {
        let (truth, weight, settled) = match &self.goal {
            Goal::Learn(truth) => (truth, 1.0, &[][..]),
            Goal::Hold { weight, truth, descent } => (truth, *weight, &descent[..]),
            Goal::Below(ceiling) => {
                let wanted = self.pull[0] + (ceiling - outputs[0]) / self.reach[0];
                steps[0] = wanted.clamp(-HARDEST_PULL / self.reach[0], 0.0) - self.pull[0];
                return;
            }
        };
        loss.slope(truth, outputs, steps, curvature);
        for (index, step) in steps.iter_mut().enumerate() {
            let reach = self.reach[index];
            let wanted = weight * (*step - settled.get(index).unwrap_or(&0.0));
            let newton = RELAXATION * (wanted - self.pull[index]) / (1.0 + reach * weight * curvature[index]);
            *step = newton.clamp(-LONGEST_STEP / reach, LONGEST_STEP / reach);
        }
    }
}
