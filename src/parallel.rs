//! Loops that use the current rayon pool, or stay on the calling thread.

use rayon::prelude::*;

/// Whether a loop may be shared out. Callers that already run a frame a thread stay serial.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Threads {
    #[default]
    One,
    Pool,
}

impl Threads {
    /// Calls `work` with the index and contents of each run of `size` items.
    pub fn chunks<T: Send>(self, items: &mut [T], size: usize, work: impl Fn(usize, &mut [T]) + Sync) {
        if self == Self::Pool && items.len() > size {
            items.par_chunks_mut(size).with_max_len(1).enumerate().for_each(|(index, chunk)| work(index, chunk));
        } else {
            for (index, chunk) in items.chunks_mut(size).enumerate() {
                work(index, chunk);
            }
        }
    }

    /// Calls `work` with the index of each item, and the item.
    pub fn each<T: Send>(self, items: &mut [T], work: impl Fn(usize, &mut T) + Sync) {
        self.chunks(items, 1, |index, chunk| work(index, &mut chunk[0]));
    }
}

/// Starts a value on a cache line, so that no vector in it straddles two.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Line<T>(pub T);

/// Runs `$body` compiled for the best vector instructions of this CPU. What it calls must be `#[inline(always)]`.
macro_rules! vectorised {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $body)
    };
}
pub(crate) use vectorised;
