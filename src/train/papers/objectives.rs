//! Terms of a split's objective that need no labels.

use rand::RngExt;

use crate::features::CHANNELS;
use crate::train::forest::criterion::Criterion;
use crate::train::forest::patches::Patch;
use crate::train::forest::search::{Goal, Trial, gaussian_sums};
use crate::train::random::Rng;

impl<'a> Trial<'a> {
    /// Equations 21 and 22. A patch's appearance is its mean in two random channels.
    pub fn add_unlabelled(&mut self, unlabelled: impl Iterator<Item = Patch<'a>>, weight: f32, rng: &mut Rng) {
        self.patches.extend(unlabelled);
        let channels = [(); 2].map(|()| rng.random_range(0..CHANNELS));
        let row = |(index, patch): (usize, &Patch)| {
            let sum = |channel: usize| patch.cells.iter().map(|cell| u32::from(cell[channel])).sum::<u32>();
            (index, gaussian_sums(1.0, channels.map(|channel| sum(channel) as f32 / patch.cells.len() as f32)))
        };
        let rows = self.patches.iter().enumerate().map(row).collect();
        self.goals.push(Goal { criterion: Criterion::Gaussian, scale: weight / self.patches.len() as f32, rows });
    }

    /// Equation 20. A patch belongs with the second of its own pair, and not with that of a pair far down the list.
    pub fn add_pairs(&mut self, pairs: impl Iterator<Item = [Patch<'a>; 2]>, weight: f32) {
        let first = self.patches.len();
        self.patches.extend(pairs.flatten());
        let count = (self.patches.len() - first) / 2;
        let mut rows = Vec::new();
        for pair in 0..count {
            for (other, sums) in [(pair, [0.0, 1.0, 0.0, 0.0]), ((pair + count / 2) % count, [0.0, 0.0, 1.0, 0.0])] {
                // The cuts that part them are those from the lower slot up to the higher.
                let lower = self.patches.len() + 2 * self.couples.len();
                rows.extend([(lower, sums), (lower + 1, sums.map(|sum: f32| -sum))]);
                self.couples.push([first + 2 * pair, first + 2 * other + 1]);
            }
        }
        self.goals.push(Goal { criterion: Criterion::Pairs, scale: weight / count as f32, rows });
    }
}
