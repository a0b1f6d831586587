//! From labels as written to a checked [`Dataset`].

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::paths::identity;
use super::sheet::{Entry, Parsed, Sheet};
use super::text::{plain, quote};
use super::{Dataset, Id, Label, LabelledImage, Origin, ReadOptions, classes, layout, place, select};
use crate::{Error, Result};

/// How far apart, in pixels, the edges of one box may be in two formats. Some count from 1, and some round.
const AGREEMENT: f32 = 1.51;

/// An image and the warnings about its boxes, or why it is skipped.
type Placed = Result<(LabelledImage, Vec<String>)>;

/// Reads the label file or folder at `path`.
pub fn dataset(path: &Path, options: &ReadOptions, mut origin: Origin) -> Result<Dataset> {
    let fail = |cause| Error::file(path, cause);
    let mut layout = layout::read(path, options, &mut origin)?;
    // Classes and images are numbered before a split is chosen, so that their ids do not depend on the choice.
    let classes = classes::gather(&mut layout.sheet).map_err(fail)?;
    let groups = select::groups(&mut layout)?;
    let mut ids: Vec<_> = groups.iter().map(|group| group.entries[0].id.clone().unwrap_or_default()).collect();
    renumber(ids.iter_mut());
    let (keep, split) = select::wanted(&groups, options.purpose, path).map_err(fail)?;
    let kept: Vec<_> =
        groups.into_iter().zip(ids).zip(keep).filter_map(|(group, keep)| keep.then_some(group)).collect();

    let index = classes.iter().enumerate().map(|(index, class)| (class.name.clone(), index)).collect();
    let placed: Vec<_> = kept.par_iter().map(|(group, _)| merge(&group.entries, &index)).collect();
    let Sheet { warnings, strays, .. } = layout.sheet;
    origin.skipped_boxes = strays.len();
    let mut dataset = Dataset { classes, warnings: strays, split, origin, ..Dataset::default() };
    for ((group, id), placed) in kept.into_iter().zip(placed) {
        add(&mut dataset, id, placed.map_err(fail)?, group.entries[0].shapes.len());
    }
    dataset.warnings.extend(warnings);
    if dataset.images.is_empty() {
        return Err(fail(match dataset.warnings.first() {
            Some(first) => {
                format!("no image could be read, and --images names their folder if it is elsewhere ({first})")
            }
            None => "names no images".into(),
        }));
    }
    Ok(dataset)
}

pub fn add_background(dataset: &mut Dataset, mut files: Vec<PathBuf>) {
    let given: HashSet<_> = files.iter().map(|file| identity(file)).collect();
    let known: HashSet<_> = dataset.images.iter().map(|image| identity(&image.path)).collect();
    files.retain(|file| !known.contains(&identity(file)));
    let placed: Vec<_> = files.par_iter().map(|file| place::image(&Entry::default(), file, &HashMap::new())).collect();
    for placed in placed {
        add(dataset, Id::Null, placed, 0);
    }
    renumber(dataset.images.iter_mut().map(|image| &mut image.id));
    let paths = dataset.images.iter().map(|image| &image.path);
    dataset.extras.background.extend(paths.filter(|path| given.contains(&identity(path))).cloned());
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
fn merge(entries: &[Entry], classes: &HashMap<String, usize>) -> Parsed<Placed> {
    let first = &entries[0];
    let Some(file) = &first.file else {
        let name = first.names.first().map_or("", String::as_str);
        return Ok(Err(Error::file(&first.source, format!("found no image {}", quote(name)))));
    };
    let version = |parts: &[Entry]| -> Placed {
        let (mut image, mut warnings) = place::image(&parts[0], file, classes)?;
        for part in &parts[1..] {
            let (more, more_warnings) = place::image(part, file, classes)?;
            if !agree(&image.labels, &more.labels) {
                image.labels.extend(more.labels);
                image.attributes.extend(more.attributes);
            }
            warnings.extend(more_warnings);
        }
        Ok((image, warnings))
    };
    let files: Vec<_> = entries.chunk_by(|a, b| a.source == b.source).collect();
    let placed = version(files[0]);
    if let Ok((image, _)) = &placed
        && let Some(other) =
            files[1..].iter().find(|parts| version(parts).is_ok_and(|(other, _)| !agree(&image.labels, &other.labels)))
    {
        let [first, other, file] = [&first.source, &other[0].source, file].map(|path| path.display());
        return Err(format!(
            "{first} and {other} disagree about {file}: ask for one set of labels by its file or folder"
        ));
    }
    Ok(placed)
}

fn agree(a: &[Label], b: &[Label]) -> bool {
    let same = |a: &Label, b: &Label| {
        let close = a.rect.edges().into_iter().zip(b.rect.edges()).all(|(a, b)| (a - b).abs() < AGREEMENT);
        close && (a.class, a.ignore) == (b.class, b.ignore)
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
