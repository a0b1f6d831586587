//! What is to be labelled: the images, the labels that they already have, and where new ones go.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::keyframes;
use super::store::Store;
use crate::dataset::resume::{self, absolute, folder_of, identity};
use crate::dataset::{ReadOptions, text};
use crate::video::is_video;
use crate::{Dataset, Error, Result, files, images};

/// The labels of a folder that had none lie in it, under this name.
const INSIDE: &str = "labels.json";

pub struct Source {
    /// Every image, each once.
    pub files: Vec<PathBuf>,
    /// The labels so far, whose images have their paths among `files`.
    pub dataset: Dataset,
    pub store: Store,
}

impl Source {
    pub fn open(source: &Path, output: Option<&Path>) -> Result<Self> {
        source.metadata().map_err(|cause| Error::io(source, cause))?;
        let mut warnings = Vec::new();
        let mut foreign = None;
        let path = match output {
            Some(path) if is_foreign(path)? => {
                let options = ReadOptions { images: source.is_dir().then(|| source.into()), ..ReadOptions::default() };
                foreign = Some(Dataset::open_with(path, &options)?);
                warnings.push(format!("{} was written by another program, so it is only read", path.display()));
                beside(path)
            }
            Some(path) => path.to_owned(),
            None => usual_output(source, &mut foreign)?,
        };
        if is_foreign(&path)? {
            return Err(Error::file(path, "already holds something else; choose another file with -o"));
        }
        let store = Store::lock(&path)?;

        let mut dataset = if resume::is_own(&path)? {
            resume::own(&path)?
        } else {
            let existing = if foreign.is_some() { foreign } else { existing_labels(source)? };
            existing.map(|dataset| adopt(dataset, &path)).transpose()?.unwrap_or_default()
        };
        dataset.warnings.extend(warnings);
        let mut files = list(source, &path, &dataset)?;
        for image in &mut dataset.images {
            image.path = spelling(&image.path);
        }
        files.extend(dataset.images.iter().map(|image| image.path.clone()));
        files.sort_by_cached_key(|file| (natural_order(file), file.clone()));
        files.dedup();
        if files.is_empty() {
            return Err(Error::file(source, "holds no images"));
        }
        Ok(Self { files, dataset, store })
    }
}

fn is_foreign(path: &Path) -> Result<bool> {
    Ok(files::holds_other_data(path, &[])? && !resume::is_own(path)?)
}

/// `clip.labels.json` for `clip.mp4`, and `photos.labels.json` for `photos/`.
fn beside(source: &Path) -> PathBuf {
    let named = if source.file_name().is_some() { source.components().collect() } else { absolute(source) };
    if source.is_dir() { named.with_added_extension("labels.json") } else { named.with_extension("labels.json") }
}

/// Labels go into a folder unless it has `others`, since `train` would refuse a folder whose two sets disagree.
fn usual_output(source: &Path, others: &mut Option<Dataset>) -> Result<PathBuf> {
    if !source.is_dir() {
        return Ok(if resume::is_own(source)? { source.to_owned() } else { beside(source) });
    }
    let inside = source.join(INSIDE);
    for path in [&inside, &beside(source)] {
        if resume::is_own(path)? {
            return Ok(path.clone());
        }
    }
    *others = resume::of_folder(source)?;
    Ok(if others.is_some() || is_foreign(&inside)? { beside(source) } else { inside })
}

fn existing_labels(source: &Path) -> Result<Option<Dataset>> {
    if source.is_dir() {
        resume::of_folder(source)
    } else if is_video(source) || images::is_image(source) {
        Ok(None)
    } else {
        Dataset::open(source).map(Some)
    }
}

/// The folder for images that have no file of their own: `clip.labels.images` for `clip.labels.json`.
fn image_folder(labels: &Path) -> PathBuf {
    labels.with_extension("images")
}

/// Makes another program's labels fit to be saved at `labels`.
fn adopt(mut dataset: Dataset, labels: &Path) -> Result<Dataset> {
    if dataset.origin.formats.contains(&"YOLO") && dataset.origin.temporary_folder().is_none() {
        // YOLO takes an image with no label file for background. Here it is one that nobody has got to.
        let stems: HashSet<_> = dataset.origin.files.iter().map(|file| text::stem(file)).collect();
        dataset.images.retain(|image| !image.labels.is_empty() || stems.contains(&text::stem(&image.path)));
    }
    if let Some(splits) = dataset.split.as_ref().filter(|splits| splits.contains(',')) {
        dataset.warnings.push(format!("the splits ({splits}) become one set, and the model learns from all of it"));
    }
    for image in &mut dataset.images {
        // Those of a zip, and those inside label files, would be gone with this process.
        let unpacked = dataset.origin.temporary_folder().and_then(|folder| image.path.strip_prefix(folder).ok());
        if let Some(name) = unpacked {
            let copy = image_folder(labels).join(name);
            files::create_folder(folder_of(&copy))?;
            if !copy.exists() {
                files::write_atomic(&copy, &fs::read(&image.path).map_err(|cause| Error::io(&image.path, cause))?)?;
            }
            image.path = copy;
        }
    }
    Ok(dataset)
}

/// The images that `source` stands for, whether or not they have labels.
fn list(source: &Path, labels: &Path, dataset: &Dataset) -> Result<Vec<PathBuf>> {
    let files = if source.is_dir() {
        images::list(source)?
    } else if is_video(source) && !images::is_still_gif(source) {
        let folder = image_folder(labels);
        if !folder.is_dir() {
            keyframes::extract(source, &folder)?;
        }
        images::list(folder)?
    } else if images::is_image(source) {
        vec![source.to_owned()]
    } else if resume::is_own(source)? {
        // The file lists only the images that somebody has worked on.
        let mut folders: HashSet<_> = dataset.images.iter().map(|image| folder_of(&image.path)).collect();
        folders.extend(source.ends_with(INSIDE).then(|| folder_of(source)));
        let neighbours = folders.into_iter().flat_map(|folder| images::walk(folder, 1).flatten());
        neighbours.filter(|file| images::is_image(file)).collect()
    } else {
        Vec::new()
    };
    Ok(files.iter().map(|file| spelling(file)).collect())
}

/// A key that sorts as file managers do: in any case, and with `9.png` before `10.png`.
fn natural_order(file: &Path) -> Vec<(u64, Vec<u8>)> {
    let name = file.to_string_lossy().to_lowercase();
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let number = |run| str::from_utf8(run).ok().and_then(|digits| digits.parse().ok());
    runs.map(|run| number(run).map_or_else(|| (u64::MAX, run.to_vec()), |number| (number, Vec::new()))).collect()
}

/// One path for a file however it was reached. A link keeps its own name.
fn spelling(file: &Path) -> PathBuf {
    absolute(&identity(folder_of(file))).join(file.file_name().unwrap_or_default())
}
