//! Where a shape is: the box that encloses it, with how it lies if that is known.

use super::Marks;
use super::figure::Figure;
use super::outline::{self, Edges, Outline};

/// In a label file's own coordinates.
#[derive(Clone, PartialEq)]
pub struct Geometry {
    pub edges: Outline,
    pub figure: Option<Figure>,
}

impl From<Outline> for Geometry {
    fn from(edges: Outline) -> Self {
        Self { edges, figure: None }
    }
}

impl Geometry {
    /// A turned box by its corners, as x, y, x, y and so on.
    pub fn corners(corners: [f64; 8], marks: Marks) -> Self {
        Self { edges: outline::points(&corners), figure: Some(Figure::corners(corners, marks)) }
    }

    /// A box that is turned clockwise about `pivot`. Tools give every upright box an angle of 0, which tells nothing.
    pub fn turned(edges: Edges, pivot: [f64; 2], degrees: f64) -> Self {
        let whole = Self::corners(outline::turned_corners(edges, pivot, degrees), Marks::Heading);
        if degrees == 0.0 { whole.edges.into() } else { whole }
    }

    /// A box that is turned clockwise about its centre.
    pub fn spun(edges: Edges, degrees: f64) -> Self {
        Self::turned(edges, outline::centre(edges), degrees)
    }

    /// An ellipse that is turned about its centre. It lies as the box of its axes does.
    pub fn ellipse(centre @ [x, y]: [f64; 2], radii @ [rx, ry]: [f64; 2], degrees: f64) -> Self {
        let axes = Self::spun([x - rx, y - ry, x + rx, y + ry], degrees);
        Self { edges: outline::ellipse(centre, radii, degrees), ..axes }
    }

    /// A polygon, which is a turned box if it has four corners.
    pub fn polygon(coordinates: &[f64]) -> Self {
        Self { edges: outline::points(coordinates), figure: Some(Figure::polygon(coordinates)) }
    }

    /// An open line, or any other points along an object.
    pub fn line(coordinates: &[f64]) -> Self {
        Self { edges: outline::line(coordinates), figure: Some(Figure::outline(coordinates)) }
    }

    /// A mask given row by row, as runs of unset and set pixels in turn.
    pub fn mask(lengths: &[f64], width: f64) -> Self {
        Self { edges: outline::runs(lengths, width), figure: Some(Figure::mask(lengths, width)) }
    }

    /// The same once each point has gone through `change`, which moves or scales them.
    pub fn mapped(self, change: impl Fn([f64; 2]) -> [f64; 2]) -> Self {
        let ends = |[left, top, right, bottom]: Edges| bytemuck::cast([[left, top], [right, bottom]].map(&change));
        Self { edges: self.edges.map(ends), figure: self.figure.map(|figure| figure.mapped(&change)) }
    }
}
