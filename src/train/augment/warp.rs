//! Drawing part of a source on a canvas: scaled, flipped, turned and feathered.

use image::RgbImage;
use rand::RngExt;

use crate::images::oriented::rotate;
use crate::parallel::vectorised;
use crate::train::data::sources::Source;
use crate::train::random::Rng;
use crate::{OrientedBox, Rect};

/// Maps source pixels to canvas pixels.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    /// Along x and y. A negative scale flips.
    pub scale: [f32; 2],
    /// A point of the source, and where it lands.
    pub from: [f32; 2],
    pub to: [f32; 2],
    /// In degrees clockwise: the source's direction that the scale's x runs along, and where that points on the canvas.
    pub angles: [f32; 2],
}

impl Placement {
    /// One that does not turn.
    pub fn upright(scale: [f32; 2], from: [f32; 2], to: [f32; 2]) -> Self {
        Self { scale, from, to, angles: [0.0; 2] }
    }

    pub fn is_upright(&self) -> bool {
        self.angles == [0.0; 2]
    }

    pub fn is_mirrored(&self) -> bool {
        self.scale[0] * self.scale[1] < 0.0
    }

    pub fn point(&self, point: [f32; 2]) -> [f32; 2] {
        let own = rotate([0, 1].map(|axis| point[axis] - self.from[axis]), -self.angles[0]);
        let offset = rotate([0, 1].map(|axis| own[axis] * self.scale[axis]), self.angles[1]);
        [0, 1].map(|axis| self.to[axis] + offset[axis])
    }

    pub fn outline(&self, outline: OrientedBox) -> OrientedBox {
        if self.is_upright() && outline.angle == 0.0 {
            return self.rect(outline.unturned).into();
        }
        outline.mapped(|point| self.point(point))
    }

    fn inverse(&self) -> Self {
        let [from, to] = self.angles;
        Self { scale: self.scale.map(f32::recip), from: self.to, to: self.from, angles: [to, from] }
    }

    /// The octave of a source that it is drawn from.
    fn octave(&self, octaves: &[RgbImage]) -> usize {
        let shrink = -(self.scale[0] * self.scale[1]).abs().log2() / 2.0;
        ((shrink + 0.25) as usize).min(octaves.len() - 1)
    }

    /// Where a box lands, if the placement does not turn.
    pub fn rect(&self, rect: Rect) -> Rect {
        let [x, y] = [0, 1].map(|axis| self.to[axis] + self.scale[axis] * (rect.centre()[axis] - self.from[axis]));
        let w = rect.w * self.scale[0].abs();
        let h = rect.h * self.scale[1].abs();
        Rect::new(x - w / 2.0, y - h / 2.0, w, h)
    }

    /// The pixel of an octave at or before a canvas pixel, and the next one's share in 1/256.
    fn tap(&self, axis: usize, pixel: usize, octave: usize, size: u32) -> (usize, u16) {
        let source = (pixel as f32 + 0.5 - self.to[axis]) / self.scale[axis] + self.from[axis];
        let position = ((source / (1 << octave) as f32 - 0.5).clamp(0.0, size as f32 - 1.0) * 256.0) as usize;
        (position >> 8, (position & 255) as u16)
    }
}

/// A rounded rectangle whose edge fades out.
#[derive(Clone, Copy)]
pub(crate) struct Feather {
    /// The width of the fade, as a share of the distance from centre to edge.
    pub fade: f32,
    /// From 0 for a rectangle to 1 for an ellipse.
    pub roundness: f32,
}

impl Feather {
    /// Opacity in 1/256 at a point given from −1 to 1 across the area.
    #[inline(always)]
    fn opacity(self, x: f32, y: f32) -> u16 {
        let square = if x.abs() > y.abs() { x.abs() } else { y.abs() };
        let distance = square + self.roundness * ((x * x + y * y).sqrt() - square);
        // A cast would not vectorise. Adding 2²³ rounds, and leaves the number in the low bits.
        (((1.0 - distance) * (256.0 / self.fade)).clamp(0.0, 256.0) + 8_388_608.0).to_bits() as u16
    }
}

#[inline(always)]
fn mix(a: u8, b: u8, share: u16) -> u8 {
    ((u16::from(a) * (256 - share) + u16::from(b) * share + 128) >> 8) as u8
}

/// Draws over `area` of the canvas. Beyond the source's edge, its last pixel repeats.
pub(crate) fn draw(
    canvas: &mut RgbImage,
    area: OrientedBox,
    source: &Source,
    placement: &Placement,
    feather: Option<Feather>,
) {
    if placement.is_upright() && area.angle == 0.0 {
        draw_upright(canvas, area.unturned, &source.octaves, placement, feather);
    } else {
        draw_turned(canvas, area, &source.octaves, placement, feather);
    }
}

/// Pixel by pixel, since no two share their taps.
fn draw_turned(
    canvas: &mut RgbImage,
    area: OrientedBox,
    octaves: &[RgbImage],
    placement: &Placement,
    feather: Option<Feather>,
) {
    let octave = placement.octave(octaves);
    let pixels = &octaves[octave];
    let last = [pixels.width(), pixels.height()].map(|side| side as f32 - 1.0);
    let inverse = placement.inverse();
    let in_octave = |point| inverse.point(point).map(|at| at / (1 << octave) as f32 - 0.5);
    let in_area = |point| [0, 1].map(|axis| 2.0 * area.to_own(point)[axis] / area.sides()[axis]);
    let drawn = area.bounds().intersection(&crate::images::bounds(canvas));
    if drawn.area() <= 0.0 {
        return;
    }
    let [left, top, right, bottom] = drawn.edges().map(|edge| edge.round() as usize);
    let width = canvas.width() as usize;
    let stride = pixels.width() as usize;
    let pixels = pixels.as_chunks::<3>().0;
    for (y, row) in canvas.as_chunks_mut::<3>().0.chunks_exact_mut(width).enumerate().take(bottom).skip(top) {
        let ends = [left, right].map(|x| [x as f32 + 0.5, y as f32 + 0.5]);
        let [from, to] = ends.map(in_octave);
        let [first, after] = ends.map(in_area);
        for (index, out) in row[left..right].iter_mut().enumerate() {
            let share = index as f32 / (right - left) as f32;
            let [u, v] = [0, 1].map(|axis| first[axis] + share * (after[axis] - first[axis]));
            if u.abs().max(v.abs()) > 1.0 {
                continue;
            }
            let place = [0, 1].map(|axis| (from[axis] + share * (to[axis] - from[axis])).min(last[axis]).max(0.0));
            let [x, y] = place.map(|at| (at * 256.0) as u32 as usize);
            let [across, down] = [x, y].map(|at| (at & 255) as u16);
            let upper = (y >> 8) * stride + (x >> 8);
            let lower = upper + usize::from(down > 0) * stride;
            let next = usize::from(across > 0);
            let [a, b, c, d] = [upper, upper + next, lower, lower + next].map(|at| pixels[at]);
            let new = [0, 1, 2].map(|at| mix(mix(a[at], b[at], across), mix(c[at], d[at], across), down));
            *out = match feather.map(|feather| feather.opacity(u, v)) {
                Some(opacity) => [0, 1, 2].map(|at| mix(out[at], new[at], opacity)),
                None => new,
            };
        }
    }
}

fn draw_upright(
    canvas: &mut RgbImage,
    area: Rect,
    octaves: &[RgbImage],
    placement: &Placement,
    feather: Option<Feather>,
) {
    let octave = placement.octave(octaves);
    let pixels = &octaves[octave];
    let width = canvas.width() as usize;
    let drawn = area.intersection(&Rect::new(0.0, 0.0, width as f32, canvas.height() as f32));
    let [left, top, right, bottom] = drawn.edges().map(|edge| edge.round() as usize);
    let centre = area.centre();
    let columns: Vec<_> = (left..right).map(|x| placement.tap(0, x, octave, pixels.width())).collect();
    let (Some(&(first, _)), Some(&(last, _))) = (columns.iter().min(), columns.iter().max()) else { return };
    let span = 3 * ((last + 2).min(pixels.width() as usize) - first);
    let source_row = |y: usize| &pixels.as_raw()[3 * (y * pixels.width() as usize + first)..][..span];
    // Each byte of a row gets the bytes on either side of it, so that all are mixed in one vector loop.
    let shares: Vec<_> = columns.iter().flat_map(|&(_, share)| [share; 3]).collect();
    let across = Vec::from_iter((left..right).flat_map(|x| [(x as f32 + 0.5 - centre[0]) * 2.0 / area.w; 3]));
    let mut blended = vec![0; span + 4];
    let mut before = vec![0; shares.len() + 1];
    let mut after = vec![0; shares.len() + 1];
    vectorised!(_ => for (y, row) in canvas.chunks_exact_mut(3 * width).enumerate().take(bottom).skip(top) {
        let (above, share) = placement.tap(1, y, octave, pixels.height());
        for ((out, &a), &b) in blended.iter_mut().zip(source_row(above)).zip(source_row(above + usize::from(share > 0))) {
            *out = mix(a, b, share);
        }
        for (index, &(column, _)) in columns.iter().enumerate() {
            let two = &blended[3 * (column - first)..][..7];
            before[3 * index..][..4].copy_from_slice(&two[..4]);
            after[3 * index..][..4].copy_from_slice(&two[3..]);
        }
        for ((a, &b), &share) in before.iter_mut().zip(&after).zip(&shares) {
            *a = mix(*a, b, share);
        }
        let row = &mut row[3 * left..3 * right];
        let Some(feather) = feather else {
            row.copy_from_slice(&before[..row.len()]);
            continue;
        };
        let down = (y as f32 + 0.5 - centre[1]) * 2.0 / area.h;
        for ((out, &new), &across) in row.iter_mut().zip(&before).zip(&across) {
            *out = mix(*out, new, feather.opacity(across, down));
        }
    });
}

/// A box whose edges have each moved by up to `share` of its side.
pub(crate) fn jittered(rect: Rect, share: f32, rng: &mut Rng) -> Rect {
    let mut edges = rect.edges();
    for (index, edge) in edges.iter_mut().enumerate() {
        *edge += [rect.w, rect.h][index % 2] * rng.random_range(-share..share);
    }
    Rect::from_edges(edges)
}

/// `area` of a source at another size, and upright.
pub(crate) fn resized(source: &Source, area: impl Into<OrientedBox>, [w, h]: [u32; 2]) -> RgbImage {
    let area = area.into();
    let mut canvas = RgbImage::new(w, h);
    let whole = Rect::new(0.0, 0.0, w as f32, h as f32);
    let Rect { x, y, w, h } = area.unturned;
    let from = if area.angle == 0.0 { [x, y] } else { area.corners()[0] };
    let placement = Placement { scale: [whole.w / w, whole.h / h], from, to: [0.0; 2], angles: [area.angle, 0.0] };
    draw(&mut canvas, whole.into(), source, &placement, None);
    canvas
}

/// A picture turned clockwise about its centre. Beyond its edge, its last pixel repeats.
pub(crate) fn rotated(picture: &RgbImage, degrees: f32) -> RgbImage {
    let whole = crate::images::bounds(picture);
    let placement = Placement { scale: [1.0; 2], from: whole.centre(), to: whole.centre(), angles: [0.0, degrees] };
    let mut canvas = picture.clone();
    draw_turned(&mut canvas, whole.into(), std::slice::from_ref(picture), &placement, None);
    canvas
}
