//! The fixed ladder of scales, and integer rectangles on it.

use bytemuck::{Pod, Zeroable};

/// One scale of the pyramid: the frame shrunk by about 2^(n/4). Negative levels enlarge it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Level(pub i32);

impl Level {
    /// Enlarges the frame twofold, which is the limit.
    pub const FINEST: Self = Self(-4);
    /// Shrinks the largest frame to a few pixels.
    pub const COARSEST: Self = Self(47);

    /// Of the levels that are a multiple of `spacing`, the one at which `size` frame pixels come closest to `unit` pixels.
    pub fn nearest(size: f32, unit: f32, spacing: i32) -> Self {
        let steps = ((size / unit).log2() * 4.0 / spacing as f32).round() as i32;
        Self(spacing * steps.clamp(Self::FINEST.0 / spacing, Self::COARSEST.0 / spacing))
    }

    /// The octave that its luma is sampled from. Its chroma comes from the next.
    pub fn octave(self) -> usize {
        self.0.max(0) as usize / 4
    }

    /// Octave pixels to a level pixel, in 1/256.
    pub fn step(self) -> i32 {
        [256, 304, 362, 430][self.0.rem_euclid(4) as usize] >> i32::from(self.0 < 0)
    }

    /// Frame pixels to a level pixel, in 1/256.
    pub fn pitch(self) -> i64 {
        i64::from(self.step()) << self.octave()
    }

    /// Frame pixels to a level pixel.
    pub fn shrink(self) -> f32 {
        self.pitch() as f32 / 256.0
    }

    /// How many cells cover a frame of this size.
    pub fn cells(self, frame: [u32; 2]) -> [i32; 2] {
        frame.map(|side| (u64::from(side) * 128).div_ceil(self.pitch() as u64) as i32)
    }
}

/// A rectangle of whole cells, patches, blocks or pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Area {
    pub x: i32,
    pub y: i32,
    pub w: i32,
    pub h: i32,
}

impl Area {
    /// From the origin to `size`.
    pub fn sized([w, h]: [i32; 2]) -> Self {
        Self { x: 0, y: 0, w, h }
    }

    /// The least that holds every point.
    pub fn around(points: impl Iterator<Item = [i32; 2]>) -> Self {
        let around = |a: [i32; 4], b: [i32; 4]| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])];
        let [x, y, right, bottom] = points.map(|[x, y]| [x, y, x + 1, y + 1]).reduce(around).unwrap_or_default();
        Self { x, y, w: right - x, h: bottom - y }
    }

    /// Maps the near edges with `near` and the far ones with `far`.
    pub fn map(self, near: impl Fn(i32) -> i32, far: impl Fn(i32) -> i32) -> Self {
        let x = near(self.x);
        let y = near(self.y);
        Self { x, y, w: (far(self.right()) - x).max(0), h: (far(self.bottom()) - y).max(0) }
    }

    pub fn grown(self, margin: i32) -> Self {
        self.map(|edge| edge - margin, |edge| edge + margin)
    }

    pub fn within(self, other: Self) -> Self {
        let x = self.x.max(other.x);
        let y = self.y.max(other.y);
        let right = self.right().min(other.right());
        let bottom = self.bottom().min(other.bottom());
        Self { x, y, w: (right - x).max(0), h: (bottom - y).max(0) }
    }

    #[inline(always)]
    pub fn right(self) -> i32 {
        self.x + self.w
    }

    #[inline(always)]
    pub fn bottom(self) -> i32 {
        self.y + self.h
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.w as usize * self.h as usize
    }

    #[inline(always)]
    pub fn contains(self, x: i32, y: i32) -> bool {
        ((x - self.x) as u32) < self.w as u32 && ((y - self.y) as u32) < self.h as u32
    }

    /// The place of a point inside it, counted row by row.
    #[inline(always)]
    pub fn index(self, x: i32, y: i32) -> usize {
        (y - self.y) as usize * self.w as usize + (x - self.x) as usize
    }

    /// Every point inside it, row by row.
    pub fn points(self) -> impl Iterator<Item = [i32; 2]> {
        (self.y..self.bottom()).flat_map(move |y| (self.x..self.right()).map(move |x| [x, y]))
    }
}
