//! Chooses the points on a template's edges that its pose is fitted by.

use image::{Rgb, RgbImage, Rgba};

use super::Template;
use crate::features::Level;
use crate::features::edges::Luma;
use crate::features::pyramid::Pyramid;
use crate::model::template::{EdgeModel, EdgeOctave, EdgePoint};
use crate::parallel::Threads;
use crate::train::quantile::quantile;
use crate::{Error, Result};

/// The coarsest octave is the last in which the template has this size, in pixels. A verified box is then within
/// the reach of its first search.
const COARSEST_SIZE: f32 = 24.0;
/// The most points of each octave, the coarsest first. Every fit meets those, and only good ones the rest.
const POINTS: [usize; 3] = [64, 160, 320];
/// Fewer cannot tell a copy from chance.
const LEAST_POINTS: usize = 12;
/// A template of this size is searched for at half the frame's resolution, so the full one is not at hand.
const HALVED_FROM: f32 = 72.0;
/// An edge needs this contrast, and this share of what the strongest tenth reach. Weaker ones are texture or noise.
const LEAST_CONTRAST: f32 = 6.0;
const WEAK: f32 = 0.2;
const STRONG: f32 = 0.9;
/// The contrast that an outline is expected to have against a background that is not known.
const OUTLINE_CONTRAST: f32 = 40.0;
/// An inner edge lies so many pixels of its octave inside the mask, where the background does not bend it.
const INSET: f32 = 1.5;
/// Alpha from here up is opaque.
const OPAQUE: f32 = 240.0;

pub(super) fn trace(template: &Template) -> Result<EdgeModel> {
    let coarsest = (template.size() / COARSEST_SIZE).log2() as usize;
    let finest = usize::from(template.size() >= HALVED_FROM);
    let [light, mask] = [|&Rgba([r, g, b, _]): &Rgba<u8>| [r, g, b], |pixel: &Rgba<u8>| [pixel[3]; 3]].map(|colour| {
        let (w, h) = template.pixels.dimensions();
        let picture = RgbImage::from_fn(w, h, |x, y| Rgb(colour(&template.pixels[(x, y)])));
        let mut pyramid = Pyramid::default();
        pyramid.build(&(&picture).into(), &(Level(0)..=Level(4 * coarsest as i32)), Threads::One);
        pyramid
    });
    let mut octaves = Vec::new();
    for (octave, most) in (finest..=coarsest).rev().zip(POINTS) {
        let tracer = Tracer { sides: template.sides(), pixel: (1u32 << octave) as f32, mask: Luma::new(&mask, octave) };
        let points = thinned(tracer.points(Luma::new(&light, octave)), most);
        if points.len() >= LEAST_POINTS {
            octaves.push(EdgeOctave { octave: octave as u8, points });
        }
    }
    if octaves.is_empty() {
        return Err(Error::Invalid(format!(
            "the template {:?} shows too few edges: crop it so that its outline and a little background show",
            template.name
        )));
    }
    Ok(EdgeModel { sides: template.sides(), octaves })
}

struct Tracer<'a> {
    sides: [f32; 2],
    /// A pixel of the octave, in the template's.
    pixel: f32,
    mask: Luma<'a>,
}

impl Tracer<'_> {
    /// Every point on the mask's outline or on a strong edge inside it, row by row.
    fn points(&self, light: Luma) -> Vec<EdgePoint> {
        let [columns, rows] = self.sides.map(|side| (side / self.pixel) as usize);
        let mut points = Vec::new();
        for index in 0..columns * rows {
            let at = [index % columns, index / columns].map(|cell| (cell as f32 + 0.5) * self.pixel);
            if self.is_inside(at) {
                points.extend(self.edge(light, at, LEAST_CONTRAST));
            } else if let Some(point) = self.edge(self.mask, at, OPAQUE / 3.0) {
                points.push(EdgePoint { contrast: OUTLINE_CONTRAST, is_outline: true, ..point });
            }
        }
        let inner = points.iter().filter(|point| !point.is_outline).map(|point| point.contrast);
        let strong = quantile(inner, STRONG).unwrap_or(0.0).max(OUTLINE_CONTRAST);
        for point in points.iter_mut().filter(|point| !point.is_outline) {
            point.weight = (point.contrast / strong).min(1.0);
        }
        points.retain(|point| point.weight >= WEAK);
        points
    }

    fn is_inside(&self, [x, y]: [f32; 2]) -> bool {
        let inset = INSET * self.pixel;
        let is_opaque = |[across, down]: [f32; 2]| self.mask.at([x + across * inset, y + down * inset]) >= OPAQUE;
        (inset..=self.sides[0] - inset).contains(&x)
            && (inset..=self.sides[1] - inset).contains(&y)
            && [[0.0, 0.0], [-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]].into_iter().all(is_opaque)
    }

    /// The edge that runs through a pixel, placed as a fit will find it.
    fn edge(&self, luma: Luma, at: [f32; 2], least: f32) -> Option<EdgePoint> {
        let gradient = [[self.pixel, 0.0], [0.0, self.pixel]].map(|step| luma.contrast(at, step));
        let contrast = Some(gradient[0].hypot(gradient[1])).filter(|&contrast| contrast >= least)?;
        let normal = gradient.map(|along| along / contrast);
        let step = normal.map(|along| along * self.pixel);
        let steps = luma.nearest_edge(at, step, 0, contrast, false)?;
        let at = [0, 1].map(|axis| at[axis] + steps * step[axis] - self.sides[axis] / 2.0);
        Some(EdgePoint { at, normal, contrast, is_outline: false, weight: 1.0 })
    }
}

/// At most so many of the points, spread as they are, with weights that add up to one.
fn thinned(points: Vec<EdgePoint>, most: usize) -> Vec<EdgePoint> {
    let count = points.len().min(most);
    // Steps of the golden ratio fall in with no pattern of the rows, as even steps would.
    let mut order = Vec::from_iter(0..points.len());
    order.sort_by_key(|&index| (index as u32).wrapping_mul(0x9e37_79b9));
    order.truncate(count);
    order.sort_unstable();
    let total: f32 = order.iter().map(|&index| points[index].weight).sum();
    order.into_iter().map(|index| EdgePoint { weight: points[index].weight / total, ..points[index] }).collect()
}
