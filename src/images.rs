//! Finding and reading image files.

use std::fs;
use std::io::{BufRead, Cursor, Seek};
use std::path::{Path, PathBuf};

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits, RgbImage};
use walkdir::WalkDir;

use crate::{Error, Result};

/// The longest side of an image that is read, in pixels.
pub const MAX_SIDE: u32 = 32_768;
/// The most pixels in an image that is read: 16,384 squared.
pub const MAX_PIXELS: u64 = 1 << 28;

/// Reads an image as upright 8-bit RGB, whatever its name says of its format.
///
/// Alpha is dropped. A 16-bit image is taken to have the fewest of 8, 10, 12, 14 or 16 bits that hold its values.
pub fn load(path: impl AsRef<Path>) -> Result<RgbImage> {
    let path = path.as_ref();
    let bytes = fs::read(path).map_err(|source| Error::io(path, source))?;
    let (decoder, orientation) = open(path, ImageReader::new(Cursor::new(&bytes)))?;
    if is_cut_jpeg(&bytes) {
        return Err(Error::file(path, "the JPEG data is cut short"));
    }
    let image = DynamicImage::from_decoder(decoder).map_err(|cause| Error::file(path, cause))?;
    let mut image = DynamicImage::from(eight_bit(image));
    image.apply_orientation(orientation);
    Ok(image.into_rgb8())
}

/// The width and height that [`load`] would give, without decoding the pixels.
pub fn dimensions(path: impl AsRef<Path>) -> Result<(u32, u32)> {
    header(path.as_ref()).map(|header| header.upright())
}

/// Whether the name is that of a BMP, JPEG, PNG, PNM, TIFF or WebP file, in any case.
pub fn is_image(path: impl AsRef<Path>) -> bool {
    ImageFormat::from_path(path).is_ok_and(|format| format.reading_enabled())
}

/// The images in a folder and below it, sorted. Hidden files and `__MACOSX` are left out.
pub fn list(folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
    walk(folder.as_ref(), usize::MAX).filter(|file| file.as_ref().map_or(true, is_image)).collect()
}

/// The files at most `depth` levels below `folder`, sorted, less what operating systems leave behind.
pub(crate) fn walk(folder: &Path, depth: usize) -> impl Iterator<Item = Result<PathBuf>> + use<> {
    let is_junk =
        |name: &str| name.starts_with('.') || ["__MACOSX", "@eaDir", "$RECYCLE.BIN", "lost+found"].contains(&name);
    let walker = WalkDir::new(folder).follow_links(true).max_depth(depth).sort_by_file_name().into_iter();
    let entries =
        walker.filter_entry(move |entry| entry.depth() == 0 || !is_junk(&entry.file_name().to_string_lossy()));
    entries.filter_map(|entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
        Err(error) => {
            let (path, inside) = (error.path()?.to_owned(), error.depth() > 0);
            // Only a link back to a folder that is being listed has no I/O error.
            let source = error.into_io_error()?;
            // A broken link is listed, so that whoever opens it reports it.
            Some(if inside && path.is_symlink() { Ok(path) } else { Err(Error::io(path, source)) })
        }
    })
}

/// An image's size as stored, and the turn that makes it upright.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub stored: (u32, u32),
    pub orientation: Orientation,
}

impl Header {
    pub fn upright(&self) -> (u32, u32) {
        use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
        match self.orientation {
            Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => (self.stored.1, self.stored.0),
            _ => self.stored,
        }
    }
}

pub(crate) fn header(path: &Path) -> Result<Header> {
    let reader = ImageReader::open(path).map_err(|source| Error::io(path, source))?;
    let (decoder, orientation) = open(path, reader)?;
    Ok(Header { stored: decoder.dimensions(), orientation })
}

/// Says why an image of this width and height is not read, if it is past the limits.
pub(crate) fn check_size((width, height): (u32, u32)) -> Result<(), String> {
    if (1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height))) && width.max(height) <= MAX_SIDE {
        return Ok(());
    }
    let limit = format!("1 to {MAX_SIDE} a side and {} million in all", MAX_PIXELS / 1_000_000);
    Err(format!("{width}x{height} pixels is outside the limit of {limit}"))
}

/// Reads the header and checks it against the limits.
fn open<'a>(
    path: &Path,
    reader: ImageReader<impl BufRead + Seek + 'a>,
) -> Result<(impl ImageDecoder + 'a, Orientation)> {
    let mut reader = reader.with_guessed_format().map_err(|source| Error::io(path, source))?;
    if !reader.format().is_some_and(|format| format.reading_enabled()) {
        return Err(Error::file(path, "not a BMP, JPEG, PNG, PNM, TIFF or WebP image"));
    }
    let mut limits = Limits::no_limits();
    // The TIFF decoder needs the largest image twice over, at 8 bytes a pixel.
    limits.max_alloc = Some(MAX_PIXELS * 16);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(|cause| Error::file(path, cause))?;
    check_size(decoder.dimensions()).map_err(|cause| Error::file(path, cause))?;
    let orientation = decoder.orientation().map_err(|cause| Error::file(path, cause))?;
    Ok((decoder, orientation))
}

/// Whether a JPEG's scan never ends. The decoder would fill the rest with grey and report nothing.
fn is_cut_jpeg(bytes: &[u8]) -> bool {
    let Some(mut rest) = bytes.strip_prefix(&[0xFF, 0xD8]) else { return false };
    // Segments are stepped over by their lengths, since a thumbnail in one has an end marker of its own.
    while let [0xFF, marker, high, low, ..] = *rest {
        if marker == 0xDA {
            return !rest.windows(2).rev().any(|pair| pair == [0xFF, 0xD9]);
        }
        let length = if marker == 0xFF { 1 } else { 2 + usize::from(u16::from_be_bytes([high, low])) };
        rest = rest.get(length..).unwrap_or_default();
    }
    false
}

fn eight_bit(image: DynamicImage) -> RgbImage {
    let colour = image.color();
    if colour.bytes_per_pixel() != 2 * colour.channel_count() {
        return image.into_rgb8();
    }
    let wide = image.into_rgb16();
    let brightest = wide.iter().copied().max().unwrap_or(0);
    let shift = (u16::BITS - brightest.leading_zeros()).next_multiple_of(2).saturating_sub(8);
    RgbImage::from_fn(wide.width(), wide.height(), |x, y| wide[(x, y)].0.map(|value| (value >> shift) as u8).into())
}
