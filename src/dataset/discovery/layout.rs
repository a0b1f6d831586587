//! Reads every label file under a path, and finds the images.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::config::{self, Config};
use super::locate::Locator;
use super::paths::{folder_of, identity};
use super::scope::Scope;
use super::split::{Split, SplitFinder};
use crate::dataset::annotations::{Annotations, Entry, Neighbours, check_boxes};
use crate::dataset::formats::{self, crops, dota, yolo};
use crate::dataset::text::{self, extension};
use crate::dataset::{Origin, ReadOptions};
use crate::{Error, Result};

const KNOWN: &str = "COCO, Pascal VOC, YOLO, DOTA, CVAT, LabelMe, Label Studio, dlib, \
                     or CSV with the titles filename, class, xmin, ymin, xmax and ymax";

/// Everything that was read, with each entry's image found.
pub struct Layout {
    pub annotations: Annotations,
    /// The splits that lists give to images.
    pub splits: Vec<(Split, PathBuf)>,
    /// The images that the data's own lists name.
    pub listed: Vec<PathBuf>,
    /// Whether those lists are whole, so that an image without labels belongs only if they name it.
    pub only_listed: bool,
    /// The folder whose subfolders may name splits. There is none for a file that was asked for by name.
    pub folder: Option<PathBuf>,
}

/// There is none if `path` holds no labels.
pub fn read(path: &Path, options: &ReadOptions, origin: &mut Origin) -> Result<Option<Layout>> {
    if let Some(folder) = &options.images {
        folder.read_dir().map_err(|source| Error::io(folder, source))?;
    }
    let scope = Scope::of(path)?;
    let locator = Locator::new(&scope.root, options.images.as_deref());
    let folder = (path.is_dir() || scope.chosen.is_some()).then(|| scope.root.clone());
    let (mut configs, context) = scope.configs(folder.is_some(), &locator)?;
    let listed: Vec<_> = configs.iter().flat_map(|config| &config.listed).map(|(_, file)| file.clone()).collect();
    let only_listed = !listed.is_empty() && !configs.iter().any(|config| config.partial);
    let warnings: BTreeSet<_> = configs.iter().flat_map(|config| config.warnings.clone()).collect();
    configs.extend(context);
    config::number_classes(&mut configs);

    let read: Vec<_> = scope.files.par_iter().map(|file| formats::read(file)).collect();
    let mut by_file: Vec<_> = read.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
    // Lists that were asked for, and that lead to their labels, leave no need to look at other text files.
    let restricted = scope.chosen.is_some() && only_listed;
    let complete = restricted && listed.iter().any(|image| yolo::label_file(image).is_some());
    let is_text = |file: &&PathBuf| extension(file) == "txt" && configs.iter().all(|config| config.file != **file);
    let texts: Vec<_> = scope.files.iter().filter(|file| !complete && is_text(file)).cloned().collect();
    by_file.extend(read_texts(texts, &listed, &configs, &locator)?);
    if by_file.is_empty() {
        return Ok(None);
    }

    let mut annotations = join(by_file, &scope.root, origin);
    annotations.warnings.extend(warnings);
    let boxes = annotations.entries.iter().map(|entry| entry.shapes.len()).sum();
    check_boxes(boxes).map_err(|cause| Error::file(path, cause))?;
    let files = annotations.entries.iter().map(|entry| &entry.source).chain(configs.iter().map(|config| &config.file));
    origin.files = BTreeSet::from_iter(files).into_iter().cloned().collect();

    find_images(&mut annotations.entries, &locator, origin)?;
    if restricted {
        let listed: HashSet<_> = listed.iter().map(|file| identity(file)).collect();
        annotations.entries.retain(|entry| entry.file.as_ref().is_some_and(|file| listed.contains(&identity(file))));
    }
    let splits = configs.into_iter().flat_map(|config| config.listed).filter_map(|(split, file)| Some((split?, file)));
    Ok(Some(Layout { annotations, splits: splits.collect(), listed, only_listed, folder }))
}

/// Reads what holds no labels, which will do only if it is a folder of crops.
pub fn read_crops(path: &Path, options: &ReadOptions, origin: &mut Origin) -> Result<Layout> {
    let missing = format!("found no labels in a known format ({KNOWN})");
    if !path.is_dir() || options.images.is_some() {
        return Err(Error::file(path, missing));
    }
    let files = Scope::of(path)?.files;
    let annotations = crops::read(path, &files).map_err(|cause| Error::file(path, format!("{missing}: {cause}")))?;
    origin.formats.push(crops::FORMAT);
    Ok(Layout { annotations, splits: Vec::new(), listed: Vec::new(), only_listed: false, folder: None })
}

/// DOTA's labels among `texts`, and YOLO's among the rest.
fn read_texts(
    mut texts: Vec<PathBuf>,
    listed: &[PathBuf],
    configs: &[Config],
    locator: &Locator,
) -> Result<Vec<(&'static str, Annotations)>> {
    let mut listed = listed.to_vec();
    let mut by_format = Vec::new();
    if let Some(annotations) = dota::read(&texts, locator)? {
        let taken: HashSet<_> = annotations.entries.iter().map(|entry| identity(&entry.source)).collect();
        texts.retain(|file| !taken.contains(&identity(file)));
        listed.retain(|image| yolo::label_file(image).is_none_or(|file| !taken.contains(&identity(&file))));
        by_format.push(("DOTA", annotations));
    }
    by_format.extend(yolo::read(&texts, &listed, configs, locator)?.map(|annotations| ("YOLO", annotations)));
    Ok(by_format)
}

/// The annotations of all the label files, with the splits that the paths of the label files name.
fn join(mut by_file: Vec<(&'static str, Annotations)>, root: &Path, origin: &mut Origin) -> Annotations {
    let finder = SplitFinder::default();
    for entry in by_file.iter_mut().flat_map(|(_, annotations)| &mut annotations.entries) {
        // The name of a file that labels one image is that image's, and says nothing of splits.
        let named = if entry.neighbours == Neighbours::Unrelated { &entry.source } else { folder_of(&entry.source) };
        entry.split = entry.split.or_else(|| finder.below(root, named));
    }
    // Where ids clash the first keeps its own, and the test split's are those that results are scored by.
    by_file.sort_by_key(|(_, annotations)| {
        annotations.entries.first().map(|entry| (entry.id.is_none(), Reverse(entry.id.as_ref().and(entry.split))))
    });
    let mut whole = Annotations::default();
    for (format, annotations) in by_file {
        if !origin.formats.contains(&format) {
            origin.formats.push(format);
        }
        whole.append(annotations);
    }
    whole
}

fn find_images(entries: &mut [Entry], locator: &Locator, origin: &mut Origin) -> Result<()> {
    let found: Vec<_> = entries.par_iter().map(|entry| locator.find(entry)).collect();
    for (index, (entry, file)) in entries.iter_mut().zip(found).enumerate() {
        entry.file = file?;
        if entry.file.is_none() && entry.embedded {
            let file = origin.scratch()?.join(format!("{index}-{}.jpg", text::stem(&entry.source)));
            let bytes = formats::labelme::embedded_image(&entry.source)?;
            std::fs::write(&file, bytes).map_err(|source| Error::io(&file, source))?;
            entry.file = Some(file);
        }
    }
    Ok(())
}
