//! A box, as the page holds it.

use serde::{Deserialize, Serialize};

use crate::dataset::{Label, Marks};
use crate::{OrientedBox, Rect};

/// A proposal is of the same thing as a label or a rejection if their IoU is above this. Neighbours overlap less.
const SAME_THING: f32 = 0.4;
/// A proposal lies in an ignored region if this share of it does.
const INSIDE: f32 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Object,
    /// A region that is neither learned from nor scored.
    Ignore,
    /// A proposal that was a false alarm.
    Rejected,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    /// Unique in its image.
    pub id: String,
    pub kind: Kind,
    /// A key of [`Classes`](super::Classes).
    pub class: usize,
    /// Left, top, width and height before it is turned, in pixels of the upright image.
    pub rect: [f32; 4],
    /// In degrees clockwise about its centre.
    pub angle: f32,
    /// Whether a person drew, changed or rejected it.
    pub corrected: bool,
}

impl Shape {
    pub fn new(id: String, kind: Kind, class: usize, outline: OrientedBox) -> Self {
        let Rect { x, y, w, h } = outline.unturned;
        Self { id, kind, class, rect: [x, y, w, h], angle: outline.angle, corrected: false }
    }

    pub fn outline(&self) -> OrientedBox {
        let [x, y, w, h] = self.rect;
        OrientedBox { unturned: Rect::new(x, y, w, h), angle: self.angle }
    }

    /// Its label, as a reader of the saved file gets it.
    pub fn label(&self, class: usize) -> Label {
        let outline = self.outline();
        let label = match self.angle {
            0.0 => Label::new(class, outline.unturned),
            _ => Label::turned(class, outline, Marks::Corners),
        };
        Label { ignore: self.kind == Kind::Ignore, ..label }
    }

    /// Whether it leaves nothing to ask about `proposal`.
    pub fn settles(&self, proposal: &Self) -> bool {
        let [own, other] = [self.outline(), proposal.outline()];
        match self.kind {
            _ if self.id == proposal.id => true,
            Kind::Ignore => own.shared_area(&other) > INSIDE * other.area(),
            Kind::Object | Kind::Rejected => own.iou(&other) > SAME_THING,
        }
    }
}
