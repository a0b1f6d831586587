//! Scenes of turned objects.

use image::{Rgb, RgbImage};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::Scenes;
use crate::OrientedBox;
use crate::dataset::{Label, Marks};

/// Samples along each side of a pixel, so that edges lie where the label says to a fraction of one.
const SAMPLES: u32 = 4;

impl Scenes {
    /// Draws one picture whose objects are `aspect` times as long as wide, and lie at any angle. Each label marks
    /// its object's heading.
    pub fn draw_turned(&self, seed: u64, aspect: f32) -> (RgbImage, Vec<Label>) {
        let (mut image, _) = Self { count: [0, 0], ..self.clone() }.draw(seed);
        let rng = &mut Pcg64Mcg::seed_from_u64(!seed);
        let wanted = rng.random_range(self.count[0]..=self.count[1]);
        let mut labels = Vec::<Label>::new();
        for _ in 0..20 * wanted {
            let class = rng.random_range(0..self.shapes.len());
            let size = self.sizes[0] * (self.sizes[1] / self.sizes[0]).powf(rng.random());
            let centre = self.size.map(|side| side as f32 * rng.random::<f32>());
            let own =
                OrientedBox::new(centre, [size * aspect.sqrt(), size / aspect.sqrt()], rng.random_range(0.0..360.0));
            let is_inside = own.corners().into_iter().all(|corner| crate::images::bounds(&image).contains(corner));
            if labels.len() < wanted && is_inside && labels.iter().all(|other| other.outline().shared_area(&own) == 0.0)
            {
                self.shapes[class].paint(&mut image, own, rng.random::<[u8; 3]>().map(|part| part / 3));
                labels.push(Label::turned(class, own, Marks::Heading));
            }
        }
        (image, labels)
    }
}

impl super::Shape {
    /// Fills a turned box with the shape, in one colour and with smooth edges.
    pub fn paint(self, image: &mut RgbImage, area: OrientedBox, colour: [u8; 3]) {
        let [left, top, right, bottom] = area.bounds().edges().map(|edge| edge as u32);
        for y in top..(bottom + 1).min(image.height()) {
            for x in left..(right + 1).min(image.width()) {
                let covers = |sample: &u32| {
                    let [across, down] =
                        [sample % SAMPLES, sample / SAMPLES].map(|at| (at as f32 + 0.5) / SAMPLES as f32);
                    let own = area.to_own([x as f32 + across, y as f32 + down]);
                    let [u, v] = [0, 1].map(|axis| 2.0 * own[axis] / area.sides()[axis]);
                    u.abs().max(v.abs()) <= 1.0 && self.covers(u, v)
                };
                let share = (0..SAMPLES * SAMPLES).filter(covers).count() as f32 / (SAMPLES * SAMPLES) as f32;
                let Rgb(old) = image[(x, y)];
                let mixed =
                    |at: usize| (f32::from(old[at]) * (1.0 - share) + f32::from(colour[at]) * share).round() as u8;
                image[(x, y)] = Rgb([0, 1, 2].map(mixed));
            }
        }
    }
}
