//! Random tests for the forest, drawn 16 at a time.

use fearless_simd::Simd;
use rand::RngExt;

use super::patches::Patch;
use crate::features::CHANNELS;
use crate::model::split::{Split, Test};
use crate::train::boosting::histogram::{Responses, differences};
use crate::train::papers::splits::{OtherTests, random_box};
use crate::train::random::Rng;
use crate::train::settings::SplitKind;

/// Sixteen tests.
pub(crate) enum Candidates {
    /// The difference of two cells, in each channel.
    Pair([usize; 2]),
    Other(OtherTests),
}

impl Candidates {
    /// `objects` are some of the node's patches that lie on objects.
    pub fn random(kind: SplitKind, objects: &[Patch], rng: &mut Rng) -> Self {
        if kind != SplitKind::Pair {
            return Self::Other(OtherTests::random(kind, objects, rng));
        }
        let shape = objects[0].shape;
        let bank = rng.random_range(0..shape.banks);
        Self::Pair([(); 2].map(|()| usize::from(random_box(rng, shape, bank, 1).place) >> 4))
    }

    #[inline(always)]
    pub fn responses<S: Simd>(&self, simd: S, patch: Patch) -> Responses {
        match self {
            Self::Pair([a, b]) => differences(simd, patch.cell(*a), patch.cell(*b)),
            Self::Other(tests) => tests.responses(patch),
        }
    }

    /// Each test's sum of squared weights, if it has any.
    pub fn squared_weights(&self) -> [f32; CHANNELS] {
        match self {
            Self::Pair(_) => [0.0; CHANNELS],
            Self::Other(tests) => tests.squared_weights(),
        }
    }

    /// One of the 16 with its threshold. If there is a test, the split gives it the index 0.
    pub fn member(&self, index: usize, threshold: i16) -> (Split, Option<Test>) {
        match self {
            Self::Pair(cells) => (Split::between(*cells, index, threshold), None),
            Self::Other(tests) => (Split { threshold, ..Split::NEVER }, Some(tests.member(index))),
        }
    }
}
