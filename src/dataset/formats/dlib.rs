//! The XML of dlib's `imglab`.

use std::path::Path;

use crate::dataset::annotations::{Annotations, Entry, Parsed, Shape, UNNAMED};
use crate::dataset::formats::xml::Node;
use crate::dataset::outline;
use crate::dataset::text::flag;

pub fn read(path: &Path, root: &Node) -> Parsed<Annotations> {
    let entries = root.all("images").flat_map(|list| list.all("image")).map(|image| {
        let shapes = image.all("box").map(shape).collect::<Parsed<_>>()?;
        Ok(Entry { shapes, ..Entry::new(path, image.get("file")) }.sized(image.number("width"), image.number("height")))
    });
    entries.collect::<Parsed<_>>().map(Annotations::of)
}

fn shape(node: &Node) -> Parsed<Shape> {
    let [x, y, w, h] = node.numbers(["left", "top", "width", "height"])?;
    let class = Some(node.get("label")).filter(|label| !label.is_empty()).unwrap_or(UNNAMED);
    let ignore = flag(node.get("ignore")) || flag(node.get("difficult"));
    Ok(Shape { ignore, ..Shape::new(class, outline::points(&[x, y, x + w, y + h])) })
}
