//! From labels as written to a checked [`Dataset`].

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use image::metadata::Orientation;
use rayon::prelude::*;

use super::locate::Locator;
use super::sheet::{Edges, Entry, FRACTIONS, Parsed, Sheet};
use super::text::{plain, quote};
use super::{Class, Dataset, Id, Label, LabelledImage, MAX_BOXES, MAX_CLASSES};
use crate::images::{self, Header};
use crate::{Error, Rect, Result};

/// Finds and measures the images of `sheet`, which was read from `path`.
pub fn dataset(path: &Path, sheet: Sheet, locator: &Locator) -> Result<Dataset> {
    let boxes: usize = sheet.entries.iter().map(|entry| entry.shapes.len()).sum();
    if boxes > MAX_BOXES {
        return Err(Error::file(path, format!("{boxes} boxes is past the limit of {MAX_BOXES}")));
    }
    let classes = classes(&sheet).map_err(|cause| Error::file(path, cause))?;
    let found: Vec<_> = sheet.entries.par_iter().map(|entry| locator.find(entry)).collect::<Result<_>>()?;
    let index = classes.iter().enumerate().map(|(index, class)| (class.name.as_str(), index)).collect();
    let images: Vec<_> = sheet.entries.par_iter().zip(found).map(|(entry, file)| image(entry, file, &index)).collect();

    let mut dataset = Dataset { classes, warnings: sheet.warnings, ..Dataset::default() };
    for image in images {
        add(&mut dataset, image);
    }
    if dataset.images.is_empty() {
        let cause = dataset.warnings.first().map_or("it names none", String::as_str);
        return Err(Error::file(path, format!("no image could be read ({cause}); --images names their folder")));
    }
    dataset.origin.skipped_boxes =
        sheet.strays + boxes - dataset.images.iter().map(|image| image.labels.len()).sum::<usize>();
    renumber(dataset.images.iter_mut().map(|image| &mut image.id));
    Ok(dataset)
}

pub fn add_background(dataset: &mut Dataset, mut files: Vec<PathBuf>) {
    let known: HashSet<_> = dataset.images.iter().filter_map(|image| image.path.canonicalize().ok()).collect();
    files.retain(|file| !file.canonicalize().is_ok_and(|file| known.contains(&file)));
    let read = |file| image(&Entry::default(), Some(file), &HashMap::new());
    for image in files.into_par_iter().map(read).collect::<Vec<_>>() {
        add(dataset, image);
    }
    renumber(dataset.images.iter_mut().map(|image| &mut image.id));
}

fn add(dataset: &mut Dataset, image: Result<(LabelledImage, Vec<String>)>) {
    match image {
        Ok((image, warnings)) => {
            dataset.images.push(image);
            dataset.warnings.extend(warnings);
        }
        Err(error) => {
            dataset.origin.skipped_images += 1;
            dataset.warnings.push(format!("{error}; skipped the image"));
        }
    }
}

/// The declared classes in their order, then the others by name.
fn classes(sheet: &Sheet) -> Parsed<Vec<Class>> {
    let shapes = sheet.entries.iter().flat_map(|entry| &entry.shapes);
    let used: BTreeSet<_> = shapes.filter(|shape| shape.edges.is_ok()).map(|shape| shape.class.trim()).collect();
    let declared = sheet.classes.iter().map(|(id, name)| (id.clone(), name.trim()));
    let mut seen = HashSet::new();
    let all = declared.chain(used.into_iter().map(|name| (None, name)));
    let all = all.filter(|&(_, name)| !name.is_empty() && seen.insert(name));
    let mut classes: Vec<_> = all.map(|(id, name)| Class { id: id.unwrap_or_default(), name: name.into() }).collect();
    if classes.len() > MAX_CLASSES {
        return Err(format!("{} classes is past the limit of {MAX_CLASSES}", classes.len()));
    }
    renumber(classes.iter_mut().map(|class| &mut class.id));
    Ok(classes)
}

/// Replaces ids that are missing or repeated with the lowest free numbers from 1.
fn renumber<'a>(ids: impl Iterator<Item = &'a mut Id>) {
    let mut taken = HashSet::new();
    let lacking: Vec<_> = ids.filter(|id| id.is_null() || !taken.insert(plain(id))).collect();
    for (id, free) in lacking.into_iter().zip((1u64..).filter(|number| !taken.contains(&number.to_string()))) {
        *id = free.into();
    }
}

/// One entry's image and the warnings about its boxes. An error skips the image.
fn image(entry: &Entry, file: Option<PathBuf>, classes: &HashMap<&str, usize>) -> Result<(LabelledImage, Vec<String>)> {
    let name = entry.names.first().map_or("", String::as_str);
    let path = file.ok_or_else(|| Error::file(&entry.source, format!("found no image {}", quote(name))))?;
    let header = images::header(&path)?;
    let (width, height) = header.upright();
    let (scale, orientation) = placement(entry, header).map_err(|cause| Error::file(&path, cause))?;
    let (mut labels, mut warnings) = (Vec::new(), Vec::new());
    for shape in &entry.shapes {
        let label = shape.edges.and_then(|edges| {
            let [left, top, right, bottom] = upright(edges, scale, orientation, header.stored);
            let rect = Rect::new(left as f32, top as f32, (right - left) as f32, (bottom - top) as f32);
            if !(rect.area() > 0.0 && rect.area().is_finite()) {
                return Err("a box with no area");
            } else if rect.intersection(&Rect::new(0.0, 0.0, width as f32, height as f32)).area() == 0.0 {
                return Err("a box outside the image");
            }
            let class = *classes.get(shape.class.trim()).ok_or("a box with no class")?;
            Ok(Label { class, rect, ignore: shape.ignore })
        });
        match label {
            Ok(label) => labels.push(label),
            Err(what) => {
                let (source, class) = (entry.source.display(), quote(&shape.class));
                warnings.push(format!("{source}: skipped {what}: {class} in {}", path.display()));
            }
        }
    }
    Ok((LabelledImage { id: entry.id.clone().unwrap_or_default(), path, width, height, labels }, warnings))
}

/// The scale, and then the turn, that take an entry's coordinates to its upright image.
fn placement(entry: &Entry, header: Header) -> Parsed<([f64; 2], Orientation)> {
    let [size, stored] = [header.upright(), header.stored].map(|(width, height)| [width, height].map(f64::from));
    let Some(frame) = entry.frame.filter(|&frame| frame != size && !entry.shapes.is_empty()) else {
        return Ok(([1.0; 2], Orientation::NoTransforms));
    };
    let holds = |[width, height]: [f64; 2]| {
        entry
            .shapes
            .iter()
            .flat_map(|shape| shape.edges)
            .all(|edges| edges[2] <= width + 1.0 && edges[3] <= height + 1.0)
    };
    let scale = [size[0] / frame[0], size[1] / frame[1]];
    if entry.frame == FRACTIONS {
        Ok((scale, Orientation::NoTransforms))
    } else if !holds(frame) && holds(size) {
        // The boxes show that the stated size is wrong.
        Ok(([1.0; 2], Orientation::NoTransforms))
    } else if frame == stored {
        Ok(([1.0; 2], header.orientation))
    } else if (scale[0] / scale[1] - 1.0).abs() < 0.01 {
        Ok((scale, Orientation::NoTransforms))
    } else {
        let ([w, h], [stated_w, stated_h], source) = (size, frame, entry.source.display());
        Err(format!("is {w}x{h}, but {source} labels it as {stated_w}x{stated_h}: correct that size, or set it to 0"))
    }
}

fn upright(edges: Edges, scale: [f64; 2], orientation: Orientation, (width, height): (u32, u32)) -> Edges {
    let [l, t, r, b] = std::array::from_fn(|side| edges[side] * scale[side % 2]);
    let (w, h) = (f64::from(width), f64::from(height));
    match orientation {
        Orientation::Rotate90 => [h - b, l, h - t, r],
        Orientation::Rotate270 => [t, w - r, b, w - l],
        Orientation::Rotate90FlipH => [t, l, b, r],
        Orientation::Rotate270FlipH => [h - b, w - r, h - t, w - l],
        // No other turn changes the size, so nothing shows that the labels ignored it.
        _ => [l, t, r, b],
    }
}
