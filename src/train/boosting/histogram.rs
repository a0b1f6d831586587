//! Split search for the forest and the heads. One pair of cells gives 16 tests at once, one a channel.

use fearless_simd::{f32x4, i16x16, prelude::*, u8x16, u16x16};

use crate::features::{CHANNELS, Cell};
use crate::model::split::PAST_BAND;

const BINS: usize = 16;
/// The most thresholds that a test is tried with.
pub(crate) const THRESHOLDS: u8 = BINS as u8 - 1;

/// Farther from zero than any response.
const BEYOND_ANY: i16 = 1000;

/// A sample's weight, then three weighted targets.
pub(crate) type Sums = [f32; 4];

/// For each channel, `bin * CHANNELS + channel`: its place in a histogram.
pub(crate) type Slots = [u8; CHANNELS];

/// What 16 tests measure of one sample.
pub(crate) type Responses = [i16; CHANNELS];

#[inline(always)]
pub(crate) fn differences<S: Simd>(simd: S, a: &Cell, b: &Cell) -> Responses {
    let (a, b) = u8x16::load_array_ref(simd, a).combine(u8x16::load_array_ref(simd, b)).widen();
    (a - b).bitcast::<i16x16<S>>().to_array()
}

/// Cuts responses into bins.
#[derive(Clone, Copy, Default)]
pub(crate) struct Binning {
    least: Responses,
    span: Responses,
    /// Bins to a step of response, in 1/256.
    density: Responses,
}

impl Binning {
    /// Spreads the thresholds over the range of a few examples, so that they differ from trial to trial.
    #[inline(always)]
    pub fn new(thresholds: u8, examples: impl Iterator<Item = Responses>) -> Self {
        let mut least = [BEYOND_ANY; CHANNELS];
        let mut most = [-BEYOND_ANY; CHANNELS];
        for responses in examples {
            for (channel, response) in responses.into_iter().enumerate() {
                least[channel] = least[channel].min(if response == PAST_BAND { BEYOND_ANY } else { response });
                most[channel] = most[channel].max(response);
            }
        }
        let span: Responses = std::array::from_fn(|channel| (most[channel] - least[channel]).max(1));
        Self { least, span, density: span.map(|span| ((i16::from(thresholds) * 256 + 255) / span).max(1)) }
    }

    #[inline(always)]
    pub fn slots<S: Simd>(&self, simd: S, responses: Responses) -> Slots {
        let above = i16x16::load_array(simd, responses) - i16x16::load_array(simd, self.least);
        let scaled = above.max(0).min(i16x16::load_array(simd, self.span)) * i16x16::load_array(simd, self.density);
        let slots = ((scaled.bitcast::<u16x16<S>>() >> 4) & 0xf0) | u16x16::from_fn(simd, |channel| channel as u16);
        slots.relaxed_narrow(slots).split().0.to_array()
    }

    /// The least response that lies beyond a cut.
    pub fn threshold(&self, cut: Cut) -> i16 {
        let channel = cut.channel();
        let bin = i32::from(cut.slot) / CHANNELS as i32;
        let density = i32::from(self.density[channel]);
        self.least[channel] + (((bin + 1) * 256 + density - 1) / density) as i16
    }
}

/// A threshold on one channel.
#[derive(Clone, Copy)]
pub(crate) struct Cut {
    pub gain: f32,
    /// The last slot on the left.
    pub slot: u8,
}

impl Cut {
    pub const NONE: Self = Self { gain: 0.0, slot: u8::MAX };

    #[inline(always)]
    pub fn channel(self) -> usize {
        usize::from(self.slot) % CHANNELS
    }

    #[inline(always)]
    pub fn goes_right(self, slots: &Slots) -> bool {
        slots[self.channel()] > self.slot
    }
}

#[derive(Clone)]
#[repr(align(64))]
pub(crate) struct Histogram([Sums; BINS * CHANNELS]);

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
}

/// What each cut would gain, by bin and then channel.
pub(crate) struct Gains([[f32; CHANNELS]; BINS - 1]);

impl Gains {
    /// Each channel's cuts start from what it costs to use it.
    #[inline(always)]
    pub fn less(costs: [f32; CHANNELS]) -> Self {
        Self([costs.map(|cost| -cost); _])
    }

    /// Adds how far each cut raises `criterion`, and rules out those that leave under `least_weight` on a side.
    #[inline(always)]
    pub fn add(&mut self, histogram: &Histogram, least_weight: f32, criterion: impl Fn(Sums) -> f32) {
        let bins = histogram.0.as_chunks::<CHANNELS>().0;
        let total =
            bins.iter().fold([0.0; 4], |total: Sums, bin| std::array::from_fn(|part| total[part] + bin[0][part]));
        let mut left = [[0.0; CHANNELS]; 4];
        let before = criterion(total);
        for (gains, bin) in self.0.iter_mut().zip(bins) {
            for channel in 0..CHANNELS {
                for part in 0..4 {
                    left[part][channel] += bin[channel][part];
                }
                let left = [left[0][channel], left[1][channel], left[2][channel], left[3][channel]];
                let right = [total[0] - left[0], total[1] - left[1], total[2] - left[2], total[3] - left[3]];
                let gain = criterion(left) + criterion(right) - before;
                let allowed = (left[0] >= least_weight) & (right[0] >= least_weight);
                gains[channel] += if allowed { gain } else { f32::NEG_INFINITY };
            }
        }
    }

    #[inline(always)]
    pub fn best(&self) -> Cut {
        let mut best = [0.0; CHANNELS];
        let mut best_bin = [0u32; CHANNELS];
        for (bin, gains) in (0..).zip(&self.0) {
            for channel in 0..CHANNELS {
                let better = gains[channel] > best[channel];
                best[channel] = if better { gains[channel] } else { best[channel] };
                best_bin[channel] = if better { bin } else { best_bin[channel] };
            }
        }
        let channel = (0..CHANNELS).fold(0, |top, channel| if best[channel] > best[top] { channel } else { top });
        let cut = Cut { gain: best[channel], slot: (best_bin[channel] as usize * CHANNELS + channel) as u8 };
        if cut.gain > 0.0 { cut } else { Cut::NONE }
    }
}

/// The squared error that the targets' mean explains, shrunk as if `l2` more weight had targets of zero.
#[inline(always)]
pub(crate) fn explained([weight, a, b, c]: Sums, l2: f32) -> f32 {
    (a * a + b * b + c * c) / (weight + l2)
}
