//! CVAT's XML, for images and for video.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use crate::dataset::annotations::{Annotations, Entry, Neighbours, Parsed, Shape};
use crate::dataset::discovery::split::Split;
use crate::dataset::formats::xml::Node;
use crate::dataset::geometry::Geometry;
use crate::dataset::outline;
use crate::dataset::text::{flag, number};

pub fn read(path: &Path, root: &Node) -> Parsed<Annotations> {
    let mut annotations = Annotations::default();
    // The labels belong to a task, a job or a project.
    let owners = root.all("meta").flat_map(|meta| &meta.children);
    let labels = owners.flat_map(|owner| owner.all("labels")).flat_map(|labels| labels.all("label"));
    annotations.classes.extend(labels.map(|label| (None, label.get("name").into())));

    // A project's export keeps its images in a folder a subset.
    let subsets: HashSet<_> = root.children.iter().map(|node| node.get("subset")).collect();
    let entry = |node: &Node, name: &str| {
        let subset = node.get("subset");
        let name = Path::new(subset).join(name);
        Entry { split: Split::among(subset, &subsets), ..Entry::new(path, name.to_string_lossy()) }
    };
    for image in root.all("image") {
        let mut entry = entry(image, image.get("name")).sized(image.number("width"), image.number("height"));
        for node in &image.children {
            entry.shapes.extend(shape(node, node.get("label"))?);
        }
        annotations.entries.push(entry);
    }

    if root.all("track").map(|track| track.get("task_id")).collect::<HashSet<_>>().len() > 1 {
        return Err("holds the tracks of several videos, whose frames share names: export each task".into());
    }
    let mut frames = BTreeMap::new();
    for track in root.all("track") {
        for node in track.children.iter().filter(|node| !flag(node.get("outside"))) {
            let Some(shape) = shape(node, track.get("label"))? else { continue };
            let frame = node.number("frame")? as u64;
            let new = || Entry { neighbours: Neighbours::Background, ..entry(track, &format!("frame_{frame:06}")) };
            frames.entry(frame).or_insert_with(new).shapes.push(shape);
        }
    }
    annotations.entries.extend(frames.into_values());
    Ok(annotations)
}

/// The numbers of an attribute such as `points="1,2;3,4"`.
fn list(node: &Node, name: &str) -> Parsed<Vec<f64>> {
    node.get(name).split([',', ';']).map(number).collect()
}

fn shape(node: &Node, class: &str) -> Parsed<Option<Shape>> {
    let degrees = if node.get("rotation").is_empty() { 0.0 } else { node.number("rotation")? };
    let geometry = match node.name.as_str() {
        "box" => Geometry::spun(node.numbers(["xtl", "ytl", "xbr", "ybr"])?, degrees),
        "ellipse" => Geometry::ellipse(node.numbers(["cx", "cy"])?, node.numbers(["rx", "ry"])?, degrees),
        "polygon" => Geometry::polygon(&list(node, "points")?),
        "polyline" => Geometry::line(&list(node, "points")?),
        "mask" => {
            let [left, top, width] = node.numbers(["left", "top", "width"])?;
            Geometry::mask(&list(node, "rle")?, width).mapped(|[x, y]| [left + x, top + y])
        }
        "cuboid" => {
            let corners = ["tl1", "bl1", "tr1", "br1", "tl2", "bl2", "tr2", "br2"];
            let corners = corners.iter().map(|corner| node.numbers([&format!("x{corner}"), &format!("y{corner}")]));
            outline::points(corners.collect::<Parsed<Vec<_>>>()?.as_flattened()).into()
        }
        "points" => outline::keypoints(&list(node, "points")?).into(),
        "skeleton" => {
            let joints = node.all("points").filter(|joint| !flag(joint.get("outside")));
            outline::keypoints(&joints.map(|joint| list(joint, "points")).collect::<Parsed<Vec<_>>>()?.concat()).into()
        }
        "tag" | "attribute" => return Ok(None),
        _ => Err(outline::UNKNOWN).into(),
    };
    let attributes = node.all("attribute").map(|node| (node.get("name").into(), node.text.trim().into()));
    Ok(Some(Shape::new(class, geometry).with(attributes)))
}
