//! The labels as they are being edited.

mod classes;
mod edit;
mod shape;

use std::collections::HashMap;
use std::path::PathBuf;

pub use self::classes::Classes;
pub use self::edit::Change;
pub use self::shape::{Kind, Shape};
use crate::dataset::pixels::highest;
use crate::dataset::{Attribute, Id, LabelledImage};
use crate::{Dataset, Error, Result};

pub struct Project {
    pub classes: Classes,
    pub images: Vec<Image>,
    /// Counts the edits.
    pub revision: u64,
}

#[derive(Default)]
pub struct Image {
    pub path: PathBuf,
    /// Its upright width and height, which are not read until it is shown.
    pub size: Option<(u32, u32)>,
    pub shapes: Vec<Shape>,
    pub finished: bool,
    /// The project's revision when it last changed.
    pub revision: u64,
    /// Rises in the order in which images were first worked on. It is 0 until then.
    pub turn: usize,
    /// Its COCO id, which it gets with its turn.
    id: Id,
    /// Those made before this session. There are none if another program labelled it.
    earlier_corrections: Option<usize>,
    attributes: Vec<Attribute>,
}

impl Image {
    /// Whether it has anything to save.
    pub fn is_started(&self) -> bool {
        self.finished || !self.shapes.is_empty()
    }

    pub fn objects(&self) -> impl Iterator<Item = &Shape> {
        self.shapes.iter().filter(|shape| shape.kind == Kind::Object)
    }

    pub fn corrections(&self) -> Option<usize> {
        let new = self.shapes.iter().filter(|shape| shape.corrected && shape.kind != Kind::Ignore).count();
        self.earlier_corrections.map(|earlier| earlier + new)
    }

    /// Adds labels that were read. A file may list one picture twice.
    fn load(&mut self, labelled: LabelledImage, turn: usize) {
        for label in &labelled.labels {
            let kind = if label.ignore { Kind::Ignore } else { Kind::Object };
            self.shapes.push(Shape::new(self.shapes.len().to_string(), kind, label.class, label.drawn()));
        }
        for &alarm in &labelled.false_alarms {
            self.shapes.push(Shape::new(self.shapes.len().to_string(), Kind::Rejected, 0, alarm));
        }
        self.size = Some((labelled.width, labelled.height));
        self.finished = !labelled.unfinished;
        self.turn = turn;
        self.id = labelled.id;
        self.earlier_corrections = labelled.corrections;
        self.attributes.extend(labelled.attributes);
    }

    /// `places` has each class's index by its key.
    fn labelled(&self, places: &HashMap<usize, usize>) -> LabelledImage {
        let (width, height) = self.size.unwrap_or_default();
        let (rejected, labels): (Vec<_>, Vec<_>) = self.shapes.iter().partition(|shape| shape.kind == Kind::Rejected);
        LabelledImage {
            id: self.id.clone(),
            path: self.path.clone(),
            width,
            height,
            labels: labels.into_iter().map(|shape| shape.label(places[&shape.class])).collect(),
            attributes: self.attributes.clone(),
            unfinished: !self.finished,
            false_alarms: rejected.into_iter().map(Shape::outline).collect(),
            corrections: self.corrections(),
        }
    }
}

impl Project {
    /// The images of `dataset` are among `files`.
    pub fn new(files: Vec<PathBuf>, dataset: Dataset) -> Self {
        let places: HashMap<_, _> = files.iter().cloned().zip(0..).collect();
        let bare = |path| Image { path, earlier_corrections: Some(0), ..Image::default() };
        let mut images: Vec<_> = files.into_iter().map(bare).collect();
        for (labelled, turn) in dataset.images.into_iter().zip(1..) {
            images[places[&labelled.path]].load(labelled, turn);
        }
        Self { classes: Classes::new(dataset.classes), images, revision: 0 }
    }

    pub fn image(&self, index: usize) -> Result<&Image> {
        self.images.get(index).ok_or_else(|| Error::Invalid(format!("there is no image {index}")))
    }

    /// Gives an image its turn and its id, if it has none.
    fn enlist(&mut self, index: usize) {
        if self.images[index].turn == 0 {
            self.images[index].turn = self.images.iter().map(|image| image.turn).max().unwrap_or(0) + 1;
            self.images[index].id = highest(self.images.iter().map(|image| &image.id)).saturating_add(1).into();
        }
    }

    /// What is saved and learned from: the images that somebody has worked on, in that order.
    pub fn dataset(&self) -> Dataset {
        let places = self.classes.iter().map(|(key, _)| key).zip(0..).collect();
        let mut started: Vec<_> = self.images.iter().filter(|image| image.is_started()).collect();
        started.sort_by_key(|image| image.turn);
        let mut dataset = Dataset {
            classes: self.classes.iter().map(|(_, class)| class.clone()).collect(),
            images: started.into_iter().map(|image| image.labelled(&places)).collect(),
            ..Dataset::default()
        };
        let empty = dataset.images.iter().filter(|image| !image.unfinished && image.labels.is_empty());
        dataset.extras.background.extend(empty.map(|image| image.path.clone()));
        dataset
    }
}
