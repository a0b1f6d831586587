//! The label formats, and the choice between their readers. One that is also written has a folder, with `read.rs` and
//! `write.rs`.

pub mod coco;
pub mod crops;
pub mod csv;
mod cvat;
mod dlib;
pub mod dota;
mod label_studio;
pub mod labelme;
pub mod mot;
pub mod voc;
mod xml;
pub mod yolo;

use std::collections::HashMap;
use std::path::Path;

use serde::de::{DeserializeOwned, IgnoredAny};

use self::xml::Node;
use super::annotations::{Annotations, Parsed};
use super::text;
use crate::{Error, Result};

/// A format's name and a file's labels, or nothing for a file of some other kind.
type Labels = Option<(&'static str, Annotations)>;

/// Reads a JSON, XML or CSV file. Text files make sense only together, so [`yolo::read`] and [`dota::read`] take them.
pub fn read(path: &Path) -> Result<Labels> {
    let reader = match text::extension(path).as_str() {
        "json" => json,
        "xml" => xml,
        "csv" | "tsv" => |path: &Path, text: &str| Ok(csv::read(path, text)?.map(|annotations| ("CSV", annotations))),
        _ => return Ok(None),
    };
    reader(path, &text::read(path)?).map_err(|cause| Error::file(path, cause))
}

fn json(path: &Path, text: &str) -> Parsed<Labels> {
    if text.trim_start().starts_with('[') {
        return Ok(label_studio::read(path, &parse::<Vec<_>>(text)?)?.map(|annotations| ("Label Studio", annotations)));
    }
    let keys: HashMap<String, IgnoredAny> = parse(text)?;
    Ok(if keys.contains_key("shapes") {
        Some(("LabelMe", labelme::read(path, &parse(text)?)?))
    } else if keys.contains_key("images") && (keys.contains_key("annotations") || keys.contains_key("categories")) {
        coco::read(path, text)?.map(|annotations| ("COCO", annotations))
    } else if keys.contains_key("data") {
        label_studio::read(path, &[parse(text)?])?.map(|annotations| ("Label Studio", annotations))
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
