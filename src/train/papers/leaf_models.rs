//! The first paper's other models of a leaf's offsets: Parzen windows, Gaussians, and products of probabilities.

use std::collections::BTreeMap;

use crate::train::forest::offsets::{MODE_RADIUS, Weighted, mean, modes};
use crate::train::forest::patches::Part;

/// Rounds of expectation and maximisation. They start from the modes, so few are needed.
const ROUNDS: usize = 8;
/// Under multiplication, the probability that any patch gives any Hough cell.
const DOUBT: f32 = 0.02;
/// A Hough cell's side, in level pixels.
const HOUGH_CELL: f32 = 4.0;

/// The variance of some offsets about a centre, along x and y.
fn variance(parts: impl Iterator<Item = Weighted>, centre: Part) -> [f32; 2] {
    let squared = |(part, weight): Weighted| {
        (Part { offset: [0, 1].map(|axis| (part.offset[axis] - centre.offset[axis]).powi(2)), ..part }, weight)
    };
    mean(parts.map(squared), centre).0.offset
}

/// Their root mean square distance from their mean, whatever their planes.
pub(crate) fn spread(parts: &[Weighted]) -> f32 {
    let all = || parts.iter().copied();
    parts.first().map_or(0.0, |&(first, _)| variance(all(), mean(all(), first).0).iter().sum::<f32>().sqrt())
}

/// Fits at most `count` Gaussians to each plane's offsets, and gives each as the 3×3 points of Gauss–Hermite quadrature.
pub(crate) fn mixture(parts: &[Weighted], count: usize) -> Vec<Weighted> {
    let mut parts = parts.to_vec();
    let mut points = Vec::new();
    parts.sort_by_key(|(part, _)| part.plane);
    for parts in parts.chunk_by(|a, b| a.0.plane == b.0.plane) {
        let start = |mode| (mode, [MODE_RADIUS.powi(2); 2]);
        let mut gaussians: Vec<_> = modes(parts.to_vec(), count, 0.0).into_iter().map(start).collect();
        for _ in 0..ROUNDS {
            let density = |&((centre, mass), variance): &(Weighted, [f32; 2]), part: Part| {
                let [x, y] = [0, 1].map(|axis| f64::from(variance[axis]) + 1.0);
                let [dx, dy] = [0, 1].map(|axis| f64::from(part.offset[axis] - centre.offset[axis]));
                // The last term shares out an offset that lies far from them all.
                f64::from(mass) * (-(dx * dx / x + dy * dy / y) / 2.0).exp() / (x * y).sqrt() + 1e-300
            };
            let totals: Vec<f64> =
                parts.iter().map(|&(part, _)| gaussians.iter().map(|own| density(own, part)).sum()).collect();
            for gaussian in &mut gaussians {
                let claim = |(&(part, weight), total): (&Weighted, &f64)| {
                    (part, weight * (density(gaussian, part) / total) as f32)
                };
                let claimed: Vec<_> = parts.iter().zip(&totals).map(claim).collect();
                let centre = mean(claimed.iter().copied(), parts[0].0);
                *gaussian = (centre, variance(claimed.into_iter(), centre.0));
            }
        }
        for ((centre, mass), variance) in gaussians {
            for steps in [-1.0, 0.0, 1.0].into_iter().flat_map(|x| [[x, -1.0], [x, 0.0], [x, 1.0]]) {
                let offset = [0, 1].map(|axis| centre.offset[axis] + steps[axis] * (3.0 * variance[axis]).sqrt());
                let share: f32 = steps.iter().map(|&step| if step == 0.0 { 2.0 / 3.0 } else { 1.0 / 6.0 }).product();
                points.push((Part { offset, ..centre }, mass * share));
            }
        }
    }
    points
}

/// The mean and weight of the offsets in each square of this side.
pub(crate) fn pooled(parts: &[Weighted], side: f32) -> Vec<Weighted> {
    let mut squares = BTreeMap::<_, Vec<Weighted>>::new();
    for &(part, weight) in parts {
        squares
            .entry((part.plane, part.offset.map(|offset| (offset / side).round() as i32)))
            .or_default()
            .push((part, weight));
    }
    squares.into_values().map(|parts| mean(parts.iter().copied(), parts[0].0)).collect()
}

/// Turns probabilities into votes whose sum ranks as their product does. The doubt that all cells share drops out.
pub(crate) fn multiplied(probabilities: &[Weighted]) -> Vec<Weighted> {
    let logarithm = |(part, probability): Weighted| (part, (probability / DOUBT).ln_1p() * 2.0 * DOUBT);
    pooled(probabilities, HOUGH_CELL).into_iter().map(logarithm).collect()
}
