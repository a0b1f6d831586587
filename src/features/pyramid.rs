//! Octaves: the frame in Y, U and V, halved again and again by 2×2 means.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use super::Level;
use crate::Frame;
use crate::parallel::{Threads, vectorised};

/// Rows of an octave that one task makes.
const ROWS_A_TASK: usize = 32;
/// A smaller octave is made in less time than it takes to wake another thread.
const LEAST_SHARED_BYTES: usize = 100_000;
/// Spare bytes after the last row, so that a vector load may run past its end.
const SLACK: usize = 512;

/// One octave. Each row holds its Y samples, then U, then V; octave 0 has Y alone.
#[derive(Default)]
pub(crate) struct Octave {
    pub width: usize,
    pub height: usize,
    planes: usize,
    bytes: Vec<u8>,
}

impl Octave {
    /// The samples of `plane` from the start of row `y` onwards.
    #[inline(always)]
    pub fn row(&self, plane: usize, y: usize) -> &[u8] {
        &self.bytes[(y * self.planes + plane) * self.width..]
    }

    /// Sizes the octave and has `make` fill each run of rows, given the first one's number.
    fn fill(
        &mut self,
        [width, height]: [usize; 2],
        planes: usize,
        threads: Threads,
        make: impl Fn(usize, &mut [u8]) + Sync,
    ) {
        self.width = width;
        self.height = height;
        self.planes = planes;
        let row = width * planes;
        self.bytes.resize(row * height + SLACK, 0);
        let threads = if row * height < LEAST_SHARED_BYTES { Threads::One } else { threads };
        threads.chunks(&mut self.bytes[..row * height], row * ROWS_A_TASK, |task, rows| make(task * ROWS_A_TASK, rows));
    }
}

/// The size of a frame's octave.
pub(crate) fn octave_size(frame: [u32; 2], octave: usize) -> [usize; 2] {
    frame.map(|side| (side as usize).div_ceil(1 << octave))
}

/// The octaves that a pyramid for these levels holds.
pub(crate) fn built(levels: &RangeInclusive<Level>) -> RangeInclusive<usize> {
    levels.start().octave().min(1)..=levels.end().octave() + 1
}

/// The octaves of one frame. Its memory is used again for the next.
#[derive(Default)]
pub(crate) struct Pyramid {
    pub size: [u32; 2],
    pub octaves: Vec<Octave>,
}

#[derive(Default)]
struct Scratch {
    converted: Vec<[u8; 3]>,
    planar: Vec<u8>,
}

thread_local!(static SCRATCH: RefCell<Scratch> = RefCell::default());

impl Pyramid {
    /// Builds the octaves that `levels` are sampled from.
    pub fn build(&mut self, frame: &Frame, levels: &RangeInclusive<Level>, threads: Threads) {
        self.size = [frame.width(), frame.height()];
        let (first, last) = built(levels).into_inner();
        if self.octaves.len() <= last {
            self.octaves.resize_with(last + 1, Octave::default);
        }
        if first == 0 {
            self.octaves[0].fill(octave_size(self.size, 0), 1, threads, |first, rows| {
                SCRATCH.with_borrow_mut(|scratch| vectorised!(_ => luma_rows(frame, first, rows, scratch)));
            });
        }
        self.octaves[1].fill(octave_size(self.size, 1), 3, threads, |first, rows| {
            SCRATCH.with_borrow_mut(|scratch| vectorised!(_ => halve_frame(frame, first, rows, scratch)));
        });
        for octave in 2..=last {
            let (finer, rest) = self.octaves.split_at_mut(octave);
            rest[0].fill(octave_size(self.size, octave), 3, threads, |first, rows| {
                vectorised!(_ => halve_octave(&finer[octave - 1], first, rows));
            });
        }
    }
}

#[inline(always)]
pub(crate) fn luma(r: u8, g: u8, b: u8) -> u8 {
    ((77 * u16::from(r) + 150 * u16::from(g) + 29 * u16::from(b) + 128) >> 8) as u8
}

#[inline(always)]
fn luma_rows(frame: &Frame, first: usize, rows: &mut [u8], scratch: &mut Scratch) {
    for (y, row) in rows.chunks_exact_mut(frame.width() as usize).enumerate() {
        for (out, &[r, g, b]) in row.iter_mut().zip(frame.rgb_row(first + y, &mut scratch.converted)) {
            *out = luma(r, g, b);
        }
    }
}

#[inline(always)]
fn thirds(row: &mut [u8]) -> [&mut [u8]; 3] {
    let (first, rest) = row.split_at_mut(row.len() / 3);
    let (second, third) = rest.split_at_mut(first.len());
    [first, second, third]
}

/// Octave 1: means are taken in RGB, then converted.
#[inline(always)]
fn halve_frame(frame: &Frame, first: usize, rows: &mut [u8], scratch: &mut Scratch) {
    let width = frame.width() as usize;
    let height = frame.height() as usize;
    scratch.planar.resize(6 * width, 0);
    for (y, row) in rows.chunks_exact_mut(3 * width.div_ceil(2)).enumerate() {
        for (line, planar) in scratch.planar.chunks_exact_mut(3 * width).enumerate() {
            let pixels = frame.rgb_row((2 * (first + y) + line).min(height - 1), &mut scratch.converted);
            let [r, g, b] = thirds(planar);
            for (((r, g), b), pixel) in r.iter_mut().zip(g).zip(b).zip(pixels) {
                [*r, *g, *b] = *pixel;
            }
        }
        let mut planes = thirds(row);
        for (plane, out) in planes.iter_mut().enumerate() {
            halve_row(&scratch.planar[plane * width..][..width], &scratch.planar[(3 + plane) * width..][..width], out);
        }
        let [y, u, v] = planes;
        for ((y, u), v) in y.iter_mut().zip(u).zip(v) {
            let r = *y;
            let g = *u;
            let b = *v;
            *y = luma(r, g, b);
            *u = ((256 + u16::from(b) - u16::from(*y)) >> 1) as u8;
            *v = ((256 + u16::from(r) - u16::from(*y)) >> 1) as u8;
        }
    }
}

#[inline(always)]
fn halve_octave(finer: &Octave, first: usize, rows: &mut [u8]) {
    for (index, out) in rows.chunks_exact_mut(finer.width.div_ceil(2)).enumerate() {
        let plane = index % 3;
        let y = 2 * (first + index / 3);
        let row = |y: usize| &finer.row(plane, y.min(finer.height - 1))[..finer.width];
        halve_row(row(y), row(y + 1), out);
    }
}

/// The rounded mean of each 2×2 block. An odd last column counts twice.
#[inline(always)]
fn halve_row(top: &[u8], bottom: &[u8], out: &mut [u8]) {
    let mean = |top: [u8; 2], bottom: [u8; 2]| {
        let top = u16::from_le_bytes(top);
        let bottom = u16::from_le_bytes(bottom);
        (((top & 255) + (top >> 8) + (bottom & 255) + (bottom >> 8) + 2) >> 2) as u8
    };
    let (top, top_rest) = top.as_chunks();
    let (bottom, bottom_rest) = bottom.as_chunks();
    for ((out, top), bottom) in out.iter_mut().zip(top).zip(bottom) {
        *out = mean(*top, *bottom);
    }
    if let (&[a], &[b]) = (top_rest, bottom_rest) {
        out[top.len()] = mean([a; 2], [b; 2]);
    }
}
