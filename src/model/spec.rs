//! What a model looks at, and what its Hough planes stand for.

use serde::{Deserialize, Serialize};

use super::split::PatchShape;
use crate::features::turned::TURN;
use crate::features::{Channels, Level};

/// The geometry and methods that a model was trained with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spec {
    /// An object's size (the root of its area) at its own level, in pixels.
    pub unit: u16,
    /// Half a patch's side, in cells.
    pub radius: u8,
    /// Cells from one patch to the next.
    pub stride: u8,
    /// The levels that are searched in each octave: 2 or 4.
    pub levels: u8,
    pub channels: Channels,
    pub planes: Vec<Plane>,
    pub orientation: Orientation,
    pub boxes: Boxes,
    pub selection: Selection,
}

impl Spec {
    #[inline(always)]
    pub fn patch(&self) -> PatchShape {
        PatchShape { side: 2 * usize::from(self.radius), banks: self.channels.banks() }
    }

    /// Quarter octaves from one searched level to the next.
    #[inline(always)]
    pub fn level_spacing(&self) -> i32 {
        4 / i32::from(self.levels)
    }

    /// The searched level at which an object of `size` frame pixels comes closest to the unit size.
    pub fn level_for(&self, size: f32) -> Level {
        Level::nearest(size, self.unit.into(), self.level_spacing())
    }

    /// The longest side of any plane's box, in level pixels.
    pub fn longest(&self) -> u16 {
        self.planes.iter().flat_map(|plane| plane.shape).max().unwrap_or(0)
    }

    /// Whether its boxes turn with their objects.
    #[inline(always)]
    pub fn is_oriented(&self) -> bool {
        self.orientation != Orientation::Upright
    }

    /// How many angles its upright boxes are named by, which is one unless it comes from format 1. Planes run through
    /// them in turn, and so do the outputs of the naming head.
    #[inline(always)]
    pub fn angles(&self) -> usize {
        if self.is_oriented() {
            return 1;
        }
        1 + self.planes.iter().skip(1).take_while(|plane| plane.angle.is_some_and(|angle| angle > 0)).count()
    }

    /// Whether detection traces each box back to its patches.
    pub fn backprojects(&self) -> bool {
        self.boxes == Boxes::Backprojection || self.selection != Selection::Merge
    }
}

/// The objects that one Hough plane gathers votes for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Plane {
    /// The width and height of their box, in level pixels.
    pub shape: [u16; 2],
    /// Their class, unless all share the plane.
    pub class: Option<u8>,
    /// How far they are turned clockwise, in degrees. In an oriented model, their box is turned with them.
    pub angle: Option<u16>,
}

impl Plane {
    /// Its angle in steps of [`TURN`].
    #[inline(always)]
    pub fn steps(&self) -> u32 {
        (u32::from(self.angle.unwrap_or(0)) * TURN + 180) / 360 % TURN
    }
}

/// What a model says of an object's angle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Orientation {
    /// Its boxes are upright.
    #[default]
    Upright,
    /// They are turned, by the direction of their longer side: from 0 up to 180 degrees.
    HalfTurn,
    /// They are turned, and it tells which way the object faces: from 0 up to 360 degrees.
    FullTurn,
}

/// Where a reported box comes from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Boxes {
    /// The plane's box, as the heads move it.
    Mean,
    /// The extent of the patches that voted for it.
    Backprojection,
}

/// How the hypotheses for one object are told from those for another, before boxes that overlap are merged.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Selection {
    /// By their overlap alone.
    Merge,
    /// Each in turn takes its patches away from the rest.
    Greedy,
    /// Each must explain patches better than all the others together do.
    Joint,
}
