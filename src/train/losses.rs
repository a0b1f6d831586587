//! What each head is fitted to.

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

#[derive(Clone, Copy)]
pub(super) enum Loss {
    /// Distance to the object's edges: squared up to about this knee, and linear beyond.
    Edges(f32),
    /// Log loss against a label that rises with the overlap, so that better boxes get higher scores.
    Presence,
    /// Log loss of a softmax over the classes and the background, whose logit is zero.
    Class,
}

impl Loss {
    /// Those of [`Heads::all`](crate::model::head::Heads::all), each with the least overlap of its examples.
    pub const HEADS: [(Self, f32); 4] =
        [(Self::Edges(0.1), 0.0), (Self::Presence, 0.0), (Self::Edges(0.04), 0.45), (Self::Class, 0.0)];

    /// For one example and its current outputs: writes which way each should move, and the curvature there.
    #[inline(always)]
    pub fn slope(self, truth: &Truth, outputs: &[f32], descent: &mut [f32], curvature: &mut [f32]) {
        match self {
            Self::Edges(knee) => {
                for (((descent, curvature), output), target) in
                    descent.iter_mut().zip(curvature).zip(outputs).zip(truth.moves)
                {
                    let error = target - output;
                    *curvature = knee / (error * error + knee * knee).sqrt();
                    *descent = *curvature * error;
                }
            }
            Self::Presence => {
                let probability = 1.0 / (1.0 + exp(-outputs[0]));
                descent[0] = truth.weight * (truth.label() - probability);
                curvature[0] = truth.weight * probability * (1.0 - probability);
            }
            Self::Class => {
                for (odds, &output) in descent.iter_mut().zip(outputs) {
                    *odds = exp(output);
                }
                let share = 1.0 / (1.0 + descent.iter().sum::<f32>());
                for (descent, curvature) in descent.iter_mut().zip(curvature) {
                    let probability = *descent * share;
                    (*descent, *curvature) = (-probability, probability * (1.0 - probability));
                }
                // A box counts as its object from an overlap of 0.4, and fully from 0.8.
                descent[truth.class] += ((truth.overlap - 0.4) / 0.4).clamp(0.0, 1.0);
            }
        }
    }
}
