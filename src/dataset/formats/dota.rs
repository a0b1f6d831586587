//! DOTA's text files, a file an image. A row is four corners in pixels, a class, and whether the object is difficult.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::dataset::Marks;
use crate::dataset::annotations::{Annotations, Entry, Parsed, Shape, check_boxes};
use crate::dataset::discovery::locate::Locator;
use crate::dataset::discovery::paths::{absolute, folder_of, is_dota_folder};
use crate::dataset::geometry::Geometry;
use crate::dataset::text::{self, SNIFFED_LINES, fields, lines, number, quote};
use crate::{Error, Result};

/// How the lines begin that describe the image.
const HEADINGS: [&str; 3] = ["imagesource", "gsd", "acquisition"];
/// The numbers that a row begins with.
const COORDINATES: usize = 8;

/// Reads the labels among `texts`, if there are any.
pub fn read(texts: &[PathBuf], locator: &Locator) -> Result<Option<Annotations>> {
    let with_rows: HashSet<_> = texts.par_iter().filter(|file| is_label_file(file)).collect();
    // A folder with one file of rows is a folder of labels, where even an empty or a damaged file counts.
    let folders: HashSet<_> = with_rows.iter().map(|file| folder_of(file)).collect();
    let entry = |file: &PathBuf| {
        let mut entry = Entry::sidecar(file, &text::stem(file));
        entry.file = locator.find(&entry)?;
        if entry.file.is_none() && !with_rows.contains(file) {
            return Ok(None);
        }
        entry.shapes = shapes(&text::read(file)?).map_err(|cause| Error::file(file, cause))?;
        Ok(Some(entry))
    };
    let entries: Vec<_> = texts.par_iter().filter(|file| folders.contains(folder_of(file))).map(entry).collect();
    let entries: Vec<_> = entries.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
    Ok((!entries.is_empty()).then(|| Annotations::of(entries)))
}

/// Rows whose class is a number look like YOLO's, so they count only under DOTA's headings or in its folder.
fn is_label_file(file: &Path) -> bool {
    let Ok(text) = text::read(file) else { return false };
    let first_lines = || lines(&text).take(SNIFFED_LINES).map(|(_, line)| line);
    let is_declared = || first_lines().any(is_heading) || is_dota_folder(folder_of(&absolute(file)));
    first_lines().filter_map(|line| shape(line).ok()).any(|shape| number(&shape.class).is_err() || is_declared())
}

fn is_heading(line: &str) -> bool {
    line.contains(':') && HEADINGS.iter().any(|start| line.to_lowercase().starts_with(start))
}

fn shapes(text: &str) -> Parsed<Vec<Shape>> {
    check_boxes(lines(text).count())?;
    let rows = lines(text).filter(|(_, row)| !is_heading(row));
    rows.map(|(line, row)| shape(row).map_err(|cause| format!("line {line}: {cause}"))).collect()
}

fn shape(row: &str) -> Parsed<Shape> {
    let fields = fields(row);
    let Some((coordinates, rest @ [_, ..])) = fields.split_first_chunk::<COORDINATES>() else {
        return Err(format!("{} is not four corners and a class", quote(row)));
    };
    let mut corners = [0.0; COORDINATES];
    for (corner, field) in corners.iter_mut().zip(coordinates) {
        *corner = number(field)?;
    }
    let (words, ignore) = match rest {
        [words @ .., last] if let (false, Ok(level)) = (words.is_empty(), number(last)) => (words, level > 0.0),
        _ => (rest, false),
    };
    Ok(Shape { ignore, ..Shape::new(words.join(" "), Geometry::corners(corners, Marks::Corners)) })
}
