//! Drawn look-alikes: tiles of about 120 px in ten classes, which differ only in a digit 12 px high.

use image::{Rgb, RgbImage};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::dataset::{Class, Label};
use crate::{Dataset, Rect};

/// Each digit's five rows of three dots, from the top left.
const DIGITS: [u16; 10] = [0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71122, 0o75757, 0o75717];
/// A tile's side and a dot's, in pixels at the usual scale.
const SIDE: f32 = 120.0;
const DOT: f32 = 2.4;
/// A picture has a tile in each of 3×2 squares of this side.
const SQUARE: u32 = 190;

struct Tile {
    digit: usize,
    centre: [f32; 2],
    scale: f32,
    radians: f32,
}

impl Tile {
    /// Its brightness at a point of the picture, if it covers that.
    fn shade(&self, x: f32, y: f32) -> Option<f32> {
        let (sin, cos) = self.radians.sin_cos();
        let [x, y] = [x - self.centre[0], y - self.centre[1]].map(|offset| offset / self.scale);
        let [u, v] = [x * cos + y * sin, y * cos - x * sin];
        let [column, row] = [u - 33.0, v + 44.0].map(|offset| (offset / DOT).floor() as i32);
        let on_digit =
            (0..3).contains(&column) && (0..5).contains(&row) && DIGITS[self.digit] >> (14 - 3 * row - column) & 1 == 1;
        let from_edge = SIDE / 2.0 - u.abs().max(v.abs());
        let on_frame = from_edge < 3.5 || (15.0..20.0).contains(&u.hypot(v));
        (from_edge >= 0.0).then_some(if on_digit || on_frame { 0.15 } else { 0.9 })
    }

    fn label(&self) -> Label {
        let (sin, cos) = self.radians.sin_cos();
        let side = self.scale * SIDE * (sin.abs() + cos);
        let [x, y] = self.centre.map(|centre| centre - side / 2.0);
        Label::new(self.digit, Rect::new(x, y, side, side))
    }
}

/// A picture of six tiles, under its own light. Each is scaled by up to a quarter, and turned by up to 5°.
pub fn draw(seed: u64) -> (RgbImage, Vec<Label>) {
    let rng = &mut Pcg64Mcg::seed_from_u64(seed);
    let tiles: [Tile; 6] = std::array::from_fn(|place| Tile {
        digit: rng.random_range(0..DIGITS.len()),
        centre: [place % 3, place / 3]
            .map(|square| (square as f32 + 0.5) * SQUARE as f32 + rng.random_range(-12.0..12.0)),
        scale: rng.random_range(0.8..1.25),
        radians: rng.random_range(-5f32..5.0).to_radians(),
    });
    let ground = rng.random_range(0.2..0.6);
    let gamma = rng.random_range(0.7..1.4);
    let light = rng.random_range(140.0..255.0);
    let tint = [(); 3].map(|()| rng.random_range(0.85..1.0));
    let image = RgbImage::from_fn(3 * SQUARE, 2 * SQUARE, |x, y| {
        let tile = &tiles[(y / SQUARE * 3 + x / SQUARE) as usize];
        let samples = [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]];
        let shade =
            samples.map(|[dx, dy]| tile.shade(x as f32 + dx, y as f32 + dy).unwrap_or(ground)).iter().sum::<f32>()
                / 4.0;
        let value =
            light * shade.powf(gamma) * (1.0 - 0.3 * x as f32 / (3 * SQUARE) as f32) + rng.random_range(-6.0..6.0);
        Rgb(tint.map(|tint| (value * tint) as u8))
    });
    (image, tiles.iter().map(Tile::label).collect())
}

/// A data set in memory, with a picture for each seed. A class is named after its digit.
pub fn dataset(seeds: std::ops::Range<u64>) -> Dataset {
    let names = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
    let classes = names.map(|name| Class { id: name.into(), name: name.into() }).into();
    let mut dataset = Dataset { classes, ..Dataset::default() };
    for seed in seeds {
        let (image, labels) = draw(seed);
        let boxes = Vec::from_iter(labels.iter().map(|label| (names[label.class], label.rect)));
        dataset.add_image(format!("tiles {seed}"), image, &boxes).expect("its name is new, and its boxes are inside");
    }
    dataset
}
