//! The hierarchy of classes that their sharing of leaves implies.

use serde::Serialize;

/// Two groups of classes that are more alike than either is to any other.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Branching {
    /// The classes of each group, as indices.
    pub groups: [Vec<usize>; 2],
    /// The greatest dissimilarity between a class of one and a class of the other, from 0 to 1.
    pub distance: f32,
}

/// Clusters `1 − (T + Tᵀ) / 2` by complete linkage, for a sharing matrix `T`. The closest groups come first.
pub(crate) fn cluster(sharing: &[Vec<f32>]) -> Vec<Branching> {
    let count = sharing.len();
    let pairs = (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b)));
    let mut distances: Vec<f32> = pairs.map(|(a, b)| 1.0 - sharing[a][b].midpoint(sharing[b][a])).collect();
    let mut groups: Vec<_> = (0..count).map(|class| vec![class]).collect();
    let join = |step: &kodama::Step<f32>| {
        let both = [step.cluster1, step.cluster2].map(|group| groups[group].clone());
        groups.push(both.concat());
        Branching { groups: both, distance: step.dissimilarity }
    };
    kodama::linkage(&mut distances, count, kodama::Method::Complete).steps().iter().map(join).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_that_share_most_join_first() {
        let joined = cluster(&[vec![0.5, 0.0, 0.5], vec![0.25, 0.75, 0.0], vec![0.25, 0.25, 0.5]]);
        let expected = [([vec![0], vec![2]], 0.625), ([vec![1], vec![0, 2]], 0.875)];
        assert_eq!(joined, expected.map(|(groups, distance)| Branching { groups, distance }));
        assert_eq!(cluster(&[vec![1.0]]), []);
    }
}
