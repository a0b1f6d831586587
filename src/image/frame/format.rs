//! How pixels lie in memory.

/// How a frame's bytes are laid out. Every sample has 8 bits.
///
/// YUV is BT.601 in limited range, unless [`Frame::with_colours`](super::Frame::with_colours) says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PixelFormat {
    /// One byte a pixel.
    Grey,
    /// Red, green, blue.
    Rgb,
    /// Blue, green, red, as OpenCV has it.
    Bgr,
    /// Red, green, blue and a byte that is ignored.
    Rgba,
    /// Y, U, Y, V for each two pixels.
    Yuyv,
    /// A plane of Y, then U and V interleaved at half size, with the same stride.
    Nv12,
    /// A plane of Y, then one of U and one of V at half size, with half the stride.
    I420,
}

/// A run of rows among a frame's bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plane {
    /// In bytes, like the next two.
    pub start: usize,
    pub row_bytes: usize,
    pub stride: usize,
    pub rows: usize,
    /// Rows of the frame that share one of its rows.
    pub subsampling: usize,
}

/// Where one of a pixel's three samples lies: R, G or B, or else Y, U or V.
#[derive(Clone, Copy)]
pub(crate) struct Component {
    pub plane: usize,
    /// Bytes from the start of a row to its first sample, and from one sample to the next.
    pub offset: usize,
    pub step: usize,
}

impl PixelFormat {
    /// Every format.
    pub const ALL: [Self; 7] = [Self::Rgb, Self::Bgr, Self::Rgba, Self::Grey, Self::Yuyv, Self::Nv12, Self::I420];

    /// What ffmpeg calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Grey => "gray",
            Self::Rgb => "rgb24",
            Self::Bgr => "bgr24",
            Self::Rgba => "rgba",
            Self::Yuyv => "yuyv422",
            Self::Nv12 => "nv12",
            Self::I420 => "yuv420p",
        }
    }

    /// The format that has this [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.name() == name)
    }

    /// Whether its samples are Y, U and V. Two pixels of a row then share their U and V.
    pub(crate) fn is_yuv(self) -> bool {
        matches!(self, Self::Yuyv | Self::Nv12 | Self::I420)
    }

    /// The bytes in a row of the first plane.
    pub(crate) fn row_bytes(self, width: usize) -> usize {
        match self {
            Self::Grey | Self::I420 => width,
            Self::Rgb | Self::Bgr => width * 3,
            Self::Rgba => width * 4,
            Self::Yuyv => width.next_multiple_of(2) * 2,
            Self::Nv12 => width.next_multiple_of(2),
        }
    }

    /// Its planes in order, when rows of the first lie `stride` bytes apart.
    #[inline(always)]
    pub(crate) fn planes(self, [width, height]: [usize; 2], stride: usize) -> impl Iterator<Item = Plane> {
        let after = |plane: Plane| plane.start.saturating_add(plane.stride.saturating_mul(plane.rows));
        let first = Plane { start: 0, row_bytes: self.row_bytes(width), stride, rows: height, subsampling: 1 };
        let mut second = Plane { start: after(first), rows: height.div_ceil(2), subsampling: 2, ..first };
        if self == Self::I420 {
            second.row_bytes = width.div_ceil(2);
            second.stride = stride.div_ceil(2);
        }
        let third = Plane { start: after(second), ..second };
        [first, second, third].into_iter().take(self.components()[2].plane + 1)
    }

    /// Its planes when nothing lies between rows.
    pub(crate) fn packed_planes(self, size: [usize; 2]) -> impl Iterator<Item = Plane> {
        self.planes(size, self.row_bytes(size[0]))
    }

    /// The bytes of a frame when nothing lies between rows.
    pub(crate) fn packed_bytes(self, size: [usize; 2]) -> usize {
        self.packed_planes(size).map(|plane| plane.row_bytes * plane.rows).sum()
    }

    #[inline(always)]
    pub(crate) fn components(self) -> [Component; 3] {
        let (planes, offsets, steps) = match self {
            Self::Grey => ([0; 3], [0; 3], [1; 3]),
            Self::Rgb => ([0; 3], [0, 1, 2], [3; 3]),
            Self::Bgr => ([0; 3], [2, 1, 0], [3; 3]),
            Self::Rgba => ([0; 3], [0, 1, 2], [4; 3]),
            Self::Yuyv => ([0; 3], [0, 1, 3], [2, 4, 4]),
            Self::Nv12 => ([0, 1, 1], [0, 0, 1], [1, 2, 2]),
            Self::I420 => ([0, 1, 2], [0; 3], [1; 3]),
        };
        [0, 1, 2].map(|index| Component { plane: planes[index], offset: offsets[index], step: steps[index] })
    }
}
