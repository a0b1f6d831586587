//! The optimal assignment of detections to objects, where few pairs are possible.

use pathfinding::kuhn_munkres::kuhn_munkres;
use pathfinding::matrix::Matrix;
use pathfinding::undirected::connected_components::separate_components;

/// The solver takes integers, so gains are counted in this many parts of a unit.
const PRECISION: f32 = 1e4;

/// A detection that may be an object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Pair {
    pub object: usize,
    pub detection: usize,
    /// How much better it is to join them than to leave both alone. It is above 0.
    pub gain: f32,
}

/// The pairs with the greatest total gain that use nothing twice. An object's pairs must be next to each other.
///
/// Only objects that compete for a detection are solved together, so the time grows with the crowding and not with
/// the cube of their number.
pub(super) fn assign(pairs: &[Pair]) -> Vec<Pair> {
    let rows = Vec::from_iter(pairs.chunk_by(|a, b| a.object == b.object));
    let wanted = Vec::from_iter(rows.iter().map(|row| Vec::from_iter(row.iter().map(|pair| pair.detection))));
    let (_, components) = separate_components(&wanted);
    let mut rows = Vec::from_iter(components.into_iter().zip(rows));
    rows.sort_by_key(|&(component, _)| component);
    let mut chosen = Vec::new();
    for component in rows.chunk_by(|a, b| a.0 == b.0) {
        chosen.extend(solve(&Vec::from_iter(component.iter().map(|&(_, row)| row))));
    }
    chosen
}

/// Solves one component, which has a row of pairs for each object.
fn solve(rows: &[&[Pair]]) -> Vec<Pair> {
    let mut columns = Vec::from_iter(rows.iter().copied().flatten().map(|pair| pair.detection));
    columns.sort_unstable();
    columns.dedup();
    // The solver gives every row a column. One that is no pair gains nothing, and stands for leaving the row alone.
    let mut gains = Matrix::new(rows.len(), columns.len().max(rows.len()), 0);
    for (row, pairs) in rows.iter().enumerate() {
        for pair in *pairs {
            let column = columns.partition_point(|&detection| detection < pair.detection);
            gains[(row, column)] = (pair.gain * PRECISION).ceil() as i64;
        }
    }
    let (_, choices) = kuhn_munkres(&gains);
    let mut chosen = Vec::new();
    for (pairs, column) in rows.iter().zip(choices) {
        chosen.extend(pairs.iter().find(|pair| columns.get(column) == Some(&pair.detection)));
    }
    chosen
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The greatest total gain, by trying every choice.
    fn best_total(pairs: &[Pair]) -> f32 {
        let Some((first, rest)) = pairs.split_first() else { return 0.0 };
        let mut free = rest.to_vec();
        free.retain(|pair| pair.object != first.object && pair.detection != first.detection);
        best_total(rest).max(first.gain + best_total(&free))
    }

    proptest! {
        #[test]
        fn no_other_choice_gains_more(gains in prop::collection::btree_map((0..7usize, 0..7usize), 1..20u8, 0..16)) {
            let pair = |((object, detection), gain): (_, u8)| Pair { object, detection, gain: gain.into() };
            let pairs = Vec::from_iter(gains.into_iter().map(pair));
            let chosen = assign(&pairs);
            prop_assert_eq!(chosen.iter().map(|pair| pair.gain).sum::<f32>(), best_total(&pairs));
            for (index, a) in chosen.iter().enumerate() {
                prop_assert!(chosen[..index].iter().all(|b| a.object != b.object && a.detection != b.detection));
            }
        }
    }
}
