//! JPEG, refused if any of its pixels are missing.

use image::{DynamicImage, GrayImage, RgbImage};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::check_size;

/// The pixels as stored. The `image` crate would fill a scan that stops early with grey, and report nothing.
pub(crate) fn decode(bytes: &[u8]) -> Result<RgbImage, String> {
    let damaged = |cause: zune_jpeg::errors::DecodeErrors| {
        format!("the JPEG data is cut short or damaged: {}", cause.to_string().trim().trim_matches('"'))
    };
    // Cameras write odd headers that do no harm, so only the scans are read strictly.
    let lenient = DecoderOptions::default().set_strict_mode(false).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), lenient);
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.dimensions().map(|(w, h)| (w as u32, h as u32)).expect("the headers were read");
    check_size((width, height))?;
    if lacks_scans(bytes) {
        return Err("the JPEG data is cut short: the last of its progressive scans are missing".into());
    }
    let is_grey = decoder.input_colorspace() == Some(ColorSpace::Luma);
    let colours = if is_grey { ColorSpace::Luma } else { ColorSpace::RGB };
    decoder.set_options(lenient.set_strict_mode(true).jpeg_set_out_colorspace(colours));
    let pixels = decoder.decode().map_err(damaged)?;
    let image = if is_grey {
        GrayImage::from_vec(width, height, pixels).map(|grey| DynamicImage::from(grey).into_rgb8())
    } else {
        RgbImage::from_vec(width, height, pixels)
    };
    image.ok_or_else(|| "the JPEG holds fewer pixels than it says".into())
}

/// Whether a progressive JPEG ends before each of its coefficients has had its last bit. The decoder does not mind.
fn lacks_scans(bytes: &[u8]) -> bool {
    const PROGRESSIVE_FRAME: u8 = 0xC2;
    const END: u8 = 0xD9;
    const SCAN: u8 = 0xDA;
    const COEFFICIENTS: i32 = 64;
    let mut unfinished = 0;
    let mut rest = bytes;
    // Stuffed zeros, restart markers, fill and the start of the image have no segment after them.
    while let Some(at) = rest.array_windows().position(|pair| matches!(pair, [0xFF, 0xC0..=0xCF | END..=0xFE])) {
        let [_, marker, high, low, ..] = rest[at..] else { break };
        let Some((segment, after)) = rest[at + 2..].split_at_checked(u16::from_be_bytes([high, low]).into()) else {
            break;
        };
        match (marker, segment) {
            (PROGRESSIVE_FRAME, [_, _, _precision, _, _, _, _, components, ..]) => {
                unfinished = COEFFICIENTS * i32::from(*components)
            }
            (SCAN, [_, _, components, .., first, last, bits]) if bits & 15 == 0 => {
                unfinished -= i32::from(*components) * (i32::from(*last) - i32::from(*first) + 1);
            }
            _ => {}
        }
        if marker == END || (marker == SCAN && unfinished <= 0) {
            break;
        }
        rest = after;
    }
    unfinished > 0
}
