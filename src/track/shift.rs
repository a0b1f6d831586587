//! The displacement that most objects share, as when the camera moves or a belt starts: a Hough transform of the
//! displacements from where objects were expected to the detections around them.

use super::plane::{Point, between, length, length_in, moved};

/// A detection this many standard deviations from a displacement gives it no vote.
const TOLERANCE: f32 = 2.0;

/// The displacements that would put one object on a detection.
pub(super) struct Ballot {
    /// Of where it was expected, along either axis.
    pub variance: f32,
    pub sides: [f32; 2],
    /// Each with its weight, from 0 to 1.
    pub choices: Vec<(Point, f32)>,
}

impl Ballot {
    /// The choice that best agrees with `shift`, and how well, from 0 to 1.
    fn vote(&self, shift: Point) -> (Point, f32) {
        let mut best = (shift, 0.0);
        for &(choice, weight) in &self.choices {
            let vote = weight * (1.0 - length(between(shift, choice)).powi(2) / self.variance / TOLERANCE.powi(2));
            if vote > best.1 {
                best = (choice, vote);
            }
        }
        best
    }
}

/// How many objects `shift` puts on a detection.
pub(super) fn votes(ballots: &[Ballot], shift: Point) -> f32 {
    ballots.iter().map(|ballot| ballot.vote(shift).1).sum()
}

/// The displacement with the most votes, less `cost` for each side of a box that it is long, if that is over `least`.
pub(super) fn elect(ballots: &[Ballot], mut least: f32, cost: f32) -> Option<Point> {
    let mut winner = None;
    for ballot in ballots {
        for &(shift, _) in &ballot.choices {
            let cost = cost * length_in(ballot.sides, shift);
            // Most would lose even with every vote, and need no count.
            if ballots.len() as f32 - cost <= least {
                continue;
            }
            let net = votes(ballots, shift) - cost;
            if net > least {
                least = net;
                winner = Some(shift);
            }
        }
    }
    // One step of mean shift averages out the noise of the winning detection.
    let winner = winner?;
    let total = votes(ballots, winner);
    let mut mean = [0.0; 2];
    for ballot in ballots {
        let (choice, vote) = ballot.vote(winner);
        mean = moved(mean, choice, vote / total);
    }
    Some(mean)
}
