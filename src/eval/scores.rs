//! The figures of a set of images, overall and by class.

use std::array;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::matching::Matcher;
use super::ranking::{IOU_STEPS, Judged, RECALL_STEPS, envelope, points, selectable};
use super::{Angles, ImageResult, Outcome};
use crate::printable::printable;

/// COCO's AP counts only this many detections of a class in an image.
const COCO_CAP: usize = 100;

/// How well detections agree with labels. It displays as a table.
#[derive(Clone, Debug, Serialize)]
pub struct Scores {
    /// AP, AP50 and recall are means over the classes that have boxes; the rest pool every class.
    #[serde(flatten)]
    pub overall: Figures,
    /// How far the angles are off, if the detections are oriented.
    #[serde(flatten)]
    pub angles: Angles,
    /// The number of images.
    pub images: usize,
    /// The lowest score counted by [`Figures::f`] and [`Figures::count_error`], where a class has no other.
    pub threshold: f32,
    /// Whether AP counted every detection, because some image has over 100 boxes of one class.
    pub cap_lifted: bool,
    /// Each class, in the order given.
    pub classes: Vec<ClassScores>,
}

/// The figures of one class.
#[derive(Clone, Debug, Serialize)]
pub struct ClassScores {
    /// The name of the class.
    pub name: String,
    /// The lowest score that counts for it.
    pub threshold: f32,
    /// Its figures.
    #[serde(flatten)]
    pub figures: Figures,
    /// Precision at each recall step, at IoU 0.5.
    #[serde(skip)]
    pub(crate) curve: [f64; RECALL_STEPS],
}

/// Accuracy, at IoU 0.5 except for `ap`. With no boxes to find, each ratio is NaN, or `null` in JSON.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Figures {
    /// The labelled boxes, less the ignored ones.
    pub boxes: usize,
    /// COCO average precision over IoU 0.5 to 0.95.
    pub ap: f32,
    /// COCO average precision.
    pub ap50: f32,
    /// The share of boxes found at any score.
    pub recall50: f32,
    /// The highest F-measure that any threshold gives.
    pub best_f: f32,
    /// A threshold that gives `best_f`: halfway between the last score accepted and the next.
    pub best_threshold: f32,
    /// Recall where it equals precision. Higher is better.
    pub eer: f32,
    /// The F-measure at the thresholds.
    pub f: f32,
    /// How far each image's count of each class is off at the thresholds, summed, as a share of `boxes`.
    pub count_error: f32,
}

/// Scores `images`, whose class indices refer to `classes`. AP needs low-scoring detections too.
///
/// A class index past the end of `classes` is scored too, under its number.
pub fn score(classes: &[String], images: &[ImageResult], threshold: f32) -> Scores {
    score_by_class(classes, images, threshold, &[])
}

/// The same, where the first classes have thresholds of their `own`.
pub(crate) fn score_by_class(classes: &[String], images: &[ImageResult], threshold: f32, own: &[f32]) -> Scores {
    let threshold_of = |class: usize| own.get(class).copied().unwrap_or(threshold);
    let mut images = Cow::Borrowed(images);
    let classes = &name_every_class(classes, &mut images);
    let images = &*images;
    let cap_lifted = images.iter().flat_map(|image| count_boxes(image, classes.len())).any(|boxes| boxes > COCO_CAP);
    let mut tallies = vec![Tally::default(); classes.len()];
    for image in images {
        let boxes = count_boxes(image, classes.len());
        let mut counted = vec![0usize; classes.len()];
        for judged in judge(image, classes.len(), if cap_lifted { usize::MAX } else { COCO_CAP }) {
            if judged.score >= threshold_of(judged.class) && judged.outcomes[0] != Outcome::Ignored {
                counted[judged.class] += 1;
                tallies[judged.class].hits += usize::from(judged.outcomes[0] == Outcome::Hit);
            }
            tallies[judged.class].judged.push(judged);
        }
        for (class, tally) in tallies.iter_mut().enumerate() {
            tally.boxes += boxes[class];
            tally.accepted += counted[class];
            tally.miscounted += boxes[class].abs_diff(counted[class]);
        }
    }
    let mut pool = Tally::default();
    let score_class = |(class, (name, mut tally)): (usize, (&String, Tally))| {
        let threshold = threshold_of(class);
        let (figures, curve) = tally.figures(threshold);
        pool.boxes += tally.boxes;
        pool.accepted += tally.accepted;
        pool.hits += tally.hits;
        pool.miscounted += tally.miscounted;
        pool.judged.append(&mut tally.judged);
        ClassScores { name: name.clone(), threshold, figures, curve }
    };
    let classes: Vec<_> = classes.iter().zip(tallies).enumerate().map(score_class).collect();
    let over_classes = |pick: fn(&Figures) -> f32| {
        mean(classes.iter().filter(|class| class.figures.boxes > 0).map(|class| f64::from(pick(&class.figures)))) as f32
    };
    let overall = Figures {
        ap: over_classes(|figures| figures.ap),
        ap50: over_classes(|figures| figures.ap50),
        recall50: over_classes(|figures| figures.recall50),
        ..pool.figures(threshold).0
    };
    Scores { overall, angles: Angles::of(images), images: images.len(), threshold, cap_lifted, classes }
}

/// `classes`, and a name for each index of `images` past their end. Those indices are renumbered to follow on.
fn name_every_class(classes: &[String], images: &mut Cow<[ImageResult]>) -> Vec<String> {
    let labelled = images.iter().flat_map(|image| &image.labels).map(|label| label.class);
    let found = images.iter().flat_map(|image| &image.detections).map(|found| found.class);
    let unnamed = Vec::from_iter(BTreeSet::from_iter(labelled.chain(found).filter(|&class| class >= classes.len())));
    if !unnamed.is_empty() {
        for ImageResult { labels, detections } in images.to_mut() {
            let labelled = labels.iter_mut().map(|label| &mut label.class);
            for class in labelled.chain(detections.iter_mut().map(|found| &mut found.class)) {
                *class = unnamed.binary_search(class).map_or(*class, |place| classes.len() + place);
            }
        }
    }
    classes.iter().cloned().chain(unnamed.iter().map(usize::to_string)).collect()
}

fn count_boxes(image: &ImageResult, classes: usize) -> Vec<usize> {
    let mut boxes = vec![0; classes];
    for label in image.labels.iter().filter(|label| !label.ignore) {
        boxes[label.class] += 1;
    }
    boxes
}

/// An image's detections, best first, with their outcomes at every IoU.
fn judge(image: &ImageResult, classes: usize, cap: usize) -> Vec<Judged> {
    let matcher = Matcher::new(image);
    let outcomes: [_; IOU_STEPS] = array::from_fn(|step| matcher.outcomes(0.5 + step as f64 * ((0.95 - 0.5) / 9.0)));
    let mut seen = vec![0; classes];
    let judged = |&index: &usize| {
        let crate::Detection { class, score, .. } = image.detections[index];
        seen[class] += 1;
        Judged { class, score, capped: seen[class] > cap, outcomes: array::from_fn(|step| outcomes[step][index]) }
    };
    matcher.order.iter().map(judged).collect()
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// One class, or all of them pooled, over every image.
#[derive(Clone, Default)]
struct Tally {
    boxes: usize,
    /// Detections that reach their threshold, and the right ones among those.
    accepted: usize,
    hits: usize,
    miscounted: usize,
    judged: Vec<Judged>,
}

impl Tally {
    /// Its figures, and its precision curve at IoU 0.5.
    fn figures(&mut self, threshold: f32) -> (Figures, [f64; RECALL_STEPS]) {
        self.judged.sort_by(|a, b| b.score.total_cmp(&a.score));
        let boxes = self.boxes;
        let within_cap = |step| points(self.judged.iter().filter(|judged| !judged.capped), step, boxes);
        let curves: [_; IOU_STEPS] = array::from_fn(|step| envelope(&within_cap(step)));
        let choices = selectable(&points(&self.judged, 0, boxes));
        let mut best_f = 0.0;
        let mut best_threshold = threshold;
        for (index, point) in choices.iter().enumerate() {
            if point.f() > best_f {
                let next = choices.get(index + 1).unwrap_or(point).score;
                (best_f, best_threshold) = (point.f(), point.score.midpoint(next).max(next.next_up()).min(point.score));
            }
        }
        let ratio = |value: f64| if boxes > 0 { value as f32 } else { f32::NAN };
        let figures = Figures {
            boxes,
            ap: ratio(mean(curves.into_iter().flatten())),
            ap50: ratio(mean(curves[0])),
            recall50: ratio(within_cap(0).last().map_or(0.0, |point| point.recall)),
            best_f: ratio(best_f),
            best_threshold,
            eer: ratio(choices.iter().map(|point| point.precision.min(point.recall)).fold(0.0, f64::max)),
            f: ratio(2.0 * self.hits as f64 / (self.accepted + boxes) as f64),
            count_error: ratio(self.miscounted as f64 / boxes as f64),
        };
        (figures, curves[0])
    }
}

impl Scores {
    /// Takes the figures that no threshold affects from `other`, which has the same classes.
    pub(super) fn take_precision_from(&mut self, other: Self) {
        let take =
            |own: &mut Figures, Figures { ap, ap50, recall50, .. }| *own = Figures { ap, ap50, recall50, ..*own };
        take(&mut self.overall, other.overall);
        for (own, other) in self.classes.iter_mut().zip(other.classes) {
            take(&mut own.figures, other.figures);
            own.curve = other.curve;
        }
    }

    /// The table as text: a heading, a row for each class, and one for all if there are several.
    pub(crate) fn rows(&self) -> Vec<[String; 10]> {
        let row = |name: &str, figures: &Figures| {
            let Figures { boxes, ap, ap50, recall50, best_f, best_threshold, eer, f, count_error } = *figures;
            let known = |text: String| if boxes > 0 { text } else { "-".into() };
            let [ap, ap50, recall, best_f, at, eer, f] =
                [ap, ap50, recall50, best_f, best_threshold, eer, f].map(|value| known(format!("{value:.3}")));
            let count_error = known(format!("{:.1}%", 100.0 * count_error));
            [printable(name), boxes.to_string(), ap, ap50, recall, best_f, at, eer, f, count_error]
        };
        let heading = ["class", "boxes", "AP", "AP50", "recall", "best F", "at score", "EER", "F", "count error"];
        let mut rows = vec![heading.map(String::from)];
        rows.extend(self.classes.iter().map(|class| row(&class.name, &class.figures)));
        rows.extend((self.classes.len() != 1).then(|| row("all", &self.overall)));
        rows
    }

    /// What a reader of the table needs to know.
    pub(crate) fn footnote(&self) -> String {
        let lifted = " COCO's cap of 100 detections is lifted: an image has more boxes of one class than that.";
        let lifted = if self.cap_lifted { lifted } else { "" };
        format!("F and count error are at {}.{}{lifted}", self.thresholds(), self.angles.describe())
    }

    /// The thresholds in words.
    pub(crate) fn thresholds(&self) -> String {
        let own = || self.classes.iter().map(|class| class.threshold);
        let least = own().reduce(f32::min).unwrap_or(self.threshold);
        let most = own().fold(least, f32::max);
        if least == most {
            format!("threshold {least:.3}")
        } else {
            format!("each class's threshold, {least:.2} to {most:.2}")
        }
    }

    /// Whether a detection reaches its class's threshold.
    pub(crate) fn accepts(&self, found: &crate::Detection) -> bool {
        found.score >= self.classes.get(found.class).map_or(self.threshold, |class| class.threshold)
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let rows = self.rows();
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: [_; 10] = array::from_fn(width);
        for row in &rows {
            write!(out, "{:1$}", row[0], widths[0])?;
            row.iter().zip(widths).skip(1).try_for_each(|(cell, width)| write!(out, "  {cell:>width$}"))?;
            writeln!(out)?;
        }
        out.write_str(&self.footnote())
    }
}
