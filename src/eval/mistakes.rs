//! What went right and wrong at one threshold.

use std::collections::BTreeMap;

use super::matching::Matcher;
use super::{ImageResult, Scores};
use crate::{Detection, OrientedBox};

const IOU: f64 = 0.5;

/// Hits and mistakes, sorted for a reader.
#[derive(Default)]
pub(super) struct Mistakes {
    /// How often a labelled class (first) was found as a class (second). `None` stands for nothing.
    pub confusion: BTreeMap<(Option<usize>, Option<usize>), usize>,
    /// Counts by the power of two that a box's longer side reaches.
    pub sizes: BTreeMap<u32, SizeCounts>,
    /// Labels with no hit: those that came least close first, then the largest.
    pub misses: Vec<Mistake>,
    /// Detections that hit nothing, the most confident first.
    pub false_alarms: Vec<Mistake>,
}

#[derive(Default)]
pub(super) struct SizeCounts {
    pub boxes: usize,
    pub hits: usize,
    pub false_alarms: usize,
}

pub(super) struct Mistake {
    /// An index into the results.
    pub image: usize,
    pub class: usize,
    pub outline: OrientedBox,
    /// A false alarm's score, or that of the detection that would have hit a miss at a lower threshold.
    pub score: Option<f32>,
    /// The class of the detection on a miss, or of the label under a false alarm, if it is another class.
    pub confused_with: Option<usize>,
}

impl Mistakes {
    pub fn new(results: &[ImageResult], scores: &Scores) -> Self {
        let mut all = Self::default();
        for (index, result) in results.iter().enumerate() {
            all.add(index, result, scores);
        }
        let score = |mistake: &Mistake| mistake.score.unwrap_or(-1.0);
        all.misses.sort_by(|a, b| score(a).total_cmp(&score(b)).then(b.outline.area().total_cmp(&a.outline.area())));
        all.false_alarms.sort_by(|a, b| score(b).total_cmp(&score(a)));
        all
    }

    fn add(&mut self, image: usize, result: &ImageResult, scores: &Scores) {
        let ImageResult { labels, detections } = result;
        let accepted = |found: &Detection| scores.accepts(found);
        let matcher = Matcher::new(result);
        let mut pairs = matcher.pair(IOU);
        let mut best_scores = vec![None; labels.len()];
        for (pair, found) in pairs.iter_mut().zip(detections) {
            pair.inspect(|&label| best_scores[label] = Some(found.score));
            *pair = pair.filter(|_| accepted(found));
        }
        // What is left over may have found an object and misnamed it.
        matcher.extend(&mut pairs, IOU, |found, label| accepted(found) && !label.ignore);

        let mut found_as = vec![None; labels.len()];
        for (&pair, found) in pairs.iter().zip(detections).filter(|(_, found)| accepted(found)) {
            pair.inspect(|&label| found_as[label] = Some(found.class));
            let Detection { class, score, .. } = *found;
            let outline = found.outline();
            let confused_with = pair.map(|label| labels[label].class);
            if confused_with.is_none() {
                *self.confusion.entry((None, Some(class))).or_default() += 1;
            }
            if confused_with != Some(class) {
                self.size(outline).false_alarms += 1;
                self.false_alarms.push(Mistake { image, class, outline, score: Some(score), confused_with });
            }
        }
        for (index, label) in labels.iter().enumerate().filter(|(_, label)| !label.ignore) {
            let class = label.class;
            let outline = label.drawn();
            let confused_with = found_as[index];
            *self.confusion.entry((Some(class), confused_with)).or_default() += 1;
            self.size(outline).boxes += 1;
            if confused_with == Some(class) {
                self.size(outline).hits += 1;
            } else {
                self.misses.push(Mistake { image, class, outline, score: best_scores[index], confused_with });
            }
        }
    }

    fn size(&mut self, outline: OrientedBox) -> &mut SizeCounts {
        let [w, h] = outline.sides();
        self.sizes.entry((w.max(h) as u32).max(1).ilog2()).or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rect;
    use crate::dataset::Label;

    #[test]
    fn each_label_and_accepted_detection_is_counted_once() {
        let at = |place: f32| Rect::new(100.0 * place, 0.0, 40.0, 40.0);
        let label = |class, place, ignore| Label { class, rect: at(place), ignore, pose: None };
        let found = |class, place, score| Detection::new(class, score, at(place));
        let result = ImageResult {
            labels: vec![label(0, 0.0, false), label(0, 1.0, false), label(1, 2.0, false), label(1, 3.0, true)],
            // A hit and its duplicate, a misnamed object, one too faint, and one ignored.
            detections: [(0, 0.0, 0.9), (0, 0.0, 0.6), (1, 1.0, 0.8), (1, 2.0, 0.2), (1, 3.0, 0.9)]
                .map(|(class, place, score)| found(class, place, score))
                .into(),
        };
        let results = [result];
        let all = Mistakes::new(&results, &crate::eval::score(&[], &results, 0.5));
        let cells = [(None, Some(0)), (Some(0), Some(0)), (Some(0), Some(1)), (Some(1), None)];
        assert_eq!(all.confusion, cells.map(|cell| (cell, 1)).into());
        let told = |list: &[Mistake]| Vec::from_iter(list.iter().map(|one| (one.score, one.confused_with)));
        assert_eq!(told(&all.misses), [(None, Some(1)), (Some(0.2), None)]);
        assert_eq!(told(&all.false_alarms), [(Some(0.8), Some(0)), (Some(0.6), None)]);
        let SizeCounts { boxes, hits, false_alarms } = all.sizes[&5];
        assert_eq!((boxes, hits, false_alarms), (3, 1, 2));
    }
}
