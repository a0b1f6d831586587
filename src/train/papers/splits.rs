//! The papers' other tests for a node: one value, boxes, weighted sums and templates.

use std::array::from_fn;

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::features::CHANNELS;
use crate::model::split::{PatchShape, Term, Test, likeness};
use crate::train::boosting::histogram::Responses;
use crate::train::forest::patches::Patch;
use crate::train::random::Rng;
use crate::train::settings::SplitKind;

/// A sum's upper threshold lies above the responses of this many object patches, so that most objects are in its band.
const BAND_EXAMPLES: usize = 8;

/// Sixteen tests.
pub(crate) enum OtherTests {
    Sums(Box<[Test; CHANNELS]>),
    Templates(Box<[[u8; 16]; CHANNELS]>),
}

/// A box of at most `longest` cells a side in one bank, on the first channel.
pub(crate) fn random_box(rng: &mut Rng, shape: PatchShape, bank: usize, longest: usize) -> Term {
    let size = [(); 2].map(|()| rng.random_range(1..=longest));
    let [x, y] = size.map(|side| rng.random_range(0..=shape.side - side));
    Term { place: ((y * shape.banks + bank) << 8 | x << 4) as u16, size: size.map(|side| side as u8), weight: 1 }
}

fn on_channel(term: Term, channel: usize, weight: i8) -> Term {
    Term { place: term.place | channel as u16, weight, ..term }
}

fn any_of<'a>(objects: &[Patch<'a>], rng: &mut Rng) -> Patch<'a> {
    *objects.choose(rng).expect("there is an object")
}

/// Equation 14: up to three boxes of any channels, between two thresholds.
fn random_sum(objects: &[Patch], rng: &mut Rng) -> Test {
    let shape = objects[0].shape;
    let terms = from_fn(|index| {
        let bank = rng.random_range(0..shape.banks);
        match if index == 0 { 1 } else { rng.random_range(-1..=1) } {
            0 => Term::default(),
            weight => on_channel(random_box(rng, shape, bank, shape.side / 2), rng.random_range(0..CHANNELS), weight),
        }
    });
    let open = Test::Sum { terms, below: i16::MAX };
    let examples = [(); BAND_EXAMPLES].map(|()| any_of(objects, rng));
    let responses = examples.map(|patch| open.response(shape, |place| patch.value(place)));
    Test::Sum { terms, below: responses.into_iter().fold(i16::MIN, i16::max) + 1 }
}

impl OtherTests {
    /// `objects` are some of the node's patches that lie on objects. Templates and upper thresholds come from them.
    pub fn random(kind: SplitKind, objects: &[Patch], rng: &mut Rng) -> Self {
        let shape = objects[0].shape;
        let bank = rng.random_range(0..shape.banks);
        let longest = if kind == SplitKind::Pixel { 1 } else { shape.side / 2 };
        let [a, b] = [(); 2].map(|()| random_box(rng, shape, bank, longest));
        match kind {
            SplitKind::Sum => Self::Sums(Box::new(from_fn(|_| random_sum(objects, rng)))),
            SplitKind::Template => Self::Templates(Box::new(from_fn(|_| {
                let patch = any_of(objects, rng);
                shape.regions(|place| patch.value(place))
            }))),
            _ => Self::Sums(Box::new(from_fn(|channel| {
                let second = if kind == SplitKind::Pixel { Term::default() } else { on_channel(b, channel, -1) };
                Test::Sum { terms: [on_channel(a, channel, 1), second, Term::default()], below: i16::MAX }
            }))),
        }
    }

    #[inline(always)]
    pub fn responses(&self, patch: Patch) -> Responses {
        let value = |place| patch.value(place);
        let mut responses = [0; CHANNELS];
        match self {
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

    pub fn squared_weights(&self) -> [f32; CHANNELS] {
        from_fn(|index| match self.member(index) {
            Test::Sum { terms, .. } => terms.iter().map(|term| f32::from(term.weight.pow(2))).sum(),
            Test::Template(_) => 0.0,
        })
    }

    pub fn member(&self, index: usize) -> Test {
        match self {
            Self::Sums(tests) => tests[index],
            Self::Templates(templates) => Test::Template(templates[index]),
        }
    }
}
