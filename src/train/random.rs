//! Seeds that don't depend on the order in which threads run.

use rand::{RngExt, SeedableRng};

pub(crate) type Rng = rand_pcg::Pcg64Mcg;

/// A point in a tree of seeds. Each piece of parallel work takes its own branch.
#[derive(Clone, Copy)]
pub(crate) struct Seed(pub u64);

impl Seed {
    pub fn nth(self, branch: usize) -> Self {
        let mixed = self.rng().random::<u64>().wrapping_add(branch as u64);
        Self(Self(mixed).rng().random())
    }

    pub fn of(self, name: &str) -> Self {
        self.nth(crc32fast::hash(name.as_bytes()) as usize)
    }

    pub fn rng(self) -> Rng {
        Rng::seed_from_u64(self.0)
    }
}

/// A factor between 2^`least` and 2^`most`, even in its logarithm.
pub(crate) fn octaves(rng: &mut Rng, least: f32, most: f32) -> f32 {
    (least + (most - least) * rng.random::<f32>()).exp2()
}

/// Keeps at most `count` of `items`, chosen at random, and returns how many each survivor stands for.
pub(crate) fn subsample<T>(rng: &mut Rng, items: &mut Vec<T>, count: usize) -> f32 {
    let before = items.len();
    for index in 0..count.min(before) {
        items.swap(index, rng.random_range(index..before));
    }
    items.truncate(count);
    before as f32 / items.len().max(1) as f32
}
