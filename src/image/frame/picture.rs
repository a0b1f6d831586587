//! A frame that owns its pixels.

use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use image::RgbImage;

use super::{AsFrame, Frame, Layout, PixelFormat, YuvColours};
use crate::Result;

/// Pixels as their source gave them, which is how a detector reads them.
///
/// It also acts as an [`RgbImage`], which is made when it is first needed.
#[derive(Clone, Debug)]
pub struct Picture {
    /// With none, the RGB is all that there is.
    original: Option<(Vec<u8>, Layout)>,
    rgb: OnceLock<RgbImage>,
}

impl Picture {
    /// Takes rows that follow each other with no gap.
    pub fn new(bytes: Vec<u8>, width: u32, height: u32, format: PixelFormat, colours: YuvColours) -> Result<Self> {
        let layout = Frame::new(&bytes, width, height, format)?.with_colours(colours).layout;
        Ok(Self { original: Some((bytes, layout)), rgb: OnceLock::new() })
    }

    /// An image as a camera would give it in `format`. Pixels that share U and V take those of the last of them.
    pub fn encode(image: &RgbImage, format: PixelFormat, colours: YuvColours) -> Self {
        let size = [image.width() as usize, image.height() as usize];
        let planes = Vec::from_iter(format.packed_planes(size));
        let mut bytes = vec![u8::MAX; format.packed_bytes(size)];
        for (x, y, &image::Rgb([r, g, b])) in image.enumerate_pixels() {
            let samples = match format {
                PixelFormat::Grey => [YuvColours { full_range: true, ..colours }.encode([r, g, b])[0]; 3],
                _ if format.is_yuv() => colours.encode([r, g, b]),
                _ => [r, g, b],
            };
            for (index, component) in format.components().into_iter().enumerate() {
                let plane = planes[component.plane];
                let row = y as usize / plane.subsampling;
                let column = if format.is_yuv() && index > 0 { x / 2 } else { x } as usize;
                bytes[plane.start + row * plane.stride + component.offset + column * component.step] = samples[index];
            }
        }
        Self::new(bytes, image.width(), image.height(), format, colours).expect("it has every byte")
    }

    /// The width in pixels.
    pub fn width(&self) -> u32 {
        self.as_frame().width()
    }

    /// The height in pixels.
    pub fn height(&self) -> u32 {
        self.as_frame().height()
    }

    /// The width and height in pixels.
    pub fn dimensions(&self) -> (u32, u32) {
        (self.width(), self.height())
    }

    /// Its pixels in RGB.
    pub fn into_rgb(mut self) -> RgbImage {
        std::mem::take(&mut *self)
    }
}

impl AsFrame for Picture {
    fn as_frame(&self) -> Frame<'_> {
        match &self.original {
            Some((bytes, layout)) => Frame { bytes, layout: *layout },
            None => self.rgb.get().expect("a picture has one form or the other").into(),
        }
    }
}

impl Deref for Picture {
    type Target = RgbImage;

    fn deref(&self) -> &RgbImage {
        self.rgb.get_or_init(|| self.as_frame().to_image())
    }
}

impl DerefMut for Picture {
    /// A detector reads the RGB from now on, so that it sees any change.
    fn deref_mut(&mut self) -> &mut RgbImage {
        let _: &RgbImage = self;
        self.original = None;
        self.rgb.get_mut().expect("it was just made")
    }
}

impl From<RgbImage> for Picture {
    fn from(image: RgbImage) -> Self {
        Self { original: None, rgb: image.into() }
    }
}

impl From<Frame<'_>> for Picture {
    /// Copies the frame as it is.
    fn from(frame: Frame) -> Self {
        Self { original: Some((frame.bytes.to_vec(), frame.layout)), rgb: OnceLock::new() }
    }
}

impl<'a> From<&'a Picture> for Frame<'a> {
    fn from(picture: &'a Picture) -> Self {
        picture.as_frame()
    }
}
