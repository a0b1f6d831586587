//! Backprojection: a hypothesis's support laid back on the image.

use super::support::Support;
use crate::Rect;
use crate::features::Area;

/// A pixel with at least this share of the greatest support is part of the object.
const INSIDE: f32 = 0.5;

/// How strongly each pixel supports one finding.
#[derive(Clone, Debug)]
pub struct Mask {
    frame: Area,
    /// Image pixels to a pixel of `area`.
    shrink: f32,
    area: Area,
    /// Row by row, from 0 to 1.
    values: Vec<f32>,
}

impl Mask {
    /// Patches lie some pixels apart, so each one's weight is spread over its square, fading to the edges.
    pub(crate) fn new(support: &Support) -> Self {
        let radius = support.radius;
        let area = Area::around(support.shares.iter().map(|&(centre, _)| centre)).grown(radius);
        let mut values = vec![0.0; area.len()];
        let fade: Vec<_> = (-radius..radius).map(|offset| radius as f32 - (offset as f32 + 0.5).abs()).collect();
        for &([x, y], share) in &support.shares {
            for (row, down) in (y - radius..).zip(&fade) {
                for (value, across) in values[area.index(x - radius, row)..].iter_mut().zip(&fade) {
                    *value += share * down * across;
                }
            }
        }
        let greatest = values.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        for value in values.iter_mut() {
            *value /= greatest;
        }
        let frame = Area::sized(support.frame.map(|side| side as i32));
        Self { frame, shrink: support.level.shrink(), area, values }
    }

    /// The part of the image outside which there is no support.
    pub(crate) fn bounds(&self) -> Rect {
        let Area { x, y, .. } = self.area;
        Rect::from_edges([x, y, self.area.right(), self.area.bottom()].map(|edge| edge as f32 * self.shrink))
    }

    /// The support at a point of the image, as a share of the greatest.
    pub fn at(&self, x: f32, y: f32) -> f32 {
        let [x, y] = [x, y].map(|place| (place / self.shrink).floor() as i32);
        if self.area.contains(x, y) { self.values[self.area.index(x, y)] } else { 0.0 }
    }

    /// Whether a point has at least half the greatest support, and so counts as part of the object.
    pub fn contains(&self, x: f32, y: f32) -> bool {
        self.at(x, y) >= INSIDE
    }

    /// The image's pixels that are part of the object, as x and y, column by column.
    pub fn pixels(&self) -> impl Iterator<Item = [u32; 2]> {
        let scaled = |edge: i32| (edge as f32 * self.shrink) as i32;
        let area = self.area.map(scaled, |edge| scaled(edge) + 1).within(self.frame);
        let all = (area.x..area.right()).flat_map(move |x| (area.y..area.bottom()).map(move |y| [x as u32, y as u32]));
        all.filter(|&[x, y]| self.contains(x as f32 + 0.5, y as f32 + 0.5))
    }

    /// The backprojection box: the tightest around [`pixels`](Self::pixels).
    pub fn rect(&self) -> Rect {
        let Area { x, y, w, h } = Area::around(self.pixels().map(|pixel| pixel.map(|place| place as i32)));
        Rect::new(x as f32, y as f32, w as f32, h as f32)
    }
}
