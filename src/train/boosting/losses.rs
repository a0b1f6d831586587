//! What each head is fitted to.

use super::examples::Target;
use crate::model::head::TURN_OUTPUTS;

/// A box starts to count as its object's class at this IoU, and does so fully at this much more. The ramp spares the
/// head a sharp line that no window shows.
const NAMED_FROM: f32 = 0.4;
const NAMED_RAMP: f32 = 0.4;
/// Adding 1.5 × 2²³ rounds a float to a whole number, and leaves that in its low bits.
const ROUNDER: f32 = 12_582_912.0;

/// e^x for x from −30 to 30, within 0.02%, in a form that vectorises.
#[inline(always)]
fn exp(x: f32) -> f32 {
    let power = x.clamp(-30.0, 30.0) * std::f32::consts::LOG2_E;
    let shifted = power + ROUNDER;
    let rest = power - (shifted - ROUNDER);
    // A cubic fitted to 2^x from −½ to ½.
    f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
        * (1.0 + rest * (0.693_283 + rest * (0.242_211 + rest * 0.055_009)))
}

#[derive(Clone, Copy)]
pub(crate) enum Loss {
    /// Pseudo-Huber loss on the object's edges: squared up to about this knee, and linear beyond.
    Edges(f32),
    /// Log loss against a label that rises with the overlap, so that better boxes get higher scores.
    Presence,
    /// Log loss of a softmax over the classes and the background, whose logit is zero.
    Class,
}

impl Loss {
    /// For one example and its current outputs: writes the loss's gradient and the diagonal of its hessian.
    #[inline(always)]
    pub fn derivatives(self, target: &Target, outputs: &[f32], gradient: &mut [f32], hessian: &mut [f32]) {
        match self {
            Self::Edges(knee) => {
                for (((gradient, hessian), output), target) in
                    gradient.iter_mut().zip(&mut *hessian).zip(outputs).zip(target.moves)
                {
                    let error = output - target;
                    *hessian = knee / (error * error + knee * knee).sqrt();
                    *gradient = *hessian * error;
                }
                if !target.has_heading && outputs.len() > TURN_OUTPUTS {
                    gradient[TURN_OUTPUTS..].fill(0.0);
                    hessian[TURN_OUTPUTS..].fill(0.0);
                }
            }
            Self::Presence => {
                let probability = 1.0 / (1.0 + exp(-outputs[0]));
                gradient[0] = target.weight * (probability - target.label());
                hessian[0] = target.weight * probability * (1.0 - probability);
            }
            Self::Class => {
                for (odds, &output) in gradient.iter_mut().zip(outputs) {
                    *odds = exp(output);
                }
                let share = 1.0 / (1.0 + gradient.iter().sum::<f32>());
                for (gradient, hessian) in gradient.iter_mut().zip(hessian) {
                    let probability = *gradient * share;
                    *gradient = probability;
                    *hessian = probability * (1.0 - probability);
                }
                gradient[target.class] -= ((target.overlap - NAMED_FROM) / NAMED_RAMP).clamp(0.0, 1.0);
            }
        }
    }
}
