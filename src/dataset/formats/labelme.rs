//! The JSON of LabelMe and X-AnyLabeling, a file an image.

use std::collections::HashMap;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::dataset::annotations::{Annotations, Entry, Parsed, Shape, is_ignore_flag};
use crate::dataset::geometry::Geometry;
use crate::dataset::text::{self, flag, json_attributes, json_number, json_numbers, plain};
use crate::dataset::{Marks, classes, outline};
use crate::{Error, Result};

/// LabelMe's own label for a region to leave out, whatever is in it.
const IGNORED_LABEL: &str = "__ignore__";

pub fn read(path: &Path, file: &Value) -> Parsed<Annotations> {
    let entry = Entry::sidecar(path, file["imagePath"].as_str().unwrap_or_default());
    let mut entry = entry.sized(json_number(&file["imageWidth"]), json_number(&file["imageHeight"]));
    entry.embedded = file["imageData"].as_str().is_some_and(|data| !data.is_empty());
    let mut groups = HashMap::new();
    for shape in file["shapes"].as_array().ok_or("shapes must be a list")? {
        let class = if shape["label"].is_null() { String::new() } else { plain(&shape["label"]) };
        let kind = classes::key(shape["shape_type"].as_str().unwrap_or("polygon"));
        let geometry = geometry(&kind, &json_numbers(&shape["points"])?);
        let mut fields = [shape, &shape["flags"]].into_iter().filter_map(Value::as_object).flatten();
        let is_flagged = fields.any(|(name, set)| is_ignore_flag(name) && flag(&plain(set)));
        let ignore = is_flagged || class == IGNORED_LABEL;
        // Polygons with one label and one group are the visible pieces of one object.
        if let ("polygon", Ok(piece), false) = (kind.as_str(), geometry.edges, shape["group_id"].is_null()) {
            let first = *groups.entry((class.clone(), plain(&shape["group_id"]))).or_insert(entry.shapes.len());
            if let Some(whole) = entry.shapes.get_mut(first) {
                whole.edges = whole.edges.and_then(|edges| outline::points([edges, piece].as_flattened()));
                whole.figure = whole.figure.take().zip(geometry.figure).map(|(so_far, piece)| so_far.joined(&piece));
                whole.ignore |= ignore;
                continue;
            }
        }
        let class = if class == IGNORED_LABEL { "" } else { &class };
        entry.shapes.push(Shape { ignore, ..Shape::new(class, geometry) }.with(json_attributes(&shape["attributes"])));
    }
    Ok(Annotations::of(vec![entry]))
}

fn geometry(kind: &str, points: &[f64]) -> Geometry {
    match (kind, points) {
        ("point" | "points", _) => outline::keypoints(points).into(),
        ("line" | "linestrip", _) => Geometry::line(points),
        ("circle", &[x, y, rim_x, rim_y]) => Geometry::ellipse([x, y], [(rim_x - x).hypot(rim_y - y); 2], 0.0),
        // A mask's points are its first and last pixels.
        ("mask", &[left, top, right, bottom]) => outline::points(&[left, top, right + 1.0, bottom + 1.0]).into(),
        ("rectangle", _) => outline::points(points).into(),
        // The corners turn with the box, so their order gives its heading. Tools differ on the unit of `direction`.
        ("rotation" | "oriented_rectangle", _) if let Ok(corners) = points.try_into() => {
            Geometry::corners(corners, Marks::Heading)
        }
        // Three points or more are an outline, whatever it is called. Two may be corners, or a centre and a rim.
        _ if kind == "polygon" || points.len() > 4 => Geometry::polygon(points),
        _ => Err(outline::UNKNOWN).into(),
    }
}

/// The bytes of the image that the file at `path` holds.
pub fn embedded_image(path: &Path) -> Result<Vec<u8>> {
    let file: Value = super::parse(&text::read(path)?).map_err(|cause| Error::file(path, cause))?;
    BASE64_STANDARD.decode(plain(&file["imageData"])).map_err(|cause| Error::file(path, format!("imageData: {cause}")))
}
