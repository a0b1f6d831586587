//! A reader a format, and the choice between them.

pub mod coco;
mod csv;
mod cvat;
mod dlib;
mod label_studio;
pub mod labelme;
mod marks;
mod voc;
pub mod yolo;

use std::collections::HashMap;
use std::path::Path;

use serde::de::{DeserializeOwned, IgnoredAny};

use super::sheet::{Parsed, Sheet};
use super::text;
use super::xml::Node;
use crate::{Error, Result};

/// A format's name and a file's labels, or nothing for a file of some other kind.
type Labels = Option<(&'static str, Sheet)>;

/// Reads a JSON, XML or CSV file. YOLO's files make sense only together, so [`yolo::read`] takes them all.
pub fn read(path: &Path) -> Result<Labels> {
    let reader = match text::extension(path).as_str() {
        "json" => json,
        "xml" => xml,
        "csv" | "tsv" => |path: &Path, text: &str| Ok(csv::read(path, text)?.map(|sheet| ("CSV", sheet))),
        _ => return Ok(None),
    };
    reader(path, &text::read(path)?).map_err(|cause| Error::file(path, cause))
}

fn json(path: &Path, text: &str) -> Parsed<Labels> {
    if text.trim_start().starts_with('[') {
        return Ok(label_studio::read(path, &parse::<Vec<_>>(text)?)?.map(|sheet| ("Label Studio", sheet)));
    }
    let keys: HashMap<String, IgnoredAny> = parse(text)?;
    Ok(if keys.contains_key("shapes") {
        Some(("LabelMe", labelme::read(path, &parse(text)?)?))
    } else if keys.contains_key("images") && (keys.contains_key("annotations") || keys.contains_key("categories")) {
        coco::read(path, text)?.map(|sheet| ("COCO", sheet))
    } else if keys.contains_key("data") {
        label_studio::read(path, &[parse(text)?])?.map(|sheet| ("Label Studio", sheet))
    } else {
        None
    })
}

fn xml(path: &Path, text: &str) -> Parsed<Labels> {
    let root = Node::parse(text)?;
    Ok(match root.name.as_str() {
        "annotation" => Some(("Pascal VOC", voc::read(path, &root)?)),
        "annotations" => Some(("CVAT", cvat::read(path, &root)?)),
        "dataset" => Some(("dlib", dlib::read(path, &root)?)),
        _ => None,
    })
}

fn parse<T: DeserializeOwned>(text: &str) -> Parsed<T> {
    serde_json::from_str(text)
        .map_err(|cause| format!("{}{cause}", if cause.is_data() { "" } else { "not valid JSON: " }))
}
