//! One frame's result, as a line of JSONL.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Event, LineCount, ZoneCount};
use crate::{Detection, OrientedBox, Rect};

/// What was found in one frame. It displays as one line of JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The image, video or camera, as the user named it.
    pub source: String,
    /// The frame's place in its video or stack, from 0.
    pub frame: u64,
    /// Seconds from the start of a video. A still image has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
    /// The upright width in pixels.
    pub width: u32,
    /// The upright height in pixels.
    pub height: u32,
    /// The objects, best first.
    pub detections: Vec<RecordedBox>,
    /// What has happened at lines and zones since the last record.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<Event>,
    /// What each line has counted so far.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<LineCount>,
    /// What each zone holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub zones: Vec<ZoneCount>,
}

/// One object of a [`Record`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedBox {
    /// The name of its class.
    pub class: String,
    /// The probability that it is right.
    pub score: f32,
    /// Left, top, width and height, to a hundredth of a pixel.
    #[serde(rename = "box")]
    pub rect: [f32; 4],
    /// How far it is turned clockwise, in degrees, if the model is oriented.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub angle: Option<f32>,
    /// The x and y of its own top left, top right, bottom right and bottom left corners, if the model is oriented.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corners: Option<[f32; 8]>,
    /// The track it belongs to, where objects are followed between frames.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<u64>,
}

impl RecordedBox {
    /// Its turned box, if it has corners.
    pub fn oriented(&self) -> Option<OrientedBox> {
        let [a, b, _, d]: [[f32; 2]; 4] = bytemuck::cast(self.corners?);
        let sides = [b, d].map(|[x, y]| (x - a[0]).hypot(y - a[1]));
        Some(OrientedBox::new([b[0].midpoint(d[0]), b[1].midpoint(d[1])], sides, self.angle?))
    }
}

impl Record {
    /// A record with no time, track ids or counts. `class_names` are those of the model that made `detections`;
    /// a class past their end is named by its number.
    pub fn new(
        source: impl Into<String>,
        frame: u64,
        (width, height): (u32, u32),
        detections: &[Detection],
        class_names: &[String],
    ) -> Self {
        let record = |found @ &Detection { class, score, rect, angle, .. }: &Detection| RecordedBox {
            class: class_names.get(class).cloned().unwrap_or_else(|| class.to_string()),
            score,
            rect: [rect.x, rect.y, rect.w, rect.h].map(hundredths),
            angle: angle.map(hundredths),
            corners: found.oriented().map(corners),
            id: None,
        };
        let detections = detections.iter().map(record).collect();
        Self { source: source.into(), frame, width, height, detections, ..Self::default() }
    }

    /// The left, top, right and bottom edges of `found`, cut to the frame as label files require.
    pub(in crate::dataset) fn edges_inside(&self, found: &RecordedBox) -> [f32; 4] {
        let [x, y, w, h] = found.rect;
        Rect::new(x, y, w, h).intersection(&Rect::new(0.0, 0.0, self.width as f32, self.height as f32)).edges()
    }
}

/// A turned box's corners as files hold them.
pub(in crate::dataset) fn corners(oriented: OrientedBox) -> [f32; 8] {
    bytemuck::cast(oriented.corners().map(|corner| corner.map(hundredths)))
}

pub(in crate::dataset) fn hundredths(pixels: f32) -> f32 {
    (pixels * 100.0).round() / 100.0
}

impl fmt::Display for Record {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}
