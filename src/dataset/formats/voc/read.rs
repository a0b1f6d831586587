//! Reads a VOC file. The XML of MIT's LabelMe has the same form, with polygons.

use std::path::Path;

use crate::dataset::annotations::{Annotations, Entry, Parsed, Shape, is_ignore_flag};
use crate::dataset::formats::xml::Node;
use crate::dataset::outline::{self, Flaw, Outline};
use crate::dataset::text::flag;

pub fn read(path: &Path, root: &Node) -> Parsed<Annotations> {
    let mut entry = Entry::sidecar(path, root.get("filename"));
    entry.names.push(root.get("path").into());
    if let Some(size) = root.all("size").next() {
        entry = entry.sized(size.number("width"), size.number("height"));
    }
    let objects = root.all("object").chain(root.all("objects").flat_map(|list| list.all("object")));
    for object in objects.filter(|object| !flag(object.get("deleted"))) {
        let ignore = object.children.iter().any(|field| is_ignore_flag(&field.name) && flag(&field.text));
        let is_turned = object.all("robndbox").next().is_some();
        for edges in outlines(object)? {
            let mut shape = Shape { ignore, ..Shape::new(object.get("name"), edges) }.with(attributes(object));
            if let Some(degrees) = shape.take_rotation().filter(|_| !is_turned) {
                shape.edges = edges.and_then(|edges| outline::spun(edges, degrees));
            }
            entry.shapes.push(shape);
        }
    }
    Ok(Annotations::of(vec![entry]))
}

/// An object's pose, and the attributes that CVAT lists.
fn attributes(object: &Node) -> impl Iterator<Item = (String, String)> {
    let pose = Some(("pose", object.get("pose"))).filter(|(_, pose)| !pose.eq_ignore_ascii_case("unspecified"));
    let listed = object.all("attributes").flat_map(|list| list.all("attribute"));
    let listed = listed.map(|attribute| (attribute.get("name"), attribute.get("value")));
    pose.into_iter().chain(listed).map(|(name, value)| (name.into(), value.into()))
}

/// An object's own boxes. Those of its `<part>`s lie a level down, and are not objects.
fn outlines(object: &Node) -> Parsed<Vec<Outline>> {
    let mut outlines = Vec::new();
    for node in object.all("robndbox") {
        let [x, y, w, h, radians] = node.numbers(["cx", "cy", "w", "h", "angle"])?;
        outlines.push(outline::spun([x - w / 2.0, y - h / 2.0, x + w / 2.0, y + h / 2.0], radians.to_degrees()));
    }
    // An upright box beside a turned one is of the same object.
    if outlines.is_empty() {
        for node in object.all("bndbox") {
            outlines.push(outline::points(&node.numbers(["xmin", "ymin", "xmax", "ymax"])?));
        }
    }
    if outlines.is_empty() {
        outlines.push(polygon(object)?);
    }
    Ok(outlines)
}

/// Points are `<pt>` elements, or are numbered as `<x1>`, `<y1>`.
fn polygon(object: &Node) -> Parsed<Outline> {
    let Some(polygon) = object.all("polygon").next() else {
        let point = object.all("point").find_map(|point| point.numbers(["x", "y"]).ok());
        return Ok(point.map_or(Err(Flaw::Unread("an object with no box")), |point| outline::keypoints(&point)));
    };
    let numbered = (1..).map(|n| [format!("x{n}"), format!("y{n}")]).take_while(|[x, _]| !polygon.get(x).is_empty());
    let points = polygon.all("pt").map(|point| point.numbers(["x", "y"]));
    let points = points.chain(numbered.map(|[x, y]| polygon.numbers([&x, &y]))).collect::<Parsed<Vec<_>>>()?;
    Ok(outline::points(points.as_flattened()))
}
