//! What every reader yields: labels as they were written, before their images are found.

use std::path::{Path, PathBuf};

use super::discovery::split::Split;
use super::figure::Figure;
use super::geometry::Geometry;
use super::outline::Outline;
use super::{Id, MAX_BOXES, text};

/// A result whose error is a cause, to which the caller adds the file.
pub type Parsed<T> = Result<T, String>;

/// The frame of coordinates that are fractions of the upright image.
pub const FRACTIONS: Option<[f64; 2]> = Some([1.0; 2]);
/// A coordinate from here up is in pixels. A fraction may pass 1, where its box crosses the image's edge.
pub const FRACTION_LIMIT: f64 = 2.0;

/// The class of boxes in a format that need not name one.
pub const UNNAMED: &str = "object";

/// The flags by which labelling tools mark a box as one to ignore.
const IGNORE_FLAGS: [&str; 4] = ["difficult", "iscrowd", "is_crowd", "ignore"];

/// The attribute in which CVAT's COCO and VOC exports give a box's turn about its centre, in degrees clockwise.
pub const ROTATION: &str = "rotation";

/// The contents of one or more label files.
#[derive(Default)]
pub struct Annotations {
    /// The classes that are declared, in order, with their ids if they have any.
    pub classes: Vec<(Option<Id>, String)>,
    pub entries: Vec<Entry>,
    pub warnings: Vec<String>,
    /// A warning for each shape that belongs to no image.
    pub strays: Vec<String>,
}

/// What a label file says of one image.
#[derive(Default)]
pub struct Entry {
    /// The label file.
    pub source: PathBuf,
    /// Names that the image may have, the most trusted first.
    pub names: Vec<String>,
    /// The image, once it is found.
    pub file: Option<PathBuf>,
    pub id: Option<Id>,
    pub split: Option<Split>,
    /// The width and height that the coordinates refer to.
    pub frame: Option<[f64; 2]>,
    pub shapes: Vec<Shape>,
    /// Whether every object has its shape, if the file says.
    pub finished: Option<bool>,
    /// Their classes mean nothing.
    pub false_alarms: Vec<Shape>,
    pub corrections: Option<usize>,
    pub neighbours: Neighbours,
    /// Whether the label file holds a copy of the image.
    pub embedded: bool,
}

/// What an image is that has no entry, but shares a folder with one that has.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Neighbours {
    /// The labels list their images, so it is no part of the data.
    #[default]
    Unrelated,
    /// Nobody has labelled it yet.
    Unlabelled,
    /// It holds no objects.
    Background,
}

/// One labelled object.
#[derive(Clone, PartialEq)]
pub struct Shape {
    /// Empty if it was given none.
    pub class: String,
    pub edges: Outline,
    /// How it lies, if it is a turned box, a polygon or a mask.
    pub figure: Option<Figure>,
    pub ignore: bool,
    /// Names and values, such as a viewpoint.
    pub attributes: Vec<(String, String)>,
}

impl Annotations {
    pub fn of(entries: Vec<Entry>) -> Self {
        Self { entries, ..Self::default() }
    }

    pub fn append(&mut self, other: Self) {
        self.classes.extend(other.classes);
        self.entries.extend(other.entries);
        self.warnings.extend(other.warnings);
        self.strays.extend(other.strays);
    }
}

impl Entry {
    pub fn new(source: &Path, name: impl Into<String>) -> Self {
        Self { source: source.to_owned(), names: vec![name.into()], ..Self::default() }
    }

    /// For a file that labels one image. Its own name is trusted over the one in it, which renaming leaves stale.
    pub fn sidecar(source: &Path, stated: &str) -> Self {
        let own = text::stem(source);
        let names = if text::stem(&text::path(stated)) == own { vec![stated.into()] } else { vec![own, stated.into()] };
        Self { source: source.to_owned(), names, neighbours: Neighbours::Unlabelled, ..Self::default() }
    }

    /// Sets the frame, unless the file gave a placeholder such as 0 or -1.
    pub fn sized(self, width: Parsed<f64>, height: Parsed<f64>) -> Self {
        let frame = width.ok().zip(height.ok()).map(<[f64; 2]>::from);
        Self { frame: frame.filter(|frame| frame.iter().all(|&side| side > 1.0)), ..self }
    }
}

impl Shape {
    pub fn new(class: impl Into<String>, geometry: impl Into<Geometry>) -> Self {
        let Geometry { edges, figure } = geometry.into();
        Self { class: class.into(), edges, figure, ignore: false, attributes: Vec::new() }
    }

    /// Adds attributes, which may mark the shape as one to ignore.
    pub fn with(mut self, attributes: impl IntoIterator<Item = (String, String)>) -> Self {
        self.attributes.extend(attributes);
        self.ignore |= self.attributes.iter().any(|(name, value)| is_ignore_flag(name) && text::flag(value));
        self
    }

    /// Removes the attribute [`ROTATION`], if it is a number, and gives it unless it is 0.
    pub fn take_rotation(&mut self) -> Option<f64> {
        let at = self.attributes.iter().position(|(name, value)| name == ROTATION && text::number(value).is_ok())?;
        text::number(&self.attributes.remove(at).1).ok().filter(|&degrees| degrees != 0.0)
    }
}

/// Whether a field of this name, if set, marks its box as one to ignore.
pub fn is_ignore_flag(name: &str) -> bool {
    IGNORE_FLAGS.iter().any(|flag| name.trim().eq_ignore_ascii_case(flag))
}

/// Refuses a number of boxes that is past the limit.
pub fn check_boxes(count: usize) -> Parsed<()> {
    if count > MAX_BOXES { Err(format!("more than the limit of {MAX_BOXES} boxes")) } else { Ok(()) }
}
