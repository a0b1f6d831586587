//! The one test that every tree is built from.

use serde::{Deserialize, Serialize};

/// Compares the difference of two channel values with a threshold.
///
/// A place is `row << 8 | column << 4 | channel`, within a patch or a window.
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
    pub fn goes_right(self, value: impl Fn(usize) -> u8) -> bool {
        i32::from(value(self.a.into())) - i32::from(value(self.b.into())) >= i32::from(self.threshold)
    }
}
