//! What the raw frames from ffmpeg hold, as its log describes them.

use super::Outcome;
use crate::images::check_size;
use crate::{Picture, PixelFormat, YuvColours, YuvMatrix};

#[derive(Debug, PartialEq)]
pub(super) struct RawFormat {
    size: (u32, u32),
    pixels: PixelFormat,
    colours: YuvColours,
}

impl RawFormat {
    /// Reads what follows the codec's name, such as ` (I420 / 0x30323449), yuv420p(tv, bt709), 640x480, 30 fps`.
    pub fn parse(description: &str) -> Outcome<Self> {
        let unknown = || format!("ffmpeg describes its frames in an unknown way: {}", description.trim());
        let (_, rest) = description.split_once(", ").ok_or_else(unknown)?;
        let mut words = rest.split([' ', ',', '(', ')']).filter(|word| !word.is_empty());
        let name = words.next().ok_or_else(unknown)?;
        let pixels = PixelFormat::named(&name.replace("yuvj", "yuv")).ok_or_else(unknown)?;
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
                return Ok(Self { size, pixels, colours });
            }
        }
        Err(unknown())
    }

    /// The bytes of one frame.
    pub fn bytes(&self) -> usize {
        self.pixels.packed_bytes([self.size.0 as usize, self.size.1 as usize])
    }

    /// Takes the bytes of one frame.
    pub fn picture(&self, bytes: Vec<u8>) -> Picture {
        Picture::new(bytes, self.size.0, self.size.1, self.pixels, self.colours).expect("the frame is whole")
    }
}
