//! What was found and counted in one frame, as a record and as a picture.

use houghforest::Detection;
use houghforest::export::{Event, LineCount, Record, ZoneCount};
use houghforest::render::{draw_legend, draw_outline, draw_tracks};
use image::RgbImage;

use super::totals::legend;

#[derive(Clone, Default)]
pub struct Findings<'a> {
    /// The tracks that ended with this frame.
    pub ended: Vec<u64>,
    pub(super) detections: Vec<Detection>,
    /// The track of each detection, if they are tracked.
    pub(super) ids: Vec<u64>,
    pub(super) size: (u32, u32),
    pub(super) events: Vec<Event>,
    pub(super) lines: Vec<LineCount>,
    pub(super) zones: Vec<ZoneCount>,
    pub(super) outlines: Vec<Outline>,
    pub(super) classes: &'a [String],
    pub(super) captions: bool,
}

/// Where a line or a zone is.
#[derive(Clone)]
pub struct Outline {
    pub name: String,
    pub points: Vec<[f32; 2]>,
}

impl Findings<'_> {
    pub fn record(&self, source: impl Into<String>, frame: u64, time: Option<f64>) -> Record {
        let mut record = Record::new(source, frame, self.size, &self.detections, self.classes);
        for (found, &id) in record.detections.iter_mut().zip(&self.ids) {
            found.id = Some(id);
        }
        Record { time, events: self.events.clone(), lines: self.lines.clone(), zones: self.zones.clone(), ..record }
    }

    /// Draws the lines and zones, the boxes over them, and the counts on top.
    pub fn draw(&self, picture: &mut RgbImage) {
        let mut rows = Vec::new();
        for (index, outline) in self.outlines.iter().enumerate() {
            draw_outline(picture, &outline.points, index);
            rows.extend(legend(self, &outline.name).into_iter().map(|row| (index, row)));
        }
        draw_tracks(picture, &self.detections, &self.ids, if self.captions { self.classes } else { &[] });
        draw_legend(picture, &rows);
    }
}
