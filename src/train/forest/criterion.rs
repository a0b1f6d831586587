//! How good a set of samples is for a leaf, from its sums. A split gains what its two sides have over their union.

use crate::train::boosting::histogram::{Gains, Histogram, Sums, explained};

/// A weight that keeps an empty side from dividing by zero, where a sample weighs about one.
const GUARD: f32 = 1e-3;

/// Equation numbers are those of Gall, Razavi and Van Gool.
#[derive(Clone, Copy)]
pub(crate) enum Criterion {
    /// None: the sums only count each side's weight.
    Count,
    /// Equation 15. The sums are the whole weight, then that of three classes.
    Entropy,
    /// Equation 17. They are the weight, then weighted x and y.
    Variance,
    /// Equations 16 and 22, for a round Gaussian. The last sum is of x² + y².
    Gaussian,
    /// Equation 20. The second sum counts parted pairs that belong together, and the third those that don't.
    Pairs,
}

impl Criterion {
    #[inline(always)]
    pub fn add(self, gains: &mut Gains, histogram: &Histogram, least_weight: f32, scale: f32) {
        match self {
            Self::Count => gains.add(histogram, least_weight, |_| 0.0),
            Self::Entropy => gains.add(histogram, least_weight, |sums| scale * certainty(sums)),
            Self::Variance => gains.add(histogram, least_weight, |sums| scale * explained(sums, GUARD)),
            Self::Gaussian => gains.add(histogram, least_weight, |sums| scale * tightness(sums)),
            // One side's count is minus the other's, so each gives half.
            Self::Pairs => gains.add(histogram, least_weight, |sums| scale * (sums[2].abs() - sums[1].abs()) / 2.0),
        }
    }
}

/// Minus the weight times the entropy of four classes: the three targets, and what they leave.
#[inline(always)]
fn certainty([weight, a, b, c]: Sums) -> f32 {
    let rest = weight - a - b - c;
    a * log2(a) + b * log2(b) + c * log2(c) + rest * log2(rest) - weight * log2(weight)
}

/// Minus the weight times the entropy of a Gaussian, less a constant. A variance of one is as tight as it gets.
#[inline(always)]
fn tightness([weight, x, y, squares]: Sums) -> f32 {
    let variance = (squares - explained([weight, x, y, 0.0], GUARD)) / (weight + GUARD);
    -weight * log2(1.0 + if variance > 0.0 { variance } else { 0.0 })
}

/// Within 0.0002, in a form that vectorises.
#[inline(always)]
fn log2(x: f32) -> f32 {
    let bits = if x > 1e-12 { x } else { 1e-12 }.to_bits() as i32;
    let m = f32::from_bits((bits & 0x7f_ffff | 0x3f80_0000) as u32) - 1.0;
    ((bits >> 23) - 127) as f32 + m * (1.438_548 + m * (-0.678_091 + m * (0.323_651 - m * 0.084_297)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parallel::vectorised;

    /// The gain of parting the samples in one bin from those in the next.
    fn gain(criterion: Criterion, samples: &[(u8, Sums)]) -> f32 {
        let mut histogram = Histogram::EMPTY;
        let mut gains = Gains::less([0.0; _]);
        for (bin, sums) in samples {
            vectorised!(simd => histogram.add(simd, &std::array::from_fn(|channel| 16 * bin + channel as u8), sums));
        }
        criterion.add(&mut gains, &histogram, f32::MIN, 1.0);
        gains.best().gain
    }

    #[test]
    fn gains_match_worked_examples() {
        let offsets = [(0, [1.0, -3.0, 0.0, 9.0]), (1, [1.0, 3.0, 0.0, 9.0])];
        // One like pair is parted, and three unlike ones.
        let pairs = [(0, [0.0, 1.0, 3.0, 0.0]), (1, [0.0, -1.0, -3.0, 0.0])];
        let cases = [
            (gain(Criterion::Entropy, &[(0, [2.0, 2.0, 0.0, 0.0]), (1, [2.0, 0.0, 0.0, 0.0])]), 4.0),
            (gain(Criterion::Variance, &offsets.map(|(bin, [weight, x, y, _])| (bin, [weight, x, y, 0.0]))), 18.0),
            (gain(Criterion::Gaussian, &offsets), 2.0 * 10f32.log2()),
            (gain(Criterion::Pairs, &pairs), 2.0),
        ];
        assert!(cases.iter().all(|(found, expected)| (found - expected).abs() < 0.05), "{cases:?}");
    }
}
