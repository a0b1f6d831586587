//! How verified boxes are scored against each other.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scoring {
    /// The naming head's share in a box's log odds. The rest is the verifier's.
    pub name_weight: f32,
    /// Whether boxes of different classes suppress each other. They do where a head has weighed one class against
    /// another; the votes of two planes do not say which class is likelier.
    pub classes_compete: bool,
    /// Whether training showed that no object lies inside another's box.
    pub never_nested: bool,
    /// There is none if no size is to count against a box.
    pub largest: Option<Largest>,
}

/// The largest objects of training.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Largest {
    /// The root of their area, in pixels.
    pub size: f32,
    /// The same as a share of their image's.
    pub share: f32,
}

impl Scoring {
    /// The verifier has more trees than the naming head, and so a little more say.
    pub const USUAL: Self = Self { name_weight: 0.4, classes_compete: true, never_nested: false, largest: None };
}
