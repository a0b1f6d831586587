//! What every reader yields: labels as they were written, before their images are found.

use std::path::{Path, PathBuf};

use super::Id;

/// A result whose error is a cause, to which the caller adds the file.
pub type Parsed<T> = Result<T, String>;

/// Left, top, right and bottom.
pub type Edges = [f64; 4];

/// The contents of one or more label files.
#[derive(Default)]
pub struct Sheet {
    /// The classes that are declared, in order, with their ids if they have any.
    pub classes: Vec<(Option<Id>, String)>,
    pub entries: Vec<Entry>,
    pub warnings: Vec<String>,
    /// Shapes that belong to no image.
    pub strays: usize,
}

/// What a label file says of one image.
#[derive(Default)]
pub struct Entry {
    /// The label file.
    pub source: PathBuf,
    /// Names that the image may have, the most trusted first.
    pub names: Vec<String>,
    pub id: Option<Id>,
    /// The width and height that the coordinates refer to. Fractions have a frame of 1 by 1.
    pub frame: Option<[f64; 2]>,
    pub shapes: Vec<Shape>,
}

/// One labelled object.
#[derive(Clone)]
pub struct Shape {
    pub class: String,
    /// Its enclosing box, or what it is that has none.
    pub edges: Result<Edges, &'static str>,
    pub ignore: bool,
}

/// The frame of coordinates that are fractions of the upright image.
pub const FRACTIONS: Option<[f64; 2]> = Some([1.0; 2]);

impl Entry {
    pub fn new(source: &Path, name: impl Into<String>) -> Self {
        Self { source: source.to_owned(), names: vec![name.into()], ..Self::default() }
    }

    /// Sets the frame, unless the file gave a placeholder such as 0 or -1.
    pub fn sized(self, width: Parsed<f64>, height: Parsed<f64>) -> Self {
        let frame = width.ok().zip(height.ok()).map(<[f64; 2]>::from);
        Self { frame: frame.filter(|frame| frame.iter().all(|&side| side > 1.0)), ..self }
    }
}

/// The box around points given as x, y, x, y and so on.
pub fn enclose(coordinates: &[f64]) -> Result<Edges, &'static str> {
    let (points @ [[x, y], _, ..], []) = coordinates.as_chunks() else {
        return Err(if coordinates.len() == 2 { "a bare point" } else { "a shape without whole points" });
    };
    Ok(points.iter().fold([*x, *y, *x, *y], |[l, t, r, b], &[x, y]| [l.min(x), t.min(y), r.max(x), b.max(y)]))
}

/// The box around a mask `lines` pixels across, given as alternating runs of unset and set pixels, row by row.
pub fn enclose_runs(runs: &[f64], across: f64) -> Result<Edges, &'static str> {
    let (mut start, mut corners) = (0.0, Vec::new());
    for (index, &run) in runs.iter().enumerate() {
        if index % 2 == 1 && run > 0.0 {
            let last = start + run - 1.0;
            let (top, bottom) = ((start / across).floor(), (last / across).floor());
            let (left, right) = if top == bottom { (start % across, last % across) } else { (0.0, across - 1.0) };
            corners.extend([left, top, right + 1.0, bottom + 1.0]);
        }
        start += run;
    }
    enclose(&corners).or(Err("an empty mask"))
}
