//! Changes a scene as other light or another camera would.

use image::RgbImage;
use rand::RngExt;

use crate::features::pyramid::luma;
use crate::train::data::sources::Source;
use crate::train::quantile::quantile;
use crate::train::random::{Rng, octaves};

/// In octaves: how far gamma and brightness change, and at most how far one colour does.
const TONE: f32 = 0.35;
const TINT: f32 = 0.06;
/// At most these shares of the scenes are blurred, and get noise.
const SOFT: f32 = 0.35;
const GRAINY: f32 = 0.4;
/// The most that noise changes a value: from a good sensor's to a cheap one's in dim light.
const NOISE: std::ops::Range<i8> = 2..10;

#[derive(Clone, Copy)]
pub(crate) struct Photometric {
    /// From 0 if the images all have one colour of light, to 1 if they seem to come from many places.
    variety: f32,
    /// The share of scenes that lose their colour.
    grey: f32,
}

impl Photometric {
    /// Under one microscope or lamp, slight differences of colour and sharpness mean something, and are kept.
    pub fn like(sources: &[&Source], grey: f32) -> Self {
        let at =
            |colour: usize, share| quantile(sources.iter().map(|source| source.cast[colour]), share).unwrap_or(0.0);
        let range = (0..3).map(|colour| at(colour, 0.75) - at(colour, 0.25)).fold(0.0, f32::max);
        Self { variety: (range / TINT).min(1.0), grey }
    }

    /// Changes a picture's gamma, brightness and tint, and now and then drops its colour.
    pub fn retone(self, rng: &mut Rng, picture: &mut RgbImage) {
        let gamma = octaves(rng, -TONE, TONE);
        let gain = octaves(rng, -TONE, TONE / 2.0);
        let tint = TINT * self.variety;
        let gains = [(); 3].map(|()| gain * octaves(rng, -tint, tint));
        let curve: [f32; 256] = std::array::from_fn(|value| (value as f32 / 255.0).powf(gamma) * 255.0);
        let tables = gains.map(|gain| curve.map(|value| (value * gain + 0.5) as u8));
        let grey = rng.random::<f32>() < self.grey;
        for pixel in picture.as_chunks_mut::<3>().0 {
            let [r, g, b] = [0, 1, 2].map(|channel| tables[channel][usize::from(pixel[channel])]);
            *pixel = if grey { [luma(r, g, b); 3] } else { [r, g, b] };
        }
    }

    /// Now and then blurs a picture or adds noise.
    pub fn degrade(self, rng: &mut Rng, picture: &mut RgbImage) {
        if rng.random::<f32>() < SOFT * self.variety {
            for _ in 0..rng.random_range(1..=2) {
                soften(picture);
            }
        }
        if rng.random::<f32>() < GRAINY * self.variety {
            grain(picture, rng.random_range(NOISE), rng);
        }
    }
}

/// Blurs by [1 2 1] along each row, and then down the whole.
fn soften(picture: &mut RgbImage) {
    let row = 3 * picture.width() as usize;
    for (step, line) in [(3, row), (row, picture.len())].into_iter().filter(|&(step, line)| line > 2 * step) {
        let sharp = picture.to_vec();
        for (out, sharp) in picture.chunks_exact_mut(line).zip(sharp.chunks_exact(line)) {
            let threes = sharp.iter().zip(&sharp[step..]).zip(&sharp[2 * step..]);
            for (out, ((&before, &own), &after)) in out[step..].iter_mut().zip(threes) {
                *out = ((u16::from(before) + 2 * u16::from(own) + u16::from(after) + 2) / 4) as u8;
            }
        }
    }
}

/// Adds grey noise of up to `most` either way.
fn grain(picture: &mut RgbImage, most: i8, rng: &mut Rng) {
    // A prime number of pixels, so that the pattern does not line up from row to row.
    let noise = Vec::from_iter((0..4099).flat_map(|_| [rng.random_range(-most..=most); 3]));
    for values in picture.chunks_mut(noise.len()) {
        for (value, &noise) in values.iter_mut().zip(&noise) {
            *value = value.saturating_add_signed(noise);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blur_spreads_a_point_over_its_own_colour() {
        let mut picture = RgbImage::from_fn(5, 5, |x, y| [0, 160 * u8::from((x, y) == (2, 2)), 0].into());
        soften(&mut picture);
        assert_eq!(
            [(2, 2), (1, 2), (3, 3), (0, 2)].map(|at| picture[at].0),
            [40, 20, 10, 0].map(|green| [0, green, 0])
        );
        soften(&mut RgbImage::new(1, 1));
    }
}
