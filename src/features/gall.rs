//! The 32 channels of Gall, Razavi and Van Gool: 16 features, each max- and min-filtered over 3×3 cells.

use std::array::from_fn;
use std::sync::LazyLock;

use fearless_simd::Simd;

use super::channels::{HALO, samplers};
use super::pyramid::Pyramid;
use super::resample::MAX_SAMPLES;
use super::{Area, CHANNELS, Cell, Level};

/// The cosine and sine of every twentieth degree, in 1/64.
pub(crate) const DIRECTIONS: [[i32; 2]; 9] =
    [[64, 0], [60, 22], [49, 41], [32, 55], [11, 63], [-11, 63], [-32, 55], [-49, 41], [-60, 22]];

/// An sRGB byte's linear light, from 0 to 4095.
pub(crate) static LINEAR: LazyLock<Vec<i32>> = LazyLock::new(|| {
    let light = |value: f64| if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
    (0..256).map(|byte| (4095.0 * light(f64::from(byte) / 255.0)).round() as i32).collect()
});

/// CIELAB's cube root of that light, in 1/4096.
pub(crate) static CUBE_ROOT: LazyLock<Vec<i32>> = LazyLock::new(|| {
    let root = |light: f64| if light > 0.008_856 { light.cbrt() } else { 7.787 * light + 16.0 / 116.0 };
    (0..4096).map(|light| (4096.0 * root(f64::from(light) / 4095.0)).round() as i32).collect()
});

/// L from 0 to 255, then a and b around 128.
#[inline(always)]
fn lab([y, u, v]: [i32; 3]) -> [i32; 3] {
    let r = y + 2 * v - 256;
    let b = y + 2 * u - 256;
    let g = (437 * y - 131 * r - 50 * b) >> 8;
    let [r, g, b] = [r, g, b].map(|byte| LINEAR[byte.clamp(0, 255) as usize]);
    let root = |[of_r, of_g, of_b]: [i32; 3]| CUBE_ROOT[((of_r * r + of_g * g + of_b * b) >> 12) as usize];
    let [x, y, z] = [[1777, 1541, 778], [871, 2929, 296], [73, 448, 3575]].map(root);
    [(296 * y - 167_117) >> 12, 128 + ((500 * (x - y)) >> 12), 128 + ((200 * (y - z)) >> 12)]
        .map(|value| value.clamp(0, 255))
}

/// Twice a cell's features, from its colour and the 4×4 pixels around it.
#[inline(always)]
fn features(colour: [i32; 3], p: [[i32; 4]; 4]) -> [u16; CHANNELS] {
    let mut sums = [0; CHANNELS];
    sums[..3].copy_from_slice(&lab(colour).map(|value| 2 * value));
    for (x, y) in [(1, 1), (2, 1), (1, 2), (2, 2)] {
        let gx = p[y][x + 1] - p[y][x - 1];
        let gy = p[y + 1][x] - p[y - 1][x];
        let xx = p[y][x + 1] + p[y][x - 1] - 2 * p[y][x];
        let yy = p[y + 1][x] + p[y - 1][x] - 2 * p[y][x];
        for (sum, derivative) in sums[3..7].iter_mut().zip([gx, gy, xx, yy]) {
            *sum += derivative.abs();
        }
        let along = (0..).zip(DIRECTIONS).map(|(bin, [cos, sin])| (gx * cos + gy * sin).abs() << 4 | bin);
        let best = along.fold(0, i32::max);
        sums[7 + (best & 15) as usize] += best >> 10;
    }
    sums.map(|sum| sum as u16)
}

/// Writes the rows of `block`, each followed by its second bank, `stride` cells apart.
#[inline(always)]
pub(super) fn compute_block<S: Simd>(
    simd: S,
    pyramid: &Pyramid,
    level: Level,
    block: Area,
    out: &mut [Cell],
    stride: usize,
) {
    let padded = block.grown(HALO);
    let inner = block.grown(1);
    let (mut luma, mut chroma) = samplers(pyramid, level, padded);
    let mut pixels = [[0; MAX_SAMPLES]; 4];
    let mut colours = [[0; MAX_SAMPLES]; 3];
    let mut raw = Vec::with_capacity(padded.len());
    for y in padded.y..padded.bottom() {
        for (line, row) in (2 * y - 1..).zip(&mut pixels) {
            luma.row(simd, 0, line, row);
        }
        for (plane, row) in colours.iter_mut().enumerate() {
            chroma.row(simd, plane, y, row);
        }
        for x in 0..padded.w as usize {
            let around = from_fn(|line| from_fn(|column| pixels[line][2 * x + column].into()));
            raw.push(features(from_fn(|plane| colours[plane][x].into()), around));
        }
    }
    let mut smooth: Vec<Cell> = Vec::with_capacity(inner.len());
    for [x, y] in inner.points() {
        let mut sums = [0; CHANNELS];
        for (dx, dy) in NEIGHBOURS {
            let weight = ((2 - dx.abs()) * (2 - dy.abs())) as u16;
            for (sum, value) in sums.iter_mut().zip(raw[padded.index(x + dx, y + dy)]) {
                *sum += weight * value;
            }
        }
        smooth.push(sums.map(|sum| (sum >> 5).min(255) as u8));
    }
    for [x, y] in block.points() {
        let mut most = [0; CHANNELS];
        let mut least = [255; CHANNELS];
        for (dx, dy) in NEIGHBOURS {
            for (channel, value) in smooth[inner.index(x + dx, y + dy)].into_iter().enumerate() {
                most[channel] = most[channel].max(value);
                least[channel] = least[channel].min(value);
            }
        }
        let at = 2 * (y - block.y) as usize * stride + (x - block.x) as usize;
        out[at] = most;
        out[at + stride] = least;
    }
}

const NEIGHBOURS: [(i32, i32); 9] = [(-1, -1), (0, -1), (1, -1), (-1, 0), (0, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];

#[cfg(test)]
mod tests {
    use image::{Rgb, RgbImage};

    use crate::features::pyramid::Pyramid;
    use crate::features::{Area, Channels, Grid, Level, channels};
    use crate::parallel::Threads;

    #[test]
    fn red_has_its_lab_values_and_an_edge_its_orientation() {
        let image = RgbImage::from_fn(64, 32, |x, _| Rgb(if x < 32 { [255, 0, 0] } else { [255; 3] }));
        let mut pyramid = Pyramid::default();
        let mut grid = Grid::default();
        pyramid.build(&(&image).into(), &(Level(0)..=Level(0)), Threads::One);
        channels::compute(&pyramid, Channels::Gall, Level(0), Area::sized([32, 16]), &mut grid, Threads::One);
        let banks = |x| [grid.from(x, 8)[0], grid.from(x, 8)[32]];
        // CIELAB gives red 53.2, 80.1 and 67.2.
        let [most, least] = banks(4);
        assert!(
            most == least && most.iter().zip([136, 208, 195, 0]).all(|(&own, lab)| own.abs_diff(lab) <= 2),
            "{most:?}"
        );
        let [most, least] = banks(16);
        assert!(most[0] > least[0] + 50 && most[3] > 100 && most[5] > 100 && most[7] > 100, "{most:?}");
        assert_eq!((most[4], most[6], &most[8..]), (0, 0, &[0; 8][..]));
    }
}
