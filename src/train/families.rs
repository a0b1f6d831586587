//! Random tests for the forest, drawn 16 at a time.

use std::array::from_fn;

use fearless_simd::Simd;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::histogram::{Responses, differences};
use super::methods::SplitKind;
use super::patches::Patch;
use super::random::Rng;
use crate::features::CHANNELS;
use crate::model::split::{PatchShape, Split, Term, Test, likeness};

/// Sixteen tests.
pub(super) enum Family {
    /// The difference of two cells, in each channel.
    Pair([usize; 2]),
    Sums(Box<[Test; CHANNELS]>),
    Templates(Box<[[u8; 16]; CHANNELS]>),
}

/// A box of at most `longest` cells a side in one bank, on the first channel.
fn random_box(rng: &mut Rng, shape: PatchShape, bank: usize, longest: usize) -> Term {
    let size = [(); 2].map(|()| rng.random_range(1..=longest));
    let [x, y] = size.map(|side| rng.random_range(0..=shape.side - side));
    Term { place: ((y * shape.banks + bank) << 8 | x << 4) as u16, size: size.map(|side| side as u8), weight: 1 }
}

impl Family {
    /// `objects` are some of the node's patches that lie on objects. Templates and upper thresholds come from them.
    pub fn random(kind: SplitKind, objects: &[Patch], rng: &mut Rng) -> Self {
        let (shape, example) = (objects[0].shape, |rng: &mut Rng| *objects.choose(rng).expect("there is an object"));
        let bank = rng.random_range(0..shape.banks);
        let longest = if matches!(kind, SplitKind::Pixel | SplitKind::Pair) { 1 } else { shape.side / 2 };
        let [a, b] = [(); 2].map(|()| random_box(rng, shape, bank, longest));
        let on = |term: Term, channel: usize, weight: i8| Term { place: term.place | channel as u16, weight, ..term };
        let none = Term::default();
        let in_each_channel = |terms: &dyn Fn(usize) -> [Term; 3]| {
            Self::Sums(Box::new(from_fn(|channel| Test::Sum { terms: terms(channel), below: i16::MAX })))
        };
        match kind {
            SplitKind::Pair => Self::Pair([a, b].map(|term| usize::from(term.place) >> 4)),
            SplitKind::Pixel => in_each_channel(&|channel| [on(a, channel, 1), none, none]),
            SplitKind::Boxes => in_each_channel(&|channel| [on(a, channel, 1), on(b, channel, -1), none]),
            SplitKind::Sum => Self::Sums(Box::new(from_fn(|_| {
                let terms = from_fn(|index| {
                    let (bank, weight) =
                        (rng.random_range(0..shape.banks), if index == 0 { 1 } else { rng.random_range(-1..=1) });
                    if weight == 0 {
                        none
                    } else {
                        on(random_box(rng, shape, bank, longest), rng.random_range(0..CHANNELS), weight)
                    }
                });
                let open = Test::Sum { terms, below: i16::MAX };
                let responses =
                    [(); 8].map(|()| example(rng)).map(|patch| open.response(shape, |place| patch.value(place)));
                Test::Sum { terms, below: responses.into_iter().fold(i16::MIN, i16::max) + 1 }
            }))),
            SplitKind::Template => Self::Templates(Box::new(from_fn(|_| {
                let patch = example(rng);
                shape.regions(|place| patch.value(place))
            }))),
        }
    }

    #[inline(always)]
    pub fn responses<S: Simd>(&self, simd: S, patch: Patch) -> Responses {
        let (value, mut responses) = (|place| patch.value(place), [0; CHANNELS]);
        match self {
            Self::Pair([a, b]) => responses = differences(simd, patch.cell(*a), patch.cell(*b)),
            Self::Sums(tests) => {
                for (response, test) in responses.iter_mut().zip(tests.iter()) {
                    *response = test.response(patch.shape, value);
                }
            }
            Self::Templates(templates) => {
                let regions = patch.shape.regions(value);
                for (response, template) in responses.iter_mut().zip(templates.iter()) {
                    *response = likeness(template, &regions);
                }
            }
        }
        responses
    }

    /// Each test's sum of squared weights.
    pub fn squared_weights(&self) -> [f32; CHANNELS] {
        let of = |test| match test {
            Test::Sum { terms, .. } => terms.iter().map(|term| f32::from(term.weight.pow(2))).sum(),
            Test::Template(_) => 0.0,
        };
        if let Self::Sums(tests) = self { tests.map(of) } else { [0.0; CHANNELS] }
    }

    /// One of the 16 with its threshold. If there is a test, the split gives it the index 0.
    pub fn member(&self, index: usize, threshold: i16) -> (Split, Option<Test>) {
        let first = Split { threshold, ..Split::NEVER };
        match self {
            Self::Pair(cells) => (Split::between(*cells, index, threshold), None),
            Self::Sums(tests) => (first, Some(tests[index])),
            Self::Templates(templates) => (first, Some(Test::Template(templates[index]))),
        }
    }
}
