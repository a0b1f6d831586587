//! Pascal VOC XML, a file an image. The XML of MIT's LabelMe has the same form, with polygons.

use std::path::Path;

use crate::dataset::outline::{self, Outline};
use crate::dataset::sheet::{Entry, Parsed, Shape, Sheet};
use crate::dataset::text::flag;
use crate::dataset::xml::Node;

pub fn read(path: &Path, root: &Node) -> Parsed<Sheet> {
    let mut entry = Entry::sidecar(path, root.get("filename"));
    entry.names.push(root.get("path").into());
    if let Some(size) = root.all("size").next() {
        entry = entry.sized(size.number("width"), size.number("height"));
    }
    let objects = root.all("object").chain(root.all("objects").flat_map(|list| list.all("object")));
    for object in objects.filter(|object| !flag(object.get("deleted"))) {
        let ignore = flag(object.get("difficult"));
        let pose = Some(object.get("pose")).filter(|pose| !pose.eq_ignore_ascii_case("unspecified"));
        let attributes = || pose.iter().map(|&pose| ("pose".into(), pose.into())).collect();
        let shape = |edges| Shape { ignore, attributes: attributes(), ..Shape::new(object.get("name"), edges) };
        entry.shapes.extend(outlines(object)?.into_iter().map(shape));
    }
    Ok(Sheet::of(vec![entry]))
}

/// An object's own boxes. Those of its `<part>`s lie a level down, and are not objects.
fn outlines(object: &Node) -> Parsed<Vec<Outline>> {
    let boxes = object.all("bndbox").map(|node| Ok(outline::points(&node.numbers(["xmin", "ymin", "xmax", "ymax"])?)));
    let turned = object.all("robndbox").map(|node| {
        let [x, y, w, h, radians] = node.numbers(["cx", "cy", "w", "h", "angle"])?;
        Ok(outline::turned([x - w / 2.0, y - h / 2.0, x + w / 2.0, y + h / 2.0], [x, y], radians.to_degrees()))
    });
    let mut outlines = boxes.chain(turned).collect::<Parsed<Vec<_>>>()?;
    if outlines.is_empty() {
        outlines.push(polygon(object)?);
    }
    Ok(outlines)
}

/// Points are `<pt>` elements, or are numbered as `<x1>`, `<y1>`.
fn polygon(object: &Node) -> Parsed<Outline> {
    let Some(polygon) = object.all("polygon").next() else {
        return Ok(if object.all("point").next().is_some() { outline::POINT } else { Err("an object with no box") });
    };
    let numbered = (1..).map(|n| [format!("x{n}"), format!("y{n}")]).take_while(|[x, _]| !polygon.get(x).is_empty());
    let points = polygon.all("pt").map(|point| point.numbers(["x", "y"]));
    let points = points.chain(numbered.map(|[x, y]| polygon.numbers([&x, &y]))).collect::<Parsed<Vec<_>>>()?;
    Ok(outline::points(points.as_flattened()))
}
