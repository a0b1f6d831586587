//! Detections as lines for people to read.

use super::Record;
use crate::printable::printable;

/// A line that sums up the frame, then a line for each box, each zone that holds any, and each event.
pub(super) fn write(record: &Record) -> String {
    let place = match (record.time, record.frame) {
        (Some(time), frame) => format!(" frame {frame} ({time:.3} s)"),
        (None, 0) => String::new(),
        (None, frame) => format!(" frame {frame}"),
    };
    let count = match record.detections.len() {
        0 => "nothing found".into(),
        count => format!("{count} found"),
    };
    let mut text = format!("{}{place}: {count}\n", printable(&record.source));
    for found in &record.detections {
        let [x, y, w, h] = found.rect.map(|pixels| pixels.round() as i32);
        let mut angle = found.angle.map(|angle| format!("  angle {angle}")).unwrap_or_default();
        if let Some([own_w, own_h]) = found.oriented().map(|oriented| oriented.sides()) {
            angle += &format!("  sides {own_w:.0}x{own_h:.0}");
        }
        let id = found.id.map(|id| format!(" #{id}")).unwrap_or_default();
        text += &format!("  {}{id} {:.2}  x {x}  y {y}  w {w}  h {h}{angle}\n", printable(&found.class), found.score);
    }
    for zone in record.zones.iter().filter(|zone| zone.count > 0) {
        text += &format!("  {}: {} {} inside\n", printable(&zone.name), printable(&zone.class), zone.count);
    }
    for event in &record.events {
        text += &format!("  {event}\n");
    }
    text
}
