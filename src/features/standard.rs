//! The standard 16 channels. Resampling, gradients, smoothing and normalising are fused in rows that stay in cache.
//!
//! Orientations need no `atan2`. Let A(v) be the sum of |gradient · v| over a cell. For neighbouring directions
//! with u + w = k·v, A(u) + A(w) − k·A(v) is zero unless the edge runs between u and w, and peaks where it runs
//! along v. That is linear interpolation between bins, in exact integers.

use fearless_simd::prelude::*;

use super::channels::{BLOCK, HALO, samplers};
use super::pyramid::Pyramid;
use super::resample::MAX_SAMPLES;
use super::{Area, CHANNELS, Cell, Level};
use crate::parallel::Line;

/// Added to the sum of those magnitudes, so that noise in flat regions stays small.
pub(crate) const QUIET: u32 = 2500;
/// Divided by that sum, it scales a gradient as strong as its surroundings to 256 << 16.
pub(crate) const GAIN: u32 = 400 << 16;

/// A cell whose strongest orientation is weaker than this has no dominant one.
pub(crate) const FLAT: u8 = 40;

const MAGNITUDE: usize = 3;
const RING: usize = 2 * HALO as usize + 1;

/// One channel along a row of a block, with room for shifted loads.
type Plane = Line<[u16; BLOCK + 32]>;
type Pixels = Line<[u8; MAX_SAMPLES]>;

#[inline(always)]
pub(super) fn compute_block<S: Simd>(
    simd: S,
    pyramid: &Pyramid,
    level: Level,
    block: Area,
    out: &mut [Cell],
    stride: usize,
) {
    let padded = block.grown(HALO);
    let columns = padded.w as usize;
    let (mut luma, mut chroma) = samplers(pyramid, level, padded);
    let blank: Plane = Line([0; _]);
    let mut pixels: [Pixels; 4] = [Line([0; _]); 4];
    let mut colours: Pixels = Line([0; _]);
    let mut raw = [blank; CHANNELS];
    // Recent rows, summed across: the channels by [1 2 1], and after them the magnitude over the whole halo.
    let mut ring = [[blank; CHANNELS + 1]; RING];
    for (line, row) in (2 * padded.y - 1..).zip(&mut pixels[..2]) {
        luma.row(simd, 0, line, &mut row.0);
    }
    for (row, y) in (padded.y..padded.bottom()).enumerate() {
        for line in 2..4 {
            luma.row(simd, 0, 2 * y - 1 + line as i32, &mut pixels[(2 * row + line) % 4].0);
        }
        for (plane, raw) in (1..).zip(&mut raw[1..3]) {
            chroma.row(simd, plane, y, &mut colours.0);
            for (out, &colour) in raw.0[..BLOCK].iter_mut().zip(&colours.0) {
                *out = 4 * u16::from(colour);
            }
        }
        gradients(simd, [0, 1, 2, 3].map(|line| &pixels[(2 * row + line) % 4]), columns, &mut raw);
        sum_across(simd, &raw, block.w as usize, &mut ring[row % RING]);
        if let Some(done) = row.checked_sub(RING - 1) {
            finish(simd, &ring, done + HALO as usize, &mut out[done * stride..][..block.w as usize]);
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, plane: &Plane, at: usize) -> S::u16s {
    S::u16s::from_slice(simd, &plane.0[at..][..S::u16s::LEN])
}

#[inline(always)]
fn store<S: Simd>(values: S::u16s, plane: &mut Plane, at: usize) {
    values.store_slice(&mut plane.0[at..][..S::u16s::LEN]);
}

/// The four pixels of a row that lie under and beside each cell.
#[inline(always)]
fn spread<S: Simd>(simd: S, row: &Pixels, at: usize) -> [S::i16s; 4] {
    let left: S::u16s = S::u8s::from_slice(simd, &row.0[2 * at..][..S::u8s::LEN]).bitcast();
    let right: S::u16s = S::u8s::from_slice(simd, &row.0[2 * at + 2..][..S::u8s::LEN]).bitcast();
    [(left & 255).bitcast(), (left >> 8).bitcast(), (right & 255).bitcast(), (right >> 8).bitcast()]
}

/// Luma and the gradient channels of a row of cells, as sums over their four pixels.
#[inline(always)]
fn gradients<S: Simd>(simd: S, rows: [&Pixels; 4], columns: usize, raw: &mut [Plane; CHANNELS]) {
    for at in (0..BLOCK).step_by(S::u16s::LEN).take_while(|&at| at < columns) {
        let p = [
            spread(simd, rows[0], at),
            spread(simd, rows[1], at),
            spread(simd, rows[2], at),
            spread(simd, rows[3], at),
        ];
        let zero = S::i16s::splat(simd, 0);
        let mut a = [zero; 8];
        let mut sum_x = zero;
        let mut sum_y = zero;
        for (x, y) in [(1, 1), (2, 1), (1, 2), (2, 2)] {
            let gx = p[y][x + 1] - p[y][x - 1];
            let gy = p[y + 1][x] - p[y - 1][x];
            let rising = gx + gy;
            let falling = gy - gx;
            let along = [gx, rising + gx, rising, rising + gy, gy, falling + gy, falling, falling - gx];
            for direction in 0..8 {
                a[direction] += along[direction].abs();
            }
            sum_x += gx;
            sum_y += gy;
        }
        let rising = a[1] + a[3] - a[2] * 3;
        let falling = a[5] + a[7] - a[6] * 3;
        let bins = [
            (a[1] + a[7] - (a[0] << 2)) >> 1,
            a[0] + a[2] - a[1],
            (rising * 3) >> 2,
            a[2] + a[4] - a[3],
            (a[3] + a[5] - (a[4] << 2)) >> 1,
            a[4] + a[6] - a[5],
            (falling * 3) >> 2,
            a[6] + a[0] - a[7],
        ];
        let signed = [(a[0] + sum_x) >> 1, (a[0] - sum_x) >> 1, (a[4] + sum_y) >> 1, (a[4] - sum_y) >> 1];
        let mut magnitude = zero;
        for bin in 0..8 {
            magnitude += bins[bin];
            store::<S>(bins[bin].bitcast(), &mut raw[8 + bin], at);
        }
        for sign in 0..4 {
            store::<S>(signed[sign].bitcast(), &mut raw[4 + sign], at);
        }
        store::<S>(magnitude.bitcast(), &mut raw[MAGNITUDE], at);
        store::<S>((p[1][1] + p[1][2] + p[2][1] + p[2][2]).bitcast(), &mut raw[0], at);
    }
}

#[inline(always)]
fn sum_across<S: Simd>(simd: S, raw: &[Plane; CHANNELS], width: usize, sums: &mut [Plane; CHANNELS + 1]) {
    for at in (0..BLOCK).step_by(S::u16s::LEN).take_while(|&at| at < width) {
        let centre = at + HALO as usize;
        for (raw, sum) in raw.iter().zip(sums.iter_mut()) {
            let middle = load(simd, raw, centre);
            store::<S>(load(simd, raw, centre - 1) + middle + middle + load(simd, raw, centre + 1), sum, at);
        }
        let mut around = load(simd, &raw[MAGNITUDE], at);
        for shift in 1..RING {
            around += load(simd, &raw[MAGNITUDE], at + shift);
        }
        store::<S>(around, &mut sums[CHANNELS], at);
    }
}

/// Sums down, normalises, and interleaves the channels of the row at `centre` of the ring.
#[inline(always)]
fn finish<S: Simd>(simd: S, ring: &[[Plane; CHANNELS + 1]; RING], centre: usize, out: &mut [Cell]) {
    let rows = [&ring[(centre - 1) % RING], &ring[centre % RING], &ring[(centre + 1) % RING]];
    let lanes = S::u16s::LEN;
    for (at, out) in (0..BLOCK).step_by(lanes).zip(out.chunks_mut(lanes)) {
        let mut around = S::u16s::splat(simd, QUIET as u16);
        for row in ring {
            around += load(simd, &row[CHANNELS], at);
        }
        let (low, high) = around.widen();
        let gain = gain_of(simd, low).relaxed_narrow(gain_of(simd, high));
        // Written out, since in a loop the compiler widens the gain and no longer multiplies it in one instruction.
        let mut pairs = [
            pair(simd, rows, 0, at, gain),
            pair(simd, rows, 2, at, gain),
            pair(simd, rows, 4, at, gain),
            pair(simd, rows, 6, at, gain),
            pair(simd, rows, 8, at, gain),
            pair(simd, rows, 10, at, gain),
            pair(simd, rows, 12, at, gain),
            pair(simd, rows, 14, at, gain),
        ];
        // Three perfect shuffles turn eight vectors of channel pairs into whole cells.
        for _ in 0..3 {
            let before = pairs;
            for pair in 0..4 {
                (pairs[2 * pair], pairs[2 * pair + 1]) = before[pair].interleave(before[pair + 4]);
            }
        }
        if out.len() == lanes {
            store_cells::<S>(pairs, out);
        } else {
            let mut spare = [[0; CHANNELS]; 32];
            store_cells::<S>(pairs, &mut spare[..lanes]);
            out.copy_from_slice(&spare[..out.len()]);
        }
    }
}

#[inline(always)]
fn store_cells<S: Simd>(vectors: [S::u16s; CHANNELS / 2], out: &mut [Cell]) {
    for (vector, bytes) in vectors.iter().zip(out.as_flattened_mut().chunks_exact_mut(S::u8s::LEN)) {
        vector.to_bytes().store_slice(bytes);
    }
}

/// Channel `first` in each lane's low byte, and the next in its high byte.
#[inline(always)]
fn pair<S: Simd>(simd: S, rows: [&[Plane; CHANNELS + 1]; 3], first: usize, at: usize, gain: S::u16s) -> S::u16s {
    channel(simd, rows, first, at, gain) | (channel(simd, rows, first + 1, at, gain) << 8)
}

/// `GAIN / around`, rounded down to a multiple of four. IEEE division gives just that, as a test shows.
#[inline(always)]
fn gain_of<S: Simd>(simd: S, around: S::u32s) -> S::u32s {
    let around: S::f32s = around.bitcast::<S::i32s>().to_float();
    (S::f32s::splat(simd, (GAIN / 4) as f32) / around).to_int::<S::i32s>().bitcast::<S::u32s>() << 2
}

#[inline(always)]
fn channel<S: Simd>(simd: S, rows: [&[Plane; CHANNELS + 1]; 3], channel: usize, at: usize, gain: S::u16s) -> S::u16s {
    let middle = load(simd, &rows[1][channel], at);
    let smooth = load(simd, &rows[0][channel], at) + middle + middle + load(simd, &rows[2][channel], at);
    if channel < MAGNITUDE {
        return smooth >> 6;
    }
    let mut x = smooth;
    for (x, gain) in x.as_mut_slice().iter_mut().zip(gain.as_slice()) {
        *x = ((u32::from(*x) * u32::from(*gain)) >> 16) as u16;
    }
    // Four lines and a ceiling stand in for 8·√x.
    (x + x).min((x >> 1) + 32).min((x >> 2) + 64).min((x >> 3) + 128).min(255)
}

/// Replaces a cell's luma with a bit for each of its dominant orientations.
#[inline(always)]
pub(super) fn mark_dominant(cell: &mut Cell) {
    let strongest = cell[8..].iter().copied().fold(0, u8::max);
    let bit = |bin: usize| u8::from(strongest >= FLAT && cell[8 + bin] >= strongest - strongest / 8) << bin;
    cell[0] = (0..8).map(bit).sum();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn float_division_gives_the_integer_gain() {
        for around in QUIET..=u32::from(u16::MAX) {
            assert_eq!(((GAIN / 4) as f32 / around as f32) as u32, GAIN / 4 / around);
        }
    }
}
