//! The points of a shape that tell how its object lies.

use super::label::{Marks, Pose};
use super::outline;
use crate::OrientedBox;
use crate::images::polygon::{self, Point};

/// Points in a label file's own coordinates. They become a [`Pose`] only in the image's pixels, since fractions of its
/// width and height distort angles.
#[derive(Clone, PartialEq)]
pub struct Figure {
    points: Box<[Point]>,
    marks: Marks,
}

fn points(coordinates: &[f64]) -> Vec<Point> {
    coordinates.as_chunks().0.iter().map(|point| point.map(|at| at as f32)).collect()
}

impl Figure {
    /// The corners of a turned box, as x, y, x, y and so on. Its x axis runs from the first to the second.
    pub fn corners(coordinates: [f64; 8], marks: Marks) -> Self {
        Self { points: points(&coordinates).into(), marks }
    }

    /// Any points around an object.
    pub fn outline(coordinates: &[f64]) -> Self {
        Self { points: polygon::convex_hull(&points(coordinates)).into(), marks: Marks::Outline }
    }

    /// A polygon, which is a turned box if it has four corners.
    pub fn polygon(coordinates: &[f64]) -> Self {
        let is_closed = coordinates.len() == 10 && coordinates[..2] == coordinates[8..];
        match coordinates.first_chunk() {
            Some(&corners) if coordinates.len() == 8 || is_closed => Self::corners(corners, Marks::Corners),
            _ => Self::outline(coordinates),
        }
    }

    /// A mask given row by row, as runs of unset and set pixels in turn.
    pub fn mask(lengths: &[f64], width: f64) -> Self {
        Self::outline(&outline::run_corners(lengths, width))
    }

    /// Whether it was drawn as a turned box.
    pub fn is_box(&self) -> bool {
        self.marks != Marks::Outline
    }

    /// The same with x and y exchanged.
    pub fn transposed(self) -> Self {
        Self { points: self.points.iter().map(|&[x, y]| [y, x]).collect(), ..self }
    }

    /// The same once each point has gone through `change`.
    pub fn mapped(self, change: impl Fn([f64; 2]) -> [f64; 2]) -> Self {
        let points = self.points.iter().map(|point| change(point.map(f64::from)).map(|at| at as f32));
        Self { points: points.collect(), ..self }
    }

    /// The outline of both together.
    pub fn joined(&self, other: &Self) -> Self {
        Self { points: polygon::convex_hull(&[&self.points[..], &other.points].concat()).into(), marks: Marks::Outline }
    }

    /// Its turned box, once `place` has taken each point to the upright image. There is none if it has no area.
    pub fn pose(&self, place: impl Fn([f64; 2]) -> [f64; 2]) -> Option<Pose> {
        let placed = Vec::from_iter(self.points.iter().map(|point| place(point.map(f64::from)).map(|at| at as f32)));
        let oriented = match placed[..] {
            [a, b, c, d] if self.is_box() => OrientedBox::from_corners([a, b, c, d]),
            _ => OrientedBox::around(&placed),
        };
        Some(Pose { oriented: oriented?, marks: self.marks })
    }
}
