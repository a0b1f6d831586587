//! Draws labelled pictures of templates: copies among clutter, some of them partly hidden.

use std::ops::Range;

use image::imageops::{self, FilterType};
use image::{Rgb, RgbImage, RgbaImage};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::Template;
use crate::dataset::{Label, Marks};
use crate::train::random::{Rng, Seed, octaves};
use crate::{Dataset, Error, OrientedBox, Result, images};

/// A template is shrunk to this size in pixels, which is about twice what the heads see.
const SIZE: f32 = 60.0;
/// The pictures, and at least so many of each template. Augmentation makes many scenes of each.
const PICTURES: usize = 40;
const LEAST_EACH: usize = 8;
/// A picture's side, in the template's longer sides, and the places that are tried for a copy.
const SIDE: f32 = 4.0;
const TRIES: usize = 8;
/// Copies overlap by at most this share of their area.
const OVERLAP: f32 = 0.25;
/// The most scraps on a backdrop, and their sides as shares of the template's size.
const SCRAPS: usize = 120;
const SCRAP_SIDES: Range<f32> = 0.03..0.9;
/// The share of copies that a scrap lies on, and its sides likewise. It hides up to a third.
const HIDDEN: f64 = 0.4;
const COVER_SIDES: Range<f32> = 0.3..0.65;

pub(super) fn draw(templates: &[Template], seed: Seed) -> Result<Dataset> {
    let mut dataset = Dataset::default();
    for (class, template) in templates.iter().enumerate() {
        if dataset.add_class(&template.name)? != class {
            return Err(Error::Invalid(format!("two templates are called {:?}, and each is a class", template.name)));
        }
    }
    let stamps = Vec::from_iter(templates.iter().map(shrunk));
    let count = PICTURES.max(LEAST_EACH * stamps.len());
    let one = |number: usize| picture(&stamps, number % stamps.len(), &mut seed.nth(number).rng());
    for (number, (pixels, labels)) in (0..count).into_par_iter().map(one).collect::<Vec<_>>().into_iter().enumerate() {
        dataset.add_image(format!("drawn picture {number}"), pixels, &[])?;
        dataset.images[number].labels = labels;
    }
    Ok(dataset)
}

/// The template at no more than [`SIZE`], with its colours multiplied by alpha so that hidden ones do not bleed in.
fn shrunk(template: &Template) -> RgbaImage {
    let mut pixels = template.pixels.clone();
    for pixel in pixels.pixels_mut() {
        let [r, g, b, alpha] = pixel.0;
        let [r, g, b] = [r, g, b].map(|own| (u16::from(own) * u16::from(alpha) / 255) as u8);
        pixel.0 = [r, g, b, alpha];
    }
    let [w, h] = template.sides().map(|side| (side * (SIZE / template.size()).min(1.0)).round() as u32);
    imageops::resize(&pixels, w, h, FilterType::Triangle)
}

fn picture(stamps: &[RgbaImage], class: usize, rng: &mut Rng) -> (RgbImage, Vec<Label>) {
    let stamp = &stamps[class];
    let sides = [stamp.width() as f32, stamp.height() as f32];
    let longer = sides[0].max(sides[1]);
    let side = SIDE * longer;
    // An opaque template's rim shows its own background, on which a copy has no seam.
    let rim = stamp[(rng.random_range(0..stamp.width()), if rng.random() { 0 } else { stamp.height() - 1 })].0;
    let ground = if rim[3] == u8::MAX && rng.random() { [rim[0], rim[1], rim[2]] } else { any_colour(stamp, rng) };
    let mut canvas = RgbImage::from_pixel(side as u32, side as u32, Rgb(ground));
    for _ in 0..(SCRAPS as f32 * rng.random::<f32>().powi(2)) as usize {
        let centre = [(); 2].map(|()| side * rng.random::<f32>());
        scrap(&mut canvas, stamps.choose(rng).expect("there is a template"), centre, SCRAP_SIDES, rng);
    }
    let mut labels = Vec::<Label>::new();
    for _ in 0..TRIES {
        let centre = [(); 2].map(|()| rng.random_range(0.6 * longer..side - 0.6 * longer));
        let copy = OrientedBox::new(centre, sides, rng.random_range(0.0..360.0));
        if labels.iter().all(|other| other.outline().shared_area(&copy) < OVERLAP * copy.area()) {
            paint(&mut canvas, copy, |[x, y]| sample(stamp, [x + sides[0] / 2.0, y + sides[1] / 2.0]));
            labels.push(Label::turned(class, copy, Marks::Heading));
        }
    }
    for label in &labels {
        if rng.random_bool(HIDDEN) {
            let centre = label.outline().to_image(sides.map(|side| side * rng.random_range(-0.5..0.5)));
            scrap(&mut canvas, stamp, centre, COVER_SIDES, rng);
        }
    }
    (canvas, labels)
}

/// One of the template's own colours, a grey, or any.
fn any_colour(stamp: &RgbaImage, rng: &mut Rng) -> [u8; 3] {
    let [r, g, b, alpha] = stamp[(rng.random_range(0..stamp.width()), rng.random_range(0..stamp.height()))].0;
    match rng.random_range(0..3) {
        0 if alpha == u8::MAX => [r, g, b],
        1 => rng.random(),
        _ => [rng.random(); 3],
    }
}

/// Paints a rectangle or an ellipse, in one colour or cut from the template.
fn scrap(canvas: &mut RgbImage, stamp: &RgbaImage, centre: [f32; 2], shares: Range<f32>, rng: &mut Rng) {
    let whole = [stamp.width() as f32, stamp.height() as f32];
    let size = (whole[0] * whole[1]).sqrt();
    let sides = [(); 2].map(|()| size * octaves(rng, shares.start.log2(), shares.end.log2()));
    let from = whole.map(|side| side * rng.random::<f32>());
    let [r, g, b] = any_colour(stamp, rng).map(f32::from);
    let is_round: bool = rng.random();
    let is_plain: bool = rng.random();
    paint(canvas, OrientedBox::new(centre, sides, rng.random_range(0.0..360.0)), |[x, y]| {
        if is_round && (x / sides[0]).hypot(y / sides[1]) > 0.5 {
            [0.0; 4]
        } else if is_plain {
            [r, g, b, 255.0]
        } else {
            sample(stamp, [from[0] + x, from[1] + y])
        }
    });
}

/// The stamp's colour and alpha at a place. Beyond its edge, its last pixel repeats.
fn sample(stamp: &RgbaImage, [x, y]: [f32; 2]) -> [f32; 4] {
    let x = (x - 0.5).clamp(0.0, stamp.width() as f32 - 1.0);
    let y = (y - 0.5).clamp(0.0, stamp.height() as f32 - 1.0);
    imageops::interpolate_bilinear(stamp, x, y).expect("the place is inside").0.map(f32::from)
}

/// Lays `colour` over an area. That takes a place from the area's centre along its axes, and is multiplied by alpha.
fn paint(canvas: &mut RgbImage, area: OrientedBox, colour: impl Fn([f32; 2]) -> [f32; 4]) {
    let [left, top, right, bottom] =
        area.bounds().intersection(&images::bounds(canvas)).edges().map(|edge| edge as u32);
    let [w, h] = area.sides();
    for y in top..(bottom + 1).min(canvas.height()) {
        for x in left..(right + 1).min(canvas.width()) {
            let own = area.to_own([x as f32 + 0.5, y as f32 + 0.5]);
            let covered = ((w / 2.0 - own[0].abs()).min(h / 2.0 - own[1].abs()) + 0.5).min(1.0);
            if covered > 0.0 {
                let over = colour(own).map(|part| part * covered);
                let pixel = &mut canvas[(x, y)].0;
                *pixel = [0, 1, 2].map(|at| (over[at] + f32::from(pixel[at]) * (1.0 - over[3] / 255.0) + 0.5) as u8);
            }
        }
    }
}
