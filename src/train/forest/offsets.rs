//! The modes of the offsets in a leaf. Offsets of different planes never mix.

use super::patches::Part;

/// Offsets this close, in level pixels, belong to one mode.
pub(crate) const MODE_RADIUS: f32 = 6.0;
/// The most offsets that are tried as the start of a mode.
const STARTS: usize = 24;

pub(crate) type Weighted = (Part, f32);

/// The mean of some offsets, as a part like `like`, and their weight.
pub(crate) fn mean(parts: impl Iterator<Item = Weighted>, like: Part) -> Weighted {
    let mut sum = [0.0; 2];
    let mut mass = 0.0;
    for (part, weight) in parts {
        sum = [0, 1].map(|axis| sum[axis] + weight * part.offset[axis]);
        mass += weight;
    }
    (Part { offset: sum.map(|sum| sum / mass.max(f32::MIN_POSITIVE)), ..like }, mass)
}

/// The heaviest modes, at most `most` of them and none lighter than `least`.
pub(crate) fn modes(mut parts: Vec<Weighted>, most: usize, least: f32) -> Vec<Weighted> {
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

/// About `count` of them, taken in proportion to their weight, with the same weight in all.
pub(crate) fn resampled(parts: &[Weighted], count: usize) -> Vec<Weighted> {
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
