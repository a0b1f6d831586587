//! Models of the offsets in a leaf. Offsets of different planes never mix.

use std::collections::BTreeMap;

use super::patches::Part;

/// Offsets this close, in level pixels, belong to one mode.
const MODE_RADIUS: f32 = 6.0;
/// The most offsets that are tried as the start of a mode.
const STARTS: usize = 24;
/// Rounds of expectation and maximisation.
const ROUNDS: usize = 8;

pub(super) type Weighted = (Part, f32);

/// The mean of some offsets, as a part like `like`, and their weight.
fn mean(parts: impl Iterator<Item = Weighted>, like: Part) -> Weighted {
    let (mut sum, mut mass) = ([0.0; 2], 0.0);
    for (part, weight) in parts {
        sum = [0, 1].map(|axis| sum[axis] + weight * part.offset[axis]);
        mass += weight;
    }
    (Part { offset: sum.map(|sum| sum / mass.max(f32::MIN_POSITIVE)), ..like }, mass)
}

/// Their variance about a centre, along x and y.
fn variance(parts: impl Iterator<Item = Weighted>, centre: Part) -> [f32; 2] {
    let squared = |(part, weight): Weighted| {
        (Part { offset: [0, 1].map(|axis| (part.offset[axis] - centre.offset[axis]).powi(2)), ..part }, weight)
    };
    mean(parts.map(squared), centre).0.offset
}

/// Their root mean square distance from their mean, whatever their planes.
pub(super) fn spread(parts: &[Weighted]) -> f32 {
    let all = || parts.iter().copied();
    parts.first().map_or(0.0, |&(first, _)| variance(all(), mean(all(), first).0).iter().sum::<f32>().sqrt())
}

/// The heaviest modes, at most `most` of them and none lighter than `least`.
pub(super) fn modes(mut parts: Vec<Weighted>, most: usize, least: f32) -> Vec<Weighted> {
    let is_near = |a: Part, b: Part| {
        a.plane == b.plane
            && (a.offset[0] - b.offset[0]).powi(2) + (a.offset[1] - b.offset[1]).powi(2) <= MODE_RADIUS.powi(2)
    };
    let next = || {
        let around = |centre: Part| mean(parts.iter().copied().filter(|&(part, _)| is_near(part, centre)), centre);
        let starts = parts.iter().step_by(parts.len().div_ceil(STARTS).max(1));
        let (start, _) = starts.map(|&(start, _)| around(start)).max_by(|a, b| a.1.total_cmp(&b.1))?;
        let mode = around(start);
        parts.retain(|&(part, _)| !is_near(part, start));
        (mode.1 >= least).then_some(mode)
    };
    std::iter::from_fn(next).take(most).collect()
}

/// Fits at most `count` Gaussians to each plane's offsets, and gives each as the 3×3 points of Gauss–Hermite quadrature.
pub(super) fn mixture(parts: &[Weighted], count: usize) -> Vec<Weighted> {
    let (mut parts, mut points) = (parts.to_vec(), Vec::new());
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
pub(super) fn pooled(parts: &[Weighted], side: f32) -> Vec<Weighted> {
    let mut squares = BTreeMap::<_, Vec<Weighted>>::new();
    for &(part, weight) in parts {
        squares
            .entry((part.plane, part.offset.map(|offset| (offset / side).round() as i32)))
            .or_default()
            .push((part, weight));
    }
    squares.into_values().map(|parts| mean(parts.iter().copied(), parts[0].0)).collect()
}

/// About `count` of them, taken in proportion to their weight, with the same weight in all.
pub(super) fn resampled(parts: &[Weighted], count: usize) -> Vec<Weighted> {
    let step = parts.iter().map(|(_, weight)| weight).sum::<f32>() / count as f32;
    let mut owed = step / 2.0;
    let take = |&(part, weight): &Weighted| {
        owed += weight;
        let taken = (owed / step).floor() * step;
        owed -= taken;
        (taken > 0.0).then_some((part, taken))
    };
    parts.iter().filter_map(take).collect()
}
