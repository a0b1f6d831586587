//! Label Studio's JSON and JSON-MIN: tasks, their annotations, and the regions of those.

mod region;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use self::region::Region;
use crate::dataset::annotations::{Annotations, Entry, FRACTIONS, Parsed, Shape, UNNAMED};
use crate::dataset::outline::UNKNOWN;
use crate::dataset::text::{flag, plain, quote};
use crate::images;

/// How many hexadecimal digits Label Studio puts before the name of a file that is uploaded.
const UPLOAD_HASH: usize = 8;

/// How far apart the edges of one box may be in two annotations, as a share of the image: a pixel or two.
const AGREEMENT: f64 = 0.003;

/// What one person made of one image.
struct Annotation {
    shapes: Vec<Shape>,
    is_ground_truth: bool,
}

/// Reads a list of tasks, or nothing from a list of something else.
pub fn read(path: &Path, tasks: &[Value]) -> Parsed<Option<Annotations>> {
    if !tasks.iter().any(|task| (task["data"].is_object() && submitted(task).is_array()) || is_minimal(task)) {
        return Ok(None);
    }
    // JSON-MIN repeats a task for each of its annotations.
    let mut images = Vec::<(Vec<String>, Vec<Annotation>)>::new();
    let mut index = HashMap::new();
    for task in tasks {
        let names = names(task)?;
        let annotations = annotations(task).map_err(|cause| format!("{}: {cause}", quote(&names[0])))?;
        let at = *index.entry(names[0].clone()).or_insert(images.len());
        if at == images.len() {
            images.push((names, Vec::new()));
        }
        images[at].1.extend(annotations);
    }

    let mut annotations = Annotations::default();
    for (names, submitted) in images {
        match settle(submitted).map_err(|cause| format!("{}: {cause}", quote(&names[0])))? {
            Some(shapes) => {
                let source = path.to_owned();
                annotations.entries.push(Entry { source, names, shapes, frame: FRACTIONS, ..Entry::default() });
            }
            None => {
                annotations.warnings.push(format!("{}: left out {}: not labelled", path.display(), quote(&names[0])))
            }
        }
    }
    // A project may have no classes. Where it has some, a region without one was forgotten.
    let mut shapes = annotations.entries.iter().flat_map(|entry| &entry.shapes);
    if !shapes.any(|shape| shape.edges.is_ok() && !shape.class.is_empty()) {
        for shape in
            annotations.entries.iter_mut().flat_map(|entry| &mut entry.shapes).filter(|shape| shape.class.is_empty())
        {
            shape.class = UNNAMED.into();
        }
    }
    Ok(Some(annotations))
}

fn submitted(task: &Value) -> &Value {
    task.get("annotations").unwrap_or(&task["completions"])
}

fn is_minimal(task: &Value) -> bool {
    task.get("annotation_id").is_some() && task.get("annotator").is_some()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The image's path from its URL, with and without the hash that an upload is given.
fn names(task: &Value) -> Parsed<Vec<String>> {
    let results = list(submitted(task)).iter().flat_map(|annotation| list(&annotation["result"]));
    let regions = results.filter(|result| result.get("original_width").is_some());
    let targets: HashSet<_> = regions.filter_map(|result| result["to_name"].as_str()).collect();
    if targets.len() > 1 {
        return Err(format!("task {} has regions on several images: give each image a task", task["id"]));
    }
    let data = task.get("data").filter(|data| data.is_object()).unwrap_or(task);
    let stated = targets.into_iter().chain(["image"]).find_map(|field| data[field].as_str()).map(url_path);
    let mut urls =
        data.as_object().into_iter().flat_map(|fields| fields.values()).filter_map(Value::as_str).map(url_path);
    let name = stated.or_else(|| urls.find(|name| images::is_image(name)));
    let name = name.ok_or_else(|| format!("task {} names no image", task["id"]))?;
    let is_hash = |text: &str| text.len() == UPLOAD_HASH && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let original = name.rsplit('/').next().and_then(|file| file.split_once('-')).filter(|(hash, _)| is_hash(hash));
    let original = original.map(|(_, rest)| rest.to_owned());
    Ok(std::iter::once(name).chain(original).collect())
}

fn url_path(url: &str) -> String {
    let path = url.split_once("?d=").map_or_else(|| url.split('?').next().unwrap_or(url), |(_, local)| local);
    percent_decode_str(path).decode_utf8_lossy().into_owned()
}

/// A task's finished annotations. Predictions and drafts are not labels.
fn annotations(task: &Value) -> Parsed<Vec<Annotation>> {
    let is = |annotation: &Value, field: &str| flag(&plain(&annotation[field]));
    let is_finished = |annotation: &&Value| !is(annotation, "was_cancelled") && !is(annotation, "skipped");
    let mut annotations = Vec::new();
    if is_minimal(task) {
        let values = task.as_object().into_iter().flat_map(|fields| fields.values()).flat_map(list);
        let shapes = shapes(&values.filter_map(Region::minimal).collect::<Vec<_>>())?;
        let id = &task["annotation_id"];
        if is_finished(&task) && !(shapes.is_empty() && (id.is_null() || id == "")) {
            annotations.push(Annotation { shapes, is_ground_truth: is(task, "ground_truth") });
        }
    }
    for annotation in list(submitted(task)).iter().filter(is_finished).filter(|_| !is_minimal(task)) {
        let regions: Vec<_> = list(&annotation["result"]).iter().filter_map(Region::full).collect();
        annotations.push(Annotation { shapes: shapes(&regions)?, is_ground_truth: is(annotation, "ground_truth") });
    }
    Ok(annotations)
}

/// A region is written once for each control that says something of it, such as `Rectangle` and `Labels`. The copies
/// share an outline, and outside JSON-MIN an id.
fn shapes(regions: &[Region]) -> Parsed<Vec<Shape>> {
    let mut classes = HashMap::new();
    let mut outlined = HashSet::new();
    let mut outlines = Vec::new();
    for region in regions {
        let outline = region.geometry()?;
        if let Some(id) = region.id() {
            classes.extend(region.class().map(|class| (id, class)));
            outlined.extend(outline.is_some().then_some(id));
        }
        outlines.push(outline);
    }
    let mut shapes = Vec::new();
    for (region, outline) in regions.iter().zip(outlines) {
        let is_explained = region.is_answer() || region.id().is_some_and(|id| outlined.contains(id));
        let Some(geometry) = outline.or((!is_explained).then(|| Err(UNKNOWN).into())) else { continue };
        let class = region.class().or_else(|| classes.get(region.id()?).cloned()).unwrap_or_default();
        let is_copy = |other: &&mut Shape| {
            let is_same_place = other.edges == geometry.edges && other.figure == geometry.figure;
            is_same_place && (other.class == class || other.class.is_empty() || class.is_empty())
        };
        match shapes.iter_mut().find(is_copy) {
            Some(first) if first.class.is_empty() => first.class = class,
            Some(_) => {}
            None => shapes.push(Shape::new(class, geometry)),
        }
    }
    Ok(shapes)
}

/// The shapes that an image's annotations agree on, or nothing if it has none.
fn settle(mut annotations: Vec<Annotation>) -> Parsed<Option<Vec<Shape>>> {
    if annotations.iter().any(|annotation| annotation.is_ground_truth) {
        annotations.retain(|annotation| annotation.is_ground_truth);
    }
    let Some(last) = annotations.pop() else { return Ok(None) };
    if annotations.iter().all(|other| covers(&last.shapes, &other.shapes) && covers(&other.shapes, &last.shapes)) {
        return Ok(Some(last.shapes));
    }
    Err("its annotations disagree: keep one, or mark one as ground truth and export as JSON".into())
}

/// Whether each of `others` is among `shapes`.
fn covers(shapes: &[Shape], others: &[Shape]) -> bool {
    let is_same = |a: &Shape, b: &Shape| match (a.edges, b.edges) {
        _ if a.class != b.class => false,
        (Ok(a), Ok(b)) => a.iter().zip(b).all(|(a, b)| (a - b).abs() < AGREEMENT),
        (a, b) => a.is_err() && b.is_err(),
    };
    others.iter().all(|other| shapes.iter().any(|shape| is_same(shape, other)))
}
