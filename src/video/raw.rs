//! Raw frames on standard input.

use std::io::{self, Read};

use super::feed::Feed;
use super::{CaptureOptions, Outcome};
use crate::{Picture, PixelFormat};

/// Feeds frames of one size and format, packed with nothing between rows or frames.
pub(super) fn run(feed: &Feed, options: &CaptureOptions) -> Outcome {
    let (width, height) = options.size.ok_or("raw frames need a size, such as --size 640x480")?;
    let format = options.pixel_format.unwrap_or(PixelFormat::Rgb);
    let length = format.packed_bytes([width as usize, height as usize]);
    for index in (0u64..).take_while(|_| feed.running()) {
        let mut bytes = Vec::with_capacity(length);
        match io::stdin().take(length as u64).read_to_end(&mut bytes).map_err(|error| error.to_string())? {
            0 => break,
            read if read < length => {
                return Err(format!("it ended {read} bytes into a frame of {length}; check the size and pixel format"));
            }
            _ => {}
        }
        let image =
            Picture::new(bytes, width, height, format, Default::default()).map_err(|error| error.to_string())?;
        match options.fps {
            Some(fps) => feed.play(image, index as f64 / fps),
            None => feed.publish(image),
        }
    }
    Ok(())
}
