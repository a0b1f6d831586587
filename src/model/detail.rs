//! Heads that tell look-alike classes apart by small parts of a box, seen closely.

use serde::{Deserialize, Serialize};

use super::head::{Head, ONE};
use crate::features::descriptor;
use crate::{Frame, Rect};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Detail {
    /// The classes that look alike, in rising order.
    pub classes: Vec<u8>,
    /// Their logits add up.
    pub parts: Vec<DetailPart>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DetailPart {
    /// Left, top, right and bottom, where the box reaches from 0 to 1.
    pub edges: [f32; 4],
    /// It has an output for each of the classes.
    pub head: Head,
}

/// The part of a box that lies between these shares of its sides.
pub(crate) fn part_of(rect: Rect, [left, top, right, bottom]: [f32; 4]) -> Rect {
    Rect::new(rect.x + left * rect.w, rect.y + top * rect.h, (right - left) * rect.w, (bottom - top) * rect.h)
}

impl Detail {
    /// For each of its classes, the logarithm of its likelihood for a box, less a constant.
    pub fn logits(&self, frame: &Frame, rect: Rect) -> Vec<f32> {
        let mut sums = vec![0; self.classes.len()];
        for DetailPart { edges, head } in &self.parts {
            let window = descriptor::of(&descriptor::close_up(frame, part_of(rect, *edges)));
            head.add(0..head.trees.len(), &window, &mut sums);
        }
        sums.into_iter().map(|sum| sum as f32 / ONE as f32).collect()
    }
}
