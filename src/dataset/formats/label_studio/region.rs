//! The outline of each kind of Label Studio region. Coordinates are written as percentages, and read as fractions.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::list;
use crate::dataset::annotations::Parsed;
use crate::dataset::geometry::Geometry;
use crate::dataset::outline::{self, Flaw};
use crate::dataset::text::{flag, json_number, json_numbers, plain};

/// The fields that hold an outline, or in `sequence` a video's track.
const OUTLINES: [&str; 6] = ["x", "points", "vertices", "rle", "imageDataURL", "sequence"];
/// The fields that hold an answer to a question, which marks no place.
const ANSWERS: [&str; 8] = ["choices", "taxonomy", "text", "rating", "number", "datetime", "selected", "ranker"];

/// How many straight pieces stand in for a curve. The box then errs by under a thousandth of the curve's size.
const CURVE_PIECES: u32 = 64;
/// How far along a curve's chord the editor puts the handle of an end that has none.
const IMPLIED_HANDLE: f64 = 0.3;

/// One result of an annotation.
pub struct Region<'a> {
    /// Holds the id and the image's size.
    result: &'a Value,
    /// Holds the outline and the class.
    value: &'a Value,
}

impl<'a> Region<'a> {
    /// From a result of the JSON export, unless it is a relation or a span of text or sound.
    pub fn full(result: &'a Value) -> Option<Self> {
        let region = Self { result, value: &result["value"] };
        (region.value.is_object() && !region.has("start")).then_some(region)
    }

    /// From an item of any list in a JSON-MIN task, where results lie among the task's own data.
    pub fn minimal(value: &'a Value) -> Option<Self> {
        let region = Self { result: value, value };
        let is_region =
            region.has("original_width") || region.labels().is_some() || OUTLINES.iter().any(|field| region.has(field));
        (is_region && !region.has("start")).then_some(region)
    }

    pub fn id(&self) -> Option<&'a Value> {
        self.result.get("id").filter(|id| !id.is_null())
    }

    pub fn class(&self) -> Option<String> {
        let labels = self.labels()?;
        labels.as_str().map(String::from).or_else(|| labels.get(0).filter(|name| !name.is_null()).map(plain))
    }

    /// Whether it is an answer, such as a choice, and so needs no outline.
    pub fn is_answer(&self) -> bool {
        self.labels().is_none() && ANSWERS.iter().any(|field| self.has(field))
    }

    fn labels(&self) -> Option<&'a Value> {
        self.value.as_object()?.iter().find(|(key, _)| key.ends_with("labels")).map(|(_, names)| names)
    }

    fn has(&self, field: &str) -> bool {
        self.value.get(field).is_some()
    }

    /// Its place in fractions of the image, or nothing if it has no outline of a known kind.
    pub fn geometry(&self) -> Parsed<Option<Geometry>> {
        let value = self.value;
        Ok(Some(if self.has("sequence") {
            return Err("video tracks are not read: label the frames as images".into());
        } else if self.has("rle") {
            let size = self.image_size()?;
            mask(brush(&json_numbers(&value["rle"])?).map(|runs| (runs, size)))
        } else if let Some(url) = value["imageDataURL"].as_str() {
            mask(bitmask(url))
        } else if self.has("vertices") {
            Geometry::line(&vector(list(&value["vertices"]), flag(&plain(&value["closed"])))?)
        } else if self.has("points") {
            Geometry::polygon(&Vec::from_iter(json_numbers(&value["points"])?.iter().map(|percent| percent / 100.0)))
        } else if self.has("radiusX") || (self.has("x") && self.has("height")) {
            self.turned()?
        } else if self.has("x") {
            outline::keypoints(&point(value)?).into()
        } else {
            return Ok(None);
        }))
    }

    fn image_size(&self) -> Parsed<[f64; 2]> {
        let side = |field| json_number(&self.result[field]).map_err(|cause| format!("{field}: {cause}"));
        Ok([side("original_width")?, side("original_height")?])
    }

    /// An ellipse, which turns about its centre, or a rectangle, which turns about its first corner.
    fn turned(&self) -> Parsed<Geometry> {
        let degrees = if self.value["rotation"].is_null() { 0.0 } else { json_number(&self.value["rotation"])? };
        // Only a turn needs the image's proportions.
        let size = if degrees == 0.0 { [100.0; 2] } else { self.image_size()? };
        let pixels = |x: &str, y: &str| -> Parsed<_> {
            Ok([json_number(&self.value[x])? * size[0] / 100.0, json_number(&self.value[y])? * size[1] / 100.0])
        };
        let [x, y] = pixels("x", "y")?;
        let geometry = if self.has("radiusX") {
            Geometry::ellipse([x, y], pixels("radiusX", "radiusY")?, degrees)
        } else {
            let [w, h] = pixels("width", "height")?;
            Geometry::turned([x, y, x + w, y + h], [x, y], degrees)
        };
        Ok(fractions(geometry, size))
    }
}

fn fractions(geometry: Geometry, [width, height]: [f64; 2]) -> Geometry {
    geometry.mapped(|[x, y]| [x / width, y / height])
}

/// A mask's runs of unset and set pixels, with its width and height.
type Mask = (Vec<f64>, [f64; 2]);

fn mask(decoded: Result<Mask, Flaw>) -> Geometry {
    match decoded {
        Ok((runs, size)) => fractions(Geometry::mask(&runs, size[0]), size),
        Err(flaw) => Err(flaw).into(),
    }
}

fn point(value: &Value) -> Parsed<[f64; 2]> {
    Ok([json_number(&value["x"])? / 100.0, json_number(&value["y"])? / 100.0])
}

/// Points along a path, each of whose vertices is joined to an earlier one by a line or a cubic Bézier curve.
fn vector(vertices: &[Value], is_closed: bool) -> Parsed<Vec<f64>> {
    let mut coordinates = Vec::new();
    for vertex in vertices {
        coordinates.extend(point(vertex)?);
        let previous = vertex.get("prevPointId").filter(|id| !id.is_null());
        if let Some(previous) = previous.and_then(|id| vertices.iter().find(|other| other["id"] == *id)) {
            coordinates.extend(curve(previous, vertex)?);
        }
    }
    if let (true, [first, .., last]) = (is_closed, vertices) {
        coordinates.extend(curve(last, first)?);
    }
    Ok(coordinates)
}

/// Points between two vertices, if the way between them is curved.
fn curve(from: &Value, to: &Value) -> Parsed<Vec<f64>> {
    let handle = |vertex: &Value, field: &str| {
        let handle = vertex.get(field).filter(|handle| handle.is_object() && flag(&plain(&vertex["isBezier"])));
        handle.map(point).transpose()
    };
    let leaving = handle(from, "controlPoint2")?;
    let arriving = handle(to, "controlPoint1")?;
    if leaving.is_none() && arriving.is_none() {
        return Ok(Vec::new());
    }
    let between = |a: [f64; 2], b: [f64; 2], share: f64| [0, 1].map(|axis| a[axis] + (b[axis] - a[axis]) * share);
    let start = point(from)?;
    let end = point(to)?;
    let leaving = leaving.unwrap_or(between(start, end, IMPLIED_HANDLE));
    let arriving = arriving.unwrap_or(between(end, start, IMPLIED_HANDLE));
    let at = |piece: u32| {
        // De Casteljau's construction.
        let t = f64::from(piece) / f64::from(CURVE_PIECES);
        let middle = between(leaving, arriving, t);
        between(between(between(start, leaving, t), middle, t), between(middle, between(arriving, end, t), t), t)
    };
    Ok((1..CURVE_PIECES).flat_map(at).collect())
}

/// A bitmask is a PNG in a data URL, transparent outside its region.
fn bitmask(url: &str) -> Result<Mask, Flaw> {
    let bytes = url.split_once(',').and_then(|(_, data)| BASE64_STANDARD.decode(data).ok());
    let mask = bytes.and_then(|bytes| image::load_from_memory(&bytes).ok());
    let mask = mask.ok_or(Flaw::Unread("a bitmask that cannot be decoded"))?.into_luma_alpha8();
    if mask.pixels().all(|pixel| pixel[1] > 0) {
        return Err(Flaw::Unread("a bitmask with no transparent part"));
    }
    let mut runs = vec![0.0];
    for pixel in mask.pixels() {
        extend_runs(&mut runs, pixel[1] > 0, 1.0);
    }
    Ok((runs, [mask.width(), mask.height()].map(f64::from)))
}

/// A brush mask is RGBA in a stream of bits: a count, the sizes of its fields, then runs of one or of several values.
fn brush(bytes: &[f64]) -> Result<Vec<f64>, Flaw> {
    let mut bits = bytes.iter().flat_map(|&byte| (0..8).rev().map(move |bit| u64::from(byte as u8 >> bit & 1)));
    let mut take = |count| {
        (0..count).try_fold(0, |value, _| Some(value << 1 | bits.next()?)).ok_or(Flaw::Unread("a mask cut short"))
    };
    let total = take(32)?;
    let word = take(5)? + 1;
    let sizes = [take(4)? + 1, take(4)? + 1, take(4)? + 1, take(4)? + 1];
    let mut position = 0;
    let mut runs = vec![0.0];
    while position < total {
        let repeats = take(1)? == 1;
        let size = sizes[take(2)? as usize];
        let length = take(size)? + 1;
        let (values, each) = if repeats { (1, length) } else { (length, 1) };
        for _ in 0..values {
            // Every fourth value is a pixel's alpha.
            extend_runs(&mut runs, take(word)? > 0, ((position + each) / 4 - position / 4) as f64);
            position += each;
        }
    }
    Ok(runs)
}

/// Adds pixels to runs that are unset and set in turn.
fn extend_runs(runs: &mut Vec<f64>, is_set: bool, pixels: f64) {
    let last_is_set = runs.len().is_multiple_of(2);
    match runs.last_mut() {
        Some(last) if last_is_set == is_set => *last += pixels,
        _ => runs.push(pixels),
    }
}
