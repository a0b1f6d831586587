//! Edges of an octave's luma, to a fraction of a pixel.

use super::pyramid::{Octave, Pyramid};

/// The farthest that an edge is looked for, in steps.
pub(crate) const MOST_REACH: usize = 3;
/// An edge that is two steps away counts half as much as one that is where it was expected.
const NEARNESS: f32 = 0.25;
/// An edge with less than this share of the expected contrast is noise. A copy in deep shade still has that much.
pub(crate) const FAINT: f32 = 0.25;

/// An octave's luma, read at places given in frame pixels.
#[derive(Clone, Copy)]
pub(crate) struct Luma<'a> {
    octave: &'a Octave,
    /// Octave pixels to a frame pixel.
    scale: f32,
}

impl<'a> Luma<'a> {
    pub fn new(pyramid: &'a Pyramid, octave: usize) -> Self {
        Self { octave: &pyramid.octaves[octave], scale: 1.0 / (1u32 << octave) as f32 }
    }

    /// By bilinear interpolation. Beyond the frame's edge, its last pixel repeats.
    #[inline]
    pub fn at(self, [x, y]: [f32; 2]) -> f32 {
        let Octave { width, height, .. } = *self.octave;
        let x = (x * self.scale - 0.5).min((width - 1) as f32).max(0.0);
        let y = (y * self.scale - 0.5).min((height - 1) as f32).max(0.0);
        let [left, top] = [x as u32, y as u32];
        let across = |row: usize| {
            // An octave has spare bytes after its last row, and past the last column they get no share.
            let two = &self.octave.row(0, row)[left as usize..][..2];
            f32::from(two[0]) + (f32::from(two[1]) - f32::from(two[0])) * (x - left as f32)
        };
        let upper = across(top as usize);
        upper + (across((top as usize + 1).min(height - 1)) - upper) * (y - top as f32)
    }

    /// How much brighter it is a `step` ahead of a point than a step behind.
    pub fn contrast(self, [x, y]: [f32; 2], step: [f32; 2]) -> f32 {
        self.at([x + step[0], y + step[1]]) - self.at([x - step[0], y - step[1]])
    }

    /// How many steps from a point the likeliest edge lies, within `reach` of them either way. That has about the
    /// `expected` contrast, and is brighter ahead unless it may have either sign.
    pub fn nearest_edge(
        self,
        [x, y]: [f32; 2],
        step: [f32; 2],
        reach: usize,
        expected: f32,
        either_sign: bool,
    ) -> Option<f32> {
        let mut profile = [0.0; 2 * MOST_REACH + 5];
        let profile = &mut profile[..2 * reach + 5];
        let first = -(reach as f32) - 2.0;
        for (index, value) in profile.iter_mut().enumerate() {
            let steps = first + index as f32;
            *value = self.at([x + steps * step[0], y + steps * step[1]]);
        }
        let mut best = None;
        let mut best_merit = 0.0;
        for (index, five) in profile.windows(5).enumerate() {
            let contrasts = [0, 1, 2].map(|at| five[at + 2] - five[at]);
            let [before, own, after] =
                if either_sign && contrasts[1] < 0.0 { contrasts.map(|own| -own) } else { contrasts };
            if own <= before || own < after || own < FAINT * expected {
                continue;
            }
            // The top of the parabola through the three.
            let steps = first + 2.0 + index as f32 + 0.5 * (after - before) / (2.0 * own - before - after);
            let merit = own.min(expected) / (1.0 + NEARNESS * steps * steps);
            if merit > best_merit {
                best = Some(steps);
                best_merit = merit;
            }
        }
        best
    }
}
