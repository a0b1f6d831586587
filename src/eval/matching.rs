//! Pairing one image's detections with its labels.

use crate::dataset::Label;
use crate::{Detection, Rect};

/// One image's labels and detections. They share class indices.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ImageResult {
    /// What is there.
    pub labels: Vec<Label>,
    /// What was found, in any order.
    pub detections: Vec<Detection>,
}

/// What a detection turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The best detection of a labelled object.
    Hit,
    /// Nothing of its class is there, or a better detection already took it.
    FalseAlarm,
    /// It lies inside a box marked to be ignored, so it counts neither way.
    Ignored,
}

/// The outcome of each of `image.detections`, where a hit needs an overlap of at least `iou`.
pub fn matches(image: &ImageResult, iou: f32) -> Vec<Outcome> {
    Matcher::new(image).outcomes(f64::from(iou))
}

/// Every overlap in an image, found once and then matched at any IoU.
pub(super) struct Matcher<'a> {
    image: &'a ImageResult,
    /// Indices of the detections, best first; ties keep their order.
    pub order: Vec<usize>,
    /// For each detection, the labels it touches and by how much, in the order it prefers them.
    overlaps: Vec<Vec<(usize, f64)>>,
}

impl<'a> Matcher<'a> {
    pub fn new(image: &'a ImageResult) -> Self {
        let ImageResult { labels, detections } = image;
        let mut order: Vec<usize> = (0..detections.len()).collect();
        order.sort_by(|&a, &b| detections[b].score.total_cmp(&detections[a].score));
        let grid = Grid::new(labels);
        let touched = |found: &Detection| {
            let near = grid.cells(found.rect).flat_map(|cell| &grid.labels[cell]);
            let mut touched: Vec<_> =
                near.map(|&index| (index, overlap(found, &labels[index]))).filter(|pair| pair.1 > 0.0).collect();
            // As in pycocotools: scored labels before ignored ones, then the larger overlap, then the later label.
            touched.sort_by(|a, b| {
                labels[a.0].ignore.cmp(&labels[b.0].ignore).then(b.1.total_cmp(&a.1)).then(b.0.cmp(&a.0))
            });
            touched.dedup();
            touched
        };
        Self { image, order, overlaps: detections.iter().map(touched).collect() }
    }

    /// The label of its own class that each detection takes, the best detection choosing first.
    pub fn pair(&self, iou: f64) -> Vec<Option<usize>> {
        let mut pairs = vec![None; self.order.len()];
        self.extend(&mut pairs, iou, |found, label| found.class == label.class);
        pairs
    }

    /// Lets each detection that has no label take a free one that `fits`. An ignored label is always free.
    pub fn extend(&self, pairs: &mut [Option<usize>], iou: f64, fits: impl Fn(&Detection, &Label) -> bool) {
        let ImageResult { labels, detections } = self.image;
        let mut taken = vec![false; labels.len()];
        for &label in pairs.iter().flatten() {
            taken[label] = true;
        }
        for &index in &self.order {
            let suits = |&&(label, overlap): &&(usize, f64)| {
                overlap >= iou && (labels[label].ignore || !taken[label]) && fits(&detections[index], &labels[label])
            };
            if let (None, Some(&(label, _))) = (pairs[index], self.overlaps[index].iter().find(suits)) {
                (pairs[index], taken[label]) = (Some(label), true);
            }
        }
    }

    pub fn outcomes(&self, iou: f64) -> Vec<Outcome> {
        let outcome = |pair: Option<usize>| match pair {
            Some(label) if self.image.labels[label].ignore => Outcome::Ignored,
            Some(_) => Outcome::Hit,
            None => Outcome::FalseAlarm,
        };
        self.pair(iou).into_iter().map(outcome).collect()
    }
}

/// IoU, or for an ignored label the share of `found` inside it. Doubles settle a borderline case as pycocotools does.
///
/// An oriented detection is compared with the label's turned box, and an upright one with its upright box.
fn overlap(found: &Detection, label: &Label) -> f64 {
    if let Some(oriented) = found.oriented() {
        let is_crowd = label.ignore && label.oriented().is_none();
        let own = label.outline();
        return f64::from(if is_crowd { oriented.shared_area(&own) / oriented.area() } else { oriented.iou(&own) });
    }
    let [a, b] = [found.rect, label.rect].map(|rect| [rect.x, rect.y, rect.w, rect.h].map(f64::from));
    let along = |axis: usize| ((a[axis] + a[axis + 2]).min(b[axis] + b[axis + 2]) - a[axis].max(b[axis])).max(0.0);
    let shared = along(0) * along(1);
    shared / if label.ignore { a[2] * a[3] } else { a[2] * a[3] + b[2] * b[3] - shared }
}

/// Labels filed under the square cells they cover, so that a detection meets only its neighbours.
struct Grid {
    /// Cells along each side.
    side: usize,
    /// The side of a cell in pixels.
    cell: f32,
    labels: Vec<Vec<usize>>,
}

impl Grid {
    fn new(labels: &[Label]) -> Self {
        let extent = labels.iter().flat_map(|label| label.rect.edges()).fold(1.0, f32::max);
        let squares: f32 = labels.iter().map(|label| label.rect.w.max(label.rect.h).powi(2)).sum();
        // No more cells than labels, and none smaller than a typical label: both keep the grid's size linear.
        let typical = (squares / labels.len() as f32).sqrt();
        let side = ((extent / typical) as usize).min(labels.len().isqrt()).max(1);
        let mut grid = Self { side, cell: extent / side as f32, labels: vec![Vec::new(); side * side] };
        for (index, label) in labels.iter().enumerate() {
            for cell in grid.cells(label.rect) {
                grid.labels[cell].push(index);
            }
        }
        grid
    }

    fn cells(&self, rect: Rect) -> impl Iterator<Item = usize> + use<> {
        let side = self.side;
        let [left, top, right, bottom] = rect.edges().map(|edge| ((edge / self.cell) as usize).min(side - 1));
        (top..=bottom).flat_map(move |row| (left..=right).map(move |column| row * side + column))
    }
}
