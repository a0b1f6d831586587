//! Boxes and detections, in pixels of the upright image.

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
    /// Where the object is.
    pub rect: Rect,
    /// How far it is turned clockwise, in degrees, if the model was trained with `angles`. `rect` encloses it as turned.
    pub angle: Option<f32>,
}
