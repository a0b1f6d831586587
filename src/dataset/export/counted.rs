//! What lines and zones add to a record.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::printable::printable;

/// What a line has counted so far, of one class and in one direction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LineCount {
    /// The line's name.
    pub name: String,
    /// The name of the class.
    pub class: String,
    /// `left`, `right`, `up` or `down`.
    pub direction: String,
    /// The crossings up to and including this frame.
    pub count: u64,
}

/// What a zone holds of one class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ZoneCount {
    /// The zone's name.
    pub name: String,
    /// The name of the class.
    pub class: String,
    /// The objects inside in this frame.
    pub count: u64,
    /// The visits begun so far, where objects are followed between frames.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub visits: Option<u64>,
}

/// Something that a track did at a line or a zone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// What it did.
    #[serde(flatten)]
    pub kind: EventKind,
    /// The name of the line or the zone.
    pub name: String,
    /// The track.
    pub id: u64,
    /// The name of its class.
    pub class: String,
    /// When it happened, in seconds. That is before the frame that reports it.
    pub time: f64,
}

/// What an [`Event`] is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum EventKind {
    /// It crossed a line.
    Cross {
        /// `left`, `right`, `up` or `down`.
        direction: String,
    },
    /// It came into a zone.
    Enter,
    /// It left a zone.
    Exit {
        /// The length of its visit.
        seconds: f64,
    },
}

impl fmt::Display for Event {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = printable(&self.name);
        write!(out, "{} #{} ", printable(&self.class), self.id)?;
        match &self.kind {
            EventKind::Cross { direction } => write!(out, "crossed {name} going {direction}"),
            EventKind::Enter => write!(out, "entered {name}"),
            EventKind::Exit { seconds } => write!(out, "left {name} after {seconds:.2} s"),
        }
    }
}
