//! Boosted trees that read a feature window.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::{Orientation, Split};
use crate::features::window::Window;

pub(crate) const DEPTH: usize = 5;
pub(crate) const LEAVES: usize = 1 << DEPTH;
/// Trees between the verifier's chances to exit, and lanes in a GPU workgroup.
pub(crate) const BLOCK: usize = 64;
/// Leaf values are in units of 1 / `ONE`.
pub(crate) const ONE: i32 = 1 << 12;
/// Trees walked side by side, so that their loads overlap. A head holds a multiple of this.
pub(crate) const ABREAST: usize = 8;

/// The outputs of a head that moves a box: its four edges; then its turn, if it is oriented; then, for the refining
/// head of a model that learned headings, the cosine and sine of the object's heading in the box's own frame.
pub(crate) const EDGE_OUTPUTS: usize = 4;
pub(crate) const TURN_OUTPUTS: usize = 5;
pub(crate) const HEADING_OUTPUTS: usize = 7;
/// Room for the sums of the last two heads of any model.
pub(crate) const MAX_SUMS: usize = HEADING_OUTPUTS.next_multiple_of(4) + super::MAX_CLASSES;

/// A complete tree. The root is at 1, and the children of `n` at `2n` and `2n + 1`.
pub(crate) type Splits = [Split; LEAVES];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Head {
    pub outputs: usize,
    pub trees: Vec<Splits>,
    /// By tree, then leaf, then output.
    pub values: Vec<i16>,
}

impl Head {
    pub fn new(outputs: usize) -> Self {
        Self { outputs, ..Self::default() }
    }

    /// Adds the outputs of `trees` for `window` to `sums`.
    #[inline(always)]
    pub fn add(&self, trees: std::ops::Range<usize>, window: &Window, sums: &mut [i32]) {
        let bytes = window.as_flattened();
        let outputs = sums.len();
        // SAFETY: a split of a head reads inside the window. Training makes it so, and `check` refuses a file otherwise.
        let value = |place: usize| unsafe { *bytes.get_unchecked(place) };
        let values = &self.values[trees.start * LEAVES * outputs..];
        let groups = self.trees[trees].as_chunks::<ABREAST>().0;
        // If it knew these, the compiler would walk one tree after another, and turn a shift into four instructions.
        let (depth, sign) = std::hint::black_box((DEPTH, isize::BITS - 1));
        for (group, values) in groups.iter().zip(values.chunks_exact(ABREAST * LEAVES * outputs)) {
            let mut at = [1usize; ABREAST];
            for _ in 0..depth {
                for (tree, at) in at.iter_mut().enumerate() {
                    // SAFETY: `at` reaches `LEAVES` only with the last step.
                    let split = unsafe { &*group.as_flattened().as_ptr().add(*at).add(tree * LEAVES) };
                    *at = (2 * *at + 1).wrapping_add_signed(split.margin(value) >> sign);
                }
            }
            for (tree, at) in at.into_iter().enumerate() {
                for (sum, value) in sums.iter_mut().zip(&values[(tree * LEAVES + at % LEAVES) * outputs..][..outputs]) {
                    *sum += i32::from(*value);
                }
            }
        }
    }
}

/// A head's sums as moves of a box's edges, in 1 / [`ONE`] of its width or height. None goes past the middle.
#[inline(always)]
pub(crate) fn limit_moves(sums: [i32; 4]) -> [i32; 4] {
    sums.map(|sum| sum.clamp(-ONE / 2, ONE / 2))
}

/// Radians that a box turns for an output of one. The same output then moves the ends of a thin box and of a square one
/// by a like share of the window, and costs a like overlap.
pub(crate) fn turn_scale([w, h]: [f32; 2]) -> f32 {
    4.0 * w.min(h) / (w + h)
}

/// A few trees that take a rough look at a bare peak, and spare the heads one that is plainly no object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Gate {
    pub head: Head,
    /// The least sum that passes.
    pub least: i32,
}

/// The heads, in the order that they run. One with no trees changes nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Heads {
    pub gate: Option<Gate>,
    /// Moves a proposal's edges onto the object.
    pub regress: Head,
    /// Gives the log odds that the moved box holds an object.
    pub verify: Head,
    /// After each block of the verifier, the least sum that goes on.
    pub keep_above: Vec<i32>,
    /// Moves the edges of a verified box.
    pub refine: Head,
    /// Gives the log odds of each class, at each angle, against the background.
    pub name: Head,
}

impl Heads {
    pub fn empty(names: usize, orientation: Orientation) -> Self {
        let (regress, refine) = match orientation {
            Orientation::Upright => (EDGE_OUTPUTS, EDGE_OUTPUTS),
            Orientation::HalfTurn => (TURN_OUTPUTS, TURN_OUTPUTS),
            Orientation::FullTurn => (TURN_OUTPUTS, HEADING_OUTPUTS),
        };
        Self {
            gate: None,
            regress: Head::new(regress),
            verify: Head::new(1),
            keep_above: Vec::new(),
            refine: Head::new(refine),
            name: Head::new(names),
        }
    }

    /// The sums that come before the naming head's: the refining head's, padded to whole runs of four.
    #[inline(always)]
    pub fn move_sums(&self) -> usize {
        self.refine.outputs.next_multiple_of(4)
    }
}

/// One of the [`Heads`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum HeadKind {
    Regress,
    Verify,
    Refine,
    Name,
}

impl HeadKind {
    pub const ALL: [Self; 4] = [Self::Regress, Self::Verify, Self::Refine, Self::Name];

    pub fn name(self) -> &'static str {
        match self {
            Self::Regress => "regress",
            Self::Verify => "verify",
            Self::Refine => "refine",
            Self::Name => "name",
        }
    }
}

/// Something for each head.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PerHead<T> {
    pub regress: T,
    pub verify: T,
    pub refine: T,
    pub name: T,
}

macro_rules! index_by_kind {
    (<$($parameter:ident)?> $holder:ty => $item:ty) => {
        impl<$($parameter)?> Index<HeadKind> for $holder {
            type Output = $item;

            fn index(&self, kind: HeadKind) -> &$item {
                match kind {
                    HeadKind::Regress => &self.regress,
                    HeadKind::Verify => &self.verify,
                    HeadKind::Refine => &self.refine,
                    HeadKind::Name => &self.name,
                }
            }
        }

        impl<$($parameter)?> IndexMut<HeadKind> for $holder {
            fn index_mut(&mut self, kind: HeadKind) -> &mut $item {
                match kind {
                    HeadKind::Regress => &mut self.regress,
                    HeadKind::Verify => &mut self.verify,
                    HeadKind::Refine => &mut self.refine,
                    HeadKind::Name => &mut self.name,
                }
            }
        }
    };
}

index_by_kind!(<> Heads => Head);
index_by_kind!(<T> PerHead<T> => T);
