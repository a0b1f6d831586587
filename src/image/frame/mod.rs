//! Pixels in the layouts that cameras, decoders and image libraries use.

mod format;
mod picture;
mod yuv;

use image::{GrayImage, RgbImage, RgbaImage};

pub use self::format::PixelFormat;
use self::format::Plane;
pub use self::picture::Picture;
pub use self::yuv::{YuvColours, YuvMatrix};
use crate::parallel::vectorised;
use crate::{Error, Result};

/// What a frame's bytes mean.
#[derive(Clone, Copy, Debug)]
struct Layout {
    width: u32,
    height: u32,
    /// Bytes from the start of one row of the first plane to the next.
    stride: usize,
    format: PixelFormat,
    colours: YuvColours,
}

/// An image to detect in. References to `image` buffers convert into one.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    bytes: &'a [u8],
    layout: Layout,
}

impl<'a> Frame<'a> {
    /// Borrows rows that follow each other with no gap.
    pub fn new(bytes: &'a [u8], width: u32, height: u32, format: PixelFormat) -> Result<Self> {
        Self::packed(bytes, (width, height), format).with_stride(format.row_bytes(width as usize))
    }

    fn packed(bytes: &'a [u8], (width, height): (u32, u32), format: PixelFormat) -> Self {
        let stride = format.row_bytes(width as usize);
        Self { bytes, layout: Layout { width, height, stride, format, colours: YuvColours::default() } }
    }

    /// Sets the distance in bytes from the start of one row to the next.
    pub fn with_stride(mut self, stride: usize) -> Result<Self> {
        let Layout { width, height, format, .. } = self.layout;
        let row = format.row_bytes(width as usize);
        if stride < row {
            return Err(Error::Invalid(format!("a stride of {stride} bytes is less than a row of {row}")));
        }
        self.layout.stride = stride;
        let last = self.planes().last().expect("every format has a plane");
        let needed = last.rows.checked_sub(1).map_or(0, |gaps| {
            last.stride.saturating_mul(gaps).saturating_add(last.start).saturating_add(last.row_bytes)
        });
        if self.bytes.len() < needed {
            let got = self.bytes.len();
            return Err(Error::Invalid(format!("a {width}x{height} {format:?} frame needs {needed} bytes, not {got}")));
        }
        Ok(self)
    }

    /// Says what its Y, U and V mean. Other formats ignore it.
    pub fn with_colours(mut self, colours: YuvColours) -> Self {
        self.layout.colours = colours;
        self
    }

    /// The width in pixels.
    pub fn width(&self) -> u32 {
        self.layout.width
    }

    /// The height in pixels.
    pub fn height(&self) -> u32 {
        self.layout.height
    }

    /// How its bytes are laid out.
    pub fn format(&self) -> PixelFormat {
        self.layout.format
    }

    /// What its Y, U and V mean.
    pub fn colours(&self) -> YuvColours {
        self.layout.colours
    }

    /// A copy in RGB.
    pub fn to_image(&self) -> RgbImage {
        let mut image = RgbImage::new(self.width(), self.height());
        let mut scratch = Vec::new();
        vectorised!(_ => for (y, row) in image.chunks_exact_mut((self.width() as usize * 3).max(1)).enumerate() {
            row.copy_from_slice(self.rgb_row(y, &mut scratch).as_flattened());
        });
        image
    }

    #[inline(always)]
    fn planes(&self) -> impl Iterator<Item = Plane> + use<> {
        let Layout { width, height, stride, format, .. } = self.layout;
        format.planes([width as usize, height as usize], stride)
    }

    /// The runs of bytes that, one after another, are these rows with nothing between them. The first row is even.
    #[cfg(feature = "gpu")]
    pub(crate) fn runs(&self, rows: std::ops::Range<usize>) -> impl Iterator<Item = &'a [u8]> {
        let bytes = self.bytes;
        self.planes().flat_map(move |plane| {
            let own = rows.start / plane.subsampling..rows.end.div_ceil(plane.subsampling);
            let together = if plane.stride == plane.row_bytes { own.len() } else { 1 };
            own.step_by(together)
                .map(move |row| &bytes[plane.start + row * plane.stride..][..together * plane.row_bytes])
        })
    }

    /// The bytes of a plane that row `y` of the frame is made from.
    #[inline(always)]
    fn row(&self, plane: usize, y: usize) -> &[u8] {
        let plane = self.planes().nth(plane).expect("the format has this plane");
        &self.bytes[plane.start + y / plane.subsampling * plane.stride..][..plane.row_bytes]
    }

    /// Row `y` in RGB, converted in `scratch` unless the frame is RGB already.
    #[inline(always)]
    pub(crate) fn rgb_row<'s>(&'s self, y: usize, scratch: &'s mut Vec<[u8; 3]>) -> &'s [[u8; 3]] {
        let width = self.width() as usize;
        let row = self.row(0, y);
        if self.format() == PixelFormat::Rgb {
            return row.as_chunks().0;
        }
        scratch.resize(width.next_multiple_of(2), [0; 3]);
        let gains = self.colours().gains();
        match self.format() {
            PixelFormat::Grey => fill(scratch, row, |&[grey]| [grey; 3]),
            PixelFormat::Rgb | PixelFormat::Bgr => fill(scratch, row, |&[b, g, r]| [r, g, b]),
            PixelFormat::Rgba => fill(scratch, row, |&[r, g, b, _]| [r, g, b]),
            PixelFormat::Yuyv => {
                fill(scratch.as_chunks_mut().0, row, |&[a, u, b, v]| [gains.rgb(a, u, v), gains.rgb(b, u, v)]);
            }
            PixelFormat::Nv12 => {
                let chroma = self.row(1, y).as_chunks().0;
                for ((out, &[a, b]), &[u, v]) in scratch.as_chunks_mut().0.iter_mut().zip(row.as_chunks().0).zip(chroma)
                {
                    *out = [gains.rgb(a, u, v), gains.rgb(b, u, v)];
                }
            }
            PixelFormat::I420 => {
                let [us, vs] = [self.row(1, y), self.row(2, y)];
                let pairs = scratch.as_chunks_mut().0.iter_mut().zip(row.as_chunks().0);
                for (((out, &[a, b]), &u), &v) in pairs.zip(us).zip(vs) {
                    *out = [gains.rgb(a, u, v), gains.rgb(b, u, v)];
                }
                if width % 2 == 1 {
                    scratch[width - 1] = gains.rgb(row[width - 1], us[width / 2], vs[width / 2]);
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

/// Whatever holds a frame, or refers to something that does.
pub trait AsFrame {
    /// Its pixels, which are the same at every call.
    fn as_frame(&self) -> Frame<'_>;
}

impl AsFrame for Frame<'_> {
    fn as_frame(&self) -> Frame<'_> {
        *self
    }
}

impl<T: AsFrame + ?Sized> AsFrame for &T {
    fn as_frame(&self) -> Frame<'_> {
        T::as_frame(self)
    }
}

impl<'a> From<&Frame<'a>> for Frame<'a> {
    fn from(frame: &Frame<'a>) -> Self {
        *frame
    }
}

macro_rules! frames_from {
    ($($image:ty: $format:ident),+) => {$(
        impl<'a> From<&'a $image> for Frame<'a> {
            fn from(image: &'a $image) -> Self {
                Self::packed(image, image.dimensions(), PixelFormat::$format)
            }
        }

        impl AsFrame for $image {
            fn as_frame(&self) -> Frame<'_> {
                self.into()
            }
        }
    )+};
}

frames_from!(RgbImage: Rgb, RgbaImage: Rgba, GrayImage: Grey);
