//! Label Studio's JSON and JSON-MIN, whose coordinates are percentages.

use std::path::Path;

use serde_json::Value;

use crate::dataset::outline::{self, Outline};
use crate::dataset::sheet::{Entry, FRACTIONS, Parsed, Shape, Sheet, UNNAMED};
use crate::dataset::text::{flag, json_number, json_numbers, plain, quote};
use crate::images;

/// Reads a list of tasks, or nothing from a list of something else.
pub fn read(path: &Path, tasks: &[Value]) -> Parsed<Option<Sheet>> {
    if !tasks.iter().any(|task| (task["data"].is_object() && annotations(task).is_array()) || is_minimal(task)) {
        return Ok(None);
    }
    let mut sheet = Sheet::default();
    for task in tasks {
        let names = names(task).ok_or_else(|| format!("task {} names no image", task["id"]))?;
        match shapes(task).map_err(|cause| format!("{}: {cause}", quote(&names[0])))? {
            Some(shapes) => {
                sheet.entries.push(Entry {
                    source: path.to_owned(),
                    names,
                    shapes,
                    frame: FRACTIONS,
                    ..Entry::default()
                });
            }
            None => sheet.warnings.push(format!("{}: left out {}: not labelled", path.display(), quote(&names[0]))),
        }
    }
    Ok(Some(sheet))
}

fn annotations(task: &Value) -> &Value {
    task.get("annotations").unwrap_or(&task["completions"])
}

fn is_minimal(task: &Value) -> bool {
    task.get("annotation_id").is_some() && task.get("annotator").is_some()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The image's path from its URL, with and without the hash that an upload is given.
fn names(task: &Value) -> Option<Vec<String>> {
    let data = task.get("data").unwrap_or(task);
    let urls = data.as_object()?.values().filter_map(Value::as_str).map(url_path);
    let name = data["image"].as_str().map(url_path).or_else(|| urls.into_iter().find(|name| images::is_image(name)))?;
    let is_hash = |text: &str| text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let original = name.rsplit('/').next()?.split_once('-').filter(|(hash, _)| is_hash(hash));
    let original = original.map(|(_, rest)| rest.to_owned());
    Some(std::iter::once(name).chain(original).collect())
}

fn url_path(url: &str) -> String {
    let path = url.split_once("?d=").map_or_else(|| url.split('?').next().unwrap_or(url), |(_, local)| local);
    let mut pieces = path.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.split_at_checked(2).and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest))) {
            Some((byte, rest)) => bytes.extend([byte].into_iter().chain(rest.bytes())),
            None => bytes.extend("%".bytes().chain(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The shapes of the task's annotation, or nothing if it has none. Predictions are not labels.
fn shapes(task: &Value) -> Parsed<Option<Vec<Shape>>> {
    if is_minimal(task) {
        let regions = task.as_object().into_iter().flat_map(|fields| fields.values()).flat_map(list);
        return regions.filter_map(|region| shape(region, region, None).transpose()).collect::<Parsed<_>>().map(Some);
    }
    let is = |annotation: &Value, field: &str| flag(&plain(&annotation[field]));
    let mut done: Vec<_> =
        list(annotations(task)).iter().filter(|annotation| !is(annotation, "was_cancelled")).collect();
    if done.iter().any(|annotation| is(annotation, "ground_truth")) {
        done.retain(|annotation| is(annotation, "ground_truth"));
    }
    let mut versions =
        done.iter().map(|annotation| regions(list(&annotation["result"]))).collect::<Parsed<Vec<_>>>()?;
    versions.dedup();
    if versions.len() > 1 {
        return Err("its annotations disagree: keep one, or mark one as ground truth".into());
    }
    Ok(versions.pop())
}

/// A region may be several results with one id, each repeating its outline, and only one naming its class.
fn regions(results: &[Value]) -> Parsed<Vec<Shape>> {
    let regions = results.chunk_by(|a, b| !a["id"].is_null() && a["id"] == b["id"]);
    let shapes = regions.filter_map(|region| {
        let class = region.iter().find_map(|result| class(&result["value"]));
        shape(&region[0], &region[0]["value"], class).transpose()
    });
    shapes.collect()
}

fn class(value: &Value) -> Option<String> {
    value.as_object()?.iter().find(|(key, _)| key.ends_with("labels")).and_then(|(_, names)| names.get(0)).map(plain)
}

/// A shape in fractions, or nothing for a result such as a choice or a relation.
fn shape(result: &Value, value: &Value, named: Option<String>) -> Parsed<Option<Shape>> {
    let has = |field: &str| value.get(field).is_some();
    if has("sequence") {
        return Err("video tracks are not read: label the frames as images".into());
    }
    let degrees = if value["rotation"].is_null() { 0.0 } else { json_number(&value["rotation"])? };
    // A turn or a mask needs the image's proportions.
    let [width, height] = if degrees != 0.0 || has("rle") {
        [json_number(&result["original_width"])?, json_number(&result["original_height"])?]
    } else {
        [100.0; 2]
    };
    let pair = |x: &str, y: &str| -> Parsed<_> {
        Ok([json_number(&value[x])? * width / 100.0, json_number(&value[y])? * height / 100.0])
    };
    let (edges, [width, height]) = if has("rle") {
        (brush(&json_numbers(&value["rle"])?, width), [width, height])
    } else if has("points") {
        (outline::points(&json_numbers(&value["points"])?), [100.0; 2])
    } else if has("radiusX") {
        (outline::ellipse(pair("x", "y")?, pair("radiusX", "radiusY")?, degrees), [width, height])
    } else if has("height") {
        let ([x, y], [w, h]) = (pair("x", "y")?, pair("width", "height")?);
        (outline::turned([x, y, x + w, y + h], [x, y], degrees), [width, height])
    } else if has("x") {
        (outline::POINT, [width, height])
    } else {
        return Ok(None);
    };
    let edges = edges.map(|[left, top, right, bottom]| [left / width, top / height, right / width, bottom / height]);
    Ok(Some(Shape::new(named.or_else(|| class(value)).unwrap_or_else(|| UNNAMED.into()), edges)))
}

/// A brush mask is RGBA in a stream of bits: a count, the sizes of its fields, then runs of one or of several values.
fn brush(bytes: &[f64], width: f64) -> Outline {
    let mut bits = bytes.iter().flat_map(|&byte| (0..8).rev().map(move |bit| u64::from(byte as u8 >> bit & 1)));
    let mut take = |count| (0..count).try_fold(0, |value, _| Some(value << 1 | bits.next()?)).ok_or("a mask cut short");
    let (total, word) = (take(32)?, take(5)? + 1);
    let sizes = [take(4)? + 1, take(4)? + 1, take(4)? + 1, take(4)? + 1];
    let (mut position, mut runs) = (0, vec![0.0]);
    while position < total {
        let (repeats, size) = (take(1)? == 1, sizes[take(2)? as usize]);
        let length = take(size)? + 1;
        let (values, each) = if repeats { (1, length) } else { (length, 1) };
        for _ in 0..values {
            let set = take(word)? > 0;
            if set == (runs.len() % 2 == 1) {
                runs.push(0.0);
            }
            // Every fourth value is a pixel's alpha.
            let last = runs.len() - 1;
            runs[last] += ((position + each) / 4 - position / 4) as f64;
            position += each;
        }
    }
    outline::runs(&runs, width)
}
