//! Lets candidates compete for the patches that voted for them, and takes boxes from those patches.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::mask::Mask;
use super::refine::Candidate;
use super::support::Support;
use crate::model::spec::{Boxes, Selection};
use crate::model::{ServingModel, sigmoid};

/// Under greedy selection, a box takes the patches where it has this share of its greatest support.
const TAKEN: f32 = 0.1;

/// A candidate's claim on the image.
struct Claim<'a> {
    support: &'a Support,
    mask: Mask,
    /// Its votes, as a multiple of the fewest that make a peak. That is what a box must be worth.
    votes: f32,
    log_odds: f32,
}

impl Claim<'_> {
    /// The share of its support that `rivals` leave it.
    fn left_by<'a>(&self, rivals: impl Iterator<Item = &'a Claim<'a>>, selection: Selection) -> f32 {
        let bounds = self.mask.bounds();
        let rivals: Vec<_> = rivals.filter(|rival| rival.mask.bounds().intersection(&bounds).area() > 0.0).collect();
        let left = |[x, y]: [f32; 2]| {
            if selection == Selection::Greedy {
                return f32::from(rivals.iter().all(|rival| rival.mask.at(x, y) < TAKEN));
            }
            let best = rivals.iter().map(|rival| rival.votes * rival.mask.at(x, y)).fold(0.0, f32::max);
            (1.0 - best / (self.votes * self.mask.at(x, y))).max(0.0)
        };
        1.0 - self.support.patches().map(|patch| patch.share * (1.0 - left(patch.rect.centre()))).sum::<f32>()
    }

    /// Its log odds with only `share` of its support, if that is still worth a box.
    fn reduced(&self, share: f32) -> Option<f32> {
        (self.votes * share >= 1.0).then(|| self.log_odds + share.ln())
    }
}

/// Takes the best of `open` again and again, judging each by what those before it have left.
fn take_in_turn(claims: &[Claim], open: impl Iterator<Item = usize>, selection: Selection) -> Vec<(usize, f32)> {
    // A claim only ever weakens, so it is judged again only when it comes to the top.
    let entry = |index: usize, log_odds: f32| (sigmoid(log_odds).to_bits(), Reverse(index));
    let mut waiting: BinaryHeap<_> = open.map(|index| entry(index, claims[index].log_odds)).collect();
    let mut taken: Vec<(usize, f32)> = Vec::new();
    while let Some((_, Reverse(index))) = waiting.pop() {
        let left = claims[index].left_by(taken.iter().map(|&(rival, _)| &claims[rival]), selection);
        match claims[index].reduced(left) {
            Some(log_odds) if waiting.peek() <= Some(&entry(index, log_odds)) => taken.push((index, log_odds)),
            Some(log_odds) => waiting.push(entry(index, log_odds)),
            None => {}
        }
    }
    taken
}

/// The claims that stay, each with its new log odds.
fn select(claims: &[Claim], selection: Selection) -> Vec<(usize, f32)> {
    let mut taken = take_in_turn(claims, 0..claims.len(), selection);
    if selection == Selection::Joint {
        // Later boxes may explain an earlier one away.
        for place in (0..taken.len()).rev() {
            let own = taken[place].0;
            let others = taken.iter().filter(|&&(other, _)| other != own).map(|&(other, _)| &claims[other]);
            if claims[own].reduced(claims[own].left_by(others, selection)).is_none() {
                taken.remove(place);
            }
        }
        taken = take_in_turn(claims, taken.into_iter().map(|(index, _)| index), selection);
    }
    taken
}

/// Applies the model's selection and kind of box. `supports` has an entry for each candidate.
pub(in crate::detect) fn apply(model: &ServingModel, candidates: &mut Vec<Candidate>, supports: &[Support]) {
    let claims = Vec::from_iter(candidates.iter().zip(supports).map(|(candidate, support)| Claim {
        support,
        mask: Mask::new(support),
        votes: model.forest.hough_score(candidate.hypothesis.plane, candidate.hypothesis.votes),
        log_odds: candidate.log_odds,
    }));
    let taken = match model.spec.selection {
        Selection::Merge => claims.iter().map(|claim| claim.log_odds).enumerate().collect(),
        selection => select(&claims, selection),
    };
    let revised = |(index, log_odds): (usize, f32)| match model.spec.boxes {
        Boxes::Mean => Candidate { log_odds, ..candidates[index] },
        Boxes::Backprojection => {
            Candidate { log_odds, rect: claims[index].mask.rect(), angle: 0.0, ..candidates[index] }
        }
    };
    *candidates = taken.into_iter().map(revised).collect();
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which stay of some claims, each on an even row of patches and with so many votes.
    fn staying(selection: Selection, rows: &[(std::ops::Range<i32>, f32)]) -> Vec<usize> {
        let supports = Vec::from_iter(rows.iter().map(|(columns, _)| Support {
            frame: [500; 2],
            radius: 2,
            shares: columns.clone().map(|column| ([10 + 4 * column, 10], 1.0 / columns.len() as f32)).collect(),
            ..Support::default()
        }));
        let claims = Vec::from_iter(supports.iter().zip(rows).map(|(support, &(_, votes))| Claim {
            support,
            mask: Mask::new(support),
            votes,
            log_odds: votes.ln(),
        }));
        select(&claims, selection).into_iter().map(|(index, _)| index).collect()
    }

    #[test]
    fn a_duplicate_loses_its_patches_and_a_neighbour_keeps_its_own() {
        for selection in [Selection::Greedy, Selection::Joint] {
            assert_eq!(staying(selection, &[(0..10, 6.0), (1..11, 5.0), (8..18, 3.0)]), [0, 2]);
        }
    }

    #[test]
    fn only_joint_selection_drops_a_phantom_that_two_objects_explain() {
        let between = [(5..15, 4.5), (0..10, 4.0), (10..20, 4.0)];
        assert_eq!(staying(Selection::Greedy, &between), [0, 1, 2]);
        assert_eq!(staying(Selection::Joint, &between), [1, 2]);
    }
}
