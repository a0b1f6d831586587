//! Drawing part of a source on a canvas: scaled, turned, flipped, toned and feathered.

use image::RgbImage;

use super::sources::Source;
use crate::Rect;

/// Maps source pixels to canvas pixels.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    /// Rows of the linear part.
    pub matrix: [[f32; 2]; 2],
    /// A point of the source, and where it lands.
    pub from: [f32; 2],
    pub to: [f32; 2],
}

impl Placement {
    pub fn point(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        [0, 1].map(|row| {
            self.to[row] + self.matrix[row][0] * (x - self.from[0]) + self.matrix[row][1] * (y - self.from[1])
        })
    }

    /// Where a box lands. It is taken to hold an ellipse, so a slight turn hardly grows it.
    pub fn rect(&self, rect: Rect) -> Rect {
        let [x, y] = self.point(rect.centre());
        let [w, h] = self.matrix.map(|row| (row[0] * rect.w).hypot(row[1] * rect.h));
        Rect::new(x - w / 2.0, y - h / 2.0, w, h)
    }

    fn determinant(&self) -> f32 {
        self.matrix[0][0] * self.matrix[1][1] - self.matrix[0][1] * self.matrix[1][0]
    }

    pub fn inverse(&self) -> Self {
        let [[a, b], [c, d]] = self.matrix.map(|row| row.map(|entry| entry / self.determinant()));
        Self { matrix: [[d, -b], [-c, a]], from: self.to, to: self.from }
    }
}

/// A rounded rectangle whose edge fades out.
#[derive(Clone, Copy)]
pub(super) struct Feather {
    /// The width of the fade, as a share of the distance from centre to edge.
    pub fade: f32,
    /// From 0 for a rectangle to 1 for an ellipse.
    pub roundness: f32,
}

impl Feather {
    /// Opacity in 1/256 at a point given from −1 to 1 across the area.
    fn opacity(self, x: f32, y: f32) -> u64 {
        let square = x.abs().max(y.abs());
        let distance = square + self.roundness * ((x * x + y * y).sqrt() - square);
        ((1.0 - distance) / self.fade * 256.0).clamp(0.0, 256.0) as u64
    }
}

/// Three channels in 16-bit lanes.
fn unpack(bytes: &[u8]) -> u64 {
    u64::from(bytes[0]) | u64::from(bytes[1]) << 16 | u64::from(bytes[2]) << 32
}

fn mix(a: u64, b: u64, share: u64) -> u64 {
    ((a * (256 - share) + b * share + 0x80_0080_0080) >> 8) & 0xff_00ff_00ff
}

/// Draws over `area` of the canvas. Beyond the source's edge, its last pixel repeats.
pub(super) fn draw(
    canvas: &mut RgbImage,
    area: Rect,
    source: &Source,
    placement: &Placement,
    feather: Option<Feather>,
) {
    let back = placement.inverse();
    let shrink = back.determinant().abs().sqrt();
    let octave = ((shrink.log2() + 0.25).max(0.0) as usize).min(source.octaves.len() - 1);
    let (pixels, fixed) = (&source.octaves[octave], 65536.0 / (1 << octave) as f32);
    let (last, stride) =
        ([pixels.width(), pixels.height()].map(|side| i64::from(side - 1) << 16), pixels.width() as usize * 3);
    let step = [0, 1].map(|axis| (back.matrix[axis][0] * fixed) as i64);
    let (width, bytes) = (canvas.width() as usize, pixels.as_raw().as_slice());
    let drawn = area.intersection(&Rect::new(0.0, 0.0, width as f32, canvas.height() as f32));
    let ([left, top, right, bottom], centre) = (drawn.edges().map(|edge| edge.round() as usize), area.centre());
    for (y, row) in canvas.chunks_exact_mut(width * 3).enumerate().take(bottom).skip(top) {
        let mut at = back.point([left as f32 + 0.5, y as f32 + 0.5]).map(|position| (position * fixed) as i64 - 32768);
        for (x, out) in row.as_chunks_mut::<3>().0.iter_mut().enumerate().take(right).skip(left) {
            let (u, v) = (at[0].max(0).min(last[0]), at[1].max(0).min(last[1]));
            at = [at[0] + step[0], at[1] + step[1]];
            let first = (v >> 16) as usize * stride + (u >> 16) as usize * 3;
            let (beside, below) = (if u < last[0] { 3 } else { 0 }, if v < last[1] { stride } else { 0 });
            let across = |at: usize| {
                mix(unpack(&bytes[at..at + 3]), unpack(&bytes[at + beside..at + beside + 3]), (u >> 8) as u64 & 255)
            };
            let mut colour = mix(across(first), across(first + below), (v >> 8) as u64 & 255);
            if let Some(feather) = feather {
                let (dx, dy) = (x as f32 + 0.5 - centre[0], y as f32 + 0.5 - centre[1]);
                colour = mix(unpack(out), colour, feather.opacity(2.0 * dx / area.w, 2.0 * dy / area.h));
            }
            *out = [colour as u8, (colour >> 16) as u8, (colour >> 32) as u8];
        }
    }
}

/// `area` of a source at another scale.
pub(super) fn resized(source: &Source, area: Rect, scale: f32, [w, h]: [u32; 2]) -> RgbImage {
    let mut canvas = RgbImage::new(w, h);
    let placement = Placement { matrix: [[scale, 0.0], [0.0, scale]], from: [area.x, area.y], to: [0.0; 2] };
    draw(&mut canvas, Rect::new(0.0, 0.0, w as f32, h as f32), source, &placement, None);
    canvas
}

/// Applies a gamma and each channel's gain, then drops the colour if asked.
pub(super) fn tone(canvas: &mut RgbImage, gamma: f32, gains: [f32; 3], grey: bool) {
    let curve: [f32; 256] = std::array::from_fn(|value| (value as f32 / 255.0).powf(gamma) * 255.0);
    let tables = gains.map(|gain| curve.map(|value| (value * gain + 0.5) as u8));
    for pixel in canvas.as_chunks_mut::<3>().0 {
        let [r, g, b] = [0, 1, 2].map(|channel| tables[channel][usize::from(pixel[channel])]);
        *pixel = if grey { [crate::features::pyramid::luma(r, g, b); 3] } else { [r, g, b] };
    }
}
