//! Chooses the splits of one boosted tree, from a sample of rows and a few pairs of cells.

use fearless_simd::Simd;
use rand::RngExt;
use rayon::prelude::*;

use super::histogram::{Binning, Cut, Gains, Histogram, Slots, Sums, THRESHOLDS, differences, explained};
use super::windows::Windows;
use crate::features::window::{FACTS, GRIDS, ZERO};
use crate::model::Split;
use crate::model::head::{DEPTH, LEAVES, Splits};
use crate::parallel::vectorised;
use crate::train::random::Rng;

/// Nodes in the last layer of splits.
const WIDEST: usize = LEAVES / 2;
/// The share of trials that test the box's votes, size and shape. They are one cell, so a few trials cover them.
const FACT_TRIALS: f32 = 0.02;
/// Up to these shares test the finest grid, then the middle one; the rest the coarsest. Fine cells fit edges, and
/// coarse ones bear a box that is a little off.
const UP_TO_FINE: f32 = 0.45;
const UP_TO_MIDDLE: f32 = 0.85;
/// Up to these shares compare a cell with a neighbour, then with any other; the rest take one cell alone.
const UP_TO_NEIGHBOURS: f32 = 0.35;
const UP_TO_PAIRS: f32 = 0.7;
/// The cells along each axis that a neighbour may be away.
const NEIGHBOURHOOD: usize = 2;
/// Rows whose responses set the range of a trial's thresholds. So few leave out the tails, where a cut gains little.
const BINNING_ROWS: usize = 16;
/// A node with fewer sampled rows is not split: its best cut would be noise.
const MIN_NODE_ROWS: usize = 8;
/// The least hessian of a leaf, as a share of L2. A lighter one would be shrunk to nothing.
const MIN_LEAF_HESSIAN: f32 = 0.25;

/// One pair of cells, and what it offers each node of the current layer.
struct Trial {
    cells: [usize; 2],
    binning: Binning,
    /// For each sampled row.
    slots: Vec<Slots>,
    /// A node's place here is its path from the root, first turn in the lowest bit. A left child thus
    /// inherits its parent's histogram.
    histograms: Vec<Histogram>,
    cuts: [Cut; WIDEST],
}

/// Memory that is used again for every tree.
pub(crate) struct Grower {
    trials: Vec<Trial>,
    /// The sampled rows of each node, by its path.
    members: [Vec<u32>; WIDEST],
}

/// Two cells whose difference is worth testing: one alone, two neighbours, or two anywhere in the same grid.
fn random_cells(rng: &mut Rng) -> [usize; 2] {
    let draw = rng.random::<f32>();
    if draw < FACT_TRIALS {
        return [FACTS, ZERO];
    }
    let (first, side) = GRIDS[usize::from(draw > UP_TO_FINE) + usize::from(draw > UP_TO_MIDDLE)];
    // The middle of the window, where the object is, is tried more often than its rim.
    let mut place =
        || if rng.random() { rng.random_range(0..side) } else { rng.random_range(side / 8..side - side / 8) };
    let a = [place(), place()];
    let anywhere = [place(), place()];
    let index = |[x, y]: [usize; 2]| first + y * side + x;
    let kind = rng.random::<f32>();
    let b = if kind < UP_TO_NEIGHBOURS {
        a.map(|at| (at + rng.random_range(0..2 * NEIGHBOURHOOD + 1)).saturating_sub(NEIGHBOURHOOD).min(side - 1))
    } else {
        anywhere
    };
    [index(a), if kind > UP_TO_PAIRS || a == b { ZERO } else { index(b) }]
}

impl Grower {
    pub fn new(pairs: usize) -> Self {
        let trial = |_| Trial {
            cells: [0; 2],
            binning: Binning::default(),
            slots: Vec::new(),
            histograms: vec![Histogram::EMPTY; WIDEST],
            cuts: [Cut::NONE; _],
        };
        Self { trials: (0..pairs).map(trial).collect(), members: Default::default() }
    }

    /// `sums` has an entry for each of `rows`.
    pub fn grow(&mut self, windows: &Windows, rows: &[u32], sums: &[Sums], l2: f32, rng: &mut Rng) -> Splits {
        let mut splits = [Split::NEVER; LEAVES];
        if rows.is_empty() {
            return splits;
        }
        for trial in &mut self.trials {
            trial.cells = random_cells(rng);
            let examples = (0..BINNING_ROWS).map(|_| rows[rng.random_range(0..rows.len())]);
            let [a, b] = trial.cells;
            trial.binning = vectorised!(simd => {
                Binning::new(THRESHOLDS, examples.map(|row| differences(simd, windows.cell(row, a), windows.cell(row, b))))
            });
        }
        self.members[0].clear();
        self.members[0].extend(0..rows.len() as u32);
        for depth in 0..DEPTH {
            let members = &self.members[..1 << depth];
            self.trials.par_iter_mut().for_each(|trial| {
                vectorised!(simd => {
                    if depth == 0 {
                        trial.gather(simd, windows, rows);
                    }
                    trial.search(simd, members, sums, l2);
                });
            });
            for path in 0..1usize << depth {
                let best = self.trials.iter().max_by(|a, b| a.cuts[path].gain.total_cmp(&b.cuts[path].gain));
                let (trial, cut) = best.map(|trial| (trial, trial.cuts[path])).expect("there is a trial");
                if cut.gain > 0.0 {
                    splits[1 << depth | path.reverse_bits().rotate_left(depth as u32)] =
                        Split::between(trial.cells, cut.channel(), trial.binning.threshold(cut));
                }
                if let Ok([left, right]) = self.members.get_disjoint_mut([path, path + (1 << depth)]) {
                    divide(left, right, |member| cut.goes_right(&trial.slots[member as usize]));
                }
            }
        }
        splits
    }
}

/// Moves some of `left` to `right`, without a branch that the processor would have to guess.
fn divide(left: &mut Vec<u32>, right: &mut Vec<u32>, goes_right: impl Fn(u32) -> bool) {
    right.resize(left.len(), 0);
    let mut moved = 0;
    for index in 0..left.len() {
        let member = left[index];
        left[index - moved] = member;
        right[moved] = member;
        moved += usize::from(goes_right(member));
    }
    left.truncate(left.len() - moved);
    right.truncate(moved);
}

impl Trial {
    #[inline(always)]
    fn gather<S: Simd>(&mut self, simd: S, windows: &Windows, rows: &[u32]) {
        let [a, b] = self.cells;
        self.slots.resize(rows.len(), Slots::default());
        for (slots, &row) in self.slots.iter_mut().zip(rows) {
            let other = if b == ZERO { &[0; _] } else { windows.cell(row, b) };
            *slots = self.binning.slots(simd, differences(simd, windows.cell(row, a), other));
        }
    }

    /// Of two siblings only the smaller is counted: the other is what it leaves of their parent.
    #[inline(always)]
    fn search<S: Simd>(&mut self, simd: S, members: &[Vec<u32>], sums: &[Sums], l2: f32) {
        let half = members.len() / 2;
        for right in half..members.len() {
            let left = right - half;
            let smaller = if members[left].len() < members[right].len() { left } else { right };
            let counted = &mut self.histograms[right];
            *counted = Histogram::EMPTY;
            for &member in &members[smaller] {
                counted.add(simd, &self.slots[member as usize], &sums[member as usize]);
            }
            if let Ok([parent, counted]) = self.histograms.get_disjoint_mut([left, right]) {
                parent.subtract(counted);
                if smaller == left {
                    std::mem::swap(parent, counted);
                }
            }
        }
        for ((cut, histogram), members) in self.cuts.iter_mut().zip(&self.histograms).zip(members) {
            *cut = if members.len() < MIN_NODE_ROWS {
                Cut::NONE
            } else {
                let mut gains = Gains::less([0.0; _]);
                gains.add(histogram, MIN_LEAF_HESSIAN * l2, |sums| explained(sums, l2));
                gains.best()
            };
        }
    }
}
