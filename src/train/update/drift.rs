//! Measures what an update does to the objects that a model was trained on.

use std::fmt;

use crate::model::Calibration;
use crate::model::head::{Head, ONE};
use crate::model::memory::{self, Memory, ReplayExample};

/// One of so many of the verifier's replay examples is held out. An update is not told of those, since the rest stay
/// where they are by construction and so show nothing.
const HELD_OUT_EVERY: usize = 4;
/// A box with these log odds or more in training is taken to lie on an object.
const OBJECT: f32 = -1.0;

/// How an update moved the scores of a sample of training boxes that it was not fitted to.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Drift {
    /// The boxes in the sample.
    pub examples: usize,
    /// Their mean score after training.
    pub trained: f32,
    /// The same before this update.
    pub before: f32,
    /// The same after it.
    pub after: f32,
    /// The most that any one of them has lost since training.
    pub largest_fall: f32,
}

pub(super) fn is_held_out(index: usize) -> bool {
    index.is_multiple_of(HELD_OUT_EVERY)
}

impl Drift {
    /// Compares two verifiers. There is none if `memory` has no held-out example on an object.
    pub(super) fn measure(memory: &Memory, calibration: Calibration, before: &Head, after: &Head) -> Option<Self> {
        let score = |logit: i32| calibration.probability(logit as f32 / ONE as f32);
        let under = |verifier: &Head, example: &ReplayExample| score(memory::outputs(verifier, &example.leaves)[0]);
        let held_out = memory.heads.verify.from_training.iter().enumerate().filter(|&(index, _)| is_held_out(index));
        let objects: Vec<_> = held_out
            .map(|(_, example)| example)
            .filter(|example| example.outputs[0] as f32 >= OBJECT * ONE as f32)
            .collect();
        let mean = |of: &dyn Fn(&ReplayExample) -> f32| {
            objects.iter().map(|&example| of(example)).sum::<f32>() / objects.len() as f32
        };
        let falls = objects.iter().map(|example| score(example.outputs[0]) - under(after, example));
        (!objects.is_empty()).then(|| Self {
            examples: objects.len(),
            trained: mean(&|example| score(example.outputs[0])),
            before: mean(&|example| under(before, example)),
            after: mean(&|example| under(after, example)),
            largest_fall: falls.fold(0.0, f32::max),
        })
    }
}

impl fmt::Display for Drift {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { examples, trained, before, after, largest_fall } = self;
        write!(
            out,
            "Mean score of {examples} old examples: {before:.3} before, {after:.3} after, {trained:.3} when trained. \
             None has lost more than {largest_fall:.3}."
        )
    }
}
