//! Boxes that the frame's edge cuts.
//!
//! Such a box is too small, and its centre hardly moves as its object comes in. On a belt, those of one part after
//! another would pass for one object at rest. So each is drawn on past the edge, to the usual shape of its class.

use std::collections::HashMap;

use crate::{Detection, Rect};

/// A box that ends within this many pixels of the frame's edge, on either side, is cut by it.
const MARGIN: f32 = 1.0;
/// The newest box's share of the usual shape.
const RATE: f32 = 0.1;

/// The usual width over height of each class, among boxes that are not cut.
#[derive(Clone, Debug, Default)]
pub(super) struct Shapes(HashMap<usize, f32>);

/// Whether its left, top, right and bottom are cut.
fn cuts(rect: &Rect, frame: &Rect) -> [bool; 4] {
    let limits = frame.edges();
    let edges = rect.edges();
    std::array::from_fn(|side| (edges[side] - limits[side]).abs() < MARGIN)
}

impl Shapes {
    /// Learns from a box, unless it is cut or turned. Returns whether it is the first of its class.
    pub fn learn(&mut self, found: &Detection, frame: &Rect) -> bool {
        // An oriented model's boxes are whole already, and may cross the edge.
        if found.sides.is_some() || cuts(&found.rect, frame).contains(&true) {
            return false;
        }
        let aspect = found.rect.w / found.rect.h;
        let usual = self.0.get(&found.class).map_or(aspect, |usual| usual + RATE * (aspect - usual));
        self.0.insert(found.class, usual).is_none()
    }

    /// The box of the whole object, if one side is cut and the shape is known. Otherwise its box as it is.
    pub fn completed(&self, found: &Detection, frame: &Rect) -> Rect {
        let Some(aspect) = self.0.get(&found.class) else { return found.rect };
        let Rect { x, y, w, h } = found.rect;
        let wide = w.max(h * aspect);
        let high = h.max(w / aspect);
        match cuts(&found.rect, frame) {
            [true, false, false, false] => Rect::new(x + w - wide, y, wide, h),
            [false, true, false, false] => Rect::new(x, y + h - high, w, high),
            [false, false, true, false] => Rect::new(x, y, wide, h),
            [false, false, false, true] => Rect::new(x, y, w, high),
            _ => found.rect,
        }
    }
}
