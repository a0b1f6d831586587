//! Borrowed pixels in the layouts that cameras and image libraries use.

use image::{GrayImage, RgbImage, RgbaImage};

use crate::{Error, Result};

/// How a frame's bytes are laid out. Every sample has 8 bits.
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
    /// Y, U, Y, V for each two pixels; BT.601, limited range.
    Yuyv,
    /// A plane of Y, then U and V interleaved at half size, with the same stride; BT.601, limited range.
    Nv12,
}

impl PixelFormat {
    pub(crate) fn row_bytes(self, width: usize) -> usize {
        match self {
            Self::Grey => width,
            Self::Rgb | Self::Bgr => width * 3,
            Self::Rgba => width * 4,
            Self::Yuyv => width.next_multiple_of(2) * 2,
            Self::Nv12 => width.next_multiple_of(2),
        }
    }

    pub(crate) fn rows(self, height: usize) -> usize {
        if self == Self::Nv12 { height + height.div_ceil(2) } else { height }
    }
}

/// An image to detect in. References to `image` buffers convert into one.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    bytes: &'a [u8],
    width: u32,
    height: u32,
    stride: usize,
    format: PixelFormat,
}

impl<'a> Frame<'a> {
    /// Borrows rows that follow each other with no gap.
    pub fn new(bytes: &'a [u8], width: u32, height: u32, format: PixelFormat) -> Result<Self> {
        Self::packed(bytes, (width, height), format).with_stride(format.row_bytes(width as usize))
    }

    fn packed(bytes: &'a [u8], (width, height): (u32, u32), format: PixelFormat) -> Self {
        Self { bytes, width, height, stride: format.row_bytes(width as usize), format }
    }

    /// Sets the distance in bytes from the start of one row to the next.
    pub fn with_stride(self, stride: usize) -> Result<Self> {
        let Self { width, height, format, .. } = self;
        let (row, rows) = (format.row_bytes(width as usize), format.rows(height as usize));
        if stride < row {
            return Err(Error::Invalid(format!("a stride of {stride} bytes is less than a row of {row}")));
        }
        let needed = rows.checked_sub(1).map_or(0, |gaps| stride.saturating_mul(gaps).saturating_add(row));
        if self.bytes.len() < needed {
            let got = self.bytes.len();
            return Err(Error::Invalid(format!("a {width}x{height} {format:?} frame needs {needed} bytes, not {got}")));
        }
        Ok(Self { stride, ..self })
    }

    /// The width in pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The height in pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// A copy in RGB.
    pub fn to_image(&self) -> RgbImage {
        let mut image = RgbImage::new(self.width, self.height);
        let mut scratch = Vec::new();
        for (y, row) in image.chunks_exact_mut((self.width as usize * 3).max(1)).enumerate() {
            row.copy_from_slice(self.rgb_row(y, &mut scratch).as_flattened());
        }
        image
    }

    /// Row `y` in RGB, converted in `scratch` unless the frame is RGB already.
    #[inline(always)]
    pub(crate) fn rgb_row<'s>(&'s self, y: usize, scratch: &'s mut Vec<[u8; 3]>) -> &'s [[u8; 3]] {
        let width = self.width as usize;
        let row_at = |y: usize| &self.bytes[y * self.stride..][..self.format.row_bytes(width)];
        let row = row_at(y);
        if self.format == PixelFormat::Rgb {
            return row.as_chunks().0;
        }
        scratch.resize(width.next_multiple_of(2), [0; 3]);
        match self.format {
            PixelFormat::Grey => fill(scratch, row, |&[grey]| [grey; 3]),
            PixelFormat::Rgb | PixelFormat::Bgr => fill(scratch, row, |&[b, g, r]| [r, g, b]),
            PixelFormat::Rgba => fill(scratch, row, |&[r, g, b, _]| [r, g, b]),
            PixelFormat::Yuyv => fill(scratch.as_chunks_mut().0, row, |&[a, u, b, v]| [rgb(a, u, v), rgb(b, u, v)]),
            PixelFormat::Nv12 => {
                let chroma = row_at(self.height as usize + y / 2).as_chunks().0;
                for ((out, &[a, b]), &[u, v]) in scratch.as_chunks_mut().0.iter_mut().zip(row.as_chunks().0).zip(chroma)
                {
                    *out = [rgb(a, u, v), rgb(b, u, v)];
                }
            }
        }
        &scratch[..width]
    }
}

#[inline(always)]
fn fill<T, const N: usize>(out: &mut [T], bytes: &[u8], convert: impl Fn(&[u8; N]) -> T) {
    for (out, bytes) in out.iter_mut().zip(bytes.as_chunks().0) {
        *out = convert(bytes);
    }
}

#[inline(always)]
fn rgb(y: u8, u: u8, v: u8) -> [u8; 3] {
    let (y, u, v) = (298 * (i32::from(y) - 16) + 128, i32::from(u) - 128, i32::from(v) - 128);
    let byte = |value: i32| (value >> 8).clamp(0, 255) as u8;
    [byte(y + 409 * v), byte(y - 100 * u - 208 * v), byte(y + 516 * u)]
}

impl<'a> From<&'a RgbImage> for Frame<'a> {
    fn from(image: &'a RgbImage) -> Self {
        Self::packed(image, image.dimensions(), PixelFormat::Rgb)
    }
}

impl<'a> From<&'a RgbaImage> for Frame<'a> {
    fn from(image: &'a RgbaImage) -> Self {
        Self::packed(image, image.dimensions(), PixelFormat::Rgba)
    }
}

impl<'a> From<&'a GrayImage> for Frame<'a> {
    fn from(image: &'a GrayImage) -> Self {
        Self::packed(image, image.dimensions(), PixelFormat::Grey)
    }
}

impl<'a> From<&Frame<'a>> for Frame<'a> {
    fn from(frame: &Frame<'a>) -> Self {
        *frame
    }
}
