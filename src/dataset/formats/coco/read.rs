//! Reads a COCO label file.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::rle;
use crate::dataset::annotations::{Annotations, Entry, Parsed, Shape, check_boxes, is_ignore_flag};
use crate::dataset::figure::Figure;
use crate::dataset::formats;
use crate::dataset::geometry::Geometry;
use crate::dataset::outline::{self, Flaw, Outline};
use crate::dataset::text::{flag, json_attributes, json_number, json_numbers, plain, quote};

/// How the files of COCO's other tasks begin, where those of its boxes begin with `instances`.
const OTHER_TASKS: [&str; 6] = ["captions", "person_keypoints", "panoptic", "stuff", "labels", "image_info"];

#[derive(Deserialize)]
struct File {
    images: Vec<Value>,
    annotations: Option<Vec<Annotation>>,
    #[serde(default)]
    categories: Vec<Value>,
}

/// Reduced as it is parsed, since outlines are most of a large file.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
enum Annotation {
    /// The id of an image, and a shape whose class is still a category id.
    Object { image: String, shape: Shape, is_truncated: bool },
    /// A caption or a panoptic map, which is of a whole image.
    Other,
}

impl Annotation {
    fn is_turned(&self) -> bool {
        let Self::Object { shape: Shape { figure: Some(figure), .. }, .. } = self else { return false };
        figure.is_box() && figure.pose(|point| point).is_some_and(|pose| pose.is_turned())
    }
}

impl TryFrom<Value> for Annotation {
    type Error = String;

    fn try_from(value: Value) -> Parsed<Self> {
        let has = |field| value.get(field).is_some();
        if (has("caption") || has("segments_info")) && !has("bbox") && !has("segmentation") {
            return Ok(Self::Other);
        }
        let outlined = || segmentation(&value["segmentation"]);
        let unplaced = Err(Flaw::Unread("an annotation with no box or outline"));
        let edges = match json_numbers(&value["bbox"])?[..] {
            [x, y, w, h] if w != 0.0 || h != 0.0 => outline::points(&[x, y, x + w, y + h]),
            [_, _, _, _] if json_numbers(&value["keypoints"])?.is_empty() => outlined()?.unwrap_or(Err(outline::FLAT)),
            [] | [_, _, _, _] => outlined()?.unwrap_or(unplaced),
            _ => return Err("a bbox must hold x, y, width and height".into()),
        };
        let mut shape = Shape::new(key(&value, "category_id")?, edges).with(json_attributes(&value["attributes"]));
        shape.ignore |=
            value.as_object().into_iter().flatten().any(|(name, set)| is_ignore_flag(name) && flag(&plain(set)));
        shape.figure = figure(&value["segmentation"]);
        if let Some(degrees) = shape.take_rotation() {
            // An outline is written as it lies, and a box as it was before it was turned.
            let spun = edges.map_or(edges.into(), |edges| Geometry::spun(edges, degrees));
            shape.edges = outlined()?.unwrap_or(spun.edges);
            shape.figure = shape.figure.or(spun.figure);
        }
        Ok(Self::Object { image: key(&value, "image_id")?, shape, is_truncated: flag(&plain(&value["truncated"])) })
    }
}

/// Whether `file` labels, for another task, the images of an `instances` file beside it.
pub fn is_other_task(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let subset = OTHER_TASKS.iter().find_map(|task| name.strip_prefix(task));
    subset
        .is_some_and(|subset| subset.ends_with(".json") && file.with_file_name(format!("instances{subset}")).is_file())
}

/// Reads a file of objects, or nothing from one of captions.
pub fn read(path: &Path, text: &str) -> Parsed<Option<Annotations>> {
    check_boxes(text.matches("\"image_id\"").count())?;
    let file: File = formats::parse(text)?;
    let mut annotations = Annotations::default();
    let Some(listed) = file.annotations else {
        annotations.warnings.push(format!("{}: left out its images, as it has no `annotations`", path.display()));
        return Ok(Some(annotations));
    };
    let mut objects = Vec::new();
    let is_annotated = !listed.is_empty();
    let has_turned_boxes = listed.iter().any(Annotation::is_turned);
    for annotation in listed {
        if let Annotation::Object { image, mut shape, is_truncated } = annotation {
            // The corners of a turned box that the image's edge has cut are not its object's.
            shape.ignore |= has_turned_boxes && is_truncated && shape.figure.as_ref().is_some_and(Figure::is_box);
            objects.push((image, shape));
        }
    }
    if is_annotated && objects.is_empty() {
        return Ok(None);
    }

    let mut images = HashMap::new();
    for image in &file.images {
        let names = ["file_name", "path", "coco_url"].iter().filter_map(|field| image[field].as_str());
        let names: Vec<_> = names.filter(|name| !name.is_empty()).map(str::to_owned).collect();
        let id = key(image, "id")?;
        if names.is_empty() {
            return Err(format!("image {} has no file_name", quote(&id)));
        }
        match images.get(&id).map(|&index: &usize| &annotations.entries[index]) {
            Some(first) if first.names == names => continue,
            Some(_) => return Err(format!("two images have the id {}", quote(&id))),
            None => images.insert(id.clone(), annotations.entries.len()),
        };
        let entry = Entry { source: path.to_owned(), names, id: Some(image["id"].clone()), ..Entry::default() };
        let entry = with_review(entry, image).map_err(|cause| format!("image {}: {cause}", quote(&id)))?;
        annotations.entries.push(entry.sized(json_number(&image["width"]), json_number(&image["height"])));
    }

    let mut categories = HashMap::new();
    for category in &file.categories {
        let id = key(category, "id")?;
        let name = category.get("name").filter(|name| !name.is_null() && !plain(name).trim().is_empty());
        let name = name.unwrap_or(&category["id"]);
        if categories.insert(id.clone(), plain(name)).is_some_and(|first| first != plain(name)) {
            return Err(format!("two categories have the id {}", quote(&id)));
        }
    }
    // Roboflow adds an unused parent category, often with the name of a real one.
    let used: HashSet<_> = objects.iter().map(|(_, shape)| &shape.class).collect();
    let used_names: HashSet<_> = used.iter().filter_map(|&id| categories.get(id)).collect();
    for category in &file.categories {
        let id = key(category, "id")?;
        if used.contains(&id) || !used_names.contains(&categories[&id]) {
            annotations.classes.push((Some(category["id"].clone()), categories[&id].clone()));
        }
    }

    for (image, mut shape) in objects {
        let Some(name) = categories.get(&shape.class) else {
            return Err(format!("category_id {} is not among the categories", quote(&shape.class)));
        };
        shape.class.clone_from(name);
        if let Some(&index) = images.get(&image) {
            annotations.entries[index].shapes.push(shape);
        } else {
            annotations.strays.push(format!(
                "{}: skipped a box: no image has the id {}",
                path.display(),
                quote(&image)
            ));
        }
    }
    Ok(Some(annotations))
}

/// Adds what the labelling page notes of an image.
fn with_review(mut entry: Entry, image: &Value) -> Parsed<Entry> {
    entry.finished = image.get("finished").filter(|stated| !stated.is_null()).map(|stated| flag(&plain(stated)));
    entry.corrections = json_number(&image["corrections"]).ok().map(|count| count as usize);
    for alarm in image["false_alarms"].as_array().into_iter().flatten() {
        let [x, y, w, h] = json_numbers(&alarm["bbox"])?[..] else {
            return Err("a false alarm's bbox must hold x, y, width and height".into());
        };
        let shape = Shape::new("", outline::points(&[x, y, x + w, y + h]));
        entry.false_alarms.push(Shape { figure: figure(&alarm["segmentation"]), ..shape });
    }
    Ok(entry)
}

/// An id as text, so that `7`, `7.0` and `"7"` are the same.
fn key(object: &Value, field: &str) -> Parsed<String> {
    match &object[field] {
        Value::Number(id) if id.is_f64() => Ok(json_number(&object[field])?.to_string()),
        id @ (Value::Number(_) | Value::String(_)) => Ok(plain(id).trim().to_owned()),
        _ => Err(format!("no {field} in {}", quote(&object.to_string()))),
    }
}

/// The box around polygons or a run-length mask, if there are any.
fn segmentation(value: &Value) -> Parsed<Option<Outline>> {
    let Some((runs, height)) = mask(value)? else {
        let coordinates = json_numbers(value)?;
        return Ok((!coordinates.is_empty()).then(|| outline::points(&coordinates)));
    };
    Ok(Some(outline::runs(&runs, height).map(|[top, left, bottom, right]| [left, top, right, bottom])))
}

/// How those lie. A flawed one tells nothing, and leaves its annotation's box as it is.
fn figure(value: &Value) -> Option<Figure> {
    if let Some((runs, height)) = mask(value).ok()? {
        return Some(Figure::mask(&runs, height).transposed());
    }
    let coordinates = json_numbers(value).ok().filter(|coordinates| !coordinates.is_empty())?;
    Some(Figure::polygon(&coordinates))
}

/// The runs of a mask, which go down its columns, and its height.
fn mask(value: &Value) -> Parsed<Option<(Vec<f64>, f64)>> {
    let runs = match &value["counts"] {
        Value::Null => return Ok(None),
        Value::String(packed) => rle::decompress(packed),
        counts => json_numbers(counts)?,
    };
    Ok(Some((runs, json_number(&value["size"][0])?)))
}
