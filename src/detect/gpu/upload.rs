//! Copies a frame into memory that the device reads. One core cannot fill a card's bus, so a few share a large frame.

use std::sync::{Mutex, OnceLock};

use wgpu::WriteOnly;

use crate::Options;
use crate::detect::options::cores;

/// The most threads that copy. More gain nothing over PCIe 5.
const MOST_THREADS: usize = 4;
/// A smaller frame is copied before another thread has woken.
const SHARED_FROM_BYTES: usize = 2 << 20;
/// What a thread takes at a time: little enough that one that wakes late still gets some.
const PIECE_BYTES: usize = 256 << 10;

pub(super) struct Uploader {
    /// Threads beside the caller's.
    helpers: usize,
    /// Its own, since a copy must not wait behind other work. It starts with the first large frame.
    pool: OnceLock<Option<rayon::ThreadPool>>,
}

impl Uploader {
    pub fn new(options: &Options) -> Self {
        let threads = options.threads.unwrap_or(usize::MAX).min(cores());
        Self { helpers: threads.clamp(1, MOST_THREADS) - 1, pool: OnceLock::new() }
    }

    /// Writes `runs` one after another.
    pub fn copy<'a>(&self, runs: impl Iterator<Item = &'a [u8]> + Send, mut target: WriteOnly<[u8]>) {
        let pool = self.pool_for(target.len());
        let pieces = runs.flat_map(|run| run.chunks(PIECE_BYTES));
        let pieces =
            Mutex::new(pieces.map(move |piece| (piece, target.split_off(..piece.len()).expect("there is room"))));
        let next = || pieces.lock().expect("no holder panics").next();
        let work = || {
            while let Some((piece, mut target)) = next() {
                target.copy_from_slice(piece);
            }
        };
        let Some(pool) = pool else { return work() };
        pool.in_place_scope(|scope| {
            for _ in 0..self.helpers {
                scope.spawn(|_| work());
            }
            work();
        });
    }

    fn pool_for(&self, bytes: usize) -> Option<&rayon::ThreadPool> {
        // A worker of another pool would take up that pool's jobs while it waits, and they may need a lock that it holds.
        if bytes < SHARED_FROM_BYTES || self.helpers == 0 || rayon::current_thread_index().is_some() {
            return None;
        }
        self.pool.get_or_init(|| rayon::ThreadPoolBuilder::new().num_threads(self.helpers).build().ok()).as_ref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_of_any_length_arrive_in_order_with_any_number_of_threads() {
        let bytes = Vec::from_iter((0..2 * SHARED_FROM_BYTES + 5).map(|index| (index % 251) as u8));
        for (helpers, run) in [(0, 1000), (3, 1000), (3, 3 * PIECE_BYTES + 1)] {
            let mut copied = vec![0; bytes.len()];
            Uploader { helpers, pool: OnceLock::new() }.copy(bytes.chunks(run), WriteOnly::from_mut(&mut copied[..]));
            assert!(copied == bytes);
        }
    }
}
