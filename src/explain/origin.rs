//! Which of a detection's merged candidates to explain it by.

use crate::Detection;
use crate::detect::boxes::fusion::FUSION_IOU;
use crate::detect::boxes::refine::Candidate;

/// Replaces each leader with the duplicate of it that had the most votes.
///
/// The verifier's favourite often began as a faint peak at the object's edge, whose support says little.
pub(super) fn trace_to_strongest(found: &mut [(Detection, Candidate)], candidates: &[Candidate]) {
    let x = |candidate: &Candidate| candidate.rect.centre()[0];
    let mut by_x: Vec<_> = candidates.iter().collect();
    by_x.sort_by(|a, b| x(a).total_cmp(&x(b)));
    for (_, leader) in found {
        let [first, last] =
            [-0.5, 0.5].map(|side| by_x.partition_point(|other| x(other) < x(leader) + side * leader.rect.w));
        let duplicates = by_x[first..last].iter().filter(|other| other.outline().iou(&leader.outline()) > FUSION_IOU);
        *leader = duplicates.max_by_key(|other| other.hypothesis.votes).map_or(*leader, |&&strongest| strongest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rect;
    use crate::detect::hypothesis::Hypothesis;

    #[test]
    fn a_stronger_duplicate_is_followed_but_not_a_stronger_neighbour() {
        let candidates = [(0.0, 10), (-4.0, 30), (4.0, 20), (15.0, 90)].map(|(x, votes)| Candidate {
            rect: Rect::new(x, 0.0, 40.0, 40.0),
            hypothesis: Hypothesis { votes, ..Hypothesis::default() },
            ..Candidate::default()
        });
        let mut found = [(Detection::default(), candidates[0])];
        trace_to_strongest(&mut found, &candidates);
        assert_eq!(found[0].1, candidates[1]);
    }
}
