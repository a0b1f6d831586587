//! Counts and sizes by class.

use serde::Serialize;

use super::{Dataset, Id};

/// What a dataset holds of one class.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ClassSummary {
    /// Its COCO category id.
    pub id: Id,
    /// Its name.
    pub name: String,
    /// How many images hold it.
    pub images: usize,
    /// How many boxes it has, the ignored ones included.
    pub boxes: usize,
    /// How many of them are crowds or difficult objects.
    pub ignored: usize,
    /// How many are turned.
    pub turned: usize,
    /// The least, median and greatest of its boxes' longer sides, in pixels, if it has boxes.
    pub sizes: Option<[f32; 3]>,
}

impl Dataset {
    /// A summary of each class, in the order of [`Dataset::classes`].
    pub fn summarise(&self) -> Vec<ClassSummary> {
        let mut by_class = vec![Vec::new(); self.classes.len()];
        for (index, image) in self.images.iter().enumerate() {
            for label in &image.labels {
                if let Some(labels) = by_class.get_mut(label.class) {
                    labels.push((index, label));
                }
            }
        }
        let summaries = self.classes.iter().zip(by_class).map(|(class, labels)| {
            let mut sides: Vec<_> =
                labels.iter().map(|(_, label)| label.drawn().sides()).map(|[w, h]| w.max(h)).collect();
            sides.sort_by(f32::total_cmp);
            ClassSummary {
                id: class.id.clone(),
                name: class.name.clone(),
                images: labels.chunk_by(|a, b| a.0 == b.0).count(),
                boxes: labels.len(),
                ignored: labels.iter().filter(|(_, label)| label.ignore).count(),
                turned: labels.iter().filter(|(_, label)| label.pose.is_some_and(|pose| pose.is_turned())).count(),
                sizes: sides.last().map(|&greatest| [sides[0], sides[sides.len() / 2], greatest]),
            }
        });
        summaries.collect()
    }
}
