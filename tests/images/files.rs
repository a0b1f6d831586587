//! The common formats: their depths, transparency, turns and damage.

use std::fs;
use std::io::Cursor;

use houghforest::{Result, images};
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageBuffer, ImageEncoder, ImageFormat, Luma, RgbImage, RgbaImage};

fn picture() -> RgbImage {
    RgbImage::from_fn(32, 16, |x, y| [(x * 8 + 7) as u8, (y * 16) as u8, 90].into())
}

fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// Loads `bytes` from a file called `photo.jpg`, and checks that its header gives the same size.
fn load(bytes: &[u8]) -> Result<RgbImage> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("photo.jpg");
    fs::write(&path, bytes).unwrap();
    images::load(&path).inspect(|image| assert_eq!(images::dimensions(&path).unwrap(), image.dimensions()))
}

#[test]
fn the_contents_decide_the_format() {
    for format in [ImageFormat::Png, ImageFormat::Tiff, ImageFormat::WebP, ImageFormat::Bmp, ImageFormat::Pnm] {
        assert_eq!(load(&encode(picture(), format)).unwrap(), picture(), "{format:?}");
    }
}

#[test]
fn grey_and_alpha_become_rgb() {
    let image = DynamicImage::from(picture());
    assert_eq!(load(&encode(image.to_rgba8(), ImageFormat::Png)).unwrap(), picture());
    let grey = DynamicImage::from(image.to_luma8());
    assert_eq!(load(&encode(grey.to_luma_alpha8(), ImageFormat::Png)).unwrap(), grey.to_rgb8());
}

#[test]
fn transparency_shows_ink_of_any_colour_and_hides_what_lies_under_it() {
    let shown = |ink: [u8; 4], rest: [u8; 4]| {
        let drawing = RgbaImage::from_fn(32, 16, |x, _| if x < 8 { ink } else { rest }.into());
        let image = load(&encode(drawing, ImageFormat::Png)).unwrap();
        [image[(0, 0)].0, image[(31, 0)].0]
    };
    assert_eq!(shown([0, 0, 0, 255], [0; 4]), [[0; 3], [255; 3]]);
    assert_eq!(shown([200, 0, 0, 128], [9, 99, 9, 0]), [[227, 127, 127], [255; 3]]);
    assert_eq!(shown([255; 4], [255, 255, 255, 0]), [[255; 3], [0; 3]]);
    assert_eq!(shown([1, 2, 3, 0], [4, 5, 6, 0]), [[1, 2, 3], [4, 5, 6]], "an alpha that was never filled");
}

#[test]
fn a_jpeg_whose_scan_stops_early_is_refused_and_stray_bytes_are_not() {
    let bytes = encode(houghforest::bench::portrait(96, 96), ImageFormat::Jpeg);
    let end = bytes.len() - 2;
    for length in [end / 2, end * 9 / 10] {
        for tail in [&b""[..], b"\xFF\xD9", b"\xFF\xD9\0\0\0\0"] {
            let message = load(&[&bytes[..length], tail].concat()).map(drop).unwrap_err().to_string();
            assert!(message.contains("cut short"), "{message}");
        }
    }
    // After the JFIF segment, and before the end marker, where some cameras leave them.
    for place in [20, end] {
        assert_eq!(load(&[&bytes[..place], &[7; 40], &bytes[place..]].concat()).unwrap(), load(&bytes).unwrap());
    }
}

#[test]
fn a_progressive_jpeg_needs_all_its_scans() {
    // A gradient, saved by Pillow.
    let bytes = include_bytes!("progressive.jpg");
    assert_eq!(load(bytes).unwrap().dimensions(), (32, 16));
    let last_scan = bytes.windows(2).rposition(|pair| pair == b"\xFF\xDA").unwrap();
    for length in [bytes.len() * 2 / 3, last_scan] {
        let message = load(&[&bytes[..length], b"\xFF\xD9"].concat()).map(drop).unwrap_err().to_string();
        assert!(message.contains("cut short"), "{message}");
    }
}

#[test]
fn palette_and_cmyk_become_rgb() {
    // Each is a square of one colour, saved by Pillow.
    for name in ["cmyk.jpg", "cmyk.tif", "palette.png"] {
        let image = images::load(format!("{}/tests/dataset/pictures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        assert!(image[(4, 4)].0.iter().zip([200, 100, 50]).all(|(got, wanted)| got.abs_diff(wanted) < 3), "{name}");
    }
}

#[test]
fn sixteen_bit_images_use_their_real_depth() {
    for bits in [8, 10, 12, 14, 16] {
        let wide = ImageBuffer::from_fn(256, 1, |x, _| Luma([(x * ((1 << bits) - 1) / 255) as u16]));
        for format in [ImageFormat::Png, ImageFormat::Tiff] {
            let image = load(&encode(wide.clone(), format)).unwrap();
            assert!(image.pixels().zip(0..=255).all(|(pixel, value)| pixel.0 == [value; 3]), "{bits} bits");
        }
    }
}

#[test]
fn exif_rotation_is_applied() {
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut bytes, 100);
    encoder.set_exif_metadata(b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0".into()).unwrap();
    image::imageops::rotate270(&picture()).write_with_encoder(encoder).unwrap();
    let image = load(&bytes).unwrap();
    assert_eq!(image.dimensions(), (32, 16));
    assert!(image.iter().zip(picture().iter()).all(|(got, wanted)| got.abs_diff(*wanted) < 6));
}

#[test]
fn a_cut_file_is_refused_but_a_trailer_is_not() {
    for format in [ImageFormat::Jpeg, ImageFormat::Png, ImageFormat::Bmp] {
        let bytes = encode(picture(), format);
        for length in [0, 10, bytes.len() - 30] {
            assert!(load(&bytes[..length]).unwrap_err().to_string().contains("photo.jpg"));
        }
        assert_eq!(load(&[&bytes[..], b"\xFF\xDA a phone's video"].concat()).unwrap(), load(&bytes).unwrap());
    }
}

#[test]
fn a_header_past_the_limits_is_refused() {
    for header in ["P5 32769 1 255\n", "P5 16385 16384 255\n", "P6 4000000000 4000000000 255\n"] {
        let message = load(header.as_bytes()).unwrap_err().to_string();
        assert!(
            message.contains("photo.jpg") && (message.contains("limit") || message.contains("too large")),
            "{message}"
        );
    }
}

#[test]
fn a_listing_is_sorted_and_free_of_junk() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["b.JPG", "a/c.tiff", "a/._c.tiff", "__MACOSX/b.JPG", ".cache/d.png", "Thumbs.db", "notes.txt"] {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), "").unwrap();
    }
    assert_eq!(images::list(folder.path()).unwrap(), ["a/c.tiff", "b.JPG"].map(|name| folder.path().join(name)));
    assert!(images::list(folder.path().join("absent")).is_err());
}
