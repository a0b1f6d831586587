//! Fits a template's edges to those of a frame, coarse to fine, and measures how well they then agree.
//!
//! Each point looks for its edge along its normal, and a robust least-squares step moves, turns and scales the
//! template onto what they find. Only where edges lie and point counts, so light hardly matters, and hidden points
//! just find nothing.

use std::ops::RangeInclusive;

use crate::OrientedBox;
use crate::features::edges::{FAINT, Luma};
use crate::features::pyramid::Pyramid;
use crate::model::template::{EdgeModel, EdgeOctave, EdgePoint};

/// Solutions for each search. Each weighs the points anew by how far the last left them from their edges.
const REWEIGHTINGS: usize = 3;
/// A point that is left so many pixels from its edge, for each of the reach, counts a quarter.
const OUTLIER: f32 = 0.6;
/// Holds what the edges leave open, such as the angle of a ring. The points' weights add up to one.
const DAMPING: f32 = 1e-3;
/// Most copies have their template's size, so a fit starts from that unless its box is further off than this.
const SAME_SCALE: f32 = 0.12;
/// The fit may change a verified box's size by at most this factor.
const MOST_RESIZE: f32 = 1.4;

/// The octaves of a frame that are built.
#[derive(Clone)]
pub(in crate::detect) struct Octaves<'a> {
    pub pyramid: &'a Pyramid,
    pub built: RangeInclusive<usize>,
}

/// Where a template lies in a frame.
#[derive(Clone, Copy)]
pub(super) struct Fit<'a> {
    template: &'a EdgeModel,
    centre: [f32; 2],
    /// In radians, clockwise.
    angle: f32,
    scale: f32,
    first_scale: f32,
}

/// A point's distance from its edge, and how each part of a step changes that.
struct Residual {
    distance: f32,
    jacobian: [f32; 4],
    weight: f32,
}

impl<'a> Fit<'a> {
    pub fn new(template: &'a EdgeModel, start: OrientedBox) -> Self {
        let scale = Some(template.scale(start)).filter(|scale| (scale - 1.0).abs() > SAME_SCALE).unwrap_or(1.0);
        Self { template, centre: start.centre(), angle: start.angle.to_radians(), scale, first_scale: scale }
    }

    pub fn outline(&self) -> OrientedBox {
        OrientedBox::new(self.centre, self.template.sides.map(|side| side * self.scale), self.angle.to_degrees())
    }

    /// The frame's octave that matches one of the template's, and a pixel of that in frame pixels.
    fn luma<'b>(&self, frame: &Octaves<'b>, edges: &EdgeOctave) -> (Luma<'b>, f32) {
        let pixel = self.scale * f32::from(edges.octave).exp2();
        let octave = (pixel.log2().round() as usize).clamp(*frame.built.start(), *frame.built.end());
        (Luma::new(frame.pyramid, octave), pixel)
    }

    /// Each point with its offset from the centre in frame pixels, and its normal there.
    fn placed<'b>(&self, edges: &'b EdgeOctave) -> impl Iterator<Item = (&'b EdgePoint, [f32; 2], [f32; 2])> + use<'b> {
        let (sin, cos) = self.angle.sin_cos();
        let scale = self.scale;
        let turned = move |[x, y]: [f32; 2]| [x * cos - y * sin, x * sin + y * cos];
        edges.points.iter().map(move |point| (point, turned(point.at).map(|along| along * scale), turned(point.normal)))
    }

    /// Fits the template's octave at `index`, counted from the coarsest. In each search, a point looks so many of
    /// its pixels either way.
    pub fn refine(&mut self, frame: &Octaves, index: usize, reaches: &[usize]) {
        let edges = &self.template.octaves[index];
        let mut residuals = Vec::with_capacity(edges.points.len());
        for &reach in reaches {
            let (luma, pixel) = self.luma(frame, edges);
            // Turn and growth are solved for as moves at this distance from the centre, so all four parts are alike.
            let lever = self.outline().size() / 2.0;
            residuals.clear();
            for (point, [x, y], [across, down]) in self.placed(edges) {
                let at = [self.centre[0] + x, self.centre[1] + y];
                let step = [across * pixel, down * pixel];
                if let Some(distance) = luma.nearest_edge(at, step, reach, point.contrast, point.is_outline) {
                    let jacobian = [across, down, (x * down - y * across) / lever, (x * across + y * down) / lever];
                    residuals.push(Residual { distance, jacobian, weight: point.weight });
                }
            }
            let [across, down, turn, growth] = robust_step(&residuals, OUTLIER * reach as f32).map(|part| part * pixel);
            self.centre = [self.centre[0] + across, self.centre[1] + down];
            self.angle += turn / lever;
            let scale = self.scale * (1.0 + growth / lever);
            self.scale = scale.min(self.first_scale * MOST_RESIZE).max(self.first_scale / MOST_RESIZE);
        }
    }

    /// The mean cosine between the normals of the octave at `index` and the frame's gradients, as in Steger's
    /// shape-based matching. It is one for a whole copy, and what is hidden or unrelated adds about nothing.
    pub fn agreement(&self, frame: &Octaves, index: usize) -> f32 {
        let edges = &self.template.octaves[index];
        let (luma, pixel) = self.luma(frame, edges);
        let mut sum = 0.0;
        for (point, [x, y], normal) in self.placed(edges) {
            let at = [self.centre[0] + x, self.centre[1] + y];
            let [across, down] = normal.map(|along| along * pixel);
            let ahead = luma.contrast(at, [across, down]);
            let aside = luma.contrast(at, [-down, across]);
            let length = (ahead * ahead + aside * aside).sqrt().max(FAINT * point.contrast);
            // Doubling the angle makes either sign agree, and still leaves noise at nothing.
            let cosine =
                if point.is_outline { (ahead * ahead - aside * aside) / (length * length) } else { ahead / length };
            // A smooth slope of light has a direction too, so only an edge counts in favour.
            let is_edge = || luma.nearest_edge(at, [across, down], 1, point.contrast, point.is_outline).is_some();
            if cosine < 0.0 || is_edge() {
                sum += point.weight * cosine;
            }
        }
        sum
    }
}

/// The step that brings the points nearest their edges, by iteratively reweighted least squares with the
/// Geman–McClure loss.
fn robust_step(residuals: &[Residual], outlier: f32) -> [f32; 4] {
    let mut step = [0.0; 4];
    for _ in 0..REWEIGHTINGS {
        // The normal equations, with the right-hand side as a fifth column.
        let mut rows: [[f32; 5]; 4] =
            std::array::from_fn(|row| std::array::from_fn(|column| DAMPING * f32::from(row == column)));
        for &Residual { distance, jacobian: [a, b, c, d], weight } in residuals {
            let left = distance - (a * step[0] + b * step[1] + c * step[2] + d * step[3]);
            let weight = weight / (1.0 + (left / outlier).powi(2)).powi(2);
            for (row, own) in rows.iter_mut().zip([a, b, c, d]) {
                for (sum, other) in row.iter_mut().zip([a, b, c, d, distance]) {
                    *sum += weight * own * other;
                }
            }
        }
        step = solve(rows);
    }
    step
}

/// Gauss–Jordan elimination. The matrix is positive definite, so it needs no pivoting.
fn solve(mut rows: [[f32; 5]; 4]) -> [f32; 4] {
    for pivot in 0..4 {
        let unit = rows[pivot].map(|entry| entry / rows[pivot][pivot]);
        rows = rows.map(|row| std::array::from_fn(|column| row[column] - row[pivot] * unit[column]));
        rows[pivot] = unit;
    }
    rows.map(|row| row[4])
}
