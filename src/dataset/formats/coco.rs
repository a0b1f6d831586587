//! COCO JSON.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::dataset::outline::{self, Outline};
use crate::dataset::sheet::{Entry, Parsed, Shape, Sheet, check_boxes};
use crate::dataset::text::{flag, json_number, json_numbers, plain, quote};

#[derive(Deserialize)]
struct File {
    images: Vec<Value>,
    #[serde(default)]
    annotations: Vec<Annotation>,
    #[serde(default)]
    categories: Vec<Value>,
}

/// Reduced as it is parsed, since outlines are most of a large file.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct Annotation {
    image: String,
    /// Its class is still a category id.
    shape: Shape,
}

impl TryFrom<Value> for Annotation {
    type Error = String;

    fn try_from(value: Value) -> Parsed<Self> {
        let edges = match json_numbers(&value["bbox"])?[..] {
            [x, y, w, h] if w != 0.0 || h != 0.0 => outline::points(&[x, y, x + w, y + h]),
            [] | [_, _, _, _] => segmentation(&value["segmentation"])?,
            _ => return Err("a bbox must hold x, y, width and height".into()),
        };
        let ignore = ["iscrowd", "ignore"].iter().any(|name| flag(&plain(&value[name])));
        let attributes = value["attributes"].as_object().into_iter().flatten();
        let attributes = attributes.map(|(name, value)| (name.clone(), plain(value))).collect();
        let image = key(&value, "image_id")?;
        Ok(Self { image, shape: Shape { class: key(&value, "category_id")?, edges, ignore, attributes } })
    }
}

pub fn read(path: &Path, text: &str) -> Parsed<Sheet> {
    check_boxes(text.matches("\"image_id\"").count())?;
    let file: File = super::parse(text)?;
    let mut sheet = Sheet::default();
    let mut images = HashMap::new();
    for image in &file.images {
        let names = ["file_name", "path", "coco_url"].iter().filter_map(|field| image[field].as_str());
        let names: Vec<_> = names.filter(|name| !name.is_empty()).map(str::to_owned).collect();
        let id = key(image, "id")?;
        if names.is_empty() {
            return Err(format!("image {} has no file_name", quote(&id)));
        }
        match images.get(&id).map(|&index: &usize| &sheet.entries[index]) {
            Some(first) if first.names == names => continue,
            Some(_) => return Err(format!("two images have the id {}", quote(&id))),
            None => images.insert(id, sheet.entries.len()),
        };
        let entry = Entry { source: path.to_owned(), names, id: Some(image["id"].clone()), ..Entry::default() };
        sheet.entries.push(entry.sized(json_number(&image["width"]), json_number(&image["height"])));
    }

    let mut categories = HashMap::new();
    for category in &file.categories {
        let (id, name) =
            (key(category, "id")?, category.get("name").filter(|name| !name.is_null()).unwrap_or(&category["id"]));
        if categories.insert(id.clone(), plain(name)).is_some_and(|first| first != plain(name)) {
            return Err(format!("two categories have the id {}", quote(&id)));
        }
    }
    // Roboflow adds an unused parent category, often with the name of a real one.
    let used: HashSet<_> = file.annotations.iter().map(|annotation| &annotation.shape.class).collect();
    let used_names: HashSet<_> = used.iter().filter_map(|&id| categories.get(id)).collect();
    for category in &file.categories {
        let id = key(category, "id")?;
        if used.contains(&id) || !used_names.contains(&categories[&id]) {
            sheet.classes.push((Some(category["id"].clone()), categories[&id].clone()));
        }
    }

    for Annotation { image, mut shape } in file.annotations {
        let Some(name) = categories.get(&shape.class) else {
            return Err(format!("category_id {} is not among the categories", quote(&shape.class)));
        };
        shape.class.clone_from(name);
        if let Some(&index) = images.get(&image) {
            sheet.entries[index].shapes.push(shape);
        } else {
            sheet.strays.push(format!("{}: skipped a box: no image has the id {}", path.display(), quote(&image)));
        }
    }
    Ok(sheet)
}

/// An id as text, so that `7`, `7.0` and `"7"` are the same.
fn key(object: &Value, field: &str) -> Parsed<String> {
    match &object[field] {
        Value::Number(id) if id.is_f64() => Ok(json_number(&object[field])?.to_string()),
        id @ (Value::Number(_) | Value::String(_)) => Ok(plain(id).trim().to_owned()),
        _ => Err(format!("no {field} in {}", quote(&object.to_string()))),
    }
}

/// The box around polygons or a run-length mask.
fn segmentation(value: &Value) -> Parsed<Outline> {
    let runs = match &value["counts"] {
        Value::Null => {
            return Ok(outline::points(&json_numbers(value)?).or(Err("an annotation with no box or outline")));
        }
        Value::String(packed) => unpack(packed),
        counts => json_numbers(counts)?,
    };
    // Runs go down the columns.
    Ok(outline::runs(&runs, json_number(&value["size"][0])?)
        .map(|[top, left, bottom, right]| [left, top, right, bottom]))
}

/// Compressed runs: signed groups of five bits, each run from the fourth on relative to the one two before it.
fn unpack(packed: &str) -> Vec<f64> {
    let (mut runs, mut run, mut scale) = (Vec::new(), 0.0, 1.0);
    for group in packed.bytes().map(|byte| byte.wrapping_sub(48)) {
        run += f64::from(group & 31) * scale;
        scale *= 32.0;
        if group & 32 == 0 {
            let base = if runs.len() > 2 { runs[runs.len() - 2] } else { 0.0 };
            runs.push(base + run - if group & 16 == 0 { 0.0 } else { scale });
            (run, scale) = (0.0, 1.0);
        }
    }
    runs
}
