//! From labels as written to a checked [`Dataset`].

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::annotations::{Annotations, Entry, Parsed};
use super::classes::Catalogue;
use super::discovery::layout::Layout;
use super::discovery::paths::identity;
use super::discovery::select::Selection;
use super::discovery::{layout, select};
use super::text::{plain, quote};
use super::{Dataset, Id, Label, LabelledImage, Origin, Purpose, ReadOptions, classes, place};
use crate::{Error, Result};

/// How far apart, in pixels, the edges of one box may be in two formats. Some count from 1, and some round.
const AGREEMENT: f32 = 1.51;
/// The least overlap of one turned box in two formats.
const TURNED_AGREEMENT: f32 = 0.5;

/// An image and the warnings about its boxes, or why it is skipped.
type Placed = Result<(LabelledImage, Vec<String>)>;

/// Reads the label file or folder at `path`.
pub fn dataset(path: &Path, options: &ReadOptions, mut origin: Origin) -> Result<Dataset> {
    let layout = match layout::read(path, options, &mut origin)? {
        Some(layout) => layout,
        None => layout::read_crops(path, options, &mut origin)?,
    };
    of_layout(layout, path, options, origin)
}

/// The dataset of what was read at `path`.
pub fn of_layout(mut layout: Layout, path: &Path, options: &ReadOptions, mut origin: Origin) -> Result<Dataset> {
    let fail = |cause| Error::file(path, cause);
    // Classes and images are numbered before a split is chosen, so that their ids do not depend on the choice.
    let classes = classes::gather(&mut layout.annotations).map_err(fail)?;
    let catalogue = Catalogue::new(&classes, &layout.annotations).map_err(fail)?;
    let groups = select::groups(&mut layout, options.purpose)?;
    let mut ids: Vec<_> = groups.iter().map(|group| group.entries[0].id.clone().unwrap_or_default()).collect();
    renumber(ids.iter_mut());
    let Selection { keep, split, warning } = select::wanted(&groups, options.purpose, path).map_err(fail)?;
    origin.images_of_other_splits = keep.iter().filter(|&keep| !keep).count();
    let kept: Vec<_> =
        groups.into_iter().zip(ids).zip(keep).filter_map(|(group, keep)| keep.then_some(group)).collect();
    let lacks_images = kept.iter().any(|(group, _)| group.entries[0].file.is_none());

    let placed: Vec<_> = kept.par_iter().map(|(group, _)| merge(&group.entries, &catalogue)).collect();
    let Annotations { warnings, strays, .. } = layout.annotations;
    origin.skipped_boxes = strays.len();
    let mut dataset = Dataset { classes, warnings: Vec::from_iter(warning), split, origin, ..Dataset::default() };
    dataset.warnings.extend(strays);
    for ((group, id), placed) in kept.into_iter().zip(placed) {
        let entry = &group.entries[0];
        let placed = placed.map_err(fail)?;
        if entry.finished == Some(true) && entry.shapes.is_empty() {
            dataset.extras.background.extend(entry.file.clone());
        }
        add(&mut dataset, id, placed, entry.shapes.len());
    }
    dataset.warnings.extend(warnings);
    if options.purpose == Purpose::Eval {
        leave_out_unfinished(&mut dataset, path);
    }
    if dataset.images.is_empty() {
        let remedy = if lacks_images { ", and --images names their folder if it is elsewhere" } else { "" };
        return Err(fail(match dataset.warnings.first() {
            Some(first) => format!("no image could be read{remedy} ({first})"),
            None => "names no images".into(),
        }));
    }
    if dataset.origin.is_crops() {
        // Only a folder that is named as background leaves a crop without its box.
        let background = dataset.images.iter().filter(|image| image.labels.is_empty());
        dataset.extras.background.extend(background.map(|image| image.path.clone()));
    }
    Ok(dataset)
}

/// An object that has no box yet would be scored as a false alarm.
fn leave_out_unfinished(dataset: &mut Dataset, path: &Path) {
    let count = dataset.images.extract_if(.., |image| image.unfinished).count();
    if count > 0 {
        dataset.warnings.push(format!("{}: left out {count} unfinished images", path.display()));
    }
}

pub fn add_background(dataset: &mut Dataset, mut files: Vec<PathBuf>) {
    let given: HashSet<_> = files.iter().map(|file| identity(file)).collect();
    if dataset.origin.is_crops() {
        unbox(dataset, &given);
    }
    let known: HashSet<_> = dataset.images.iter().map(|image| identity(&image.path)).collect();
    files.retain(|file| !known.contains(&identity(file)));
    let placed: Vec<_> = files.par_iter().map(|file| place::image(&[], file, &Catalogue::default())).collect();
    for placed in placed {
        add(dataset, Id::Null, placed, 0);
    }
    renumber(dataset.images.iter_mut().map(|image| &mut image.id));
    let paths = dataset.images.iter().map(|image| &image.path);
    dataset.extras.background.extend(paths.filter(|path| given.contains(&identity(path))).cloned());
}

/// Takes their boxes from crops that turn out to be `background`, and drops the classes that only they had.
fn unbox(dataset: &mut Dataset, background: &HashSet<PathBuf>) {
    for image in dataset.images.iter_mut().filter(|image| background.contains(&identity(&image.path))) {
        image.labels.clear();
    }
    let used: BTreeSet<_> = dataset.images.iter().flat_map(|image| &image.labels).map(|label| label.class).collect();
    let used = Vec::from_iter(used);
    for label in dataset.images.iter_mut().flat_map(|image| &mut image.labels) {
        label.class = used.partition_point(|&class| class < label.class);
    }
    dataset.classes = used.iter().map(|&class| dataset.classes[class].clone()).collect();
}

fn add(dataset: &mut Dataset, id: Id, placed: Placed, shapes: usize) {
    match placed {
        Ok((image, warnings)) => {
            dataset.images.push(LabelledImage { id, ..image });
            dataset.origin.skipped_boxes += warnings.len();
            dataset.warnings.extend(warnings);
        }
        Err(error) => dataset.skip(&error, shapes),
    }
}

/// One image from its entries. Those of one file add up, and those of different files must agree.
fn merge(entries: &[Entry], classes: &Catalogue) -> Parsed<Placed> {
    let first = &entries[0];
    let Some(file) = &first.file else {
        let name = first.names.first().map_or("", String::as_str);
        return Ok(Err(Error::file(&first.source, format!("found no image {}", quote(name)))));
    };
    let versions = entries.chunk_by(|a, b| a.source == b.source);
    let mut versions = versions.map(|parts| (&parts[0].source, place::image(parts, file, classes)));
    let (mut source, mut placed) = versions.next().expect("a group has an entry");
    for (other_source, other) in versions {
        match (&placed, &other) {
            (Ok((image, _)), Ok((other, _))) if !agree(&image.labels, &other.labels) => {
                let [first, other, file] = [source, other_source, file].map(|path| path.display());
                let remedy = "ask for one set of labels by its file or folder";
                return Err(format!("{first} and {other} disagree about {file}: {remedy}"));
            }
            (Err(_), Ok((image, _))) if !image.labels.is_empty() => (source, placed) = (other_source, other),
            (Ok((image, _)), Err(_)) if image.labels.is_empty() => (source, placed) = (other_source, other),
            _ => {}
        }
    }
    Ok(placed)
}

fn agree(a: &[Label], b: &[Label]) -> bool {
    let same = |a: &Label, b: &Label| {
        let close = a.rect.edges().into_iter().zip(b.rect.edges()).all(|(a, b)| (a - b).abs() < AGREEMENT);
        // Boxes that cross can have the same upright box.
        let lie_alike = a.oriented().zip(b.oriented()).is_none_or(|(a, b)| a.iou(&b) > TURNED_AGREEMENT);
        close && lie_alike && (a.class, a.ignore) == (b.class, b.ignore)
    };
    // The search starts at the same index, as the order is usually the same.
    let covers = |a: &[Label], b: &[Label]| {
        a.iter().enumerate().all(|(at, label)| b[at..].iter().chain(&b[..at]).any(|other| same(label, other)))
    };
    a.len() == b.len() && covers(a, b) && covers(b, a)
}

/// Replaces ids that are missing or repeated with the lowest free numbers from 1.
pub fn renumber<'a>(ids: impl Iterator<Item = &'a mut Id>) {
    let mut taken = HashSet::new();
    let lacking: Vec<_> = ids.filter(|id| id.is_null() || !taken.insert(plain(id))).collect();
    for (id, free) in lacking.into_iter().zip((1u64..).filter(|number| !taken.contains(&number.to_string()))) {
        *id = free.into();
    }
}
