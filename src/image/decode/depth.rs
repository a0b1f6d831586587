//! From samples of any depth and range to 8 bits.
//!
//! The mapping depends on the image alone, so it is the same in training and in detection.

use image::{DynamicImage, ImageBuffer, Pixel, Rgb, Rgba};

/// Pixels from one corner of a square to the next. An object large enough to find covers one, and a defect does not.
const SQUARE: usize = 4;
/// An image with more pixels than this is sampled only at the corners of squares, which is plenty.
const SMALL_IMAGE: usize = 64 * 64;
/// The share of samples at each end that lies outside the bulk. It is more than a dead column or any map of hot pixels.
const TAIL: f64 = 0.01;
/// The grey levels that noise is stretched to at most, as a standard deviation: about that of an ordinary photo.
const NOISE_LEVELS: f64 = 3.0;
/// The lower quartile of |a − 2b + c| for normal noise, in standard deviations: 0.3186 × √6.
const QUARTILE_OF_NOISE: f64 = 0.78;
/// Whole numbers are stretched to steps of at most 4 grey levels, which would otherwise show as contours.
const LEAST_INTEGER_SPAN: f64 = 64.0;
/// The greatest values of 8, 10, 12, 14 and 16 bits.
const FULL_SCALES: [f64; 5] = [255.0, 1023.0, 4095.0, 16383.0, 65535.0];

/// The colour samples of an image, by column, row and channel. One that is not finite is missing.
pub(super) struct Samples<F> {
    pub size: [usize; 2],
    pub channels: usize,
    /// Whether they are stored as whole numbers.
    pub integers: bool,
    pub at: F,
}

#[derive(Clone, Copy)]
struct Place {
    x: usize,
    y: usize,
    channel: usize,
}

/// Linear over the bulk of an image's values. What lies beyond is squeezed in on either side.
#[derive(Debug)]
pub(super) struct ToneCurve {
    /// Black, the two ends of the bulk, and white.
    knots: [f64; 4],
    /// Grey levels to a unit, between each two of those.
    slopes: [f64; 3],
}

impl ToneCurve {
    fn new(knots: [f64; 4]) -> Self {
        let spans = [0, 1, 2].map(|index| knots[index + 1] - knots[index]);
        // However far a tail reaches, it takes no more grey levels than the bulk.
        let widths = spans.map(|span| span.min(spans[1]));
        let total: f64 = widths.iter().sum();
        let slope = |index: usize| if spans[index] > 0.0 { 256.0 * widths[index] / total / spans[index] } else { 0.0 };
        Self { knots, slopes: [0, 1, 2].map(slope) }
    }

    /// A missing sample is black.
    pub fn level(&self, value: f64) -> u8 {
        let part = |index: usize| {
            (value.clamp(self.knots[index], self.knots[index + 1]) - self.knots[index]) * self.slopes[index]
        };
        (part(0) + part(1) + part(2)) as u8
    }
}

/// A picture of 16 bits in 8, with its alpha if it has one. Any other is left as it is.
pub(super) fn eight_bit(image: DynamicImage) -> DynamicImage {
    match &image {
        DynamicImage::ImageLuma16(deep) => narrowed(deep, 1),
        DynamicImage::ImageLumaA16(deep) => narrowed(deep, 1),
        DynamicImage::ImageRgb16(deep) => narrowed(deep, 3),
        DynamicImage::ImageRgba16(deep) => narrowed(deep, 3),
        _ => image,
    }
}

/// `channels` leaves out the alpha.
fn narrowed<P: Pixel<Subpixel = u16>>(deep: &ImageBuffer<P, Vec<u16>>, channels: usize) -> DynamicImage {
    let (width, height) = deep.dimensions();
    let at = |x: usize, y: usize, channel: usize| deep[(x as u32, y as u32)].channels()[channel].into();
    let curve = Samples { size: [width as usize, height as usize], channels, integers: true, at }.tone_curve();
    let levels = Vec::from_iter((0..=u16::MAX).map(|value| curve.level(value.into())));
    let rgb = |x, y| deep[(x, y)].to_rgb().0.map(|value| levels[usize::from(value)]);
    if usize::from(P::CHANNEL_COUNT) == channels {
        return ImageBuffer::from_fn(width, height, |x, y| Rgb(rgb(x, y))).into();
    }
    let rgba = |x, y| {
        let [r, g, b] = rgb(x, y);
        Rgba([r, g, b, (deep[(x, y)].channels()[channels] >> 8) as u8])
    };
    ImageBuffer::from_fn(width, height, rgba).into()
}

/// The value that `share` of `values` lie below.
fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    let index = (values.len().checked_sub(1)? as f64 * share).round() as usize;
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}

fn extremes(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.fold([f64::INFINITY, f64::NEG_INFINITY], |[least, most], value| [least.min(value), most.max(value)])
}

impl<F: Fn(usize, usize, usize) -> f64> Samples<F> {
    /// The samples of a square, `step` pixels apart. One that would cross the image's edge is moved inside.
    fn square(&self, Place { x, y, channel }: Place, step: usize) -> impl Iterator<Item = f64> {
        let span = move |start: usize, side: usize| {
            let start = start.min(side.saturating_sub(SQUARE + 1));
            (start..side.min(start + SQUARE + 1)).step_by(step)
        };
        span(y, self.size[1]).flat_map(move |y| span(x, self.size[0]).map(move |x| (self.at)(x, y, channel)))
    }

    fn places(&self) -> impl Iterator<Item = Place> + use<F> {
        let [width, height] = self.size;
        let channels = self.channels;
        let step = if width * height > SMALL_IMAGE { SQUARE } else { 1 };
        let row = move |y| {
            (0..width).step_by(step).flat_map(move |x| (0..channels).map(move |channel| Place { x, y, channel }))
        };
        (0..height).step_by(step).flat_map(row)
    }

    /// The values of the darkest and of the brightest region, which no single pixel or column can move.
    fn reach(&self) -> Option<[f64; 2]> {
        let mut darkest = (f64::INFINITY, None);
        let mut brightest = (f64::NEG_INFINITY, None);
        for place in self.places().filter(|&place| self.square(place, SQUARE).all(f64::is_finite)) {
            let [least, most] = extremes(self.square(place, SQUARE));
            if most < darkest.0 {
                darkest = (most, Some(place));
            }
            if least > brightest.0 {
                brightest = (least, Some(place));
            }
        }
        let within = |place, share| {
            quantile(&mut Vec::from_iter(self.square(place, 1).filter(|value| value.is_finite())), share)
        };
        Some([within(darkest.1?, 0.25)?, within(brightest.1?, 0.75)?])
    }

    /// The standard deviation of the noise in the flatter parts, among the values that `is_typical` takes.
    fn noise(&self, is_typical: impl Fn(f64) -> bool) -> f64 {
        let mut differences = Vec::new();
        for Place { x, y, channel } in self.places().filter(|place| place.x + SQUARE < self.size[0]) {
            // Two pixels apart, since a camera's own filtering makes neighbours share their noise.
            let three = [0, 2, 4].map(|right| (self.at)(x + right, y, channel));
            if three.into_iter().all(&is_typical) {
                differences.push((three[0] - 2.0 * three[1] + three[2]).abs());
            }
        }
        quantile(&mut differences, 0.25).unwrap_or(0.0) / QUARTILE_OF_NOISE
    }

    /// Chooses how to show the image.
    pub fn tone_curve(&self) -> ToneCurve {
        let mut values = Vec::from_iter(self.places().map(|Place { x, y, channel }| (self.at)(x, y, channel)));
        // The very least and greatest values are often padding or saturation, and say nothing of the rest.
        let [least, most] = extremes(values.iter().copied());
        let is_typical = |value: f64| least < value && value < most;
        values.retain(|&value| is_typical(value));
        let low = quantile(&mut values, TAIL).unwrap_or(least);
        let high = quantile(&mut values, 1.0 - TAIL).unwrap_or(most);
        if low > high {
            return ToneCurve::new([0.0; 4]);
        }
        let [darkest, brightest] = self.reach().unwrap_or([low, high]);
        let black = darkest.min(low);
        let white = brightest.max(high);
        let noise = self.noise(is_typical);
        let least_span = (256.0 * noise / NOISE_LEVELS).max(if self.integers { LEAST_INTEGER_SPAN } else { 0.0 });

        // An image that fills the scale of its bits, or floats from 0 to 1, is shown as any viewer would show it.
        let mut full_scales = (!self.integers).then_some(1.0).into_iter().chain(FULL_SCALES);
        if let Some(full) = full_scales.find(|&full| white <= full)
            && black >= 0.0
            && high - low >= full / 2.0
            && (least_span <= 2.0 * full || full == FULL_SCALES[4])
        {
            let top = if self.integers { full + 1.0 } else { full };
            return ToneCurve::new([0.0, 0.0, top, top]);
        }
        let high = high.max(low + least_span);
        ToneCurve::new([black, low, high, white.max(high)])
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    const SIDE: usize = 200;

    /// The grey levels of an image of whole numbers, with noise of this standard deviation added.
    fn levels(noise: f64, value: impl Fn(usize, usize) -> f64) -> Vec<u8> {
        let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        let mut normal = || (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0;
        let noisy = |index| match value(index % SIDE, index / SIDE) {
            0.0 => 0.0,
            value => (value + noise * normal()).round().min(65535.0),
        };
        let values = Vec::from_iter((0..SIDE * SIDE).map(noisy));
        let samples = Samples { size: [SIDE; 2], channels: 1, integers: true, at: |x, y, _| values[y * SIDE + x] };
        let curve = samples.tone_curve();
        values.iter().map(|&value| curve.level(value)).collect()
    }

    /// How much brighter the right end of the middle row is than its left end.
    fn contrast(levels: &[u8]) -> i32 {
        i32::from(levels[SIDE * SIDE / 2 + SIDE - 1]) - i32::from(levels[SIDE * SIDE / 2])
    }

    #[test]
    fn hot_pixels_and_a_dead_column_change_little() {
        let ramp = |x: usize| 100.0 + 4.0 * x as f64;
        let faulty = |x, y| match (x, y) {
            (40, _) => 0.0,
            (8..11, 8..11) | (120, 60) => 65535.0,
            _ => ramp(x),
        };
        assert_eq!(contrast(&levels(0.0, faulty)), contrast(&levels(0.0, |x, _| ramp(x))));
        assert!(contrast(&levels(0.0, faulty)) > 190);
    }

    #[test]
    fn a_narrow_range_is_stretched_and_keeps_half_beside_padding_or_a_flame() {
        let warm = |x: usize| 29_000.0 + x as f64;
        assert!(contrast(&levels(1.0, |x, _| warm(x))) > 245);
        assert!(contrast(&levels(1.0, |x, y| if y < 60 { 0.0 } else { warm(x) })) > 120);
        assert!(contrast(&levels(1.0, |x, y| if x < 14 && y < 14 { 60_000.0 } else { warm(x) })) > 120);
    }

    #[test]
    fn an_empty_frames_noise_stays_faint() {
        for (mean, noise) in [(29_000.0, 15.0), (400.0, 100.0), (100.0, 0.5)] {
            let levels = levels(noise, |_, _| mean);
            let spread = levels.iter().max().unwrap() - levels.iter().min().unwrap();
            assert!(spread < 30, "{mean} ± {noise} spans {spread} levels");
        }
    }

    #[test]
    fn a_lone_bright_cell_keeps_its_shading() {
        let cell = |x: usize, y: usize| 200.0 + (9000.0 - 900.0 * (x as f64 - 100.0).hypot(y as f64 - 100.0)).max(0.0);
        let levels = levels(3.0, cell);
        let across = [80, 92, 94, 96].map(|x| levels[100 * SIDE + x]);
        assert!(across[0] < 10 && across.is_sorted_by(|a, b| u16::from(*a) + 20 < u16::from(*b)), "{across:?}");
    }
}
