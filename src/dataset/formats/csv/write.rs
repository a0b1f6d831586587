//! Writes the detections of one frame as rows of boxes, of counts or of crops.

use std::path::Path;

use super::CORNER_TITLES;
use crate::dataset::export::{Record, RecordedBox, hundredths};

/// How the heading of counts begins.
pub const COUNTS_COLUMNS: &str = "source,frame,time,class,count";

/// A spreadsheet runs a cell that starts with one of these as a formula.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// The columns that only some tables of boxes have.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    pub ids: bool,
    pub angles: bool,
    pub corners: bool,
}

impl Extras {
    /// Those that tell how `found` is turned.
    fn turn_of(found: &RecordedBox) -> Self {
        Self { ids: false, angles: found.angle.is_some(), corners: found.corners.is_some() }
    }

    /// Each title after a comma.
    fn titles(self) -> String {
        let titles = [(self.ids, "track_id"), (self.angles, "angle"), (self.corners, CORNER_TITLES)];
        titles.iter().filter(|(is_there, _)| *is_there).map(|(_, title)| format!(",{title}")).collect()
    }

    fn cells(self, found: Option<&RecordedBox>) -> Vec<String> {
        let cell = |number: Option<f32>| number.map(|number| number.to_string()).unwrap_or_default();
        let mut cells = Vec::new();
        cells.extend(self.ids.then(|| found.map(id_cell).unwrap_or_default()));
        cells.extend(self.angles.then(|| cell(found.and_then(|found| found.angle))));
        if self.corners {
            cells.extend(found.and_then(|found| found.corners).map_or([None; 8], |all| all.map(Some)).map(cell));
        }
        cells
    }
}

pub fn boxes_heading(extras: Extras) -> String {
    format!("filename,class,xmin,ymin,xmax,ymax,score,frame,time{}\n", extras.titles())
}

/// A row for each box, or one row with no class or corners for a frame with none.
pub fn write_boxes(record: &Record, file_name: &str, extras: Extras) -> Vec<u8> {
    let row = |found: Option<&RecordedBox>| {
        let cells = found.map(|found| {
            let [left, top, right, bottom] = record.edges_inside(found).map(|edge| hundredths(edge).to_string());
            [name_cell(&found.class), left, top, right, bottom, found.score.to_string()]
        });
        let usual = [path_cell(file_name)].into_iter().chain(cells.unwrap_or_default()).chain(place_cells(record));
        usual.chain(extras.cells(found))
    };
    rows(record.detections.iter().map(Some).chain(record.detections.is_empty().then_some(None)).map(row))
}

/// The heading for records like `record`.
pub fn counts_heading(record: Option<&Record>) -> String {
    format!("{COUNTS_COLUMNS}{}\n", if record.is_some_and(has_counters) { ",name,direction" } else { "" })
}

fn has_counters(record: &Record) -> bool {
    !record.lines.is_empty() || !record.zones.is_empty()
}

/// A row for each of `classes` with the number found, even if that is none. Where there are lines or zones, the rows
/// are theirs instead.
pub fn write_counts(record: &Record, classes: &[String]) -> Vec<u8> {
    let row = |class: &str, count: u64, more: &[&str]| {
        let [frame, time] = place_cells(record);
        let cells = [path_cell(&record.source), frame, time, name_cell(class), count.to_string()];
        Vec::from_iter(cells.into_iter().chain(more.iter().map(|text| name_cell(text))))
    };
    if has_counters(record) {
        let lines = record.lines.iter().map(|line| row(&line.class, line.count, &[&line.name, &line.direction]));
        return rows(lines.chain(record.zones.iter().map(|zone| row(&zone.class, zone.count, &[&zone.name, ""]))));
    }
    let count = |class: &String| record.detections.iter().filter(|found| found.class == *class).count() as u64;
    rows(classes.iter().map(|class| row(class, count(class), &[])))
}

/// The heading for crops like that of `found`.
pub fn crops_heading(found: Option<&RecordedBox>) -> String {
    let turn = found.map(Extras::turn_of).unwrap_or_default();
    format!("crop,source,frame,time,track_id,class,score,left,top,width,height{}\n", turn.titles())
}

/// The row of the file `crop`, which shows the first box of `record` in the file `source`.
pub fn write_crop(record: &Record, crop: &str, source: &str) -> Vec<u8> {
    let found = &record.detections[0];
    let [frame, time] = place_cells(record);
    let cells = [path_cell(crop), path_cell(source), frame, time, id_cell(found), name_cell(&found.class)];
    let numbers = [found.score].into_iter().chain(found.rect).map(|number| number.to_string());
    rows([cells.into_iter().chain(numbers).chain(Extras::turn_of(found).cells(Some(found)))])
}

fn id_cell(found: &RecordedBox) -> String {
    found.id.map(|id| id.to_string()).unwrap_or_default()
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
