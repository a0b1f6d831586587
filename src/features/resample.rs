//! Rows of a level, by integer bilinear sampling of its octave. Positions clamp to the octave's edge.

use fearless_simd::{prelude::*, u8x16, u8x32, u16x16};

use super::pyramid::Octave;

/// Samples made by one byte shuffle. At under two source pixels a sample, they span at most 16 bytes.
const GROUP: usize = 8;
/// The most samples in a row.
pub(super) const MAX_SAMPLES: usize = 224;
/// More than the source pixels under those. As a power of two, it bounds an index at no cost.
const MAX_SPAN: usize = 512;

/// The source pixel at or before sample `index`, and the share of the next one in 1/256.
#[inline(always)]
fn locate(index: i32, step: i32, size: usize) -> (usize, u16) {
    let position = (((2 * index + 1) * step - 256) >> 1).clamp(0, (size as i32 - 1) * 256);
    ((position >> 8) as usize, (position & 255) as u16)
}

#[inline(always)]
fn blend<S: Simd, V: SimdInt<S, Element = u16>>(a: V, b: V, share: V) -> V {
    // Lanes wrap, and the true value fits.
    ((a << 8) + (b - a) * share + 128) >> 8
}

/// Samples one run of columns, from any row.
pub(super) struct Resampler<'a> {
    octave: &'a Octave,
    step: i32,
    count: usize,
    /// The first source column, and how many are read.
    source: (usize, usize),
    /// Where each group's 16 bytes start, counted from the first source column.
    starts: [u16; MAX_SAMPLES / GROUP],
    /// For each sample, the places of its two pixels among its group's bytes.
    places: [[u8; 2]; MAX_SAMPLES],
    shares: [u16; MAX_SAMPLES],
    blended: [u8; MAX_SPAN + 64],
}

impl<'a> Resampler<'a> {
    /// Prepares for at least `count` samples from column `first`, `step` / 256 source pixels apart.
    #[inline(always)]
    pub fn new(octave: &'a Octave, step: i32, first: i32, count: usize) -> Self {
        let count = count.next_multiple_of(4 * GROUP);
        let column = |index: usize| locate(first + index as i32, step, octave.width);
        let start = column(0).0;
        let mut this = Self {
            octave,
            step,
            count,
            source: (start, column(count - 1).0 + 2 - start),
            starts: [0; _],
            places: [[0; 2]; _],
            shares: [0; _],
            blended: [0; _],
        };
        for group in 0..count / GROUP {
            let base = column(group * GROUP).0;
            this.starts[group] = (base - start) as u16;
            for index in group * GROUP..(group + 1) * GROUP {
                let (pixel, share) = column(index);
                this.places[index] = [(pixel - base) as u8, (pixel - base) as u8 + 1];
                this.shares[index] = share;
            }
        }
        this
    }

    /// Writes the samples of row `y` of `plane`.
    #[inline(always)]
    pub fn row<S: Simd>(&mut self, simd: S, plane: usize, y: i32, out: &mut [u8]) {
        let (top, share) = locate(y, self.step, self.octave.height);
        let (start, span) = self.source;
        let lanes = S::u8s::LEN;
        let span = span.next_multiple_of(lanes);
        let upper = &self.octave.row(plane, top)[start..];
        let lower = &self.octave.row(plane, top + usize::from(share > 0))[start..][..span];
        let share = S::u16s::splat(simd, share);
        let rows = upper[..span].chunks_exact(lanes).zip(lower.chunks_exact(lanes));
        for ((a, b), blended) in rows.zip(self.blended.chunks_exact_mut(lanes)) {
            let a: S::u16s = S::u8s::from_slice(simd, a).bitcast();
            let b: S::u16s = S::u8s::from_slice(simd, b).bitcast();
            let mixed = blend(a & 255, b & 255, share) | (blend(a >> 8, b >> 8, share) << 8);
            mixed.to_bytes().store_slice(blended);
        }
        let quads = out[..self.count].as_chunks_mut::<{ 4 * GROUP }>().0;
        for (quad, out) in (0..MAX_SAMPLES / (4 * GROUP)).zip(quads) {
            let low = self.groups(simd, 4 * quad);
            let high = self.groups(simd, 4 * quad + 2);
            low.relaxed_narrow(high).store_slice(out);
        }
    }

    /// The samples of `group` and the one after it.
    #[inline(always)]
    fn groups<S: Simd>(&self, simd: S, group: usize) -> u16x16<S> {
        let low = u8x16::from_slice(simd, &self.blended[usize::from(self.starts[group]) % MAX_SPAN..][..16]);
        let high = u8x16::from_slice(simd, &self.blended[usize::from(self.starts[group + 1]) % MAX_SPAN..][..16]);
        let places = u8x32::from_slice(simd, self.places[group * GROUP..][..16].as_flattened());
        let pairs: u16x16<S> = low.combine(high).swizzle_dyn_within_blocks(places).bitcast();
        blend(pairs & 255, pairs >> 8, u16x16::from_slice(simd, &self.shares[group * GROUP..][..16]))
    }
}
