//! Reads a VOC file. The XML of MIT's LabelMe has the same form, with polygons.

use std::path::Path;

use crate::dataset::Marks;
use crate::dataset::annotations::{Annotations, Entry, Parsed, Shape, is_ignore_flag};
use crate::dataset::formats::xml::Node;
use crate::dataset::geometry::Geometry;
use crate::dataset::outline::{self, Flaw};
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
        for geometry in geometries(object)? {
            let mut shape = Shape { ignore, ..Shape::new(object.get("name"), geometry) }.with(attributes(object));
            if let (Some(degrees), Ok(edges), false) = (shape.take_rotation(), shape.edges, is_turned) {
                Geometry { edges: shape.edges, figure: shape.figure } = Geometry::spun(edges, degrees);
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
fn geometries(object: &Node) -> Parsed<Vec<Geometry>> {
    let mut geometries = Vec::new();
    for node in object.all("robndbox") {
        let [x, y, w, h, radians] = node.numbers(["cx", "cy", "w", "h", "angle"])?;
        let unturned = [x - w / 2.0, y - h / 2.0, x + w / 2.0, y + h / 2.0];
        let corners = outline::turned_corners(unturned, [x, y], radians.to_degrees());
        geometries.push(Geometry::corners(corners, Marks::Heading));
    }
    // An upright box beside a turned one is of the same object.
    if geometries.is_empty() {
        for node in object.all("bndbox") {
            geometries.push(outline::points(&node.numbers(["xmin", "ymin", "xmax", "ymax"])?).into());
        }
    }
    if geometries.is_empty() {
        geometries.push(polygon(object)?);
    }
    Ok(geometries)
}

/// Points are `<pt>` elements, or are numbered as `<x1>`, `<y1>`.
fn polygon(object: &Node) -> Parsed<Geometry> {
    let Some(polygon) = object.all("polygon").next() else {
        let point = object.all("point").find_map(|point| point.numbers(["x", "y"]).ok());
        return Ok(point.map_or(Err(Flaw::Unread("an object with no box")), |point| outline::keypoints(&point)).into());
    };
    let numbered = (1..).map(|n| [format!("x{n}"), format!("y{n}")]).take_while(|[x, _]| !polygon.get(x).is_empty());
    let points = polygon.all("pt").map(|point| point.numbers(["x", "y"]));
    let points = points.chain(numbered.map(|[x, y]| polygon.numbers([&x, &y]))).collect::<Parsed<Vec<_>>>()?;
    Ok(Geometry::polygon(points.as_flattened()))
}
