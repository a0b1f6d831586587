//! What each head is fitted to.

use super::boost::Loss;
use super::examples::Truth;

/// e^x for x from −30 to 30, within 0.02%, in a form that vectorises.
#[inline(always)]
fn exp(x: f32) -> f32 {
    let power = x.clamp(-30.0, 30.0) * std::f32::consts::LOG2_E;
    // Adding 1.5 × 2²³ rounds to a whole number and leaves it in the low bits.
    let shifted = power + 12_582_912.0;
    let rest = power - (shifted - 12_582_912.0);
    f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
        * (1.0 + rest * (0.693_283 + rest * (0.242_211 + rest * 0.055_009)))
}

/// Distance to the object's edges: squared up to about `knee`, and linear beyond.
pub(super) struct Edges<'a> {
    truths: &'a [Truth],
    knee: f32,
}

impl<'a> Edges<'a> {
    /// For the first regressor.
    pub fn coarse(truths: &'a [Truth]) -> Self {
        Self { truths, knee: 0.1 }
    }

    /// For the second.
    pub fn fine(truths: &'a [Truth]) -> Self {
        Self { truths, knee: 0.04 }
    }
}

impl Loss for Edges<'_> {
    #[inline(always)]
    fn slope(&self, row: u32, outputs: &[f32], descent: &mut [f32], curvature: &mut [f32]) {
        let moves = &self.truths[row as usize].moves;
        for (((descent, curvature), output), target) in descent.iter_mut().zip(curvature).zip(outputs).zip(moves) {
            let error = target - output;
            *curvature = self.knee / (error * error + self.knee * self.knee).sqrt();
            *descent = *curvature * error;
        }
    }
}

/// Log loss against a label that rises with the overlap, so that better boxes get higher scores.
pub(super) struct Presence<'a>(pub &'a [Truth]);

impl Presence<'_> {
    #[inline(always)]
    pub fn label(truth: &Truth) -> f32 {
        (2.0 * truth.overlap - 1.0).max(0.0)
    }
}

impl Loss for Presence<'_> {
    #[inline(always)]
    fn slope(&self, row: u32, outputs: &[f32], descent: &mut [f32], curvature: &mut [f32]) {
        let truth = &self.0[row as usize];
        let probability = 1.0 / (1.0 + exp(-outputs[0]));
        descent[0] = truth.weight * (Self::label(truth) - probability);
        curvature[0] = truth.weight * probability * (1.0 - probability);
    }
}

/// Log loss of a softmax over the classes.
pub(super) struct Class<'a>(pub &'a [Truth]);

impl Loss for Class<'_> {
    #[inline(always)]
    fn slope(&self, row: u32, outputs: &[f32], descent: &mut [f32], curvature: &mut [f32]) {
        let class = self.0[row as usize].class;
        for (odds, output) in descent.iter_mut().zip(outputs) {
            *odds = exp(output - outputs[class]);
        }
        let share = 1.0 / descent.iter().sum::<f32>();
        for (descent, curvature) in descent.iter_mut().zip(curvature) {
            let probability = *descent * share;
            (*descent, *curvature) = (-probability, probability * (1.0 - probability));
        }
        descent[class] += 1.0;
    }
}
