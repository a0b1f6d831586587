//! Drawn, labelled scenes, for trying the library without data.

pub mod tiles;
mod turned;

use std::path::Path;

use image::{Rgb, RgbImage};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::dataset::{Class, Label, LabelledImage};
use crate::{Dataset, Error, Rect, Result, files};

/// Something to draw. Each fills its box, in a colour of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// A ring.
    Ring,
    /// An upright cross.
    Cross,
    /// An arrow that points left.
    Left,
    /// Its mirror image.
    Right,
    /// A filled circle, like a colony on a plate.
    Disc,
    /// A striped bar, lying or standing, from square to ten times as long as wide.
    Bar,
}

impl Shape {
    /// Whether a point, from −1 to 1 across the box, is on the shape.
    fn covers(self, x: f32, y: f32) -> bool {
        match self {
            Self::Ring => (0.6..=1.0).contains(&x.hypot(y)),
            Self::Cross => x.abs().min(y.abs()) < 0.3,
            Self::Left => Self::Right.covers(-x, y),
            Self::Right => y.abs() < if x < 0.0 { 0.3 } else { 1.0 - x },
            Self::Disc => x.hypot(y) <= 1.0,
            Self::Bar => true,
        }
    }
}

/// What the scenes hold.
#[derive(Clone, Debug)]
pub struct Scenes {
    /// The width and height of each picture.
    pub size: [u32; 2],
    /// One class each.
    pub shapes: Vec<Shape>,
    /// The least and most objects in a picture. There are fewer if they don't fit.
    pub count: [usize; 2],
    /// The least and greatest size of an object, in pixels.
    pub sizes: [f32; 2],
}

impl Default for Scenes {
    fn default() -> Self {
        Self { size: [320, 240], shapes: vec![Shape::Ring, Shape::Cross], count: [1, 4], sizes: [36.0, 90.0] }
    }
}

impl Scenes {
    /// Draws one picture. Objects may touch, but hardly overlap.
    pub fn draw(&self, seed: u64) -> (RgbImage, Vec<Label>) {
        let rng = &mut Pcg64Mcg::seed_from_u64(seed);
        let [width, height] = self.size.map(|side| side as f32);
        let ground: [f32; 3] = rng.random();
        let waves: [f32; 2] = rng.random();
        let mut image = RgbImage::from_fn(self.size[0], self.size[1], |x, y| {
            let shade = 14.0 * (x as f32 * waves[0] * 0.08).sin() * (y as f32 * waves[1] * 0.08).cos()
                + rng.random_range(-6.0..6.0);
            Rgb(ground.map(|part| (150.0 + 70.0 * part + shade) as u8))
        });
        // Thin strokes are clutter.
        for _ in 0..(width * height / 12_000.0) as usize {
            let long = rng.random_range(4.0..self.sizes[1].max(5.0));
            let thin = rng.random_range(1.0..2.5);
            let (w, h) = if rng.random() { (long, thin) } else { (thin, long) };
            let rect = Rect::new(width * rng.random::<f32>(), height * rng.random::<f32>(), w, h);
            paint(&mut image, Shape::Bar, rect, rng.random::<[u8; 3]>().map(|part| 60 + part / 2));
        }
        let wanted = rng.random_range(self.count[0]..=self.count[1]);
        let mut labels = Vec::<Label>::new();
        for _ in 0..20 * wanted {
            let class = rng.random_range(0..self.shapes.len());
            let size = self.sizes[0] * (self.sizes[1] / self.sizes[0]).powf(rng.random());
            let stretch = if self.shapes[class] == Shape::Bar { 10f32 } else { 1.15 }.powf(rng.random_range(-0.5..0.5));
            let w = size * stretch;
            let h = size / stretch;
            let mut rect = Rect::new((width - w) * rng.random::<f32>(), (height - h) * rng.random::<f32>(), w, h);
            if let Some(last) = labels.last().filter(|_| rng.random_bool(0.3)) {
                let (sin, cos) = rng.random_range(0.0..std::f32::consts::TAU).sin_cos();
                let [x, y] = last.rect.centre();
                rect.x = x + (cos * (last.rect.w + w) - w) / 2.0;
                rect.y = y + (sin * (last.rect.h + h) - h) / 2.0;
            }
            let inside = rect.x >= 0.0 && rect.y >= 0.0 && rect.x + w <= width && rect.y + h <= height;
            let clear =
                |other: &Label| other.rect.intersection(&rect).area() < 0.15 * rect.area().min(other.rect.area());
            if labels.len() < wanted && inside && labels.iter().all(clear) {
                paint(&mut image, self.shapes[class], rect, rng.random::<[u8; 3]>().map(|part| part / 2));
                labels.push(Label::new(class, rect));
            }
        }
        (image, labels)
    }

    /// Draws a picture for each seed into `folder`, and returns them as a data set.
    pub fn write(&self, folder: impl AsRef<Path>, seeds: std::ops::Range<u64>) -> Result<Dataset> {
        let folder = folder.as_ref();
        files::create_folder(folder)?;
        let mut dataset = Dataset::default();
        for (id, shape) in (1..).zip(&self.shapes) {
            dataset.classes.push(Class { id: id.into(), name: format!("{shape:?}").to_lowercase() });
        }
        for seed in seeds {
            let (image, labels) = self.draw(seed);
            let path = folder.join(format!("scene-{seed}.bmp"));
            image.save(&path).map_err(|cause| Error::file(&path, cause))?;
            dataset.images.push(LabelledImage {
                id: seed.into(),
                path,
                width: self.size[0],
                height: self.size[1],
                labels,
                ..LabelledImage::default()
            });
        }
        Ok(dataset)
    }
}

fn paint(image: &mut RgbImage, shape: Shape, rect: Rect, colour: [u8; 3]) {
    let [left, top, right, bottom] = rect.edges().map(|edge| edge.round() as u32);
    let centre = rect.centre();
    for y in top..bottom.min(image.height()) {
        for x in left..right.min(image.width()) {
            let u = (x as f32 + 0.5 - centre[0]) * 2.0 / rect.w;
            let v = (y as f32 + 0.5 - centre[1]) * 2.0 / rect.h;
            let stripe = shape == Shape::Bar && ((x + y) as f32 * 5.0 / rect.size()) as u32 & 1 == 0;
            if shape.covers(u, v) {
                image.put_pixel(x, y, Rgb(colour.map(|part| if stripe { part / 3 } else { part })));
            }
        }
    }
}
