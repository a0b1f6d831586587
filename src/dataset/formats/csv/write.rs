//! Writes the detections of one frame as rows of boxes or of counts.

use std::path::Path;

use crate::dataset::export::{Record, RecordedBox, hundredths};

pub const COUNTS_HEADING: &str = "source,frame,time,class,count\n";

pub const BOXES_HEADING: &str = "filename,class,xmin,ymin,xmax,ymax,score,frame,time\n";

/// A spreadsheet runs a cell that starts with one of these as a formula.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// A row for each box, or one row with no class or corners for a frame with none.
pub fn write_boxes(record: &Record, file_name: &str) -> Vec<u8> {
    let cells = |found: &RecordedBox| {
        let [left, top, right, bottom] = record.edges_inside(found).map(|edge| hundredths(edge).to_string());
        [name_cell(&found.class), left, top, right, bottom, found.score.to_string()]
    };
    let boxes = record.detections.iter().map(cells).chain(record.detections.is_empty().then(Default::default));
    rows(boxes.map(|cells| [path_cell(file_name)].into_iter().chain(cells).chain(place_cells(record))))
}

/// A row for each of `classes` with the number found, even if that is none.
pub fn write_counts(record: &Record, classes: &[String]) -> Vec<u8> {
    rows(classes.iter().map(|class| {
        let count = record.detections.iter().filter(|found| found.class == *class).count();
        let [frame, time] = place_cells(record);
        [path_cell(&record.source), frame, time, name_cell(class), count.to_string()]
    }))
}

fn place_cells(record: &Record) -> [String; 2] {
    [record.frame.to_string(), record.time.map(|time| time.to_string()).unwrap_or_default()]
}

/// A leading apostrophe makes a spreadsheet show the cell as text.
fn name_cell(name: &str) -> String {
    if name.starts_with(FORMULA_STARTS) { format!("'{name}") } else { name.into() }
}

/// A leading `./` is no formula, and still names the file.
fn path_cell(path: &str) -> String {
    if path.starts_with(FORMULA_STARTS) { Path::new(".").join(path).display().to_string() } else { path.into() }
}

fn rows(rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>) -> Vec<u8> {
    let mut table = csv::Writer::from_writer(Vec::new());
    for row in rows {
        table.write_record(row).expect("rows of one length fit in memory");
    }
    table.into_inner().expect("writing to memory succeeds")
}
