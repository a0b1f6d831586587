//! Writes tracks as MOTChallenge's results.

use crate::dataset::export::Record;

/// A row for each box with an id. `number` is the frame's, counted from 1. The last three cells are for tracking in 3D.
pub fn write(record: &Record, number: u64) -> String {
    let mut rows = String::new();
    for found in &record.detections {
        let Some(id) = found.id else { continue };
        let [x, y, w, h] = found.rect;
        rows += &format!("{number},{id},{x},{y},{w},{h},{},-1,-1,-1\n", found.score);
    }
    rows
}
