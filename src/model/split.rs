//! The tests that trees are built from.

use serde::{Deserialize, Serialize};

/// Compares the difference of two channel values with a threshold.
///
/// A place is `row << 8 | column << 4 | channel`, within a patch or a window. In a tree that has [`Test`]s, `a` is
/// instead the index of the one whose response is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Split {
    pub a: u16,
    pub b: u16,
    pub threshold: i16,
}

impl Split {
    /// Sends everything left.
    pub const NEVER: Self = Self { a: 0, b: 0, threshold: i16::MAX };

    /// Tests `channel` of cells `a` and `b`, each given as `row << 4 | column`.
    pub fn between([a, b]: [usize; 2], channel: usize, threshold: i16) -> Self {
        Self { a: (a << 4 | channel) as u16, b: (b << 4 | channel) as u16, threshold }
    }

    /// Whether the sample that `value` reads from goes right.
    #[inline(always)]
    pub fn goes_right(&self, value: impl Fn(usize) -> u8) -> bool {
        self.margin(value) >= 0
    }

    /// How far the sample is past the threshold.
    #[inline(always)]
    pub fn margin(&self, value: impl Fn(usize) -> u8) -> isize {
        isize::from(value(self.a.into())) - isize::from(value(self.b.into())) - isize::from(self.threshold)
    }

    /// The same for a patch, in a tree that has these `tests` or none.
    #[inline(always)]
    pub fn sends_right(&self, tests: &[Test], shape: PatchShape, value: impl Fn(usize) -> u8) -> bool {
        match tests.get(usize::from(self.a)) {
            Some(test) => test.response(shape, value) >= self.threshold,
            None => self.goes_right(value),
        }
    }
}

/// A patch's side in cells. Each of its rows is followed by those of the other banks.
#[derive(Clone, Copy, Default)]
pub(crate) struct PatchShape {
    pub side: usize,
    pub banks: usize,
}

impl PatchShape {
    /// The first channel of 4×4 evenly spaced cells.
    #[inline(always)]
    pub fn regions(self, value: impl Fn(usize) -> u8) -> [u8; 16] {
        let middle = |index: usize| (2 * index + 1) * self.side / 8;
        std::array::from_fn(|region| value((middle(region / 4) * self.banks) << 8 | middle(region % 4) << 4))
    }
}

/// The response of a sum that reaches its upper threshold. It lies below any lower one.
pub(crate) const PAST_BAND: i16 = -16_000;

/// A channel's mean over a box of cells, times a weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Term {
    /// Of its first cell.
    pub place: u16,
    pub size: [u8; 2],
    /// −1, 0 or 1.
    pub weight: i8,
}

/// What a node may measure instead of the difference of two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Test {
    /// Equation 14 of Gall, Razavi and Van Gool. One pixel, and the box means of equation 13, are cases of it.
    Sum { terms: [Term; 3], below: i16 },
    /// The dominant orientations of each of a patch's [`regions`](PatchShape::regions).
    Template([u8; 16]),
}

impl Test {
    #[inline(always)]
    pub fn response(&self, shape: PatchShape, value: impl Fn(usize) -> u8) -> i16 {
        match self {
            Self::Template(wanted) => likeness(wanted, &shape.regions(value)),
            Self::Sum { terms, below } => {
                let mut sum = 0;
                for &Term { place, size: [w, h], weight } in terms {
                    let mut total = 0;
                    for y in 0..usize::from(h) {
                        for x in 0..usize::from(w) {
                            total += u16::from(value(usize::from(place) + ((y * shape.banks) << 8) + (x << 4)));
                        }
                    }
                    sum += i16::from(weight) * (total / u16::from(w * h).max(1)) as i16;
                }
                if sum < *below { sum } else { PAST_BAND }
            }
        }
    }
}

/// How many regions share a dominant orientation, or are flat in both.
#[inline(always)]
pub(crate) fn likeness(a: &[u8; 16], b: &[u8; 16]) -> i16 {
    a.iter().zip(b).map(|(a, b)| u8::from((a & b != 0) | (a == b))).sum::<u8>().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn responses_match_worked_examples() {
        // A value is ten times its row, plus its column, plus a hundred times its channel.
        let value = |place: usize| (10 * (place >> 8) + (place >> 4 & 15) + 100 * (place & 15)) as u8;
        let shape = PatchShape { side: 4, banks: 2 };
        let terms = [
            Term { place: 0x111, size: [3, 2], weight: 1 },
            Term { place: 0x20, size: [1, 1], weight: -1 },
            Term::default(),
        ];
        assert_eq!([121, 120].map(|below| Test::Sum { terms, below }.response(shape, value)), [120, PAST_BAND]);
        // Its regions hold 0 to 3, 20 to 23, 40 to 43 and 60 to 63. Half are odd, and one is flat.
        assert_eq!([1, 0].map(|bits| Test::Template([bits; 16]).response(shape, value)), [8, 1]);
    }
}
