//! Precision and recall along a list of judged detections.

use super::Outcome;

/// COCO averages over IoU 0.5, 0.55 … 0.95.
pub(super) const IOU_STEPS: usize = 10;

/// COCO samples precision at recall 0, 0.01 … 1.
pub(super) const RECALL_STEPS: usize = 101;

/// A detection and its outcome at each IoU.
#[derive(Clone, Copy)]
pub(super) struct Judged {
    pub class: usize,
    pub score: f32,
    /// Whether it falls past the cap on detections of one class in one image.
    pub capped: bool,
    pub outcomes: [Outcome; IOU_STEPS],
}

/// How things stand when every detection down to `score` is accepted.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub score: f32,
    pub precision: f64,
    pub recall: f64,
}

impl Point {
    pub fn f(&self) -> f64 {
        if self.recall > 0.0 { 2.0 * self.precision * self.recall / (self.precision + self.recall) } else { 0.0 }
    }
}

/// A point for each of `ranked` (best first) that counts at IoU step `step`, against `boxes` labels.
pub(super) fn points<'a>(ranked: impl IntoIterator<Item = &'a Judged>, step: usize, boxes: usize) -> Vec<Point> {
    let mut hits = 0.0;
    let counted = ranked.into_iter().filter(|judged| judged.outcomes[step] != Outcome::Ignored);
    let point = |(rank, judged): (usize, &Judged)| {
        hits += f64::from(judged.outcomes[step] == Outcome::Hit);
        Point { score: judged.score, precision: hits / (rank + 1) as f64, recall: hits / boxes as f64 }
    };
    counted.enumerate().map(point).collect()
}

/// The best precision at or beyond each recall step. Its mean is the average precision.
pub(super) fn envelope(points: &[Point]) -> [f64; RECALL_STEPS] {
    let mut curve = [0.0; RECALL_STEPS];
    let mut rest = points;
    let mut best = 0.0;
    for (step, precision) in curve.iter_mut().enumerate().rev() {
        let (before, reached) = rest.split_at(rest.partition_point(|point| point.recall < step as f64 * 0.01));
        best = reached.iter().map(|point| point.precision).fold(best, f64::max);
        (rest, *precision) = (before, best);
    }
    curve
}

/// The points that a threshold can select: the last of each run of equal scores.
pub(super) fn selectable(points: &[Point]) -> Vec<Point> {
    points.chunk_by(|a, b| a.score == b.score).map(|run| run[run.len() - 1]).collect()
}
