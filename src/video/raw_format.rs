//! What the raw frames from ffmpeg hold, as its log describes them.

use image::imageops::{self, FilterType};
use image::{ImageBuffer, Luma, RgbaImage};

use super::Outcome;
use crate::images::decode::{Transfer, to_rgb};
use crate::images::{Backdrop, check_size};
use crate::{Picture, PixelFormat, YuvColours, YuvMatrix};

/// Aspect ratios within this share are one shape, since encoders round sides to multiples of 16.
const SAME_SHAPE: f64 = 0.03;

#[derive(Debug, PartialEq)]
pub(super) struct RawFormat {
    /// That of the first frame.
    size: (u32, u32),
    /// With none, they are 16-bit grey, as from a thermal or scientific camera.
    pixels: Option<PixelFormat>,
    colours: YuvColours,
    hdr: Option<Transfer>,
}

impl RawFormat {
    /// Reads what follows the codec's name, such as ` (I420 / 0x30323449), yuv420p(tv, bt709), 640x480, 30 fps`.
    pub fn parse(description: &str) -> Outcome<Self> {
        let unknown = || format!("ffmpeg describes its frames in an unknown way: {}", description.trim());
        let (_, rest) = description.split_once(", ").ok_or_else(unknown)?;
        let mut words = rest.split([' ', ',', '(', ')']).filter(|word| !word.is_empty());
        let name = words.next().ok_or_else(unknown)?;
        let pixels = PixelFormat::named(&name.replace("yuvj", "yuv"));
        if pixels.is_none() && name != "gray16le" {
            return Err(unknown());
        }
        let mut colours = YuvColours { full_range: name.starts_with("yuvj"), ..YuvColours::default() };
        for word in words {
            // The matrix, the primaries and the transfer function come as one word, with slashes unless they are alike.
            match word.split('/').next() {
                Some("pc") => colours.full_range = true,
                Some("bt709" | "smpte240m") => colours.matrix = YuvMatrix::Bt709,
                Some("bt2020nc" | "bt2020c") => colours.matrix = YuvMatrix::Bt2020,
                _ => {}
            }
            if let Some(size) =
                word.split_once('x').and_then(|(width, height)| width.parse().ok().zip(height.parse().ok()))
            {
                check_size(size)?;
                return Ok(Self { size, pixels, colours, hdr: Transfer::named_in(rest) });
            }
        }
        Err(unknown())
    }

    /// The bytes of one frame.
    pub fn bytes(&self, size: (u32, u32)) -> usize {
        let [width, height] = [size.0 as usize, size.1 as usize];
        self.pixels.map_or(size_of::<u16>() * width * height, |pixels| pixels.packed_bytes([width, height]))
    }

    /// Takes the bytes of one frame. Only depth, transparency, HDR and a new resolution need any work.
    pub fn picture(&self, bytes: Vec<u8>, size: (u32, u32)) -> Picture {
        const WHOLE: &str = "the frame is whole";
        let (width, height) = size;
        let mut picture: Picture = match self.pixels {
            None => {
                let samples = bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect();
                let deep = ImageBuffer::<Luma<u16>, _>::from_vec(width, height, samples).expect(WHOLE);
                to_rgb(deep.into(), Backdrop::Contrasting).into()
            }
            Some(PixelFormat::Rgba) => {
                to_rgb(RgbaImage::from_vec(width, height, bytes).expect(WHOLE).into(), Backdrop::Contrasting).into()
            }
            Some(pixels) => Picture::new(bytes, width, height, pixels, self.colours).expect(WHOLE),
        };
        if let Some(transfer) = self.hdr {
            transfer.tone_map(&mut picture);
        }
        // At one resolution, lines and zones stay where they were put. A picture of another shape is another view.
        let aspect = |(width, height): (u32, u32)| f64::from(width) / f64::from(height);
        if size != self.size && (aspect(size) / aspect(self.size) - 1.0).abs() < SAME_SHAPE {
            return imageops::resize(&*picture, self.size.0, self.size.1, FilterType::Triangle).into();
        }
        picture
    }
}
