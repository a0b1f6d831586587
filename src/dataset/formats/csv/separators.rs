//! Whether `1,234` in a table has a decimal mark or a thousands mark, as the table's other values show.

use crate::dataset::annotations::Parsed;
use crate::dataset::text::{number, ungrouped};

/// What the coordinates of one table show of its marks.
pub struct Separators {
    /// Whether a point may mark thousands. It does only where semicolons separate the fields.
    points_may_group: bool,
    /// The marks that some value uses for decimals.
    decimal: Vec<char>,
}

impl Separators {
    pub fn new(delimiter: u8) -> Self {
        Self { points_may_group: delimiter == b';', decimal: Vec::new() }
    }

    /// Learns from one value.
    pub fn note(&mut self, value: &str) {
        let value = ungrouped(value);
        if let Some(mark) = value.chars().find(|mark| [',', '.'].contains(mark))
            && !self.decimal.contains(&mark)
            && (doubtful_mark(&value).is_none() || (mark == '.' && !self.points_may_group))
        {
            self.decimal.push(mark);
        }
    }

    /// Reads a value, once all have been noted.
    pub fn number(&self, value: &str) -> Parsed<f64> {
        match doubtful_mark(&ungrouped(value)).filter(|mark| !self.decimal.contains(mark)) {
            None => number(value),
            Some(_) if !self.decimal.is_empty() => whole_number(value),
            Some(_) => Err(format!("{value} may be decimals or thousands: save it without thousands marks")),
        }
    }
}

/// Reads a value that has no decimals to speak of, such as an image's width.
pub fn whole_number(value: &str) -> Parsed<f64> {
    let value = ungrouped(value);
    number(&if doubtful_mark(&value).is_some() { value.replace([',', '.'], "") } else { value })
}

/// The mark of a value that could be either. No coordinate reaches 100,000.
fn doubtful_mark(value: &str) -> Option<char> {
    let value = value.trim_start_matches('-');
    let (whole, part) = value.split_once([',', '.'])?;
    let could_group = part.len() == 3 && (1..=2).contains(&whole.len()) && !whole.starts_with('0');
    value[whole.len()..].chars().next().filter(|_| could_group)
}
