//! TIFF as microscopes, scanners and cameras write it: any depth, palettes, planes and stacks.

use std::io::{self, Read, Seek, SeekFrom};

use image::metadata::Orientation;
use image::{DynamicImage, RgbImage, RgbaImage};
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{ByteOrder, ExtraSamples, PhotometricInterpretation, Tag};
use tiff::{ColorType, TiffResult};

use super::depth::Samples;
use super::{Header, Input, MAX_PIXELS, Outcome, check_size};
use crate::YuvColours;

/// The most bytes that one page may decode to: the largest image, in four channels of 32 bits.
const MAX_BYTES: usize = (MAX_PIXELS as usize).saturating_mul(16);
/// Bits of `NewSubfileType` that mark a thumbnail or level of a pyramid, and a transparency mask.
const NOT_A_PAGE: u32 = 0b101;

/// A file with one byte changed. The decoder refuses a palette image, but reads its indices if they are called grey.
struct Patched {
    file: Box<dyn Input>,
    patch: Option<(u64, u8)>,
}

impl Read for Patched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some((place, byte)) = self.patch else { return self.file.read(buffer) };
        let start = self.file.stream_position()?;
        let count = self.file.read(buffer)?;
        if (start..start + count as u64).contains(&place) {
            buffer[(place - start) as usize] = byte;
        }
        Ok(count)
    }
}

impl Seek for Patched {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

pub(super) struct Tiff(Decoder<Patched>);

impl Tiff {
    /// Whether a file that starts like this is a TIFF or a BigTIFF.
    pub fn starts(bytes: &[u8]) -> bool {
        [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"].iter().any(|magic| bytes.starts_with(*magic))
    }

    pub fn open(file: Box<dyn Input>) -> Outcome<Self> {
        let mut limits = Limits::default();
        limits.decoding_buffer_size = MAX_BYTES;
        limits.intermediate_buffer_size = MAX_BYTES;
        Ok(Self(Decoder::new(Patched { file, patch: None })?.with_limits(limits)))
    }

    /// The number of each directory that is a page. With `first_only`, it stops at one.
    pub fn pages(&mut self, first_only: bool) -> Outcome<Vec<usize>> {
        let description = self.0.get_tag_ascii_string(Tag::ImageDescription).unwrap_or_default();
        let mut pages = Vec::new();
        for directory in 0.. {
            if self.0.find_tag_unsigned::<u32>(Tag::NewSubfileType)?.unwrap_or(0) & NOT_A_PAGE == 0 {
                pages.push(directory);
            }
            if !self.0.more_images() || (first_only && !pages.is_empty()) {
                break;
            }
            self.0.next_image()?;
        }
        let stated = description.lines().find_map(|line| line.strip_prefix("images=")?.parse::<usize>().ok());
        if !first_only && description.starts_with("ImageJ=") && stated.is_some_and(|stated| stated > pages.len()) {
            return Err("ImageJ listed only the first page of this stack; save it as OME-TIFF, or as a sequence".into());
        }
        if pages.is_empty() {
            return Err("the TIFF holds only thumbnails, as a camera's raw file does".into());
        }
        Ok(pages)
    }

    pub fn header(&mut self, directory: usize) -> Outcome<Header> {
        self.0.seek_to_image(directory)?;
        let stored = self.0.dimensions()?;
        check_size(stored)?;
        let orientation = self.0.find_tag_unsigned(Tag::Orientation).ok().flatten().and_then(Orientation::from_exif);
        Ok(Header { stored, orientation: orientation.unwrap_or(Orientation::NoTransforms) })
    }

    /// A page in 8 bits, upright.
    pub fn read(&mut self, directory: usize) -> Outcome<DynamicImage> {
        let Header { stored: (width, height), orientation } = self.header(directory)?;
        let palette = self.take_palette(directory)?;
        let colour = self.0.colortype()?;
        let extra = self.0.find_tag_unsigned_vec::<u16>(Tag::ExtraSamples)?.unwrap_or_default();
        let premultiplied = extra.first() == Some(&ExtraSamples::AssociatedAlpha.to_u16());
        let has_alpha = premultiplied || extra.first() == Some(&ExtraSamples::UnassociatedAlpha.to_u16());
        let (channels, has_alpha) = match colour {
            ColorType::Gray(_) => (1, false),
            ColorType::Multiband { .. } if has_alpha => (1, true),
            ColorType::Multiband { num_samples: bands @ ..=3, .. } => (bands.into(), false),
            ColorType::RGB(_) | ColorType::RGBA(_) | ColorType::YCbCr(8) => (3, has_alpha),
            ColorType::CMYK(_) | ColorType::CMYKA(_) => (4, has_alpha),
            other => return Err(format!("a TIFF of {other:?} cannot be shown; save it as grey pages or as RGB").into()),
        };
        let page = Page::read(&mut self.0, colour)?;
        let is_plain = page.integers && page.bits <= 8 && !matches!(page.data, DecodingResult::I8(_));
        let is_ink = channels == 4;
        let at = |x, y, channel| page.at(x, y, channel);
        let samples = Samples { size: [width as usize, height as usize], channels, integers: page.integers, at };
        let curve = (!is_plain && !is_ink && palette.is_none()).then(|| samples.tone_curve());
        let full = if page.integers { f64::from(page.bits).exp2() - 1.0 } else { 1.0 };
        let of_full = |value: f64| (value * (255.0 / full) + 0.5) as u8;
        let gains = YuvColours { full_range: true, ..YuvColours::default() }.gains();

        let rgb = |x: u32, y: u32| {
            let sample = |channel| at(x as usize, y as usize, channel);
            let level =
                |channel| curve.as_ref().map_or_else(|| of_full(sample(channel)), |it| it.level(sample(channel)));
            match (&palette, channels) {
                (Some(palette), _) => palette.get(sample(0) as usize).copied().unwrap_or_default(),
                (None, 1) => [level(0); 3],
                (None, 2) => [level(0), level(1), 0],
                (None, 3) if colour == ColorType::YCbCr(8) => gains.rgb(level(0), level(1), level(2)),
                (None, 3) => [level(0), level(1), level(2)],
                (None, _) => [0, 1, 2].map(|ink| of_full((full - sample(ink)) * (1.0 - sample(3) / full))),
            }
        };
        let rgba = |x: u32, y: u32| {
            let alpha = of_full(at(x as usize, y as usize, channels));
            let opacity = if premultiplied { u16::from(alpha.max(1)) } else { 255 };
            let [r, g, b] = rgb(x, y).map(|level| (u16::from(level) * 255 / opacity).min(255) as u8);
            [r, g, b, alpha].into()
        };
        let mut image: DynamicImage = match &page.data {
            _ if has_alpha => RgbaImage::from_fn(width, height, rgba).into(),
            // The common cases need no work.
            DecodingResult::U8(bytes) if colour == ColorType::RGB(8) && page.steps[2] == 1 => {
                RgbImage::from_vec(width, height, bytes.clone()).expect("the page is whole").into()
            }
            DecodingResult::U8(bytes) if colour == ColorType::Gray(8) && palette.is_none() => {
                image::GrayImage::from_vec(width, height, bytes.clone()).expect("the page is whole").into()
            }
            _ => RgbImage::from_fn(width, height, |x, y| rgb(x, y).into()).into(),
        };
        image.apply_orientation(orientation);
        Ok(image)
    }

    /// The colours of a palette image, which the decoder then sees as grey.
    fn take_palette(&mut self, directory: usize) -> Outcome<Option<Vec<[u8; 3]>>> {
        let photometric = self.0.find_tag_unsigned::<u16>(Tag::PhotometricInterpretation)?;
        if photometric != Some(PhotometricInterpretation::RGBPalette.to_u16()) {
            return Ok(None);
        }
        let map = self.0.get_tag_u16_vec(Tag::ColorMap)?;
        let place = self.photometric_byte()?;
        self.0.inner().patch = Some((place, PhotometricInterpretation::BlackIsZero.to_u16() as u8));
        let reread = self.0.seek_to_image(directory);
        self.0.inner().patch = None;
        reread?;
        // The map should span 16 bits, and some programs write 8.
        let shift = if map.iter().any(|&value| value > 255) { 8 } else { 0 };
        let count = map.len() / 3;
        Ok(Some((0..count).map(|index| [0, 1, 2].map(|plane| (map[plane * count + index] >> shift) as u8)).collect()))
    }

    /// Where in the file the low byte of this directory's photometric interpretation is.
    fn photometric_byte(&mut self) -> TiffResult<u64> {
        const BIG_TIFF: u16 = 43;
        let start = self.0.ifd_pointer().expect("a directory has been read").0;
        self.0.goto_offset_u64(2)?;
        // The bytes of a directory's count, of an entry, and of an entry before its value.
        let [count, entry, before_value] = if self.0.read_short()? == BIG_TIFF { [8, 20, 12] } else { [2, 12, 8] };
        let mut place = start + count;
        loop {
            self.0.goto_offset_u64(place)?;
            if self.0.read_short()? == Tag::PhotometricInterpretation.to_u16() {
                return Ok(place + before_value + u64::from(self.0.byte_order() == ByteOrder::BigEndian));
            }
            place += entry;
        }
    }
}

/// A page's samples as they were decoded.
struct Page {
    data: DecodingResult,
    bits: u8,
    integers: bool,
    /// Samples from one column, row and channel to the next.
    steps: [usize; 3],
    /// The value that stands for a missing sample, as in maps.
    missing: Option<f64>,
}

impl Page {
    fn read(decoder: &mut Decoder<Patched>, colour: ColorType) -> Outcome<Self> {
        let bits = colour.bit_depth();
        if !bits.is_power_of_two() {
            return Err(format!("its samples are packed in {bits} bits; save it with 8 or 16").into());
        }
        let missing = decoder.get_tag_ascii_string(Tag::GdalNodata).ok().and_then(|text| text.trim().parse().ok());
        let mut data = DecodingResult::U8(Vec::new());
        let layout = decoder.read_image_to_buffer(&mut data)?;
        if data.as_buffer(0).byte_len() < layout.complete_len {
            return Err(format!("it decodes to more than {} GB", MAX_BYTES >> 30).into());
        }
        let in_samples = |bytes: Option<std::num::NonZeroUsize>| bytes.map_or(0, usize::from) * 8 / usize::from(bits);
        let row = in_samples(layout.row_stride);
        let steps = if layout.planes > 1 {
            [1, row, in_samples(layout.plane_stride)]
        } else {
            [colour.num_samples().into(), row, 1]
        };
        let integers = !matches!(data, DecodingResult::F16(_) | DecodingResult::F32(_) | DecodingResult::F64(_));
        Ok(Self { data, bits, integers, steps, missing })
    }

    #[inline]
    fn at(&self, x: usize, y: usize, channel: usize) -> f64 {
        let index = x * self.steps[0] + y * self.steps[1] + channel * self.steps[2];
        let value = match &self.data {
            DecodingResult::U8(bytes) => {
                let bit = index * usize::from(self.bits);
                return (bytes[bit / 8] << (bit % 8) >> (8 - self.bits)).into();
            }
            DecodingResult::U16(values) => values[index].into(),
            DecodingResult::U32(values) => values[index].into(),
            DecodingResult::U64(values) => values[index] as f64,
            DecodingResult::I8(values) => values[index].into(),
            DecodingResult::I16(values) => values[index].into(),
            DecodingResult::I32(values) => values[index].into(),
            DecodingResult::I64(values) => values[index] as f64,
            DecodingResult::F16(values) => values[index].into(),
            DecodingResult::F32(values) => values[index].into(),
            DecodingResult::F64(values) => values[index],
        };
        if self.missing.is_some_and(|missing| missing as f32 == value as f32) { f64::NAN } else { value }
    }
}
