//! One labelled object, upright or turned.

use crate::images::oriented::turn_between;
use crate::{OrientedBox, Rect};

/// One box in an image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label {
    /// An index into [`Dataset::classes`](super::Dataset::classes).
    pub class: usize,
    /// The upright box around the object. It may cross the image's edge.
    pub rect: Rect,
    /// A crowd or a difficult object: neither learned from nor scored.
    pub ignore: bool,
    /// How the object lies, if its label tells.
    pub pose: Option<Pose>,
}

/// The turned box of a [`Label`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// Where the object is.
    pub oriented: OrientedBox,
    /// What the label says of its angle.
    pub marks: Marks,
}

/// What a label says of its object's angle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marks {
    /// Nothing. It is a polygon or a mask, and the box is the least rectangle around that.
    Outline,
    /// Four corners, which give the angle up to a half turn. Their order may or may not mean something.
    Corners,
    /// An angle over the full turn.
    Heading,
}

impl Pose {
    /// Whether it was drawn as a box whose sides do not run along the image's.
    pub(crate) fn is_turned(&self) -> bool {
        /// Rounding the corners of an upright box turns it by less than so many degrees.
        const SLACK: f32 = 0.5;
        self.marks != Marks::Outline && turn_between(0.0, self.oriented.angle, 90.0).abs() > SLACK
    }
}

impl Label {
    /// An upright box.
    pub fn new(class: usize, rect: Rect) -> Self {
        Self { class, rect, ignore: false, pose: None }
    }

    /// A turned box.
    pub fn turned(class: usize, oriented: OrientedBox, marks: Marks) -> Self {
        Self { class, rect: oriented.bounds(), ignore: false, pose: Some(Pose { oriented, marks }) }
    }

    /// Its turned box if it has one, and otherwise its upright one.
    pub fn outline(&self) -> OrientedBox {
        self.pose.map_or(self.rect.into(), |pose| pose.oriented)
    }

    /// The box that it was drawn as, which for a polygon or mask is the upright one.
    pub fn drawn(&self) -> OrientedBox {
        self.oriented().unwrap_or(self.rect.into())
    }

    /// The turned box that it was drawn as. One that was drawn upright, or as a polygon or mask, has none.
    pub fn oriented(&self) -> Option<OrientedBox> {
        self.pose.filter(|pose| pose.marks != Marks::Outline).map(|pose| pose.oriented)
    }
}
