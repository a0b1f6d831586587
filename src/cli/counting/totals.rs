//! The counts in words: for a picture as they grow, and for the terminal at the end.

use std::fmt::Display;

use super::args::Named;
use super::{Counter, Findings};
use crate::cli::note;

/// What a line or a zone has to say of one class.
struct Row<'a> {
    class: &'a str,
    text: String,
    is_zero: bool,
}

/// A line of text for each class that has been counted, or one of zeros.
fn sentences(name: &str, rows: &[Row]) -> Vec<String> {
    let counted = rows.iter().filter(|row| !row.is_zero);
    let mut sentences = Vec::from_iter(counted.map(|row| format!("{name}: {} {}", row.class, row.text)));
    if sentences.is_empty() {
        sentences.extend(rows.first().map(|row| format!("{name}: {}", row.text)));
    }
    sentences
}

fn visits(count: u64) -> String {
    format!("{count} visit{}", if count == 1 { "" } else { "s" })
}

/// The counts of the line or the zone of this name, as they stand in a frame.
pub(super) fn legend(findings: &Findings, name: &str) -> Vec<String> {
    let mut rows = Vec::new();
    for [one, other] in findings.lines.as_chunks().0.iter().filter(|[one, _]| one.name == name) {
        let text = format!("{} {}, {} {}", one.count, one.direction, other.count, other.direction);
        rows.push(Row { class: &one.class, text, is_zero: one.count + other.count == 0 });
    }
    for zone in findings.zones.iter().filter(|zone| zone.name == name) {
        let so_far = zone.visits.map(|count| format!(", {}", visits(count))).unwrap_or_default();
        let is_zero = zone.count + zone.visits.unwrap_or(0) == 0;
        rows.push(Row { class: &zone.class, text: format!("{} inside{so_far}", zone.count), is_zero });
    }
    sentences(name, &rows)
}

impl Counter<'_> {
    /// Writes to standard error what each line and zone has counted in `source`.
    pub fn print_totals(&self, source: impl Display) {
        let findings = self.untracked(&[], (0, 0));
        let mut totals = Vec::from_iter(self.lines.iter().flat_map(|line| legend(&findings, &line.name)));
        for Named { name, shape } in &self.zones {
            let row = |&class: &usize| {
                let mut text = visits(shape.visits(class));
                if let Some(seconds) = shape.mean_seconds(class) {
                    text += &format!(", {seconds:.2} s on average");
                }
                match shape.open_visits().filter(|visit| visit.class == class).count() {
                    0 => {}
                    open => text += &format!(", {open} not over"),
                }
                Row { class: &self.classes[class], text, is_zero: shape.visits(class) == 0 }
            };
            totals.extend(sentences(name, &Vec::from_iter(self.counted.iter().map(row))));
        }
        for total in totals {
            note(format_args!("{source}: {total}"));
        }
    }
}
