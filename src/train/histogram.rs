//! Split search for the forest and the heads. One pair of cells gives 16 tests at once, one a channel.

use fearless_simd::{f32x4, i16x16, prelude::*, u8x16, u16x16};

use crate::features::{CHANNELS, Cell};
use crate::model::Split;

const BINS: usize = 16;

/// A sample's weight, then three weighted targets.
pub(super) type Sums = [f32; 4];

/// For each channel, `bin * CHANNELS + channel`: its place in a histogram.
pub(super) type Slots = [u8; CHANNELS];

/// The differences between two cells, cut into bins.
#[derive(Clone, Copy, Default)]
pub(super) struct Probe {
    /// The cells, as `row << 4 | column`.
    pub cells: [usize; 2],
    least: [i16; CHANNELS],
    span: [i16; CHANNELS],
    /// Bins to a step of difference, in 1/256.
    density: [i16; CHANNELS],
}

impl Probe {
    /// Spreads the bins over the range of a few examples, so that thresholds differ from probe to probe.
    pub fn new<'a>(cells: [usize; 2], examples: impl Iterator<Item = [&'a Cell; 2]>) -> Self {
        let (mut least, mut most) = ([255; CHANNELS], [-255; CHANNELS]);
        for [a, b] in examples {
            for channel in 0..CHANNELS {
                let difference = i16::from(a[channel]) - i16::from(b[channel]);
                (least[channel], most[channel]) = (least[channel].min(difference), most[channel].max(difference));
            }
        }
        let span: [i16; CHANNELS] = std::array::from_fn(|channel| (most[channel] - least[channel]).max(1));
        Self { cells, least, span, density: span.map(|span| (BINS as i16 * 256 - 1) / span) }
    }

    #[inline(always)]
    pub fn slots<S: Simd>(&self, simd: S, [a, b]: [&Cell; 2]) -> Slots {
        let (a, b) = u8x16::load_array_ref(simd, a).combine(u8x16::load_array_ref(simd, b)).widen();
        let above: i16x16<S> = (a - b).bitcast::<i16x16<S>>() - i16x16::load_array(simd, self.least);
        let scaled = above.max(0).min(i16x16::load_array(simd, self.span)) * i16x16::load_array(simd, self.density);
        let slots = ((scaled.bitcast::<u16x16<S>>() >> 4) & 0xf0) | u16x16::from_fn(simd, |channel| channel as u16);
        slots.relaxed_narrow(slots).split().0.to_array()
    }

    /// The split that sends right what lies beyond a cut.
    pub fn split(&self, cut: Cut) -> Split {
        let (channel, bin) = (usize::from(cut.slot) % CHANNELS, i16::from(cut.slot) / CHANNELS as i16);
        let steps = ((bin + 1) * 256 + self.density[channel] - 1) / self.density[channel];
        Split::between(self.cells, channel, self.least[channel] + steps)
    }
}

/// A threshold on one channel.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub gain: f32,
    /// The last slot on the left.
    pub slot: u8,
}

impl Cut {
    pub const NONE: Self = Self { gain: 0.0, slot: u8::MAX };

    #[inline(always)]
    pub fn goes_right(self, slots: &Slots) -> bool {
        slots[usize::from(self.slot) % CHANNELS] > self.slot
    }
}

#[derive(Clone)]
#[repr(align(64))]
pub(super) struct Histogram([Sums; BINS * CHANNELS]);

impl Histogram {
    pub const EMPTY: Self = Self([[0.0; 4]; _]);

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, slots: &Slots, sums: &Sums) {
        let sums = f32x4::load_array_ref(simd, sums);
        for &slot in slots {
            let entry = &mut self.0[usize::from(slot)];
            (f32x4::load_array_ref(simd, entry) + sums).store_array(entry);
        }
    }

    #[inline(always)]
    pub fn subtract(&mut self, other: &Self) {
        for (own, other) in self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
            *own -= other;
        }
    }

    /// The cut that raises `merit` most and leaves `least_weight` on each side.
    #[inline(always)]
    pub fn best(&self, least_weight: f32, merit: impl Fn(Sums) -> f32) -> Cut {
        let bins = self.0.as_chunks::<CHANNELS>().0;
        let total =
            bins.iter().fold([0.0; 4], |total: Sums, bin| std::array::from_fn(|part| total[part] + bin[0][part]));
        let mut left = [[0.0; CHANNELS]; 4];
        let (mut best, mut best_bin) = ([f32::MIN; CHANNELS], [0u32; CHANNELS]);
        for (index, bin) in (0..).zip(&bins[..BINS - 1]) {
            for channel in 0..CHANNELS {
                for part in 0..4 {
                    left[part][channel] += bin[channel][part];
                }
                let left = [left[0][channel], left[1][channel], left[2][channel], left[3][channel]];
                let right = [total[0] - left[0], total[1] - left[1], total[2] - left[2], total[3] - left[3]];
                let merit = merit(left) + merit(right);
                let better = (left[0] >= least_weight) & (right[0] >= least_weight) & (merit > best[channel]);
                best[channel] = if better { merit } else { best[channel] };
                best_bin[channel] = if better { index } else { best_bin[channel] };
            }
        }
        let channel = (0..CHANNELS).fold(0, |top, channel| if best[channel] > best[top] { channel } else { top });
        let gain = best[channel] - merit(total);
        if gain > 0.0 { Cut { gain, slot: (best_bin[channel] as usize * CHANNELS + channel) as u8 } } else { Cut::NONE }
    }
}

/// The squared error that the targets' mean explains, shrunk as if `prior` more weight had targets of zero.
#[inline(always)]
pub(super) fn explained([weight, a, b, c]: Sums, prior: f32) -> f32 {
    (a * a + b * b + c * c) / (weight + prior)
}

/// Minus the weight times the entropy of four classes: the three targets, and what they leave.
#[inline(always)]
pub(super) fn certainty([weight, a, b, c]: Sums) -> f32 {
    times_log(a) + times_log(b) + times_log(c) + times_log(weight - a - b - c) - times_log(weight)
}

/// x·log₂ x, within 0.0002·x, in a form that vectorises.
#[inline(always)]
fn times_log(x: f32) -> f32 {
    let x = if x > 1e-12 { x } else { 1e-12 };
    let bits = x.to_bits() as i32;
    let m = f32::from_bits((bits & 0x7f_ffff | 0x3f80_0000) as u32) - 1.0;
    x * (((bits >> 23) - 127) as f32 + m * (1.438_548 + m * (-0.678_091 + m * (0.323_651 - m * 0.084_297))))
}
