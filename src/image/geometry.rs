//! Boxes and detections, in pixels of the upright image.

use super::oriented::OrientedBox;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    /// The left edge.
    pub x: f32,
    /// The top edge.
    pub y: f32,
    /// The width.
    pub w: f32,
    /// The height.
    pub h: f32,
}

impl Rect {
    /// A box from its top left corner and its size.
    pub const fn new(x: f32, y: f32, w: f32, h: f32) -> Self {
        Self { x, y, w, h }
    }

    /// A box from its left, top, right and bottom edges.
    pub fn from_edges([left, top, right, bottom]: [f32; 4]) -> Self {
        Self::new(left, top, right - left, bottom - top)
    }

    /// The left, top, right and bottom edges.
    pub fn edges(&self) -> [f32; 4] {
        [self.x, self.y, self.x + self.w, self.y + self.h]
    }

    /// The centre, as x and y.
    pub fn centre(&self) -> [f32; 2] {
        [self.x + self.w / 2.0, self.y + self.h / 2.0]
    }

    /// Width times height.
    pub fn area(&self) -> f32 {
        self.w * self.h
    }

    /// The side of a square of the same area.
    pub fn size(&self) -> f32 {
        self.area().sqrt()
    }

    /// Whether a point lies inside.
    pub fn contains(&self, [x, y]: [f32; 2]) -> bool {
        (self.x..self.x + self.w).contains(&x) && (self.y..self.y + self.h).contains(&y)
    }

    /// The part shared with `other`. It has no area if they don't meet.
    pub fn intersection(&self, other: &Self) -> Self {
        let (a, b) = (self.edges(), other.edges());
        let (x, y) = (a[0].max(b[0]), a[1].max(b[1]));
        Self::new(x, y, (a[2].min(b[2]) - x).max(0.0), (a[3].min(b[3]) - y).max(0.0))
    }

    /// Intersection over union, from 0 to 1.
    pub fn iou(&self, other: &Self) -> f32 {
        let shared = self.intersection(other).area();
        if shared > 0.0 { (shared / (self.area() + other.area() - shared)).min(1.0) } else { 0.0 }
    }
}

/// One object found in a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Detection {
    /// An index into the model's class names.
    pub class: usize,
    /// The calibrated probability that the box and its class are right.
    pub score: f32,
    /// Where the object is. If it is turned, this encloses it, and may cross the frame's edge.
    pub rect: Rect,
    /// How far it is turned clockwise, in degrees, if the model is oriented: up to 360 if the model tells headings,
    /// and otherwise up to 180, along its longer side.
    pub angle: Option<f32>,
    /// Its own width and height, if the model is oriented. A format-1 model with `angles` gives only the angle.
    pub sides: Option<[f32; 2]>,
}

impl Detection {
    /// An upright one.
    pub fn new(class: usize, score: f32, rect: Rect) -> Self {
        Self { class, score, rect, angle: None, sides: None }
    }

    /// An oriented one.
    pub fn turned(class: usize, score: f32, oriented: OrientedBox) -> Self {
        Self { class, score, rect: oriented.bounds(), angle: Some(oriented.angle), sides: Some(oriented.sides()) }
    }

    /// Its turned box, if the model is oriented.
    pub fn oriented(&self) -> Option<OrientedBox> {
        Some(OrientedBox::new(self.rect.centre(), self.sides?, self.angle?))
    }

    /// Its turned box if it has one, and otherwise its upright one.
    pub fn outline(&self) -> OrientedBox {
        self.oriented().unwrap_or(self.rect.into())
    }
}
