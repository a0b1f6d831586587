//! Reads YOLO's label files, in the layouts of Ultralytics and Darknet.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::dataset::annotations::{
    Annotations, Entry, FRACTION_LIMIT, FRACTIONS, Neighbours, Parsed, Shape, check_boxes,
};
use crate::dataset::discovery::config::Config;
use crate::dataset::discovery::locate::Locator;
use crate::dataset::discovery::paths::{absolute, folder_of, identity, kinship, swap_folder};
use crate::dataset::geometry::Geometry;
use crate::dataset::text::{self, SNIFFED_LINES, fields, lines, number, quote};
use crate::dataset::{MAX_CLASSES, outline};
use crate::{Error, Result};

/// Reads the labels among `texts`, and those of the `listed` images wherever they lie.
pub fn read(
    texts: &[PathBuf],
    listed: &[PathBuf],
    configs: &[Config],
    locator: &Locator,
) -> Result<Option<Annotations>> {
    let mut files: Vec<_> = listed.iter().filter_map(|image| Some((label_file(image)?, Some(image.clone())))).collect();
    let mut seen = HashSet::new();
    files.extend(texts.iter().map(|file| (file.clone(), None)));
    files.retain(|(file, _)| seen.insert(identity(file)));

    // A folder with one file of rows is a folder of labels, where even an empty or a damaged file counts.
    let with_rows: Vec<_> =
        files.par_iter().map(|(file, _)| text::read(file).is_ok_and(|text| has_rows(&text))).collect();
    let folders: HashSet<_> =
        files.iter().zip(&with_rows).filter(|pair| *pair.1).map(|((file, _), _)| folder_of(file)).collect();
    let entries = files.par_iter().zip(&with_rows).map(|((file, image), &with_rows)| {
        let folder = folder_of(file);
        if !folders.contains(folder) && swap_folder(folder, "labels", "images").is_none() {
            return Ok(None);
        }
        let mut entry =
            Entry { frame: FRACTIONS, neighbours: Neighbours::Background, ..Entry::new(file, text::stem(file)) };
        entry.file.clone_from(image);
        entry.file = locator.find(&entry)?;
        if entry.file.is_none() && !with_rows {
            return Ok(None);
        }
        let shapes = shapes(&text::read(file)?, nearest(file, configs)?, has_keypoints(file, configs));
        entry.shapes = shapes.map_err(|cause| Error::file(file, cause))?;
        Ok(Some(entry))
    });
    let entries: Vec<_> =
        entries.collect::<Vec<Result<_>>>().into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
    let Some(first) = entries.first() else { return Ok(None) };

    let names = nearest(&first.source, configs)?.map_or_else(|| numbers(&entries), |config| config.names.clone());
    let classes = names.into_iter().map(|(index, name)| (Some(index.saturating_add(1).into()), name)).collect();
    Ok(Some(Annotations { classes, ..Annotations::of(entries) }))
}

/// Where YOLO looks for an image's labels, if they are there.
pub fn label_file(image: &Path) -> Option<PathBuf> {
    let places = swap_folder(image, "images", "labels").into_iter().chain([image.to_owned()]);
    places.map(|place| place.with_extension("txt")).find(|file| file.is_file())
}

/// Whether any of the first lines is a class and at least four numbers.
pub fn has_rows(text: &str) -> bool {
    lines(text)
        .take(SNIFFED_LINES)
        .map(|(_, line)| fields(line))
        .any(|row| row.len() > 4 && row[1..5].iter().all(|field| number(field).is_ok()))
}

/// Classes that have no names go by their numbers.
fn numbers(entries: &[Entry]) -> BTreeMap<usize, String> {
    let used: BTreeSet<_> = entries.iter().flat_map(|entry| &entry.shapes).map(|shape| &shape.class).collect();
    used.into_iter().filter_map(|name| Some((name.parse().ok()?, name.clone()))).collect()
}

/// The class names that lie closest to a label file.
pub fn nearest<'a>(file: &Path, configs: &'a [Config]) -> Result<Option<&'a Config>> {
    let closeness = |config: &&Config| closeness(file, config);
    let named = || configs.iter().filter(|config| !config.names.is_empty());
    let Some(best) = named().max_by_key(closeness) else { return Ok(None) };
    match named().find(|other| closeness(other) == closeness(&best) && other.names != best.names) {
        Some(other) => {
            let cause = format!("names other classes than {}: ask for one by name", other.file.display());
            Err(Error::file(&best.file, cause))
        }
        None => Ok(Some(best)),
    }
}

/// Whether the YAML that lies closest to a label file says that its rows hold keypoints.
fn has_keypoints(file: &Path, configs: &[Config]) -> bool {
    let stated = configs.iter().filter_map(|config| Some((closeness(file, config), config.keypoints?)));
    stated.max().is_some_and(|(_, keypoints)| keypoints)
}

fn closeness(file: &Path, config: &Config) -> (usize, Reverse<usize>) {
    (kinship(file, &config.file), Reverse(absolute(&config.file).iter().count()))
}

/// The greatest class number in a file of rows.
pub fn greatest_class(text: &str) -> Option<usize> {
    let classes = lines(text).filter_map(|(_, line)| number(fields(line).first()?).ok());
    classes.map(|class| class as usize).max()
}

fn shapes(text: &str, config: Option<&Config>, keypoints: bool) -> Parsed<Vec<Shape>> {
    check_boxes(lines(text).count())?;
    lines(text)
        .map(|(line, row)| shape(row, config, keypoints).map_err(|cause| format!("line {line}: {cause}")))
        .collect()
}

fn shape(row: &str, config: Option<&Config>, keypoints: bool) -> Parsed<Shape> {
    let values = fields(row).into_iter().map(number).collect::<Parsed<Vec<_>>>()?;
    let (class, geometry, sizes) = match values[..] {
        // A last value after a box or four corners is a detector's confidence.
        [class, x, y, w, h, ref rest @ ..] if rest.len() < 2 || keypoints => {
            (class, outline::points(&[x - w / 2.0, y - h / 2.0, x + w / 2.0, y + h / 2.0]).into(), &values[3..5])
        }
        [class, ref corners @ .., _] if corners.len() == 8 => (class, Geometry::polygon(corners), corners),
        [class, x, y] => (class, outline::keypoints(&[x, y]).into(), &[][..]),
        [class, ref points @ ..] if points.len() > 4 && points.len() % 2 == 0 => {
            (class, Geometry::polygon(points), points)
        }
        _ => return Err(format!("{} is not a box or a polygon; keypoints need kpt_shape in the YAML", quote(row))),
    };
    if let Some(size) = sizes.iter().find(|&&size| size >= FRACTION_LIMIT) {
        return Err(format!("{size} is not a fraction of the image, from 0 to 1"));
    } else if class < 0.0 || class.fract() != 0.0 {
        return Err(format!("{class} is not a class number"));
    }
    let name = match config {
        Some(config) => config
            .names
            .get(&(class as usize))
            .cloned()
            .ok_or_else(|| format!("class {class} has no name in {}", config.file.display()))?,
        None if class < MAX_CLASSES as f64 => (class as usize).to_string(),
        None => return Err(format!("class {class} is past the limit of {MAX_CLASSES} classes")),
    };
    Ok(Shape::new(name, geometry))
}
