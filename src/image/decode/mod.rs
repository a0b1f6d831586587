//! Reading image files, as a viewer would show them.

mod alpha;
mod depth;
mod ffmpeg;
mod hdr;
pub(crate) mod jpeg;
mod samples;
mod tiff;

use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Seek};
use std::path::{Path, PathBuf};

use image::codecs::gif::GifDecoder;
use image::metadata::Orientation;
use image::{AnimationDecoder, DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits, RgbImage};

pub(crate) use self::alpha::Backdrop;
#[cfg(feature = "video")]
pub(crate) use self::ffmpeg::{file_url, not_started};
#[cfg(feature = "video")]
pub(crate) use self::hdr::Transfer;
pub use self::samples::{Samples, from_samples};
use self::tiff::Tiff;
use super::{MAX_PIXELS, check_size, listing};
use crate::{Error, Result};

/// The result of reading one file. The error is a cause, to which the caller puts the file's name.
type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// Reads an image as upright 8-bit RGB, whatever its name says of its format. Of a stack, it reads the first page.
///
/// Transparency is laid over white, or over black behind white ink. Samples of more than 8 bits are mapped by the
/// range that they fill, hot pixels aside. HEIC, AVIF and the like need ffmpeg.
pub fn load(path: impl AsRef<Path>) -> Result<RgbImage> {
    load_over(path.as_ref(), Backdrop::Contrasting)
}

pub(crate) fn load_over(path: &Path, backdrop: Backdrop) -> Result<RgbImage> {
    Ok(to_rgb(read(path)?, backdrop))
}

/// Like [`load`], keeping transparency.
pub fn load_with_alpha(path: &Path) -> Result<image::RgbaImage> {
    Ok(depth::eight_bit(read(path)?).into_rgba8())
}

fn read(path: &Path) -> Result<DynamicImage> {
    let image = match open(path)? {
        Opened::Tiff(mut tiff) => tiff.pages(true).and_then(|pages| tiff.read(pages[0])),
        Opened::Common(reader) => decode(*reader),
        Opened::Foreign => ffmpeg::decode(path),
    };
    image.map_err(named(path))
}

/// The width and height that [`load`] would give. Only the formats that need ffmpeg are decoded for it.
pub fn dimensions(path: impl AsRef<Path>) -> Result<(u32, u32)> {
    header(path.as_ref()).map(|header| header.upright())
}

/// The pages of a TIFF, each as [`load`] would give it.
pub struct Stack {
    path: PathBuf,
    tiff: Box<Tiff>,
    directories: std::vec::IntoIter<usize>,
}

impl Stack {
    /// Opens a file if it is a TIFF of several pages. Thumbnails and the levels of a pyramid are no pages.
    pub fn open(path: impl AsRef<Path>) -> Result<Option<Self>> {
        let path = path.as_ref();
        // A pipe could not be read again.
        if !path.is_file() {
            return Ok(None);
        }
        let Opened::Tiff(mut tiff) = open(path)? else { return Ok(None) };
        let directories = tiff.pages(false).map_err(named(path))?.into_iter();
        Ok((directories.len() > 1).then(|| Self { path: path.into(), tiff, directories }))
    }
}

impl Iterator for Stack {
    type Item = Result<RgbImage>;

    fn next(&mut self) -> Option<Self::Item> {
        let page = self.tiff.read(self.directories.next()?).map_err(named(&self.path));
        Some(page.map(|page| to_rgb(page, Backdrop::Contrasting)))
    }
}

/// Whether a file is a GIF of one frame, and so an image rather than a video.
pub fn is_still_gif(path: impl AsRef<Path>) -> bool {
    let decoder = File::open(path).ok().and_then(|file| GifDecoder::new(BufReader::new(file)).ok());
    decoder.is_some_and(|decoder| check_size(decoder.dimensions()).is_err() || decoder.into_frames().nth(1).is_none())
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
    let header = match open(path)? {
        Opened::Tiff(mut tiff) => tiff.pages(true).and_then(|pages| tiff.header(pages[0])),
        Opened::Common(reader) => read_header(*reader).map(|(_, header)| header),
        Opened::Foreign => ffmpeg::decode(path)
            .map(|image| Header { stored: (image.width(), image.height()), orientation: Orientation::NoTransforms }),
    };
    header.map_err(named(path))
}

/// A picture of any depth in 8-bit RGB.
pub(crate) fn to_rgb(image: DynamicImage, backdrop: Backdrop) -> RgbImage {
    let image = depth::eight_bit(image);
    if image.has_alpha() { alpha::flatten(&image.into_rgba8(), backdrop) } else { image.into_rgb8() }
}

/// A file, or what a pipe held.
trait Input: BufRead + Seek + Send {}

impl<T: BufRead + Seek + Send> Input for T {}

/// A file, with the decoder that its contents call for.
enum Opened {
    Tiff(Box<Tiff>),
    Common(Box<ImageReader<Box<dyn Input>>>),
    /// It is left to ffmpeg.
    Foreign,
}

fn named<Cause: Display>(path: &Path) -> impl Fn(Cause) -> Error {
    move |cause| Error::file(path, cause)
}

fn open(path: &Path) -> Result<Opened> {
    let failed = |source| Error::io(path, source);
    let mut input: Box<dyn Input> = if path.is_file() {
        Box::new(BufReader::new(File::open(path).map_err(failed)?))
    } else {
        Box::new(Cursor::new(std::fs::read(path).map_err(failed)?))
    };
    // Many raw files are TIFFs whose first page is a thumbnail.
    if listing::is_unread(path) {
        return Err(Error::file(path, "this format is not read; export it as TIFF, PNG or JPEG"));
    }
    let start = input.fill_buf().map_err(failed)?;
    if Tiff::starts(start) {
        return Ok(Opened::Tiff(Tiff::open(input).map_err(named(path))?.into()));
    }
    match image::guess_format(start) {
        Ok(format) if format.reading_enabled() => Ok(Opened::Common(ImageReader::with_format(input, format).into())),
        _ if listing::is_for_ffmpeg(path) || ffmpeg::is_heif(start) => Ok(Opened::Foreign),
        _ => Err(Error::file(path, "not a BMP, GIF, JPEG, PNG, PNM, TIFF or WebP image")),
    }
}

/// Reads the header and checks it against the limits.
fn read_header<'a>(mut reader: ImageReader<impl BufRead + Seek + 'a>) -> Outcome<(impl ImageDecoder + 'a, Header)> {
    let mut limits = Limits::no_limits();
    // The largest image twice over, at 8 bytes a pixel.
    limits.max_alloc = Some(MAX_PIXELS * 16);
    reader.limits(limits);
    let mut decoder = reader.into_decoder()?;
    let stored = decoder.dimensions();
    check_size(stored)?;
    let orientation = decoder.orientation()?;
    Ok((decoder, Header { stored, orientation }))
}

/// The upright picture, at its own depth.
fn decode(reader: ImageReader<impl BufRead + Seek>) -> Outcome<DynamicImage> {
    let (mut image, header) = if reader.format() == Some(ImageFormat::Jpeg) {
        let mut bytes = Vec::new();
        reader.into_inner().read_to_end(&mut bytes)?;
        let (_, header) = read_header(ImageReader::with_format(Cursor::new(&bytes), ImageFormat::Jpeg))?;
        (jpeg::decode(&bytes)?.into(), header)
    } else {
        let (decoder, header) = read_header(reader)?;
        (DynamicImage::from_decoder(decoder)?, header)
    };
    image.apply_orientation(header.orientation);
    Ok(image)
}
