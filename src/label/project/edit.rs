//! Changes to the labels. Each names what it changes, so that those of two tabs add up, and each can be undone.

use serde::{Deserialize, Serialize};

use super::{Kind, Project, Shape};
use crate::dataset::pixels::check_box;
use crate::{Error, Result, images};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Change {
    /// Adds shapes, or replaces those of the same ids.
    Put {
        image: usize,
        shapes: Vec<Shape>,
    },
    /// Adds those proposals that no shape has settled since they were shown.
    Accept {
        image: usize,
        shapes: Vec<Shape>,
    },
    Remove {
        image: usize,
        ids: Vec<String>,
    },
    Finish {
        image: usize,
        finished: bool,
    },
    AddClass {
        name: String,
    },
    /// It also brings back a class that was removed.
    RenameClass {
        class: usize,
        name: String,
    },
    /// Its boxes, if it has any, go `into` another.
    RemoveClass {
        class: usize,
        into: Option<usize>,
    },
}

impl Change {
    /// The image that it marks as finished.
    pub fn finishes(&self) -> Option<usize> {
        if let Self::Finish { image, finished: true } = *self { Some(image) } else { None }
    }
}

impl Project {
    /// Makes all of the changes or none, and returns those that undo them.
    pub fn edit(&mut self, changes: Vec<Change>) -> Result<Vec<Change>> {
        self.revision += 1;
        let mut undo = Vec::new();
        for change in changes {
            match self.apply(change) {
                Ok(inverse) => undo.splice(..0, inverse).for_each(drop),
                Err(error) => return undo.into_iter().try_for_each(|back| self.apply(back).map(drop)).and(Err(error)),
            }
        }
        Ok(undo)
    }

    /// After an error, nothing has changed.
    fn apply(&mut self, change: Change) -> Result<Vec<Change>> {
        match change {
            Change::Put { image, shapes } => self.put(image, shapes),
            Change::Accept { image, mut shapes } => {
                let present = &self.image(image)?.shapes;
                shapes.retain(|proposal| !present.iter().any(|shape| shape.settles(proposal)));
                self.put(image, shapes)
            }
            Change::Remove { image, ids } => {
                self.touch(image)?;
                let shapes = self.images[image].shapes.extract_if(.., |shape| ids.contains(&shape.id)).collect();
                Ok(vec![Change::Put { image, shapes }])
            }
            Change::Finish { image, finished } => {
                self.touch(image)?;
                let finished = std::mem::replace(&mut self.images[image].finished, finished);
                Ok(vec![Change::Finish { image, finished }])
            }
            Change::AddClass { name } => Ok(vec![Change::RemoveClass { class: self.classes.add(&name)?, into: None }]),
            Change::RenameClass { class, name } => Ok(vec![match self.classes.rename(class, &name)? {
                Some(name) => Change::RenameClass { class, name },
                None => Change::RemoveClass { class, into: None },
            }]),
            Change::RemoveClass { class, into } => self.remove_class(class, into),
        }
    }

    /// Marks an image as changed, and returns its size.
    fn touch(&mut self, index: usize) -> Result<(u32, u32)> {
        let image = self.image(index)?;
        let size = image.size.map_or_else(|| images::dimensions(&image.path), Ok)?;
        self.enlist(index);
        self.images[index].size = Some(size);
        self.images[index].revision = self.revision;
        Ok(size)
    }

    fn put(&mut self, image: usize, shapes: Vec<Shape>) -> Result<Vec<Change>> {
        let size = self.touch(image)?;
        for shape in &shapes {
            let outline = shape.outline();
            if !outline.angle.is_finite() || outline.sides().iter().any(|&side| side <= 0.0) {
                return Err(Error::Invalid("a box needs a width, a height and an angle".into()));
            }
            check_box(outline.bounds(), size).map_err(Error::Invalid)?;
            if shape.kind != Kind::Rejected {
                self.classes.check(shape.class)?;
            }
        }
        let present = &mut self.images[image].shapes;
        let mut replaced = Vec::new();
        let mut added = Vec::new();
        for shape in shapes {
            if let Some(old) = present.iter_mut().find(|old| old.id == shape.id) {
                replaced.push(std::mem::replace(old, shape));
            } else {
                added.push(shape.id.clone());
                present.push(shape);
            }
        }
        Ok(vec![Change::Put { image, shapes: replaced }, Change::Remove { image, ids: added }])
    }

    fn remove_class(&mut self, class: usize, into: Option<usize>) -> Result<Vec<Change>> {
        let is_member = |shape: &Shape| shape.class == class && shape.kind != Kind::Rejected;
        let has_boxes = self.images.iter().flat_map(|image| &image.shapes).any(is_member);
        let heir = match into {
            Some(other) if other != class => self.classes.check(other).map(|()| other)?,
            _ if has_boxes => return Err(Error::Invalid("this class has boxes: merge it into another".into())),
            _ => class,
        };
        let mut undo = vec![Change::RenameClass { class, name: self.classes.remove(class)? }];
        for (index, image) in self.images.iter_mut().enumerate() {
            let mut shapes = Vec::new();
            for shape in image.shapes.iter_mut().filter(|shape| is_member(shape)) {
                shapes.push(shape.clone());
                shape.class = heir;
            }
            if !shapes.is_empty() {
                image.revision = self.revision;
                undo.push(Change::Put { image: index, shapes });
            }
        }
        Ok(undo)
    }
}
