//! Moves the values of a trained head towards new examples, while what it keeps of the old ones holds it back.

use super::boost::{Booster, Recipe};
use super::examples::{Examples, Truth};
use super::losses::Loss;
use super::progress::Meter;
use super::random::{Rng, thin};
use crate::Result;
use crate::model::head::{DEPTH, Head, LEAVES, ONE};
use crate::model::memory::{Anchor, Firmness, Recollection};

/// The anchors that a head keeps: this many, or so many for each output if that is more.
const ANCHORS: usize = 256;
const ANCHORS_AN_OUTPUT: usize = 12;
/// The share of a Newton step that is taken, and the curvature that holds a step towards zero.
const RATE: f32 = 0.5;
const PRIOR: f32 = 10.0;

fn most_anchors(head: &Head) -> usize {
    if head.trees.is_empty() { 0 } else { ANCHORS.max(ANCHORS_AN_OUTPUT * head.outputs) }
}

/// Some of `rows`, to stand for them all.
pub(super) fn anchors(head: &Head, loss: Loss, examples: &Examples, mut rows: Vec<u32>, rng: &mut Rng) -> Vec<Anchor> {
    let each = thin(rng, &mut rows, most_anchors(head)) / examples.scenes as f32;
    let anchor = |row: u32| {
        // Only the verifier weighs its rows.
        let weight = each * if matches!(loss, Loss::Presence) { examples.truths[row as usize].weight } else { 1.0 };
        let leaves = head.trees.iter().map(|splits| {
            let next = |node: usize, _| {
                2 * node + usize::from(splits[node].goes_right(|place| examples.windows.value(row, place)))
            };
            ((0..DEPTH).fold(1, next) - LEAVES) as u8
        });
        Anchor { weight, leaves: leaves.collect() }
    };
    rows.into_iter().map(anchor).collect()
}

/// New examples for one head.
pub(super) struct Lesson<'a> {
    pub examples: &'a Examples,
    pub rows: Vec<u32>,
    pub loss: Loss,
    /// What they count for in all, beside the old ones.
    pub weight: f32,
}

/// The outputs of a head's anchors, and how hard those pull back towards where they began.
struct Moorings<'a> {
    anchors: &'a [Anchor],
    /// What the head first said of each.
    truths: Vec<Truth>,
    loss: Loss,
    width: usize,
    /// By anchor, then output.
    outputs: Vec<f32>,
    first_descent: Vec<f32>,
}

impl<'a> Moorings<'a> {
    fn new(head: &Head, anchors: &'a [Anchor], loss: Loss) -> Self {
        let (width, outputs) = (head.outputs, vec![0.0; anchors.len() * head.outputs]);
        let mut this = Self { anchors, truths: Vec::new(), loss, width, outputs, first_descent: Vec::new() };
        head.values.chunks_exact(LEAVES * width).enumerate().for_each(|(tree, values)| this.add(tree, values));
        let truth =
            |outputs: &[f32]| Truth { moves: outputs.try_into().unwrap_or_default(), weight: 1.0, ..Truth::default() };
        this.truths = this.outputs.chunks_exact(width).map(truth).collect();
        [this.first_descent, _] = this.slopes();
        this
    }
    fn add(&mut self, tree: usize, values: &[i16]) {
        for (outputs, anchor) in self.outputs.chunks_exact_mut(self.width).zip(self.anchors) {
            let values = &values[usize::from(anchor.leaves[tree]) * self.width..];
            outputs.iter_mut().zip(values).for_each(|(output, &value)| *output += f32::from(value) / ONE as f32);
        }
    }

    /// Descent and curvature, by anchor and then output.
    fn slopes(&self) -> [Vec<f32>; 2] {
        let [mut descent, mut curvature] = [(); 2].map(|()| vec![0.0; self.outputs.len()]);
        let slopes = descent.chunks_exact_mut(self.width).zip(curvature.chunks_exact_mut(self.width));
        for (((descent, curvature), outputs), truth) in
            slopes.zip(self.outputs.chunks_exact(self.width)).zip(&self.truths)
        {
            self.loss.slope(truth, outputs, descent, curvature);
        }
        [descent, curvature]
    }

    /// Adds their pull to the descent and curvature of a tree's values.
    fn pull(&self, tree: usize, scale: f32, totals: &mut [[f32; 2]]) {
        let [descent, curvature] = self.slopes();
        for (index, first) in self.first_descent.iter().enumerate() {
            let (anchor, output) = (&self.anchors[index / self.width], index % self.width);
            let total = &mut totals[usize::from(anchor.leaves[tree]) * self.width + output];
            total[0] += scale * anchor.weight * (descent[index] - first);
            total[1] += scale * anchor.weight * curvature[index];
        }
    }
}

/// Takes one Newton step in each tree, and then adds the lesson to what is `kept`.
pub(super) fn refit(
    head: &mut Head,
    kept: &mut Recollection,
    lesson: Lesson,

    rng: &mut Rng,
    meter: Meter,
) -> Result<()> {
    let (Lesson { examples, rows, loss, weight }, width) = (lesson, head.outputs);
    let (each, scenes) = (LEAVES * width, examples.scenes as f32);
    let mut booster = Booster::new(examples, &rows, width, |_| 0.0, loss, Recipe::default());
    for (splits, values) in head.trees.iter().zip(head.values.chunks_exact(each)) {
        booster.route(splits);
        booster.step(values);
    }
    let mut moorings = Moorings::new(head, &kept.anchors, loss);
    let values = head.values.chunks_exact_mut(each).zip(kept.firmness.chunks_exact_mut(each));
    for (tree, (splits, (values, firmness))) in head.trees.iter().zip(values).enumerate() {
        let new = booster.route(splits);
        let (mut totals, mut changes) = (new.clone(), Vec::new());
        moorings.pull(tree, scenes / weight, &mut totals);
        for (((value, firmness), [descent, curvature]), [_, own]) in
            values.iter_mut().zip(firmness).zip(totals).zip(new)
        {
            let held = firmness.curvature() * scenes / weight;
            let change = (RATE * (descent / (curvature + held + PRIOR)).clamp(-1.0, 1.0) * ONE as f32).round() as i16;
            *value = value.saturating_add(change);
            *firmness = Firmness::new((firmness.curvature() + weight * own / scenes) / (1.0 + weight));
            changes.push(change);
        }
        booster.step(&changes);
        moorings.add(tree, &changes);
        meter.advance(1.0 / head.trees.len() as f32)?;
    }

    // Old and new anchors share the room, and the weight, as their data do.
    let mut new = anchors(head, loss, examples, rows, rng);
    let room = ((most_anchors(head) as f32 * weight / (1.0 + weight)).ceil() as usize).min(new.len());
    for (anchors, room, share) in [(&mut kept.anchors, most_anchors(head) - room, 1.0), (&mut new, room, weight)] {
        let factor = thin(rng, anchors, room) * share / (1.0 + weight);
        anchors.iter_mut().for_each(|anchor| anchor.weight *= factor);
    }
    kept.anchors.extend(new);
    Ok(())
}
