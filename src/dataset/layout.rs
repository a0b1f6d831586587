//! Works out which files under a path hold labels, and reads them.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::config::{self, Config};
use super::formats::{self, yolo};
use super::locate::{Locator, MAX_DEPTH, absolute, folder_of, identity, is_part_of_layout, parents};
use super::sheet::{Neighbours, Sheet, check_boxes};
use super::split::Split;
use super::text::{self, extension};
use super::{Origin, ReadOptions};
use crate::{Error, Result, images};

/// Everything that was read, with each entry's image found.
pub struct Layout {
    pub sheet: Sheet,
    /// The splits that lists give to images.
    pub splits: Vec<(Split, PathBuf)>,
    /// The images that the data's own lists name.
    pub listed: Vec<PathBuf>,
    /// Whether those lists are whole, so that an image without labels belongs only if they name it.
    pub only_listed: bool,
    /// The folder whose subfolders may name splits. There is none for a file that was asked for by name.
    pub folder: Option<PathBuf>,
}

/// The files to read.
struct Scope {
    root: PathBuf,
    files: Vec<PathBuf>,
    /// A list, or a file of class names and lists, that was asked for by name.
    chosen: Option<PathBuf>,
}

impl Scope {
    fn of(path: &Path) -> Result<Self> {
        if path.metadata().map_err(|source| Error::io(path, source))?.is_dir() {
            let files = images::walk(path, MAX_DEPTH).collect::<Result<_>>()?;
            return Ok(Self { root: path.to_owned(), files, chosen: None });
        }
        let (folder, kind) = (folder_of(path), extension(path));
        let is_list = kind == "txt" && config::is_list(path)?;
        if !is_list && !["yaml", "yml", "data", "names"].contains(&kind.as_str()) {
            return Ok(Self { root: folder.to_owned(), files: vec![path.to_owned()], chosen: None });
        }
        let image_sets =
            absolute(folder).ancestors().take(2).find(|above| above.ends_with("ImageSets")).map(Path::to_owned);
        let (root, kind) = image_sets.as_deref().map_or((folder, "txt"), |sets| (folder_of(sets), "xml"));
        let is_wanted = |file: &PathBuf| {
            extension(file) == kind || (is_list && ["yaml", "yml", "names"].contains(&extension(file).as_str()))
        };
        let files = images::walk(root, MAX_DEPTH).flatten().filter(is_wanted).collect();
        Ok(Self { root: root.to_owned(), files, chosen: Some(path.to_owned()) })
    }

    /// The files that say which images the data has, and those around them that only add class names and splits, as
    /// `data.yaml` does for `train/labels`.
    fn configs(&self, whole_folder: bool, locator: &Locator) -> Result<(Vec<Config>, Vec<Config>)> {
        let read = |files: &[PathBuf]| {
            files.iter().filter_map(|file| Config::read(file, locator).transpose()).collect::<Result<Vec<_>>>()
        };
        let has_texts = self.files.iter().any(|file| extension(file) == "txt");
        let mut around = if is_part_of_layout(&self.root) { parents(&self.root) } else { Vec::new() };
        around.extend(around.first().map(|parent| parent.join("ImageSets/Main")));
        around.extend((!whole_folder).then(|| self.root.clone()));
        around.retain(|_| whole_folder || has_texts);
        let around: Vec<_> = around.iter().flat_map(|folder| images::walk(folder, 1).flatten()).collect();

        let Some(chosen) = &self.chosen else { return Ok((read(&self.files)?, read(&around)?)) };
        let own = if extension(chosen) == "txt" {
            vec![Config::read_list(chosen, locator)?]
        } else {
            read(std::slice::from_ref(chosen))?
        };
        match own.first() {
            None => Err(Error::file(chosen, "has no names of classes")),
            Some(config) if extension(chosen) == "txt" && config.listed.is_empty() => {
                Err(Error::file(chosen, "found none of its images; --images names their folder"))
            }
            Some(config) if !config.names.is_empty() && !config.listed.is_empty() => Ok((own, Vec::new())),
            Some(config) => {
                // What the chosen file says is not for the others to say.
                let mut others = read(&[&self.files[..], &around].concat())?;
                others.iter_mut().filter(|_| !config.names.is_empty()).for_each(|other| other.names.clear());
                others.iter_mut().filter(|_| !config.listed.is_empty()).for_each(|other| other.listed.clear());
                Ok((own, others))
            }
        }
    }
}

pub fn read(path: &Path, options: &ReadOptions, origin: &mut Origin) -> Result<Layout> {
    if let Some(folder) = &options.images {
        folder.read_dir().map_err(|source| Error::io(folder, source))?;
    }
    let scope = Scope::of(path)?;
    let locator = Locator::new(&scope.root, options.images.as_deref());
    let folder = (path.is_dir() || scope.chosen.is_some()).then(|| scope.root.clone());
    let (mut configs, context) = scope.configs(folder.is_some(), &locator)?;
    let listed: Vec<_> = configs.iter().flat_map(|config| &config.listed).map(|(_, file)| file.clone()).collect();
    let mut sheet =
        Sheet { warnings: configs.iter().flat_map(|config| config.warnings.clone()).collect(), ..Sheet::default() };
    sheet.warnings.sort();
    sheet.warnings.dedup();
    let only_listed = !listed.is_empty() && !configs.iter().any(|config| config.partial);
    configs.extend(context);
    let splits = configs
        .iter()
        .flat_map(|config| &config.listed)
        .filter_map(|(split, file)| Some(((*split)?, file.clone())))
        .collect();

    let mut texts: Vec<_> = scope.files.iter().filter(|file| extension(file) == "txt").cloned().collect();
    texts.retain(|file| configs.iter().all(|config| config.file != *file));
    if scope.chosen.is_some() && only_listed && listed.iter().any(|image| yolo::label_file(image).is_some()) {
        texts.clear();
    }
    let read: Vec<_> = scope.files.par_iter().map(|file| formats::read(file)).collect();
    let mut sheets: Vec<_> = read.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
    sheets.extend(yolo::read(&texts, &listed, &configs, &locator)?.map(|sheet| ("YOLO", sheet)));
    if sheets.is_empty() {
        let known = "COCO, Pascal VOC, YOLO, CVAT, LabelMe, Label Studio, dlib, or CSV with the titles filename, class, xmin, ymin, xmax and ymax";
        return Err(Error::file(path, format!("found no labels in a known format: {known}")));
    }

    for entry in sheets.iter_mut().flat_map(|(_, sheet)| &mut sheet.entries) {
        // The name of a file that labels one image is that image's, and says nothing of splits.
        let named = if entry.neighbours == Neighbours::Unrelated { &entry.source } else { folder_of(&entry.source) };
        entry.split = entry.split.or_else(|| named.strip_prefix(&scope.root).ok().and_then(Split::of));
    }
    // Where ids clash the first keeps its own, and the test split's are those that results are scored by.
    sheets.sort_by_key(|(_, sheet)| {
        sheet.entries.first().map(|entry| (entry.id.is_none(), Reverse(entry.id.as_ref().and(entry.split))))
    });
    for (format, part) in sheets {
        if !origin.formats.contains(&format) {
            origin.formats.push(format);
        }
        sheet.append(part);
    }
    check_boxes(sheet.entries.iter().map(|entry| entry.shapes.len()).sum())
        .map_err(|cause| Error::file(path, cause))?;
    origin.files.extend(
        sheet.entries.iter().map(|entry| &entry.source).chain(configs.iter().map(|config| &config.file)).cloned(),
    );
    origin.files.sort();
    origin.files.dedup();

    let found: Vec<_> = sheet
        .entries
        .par_iter()
        .map(|entry| entry.file.clone().map_or_else(|| locator.find(entry), |file| Ok(Some(file))))
        .collect();
    for (index, (entry, file)) in sheet.entries.iter_mut().zip(found).enumerate() {
        entry.file = file?;
        if entry.file.is_none() && entry.embedded {
            let file = origin.scratch()?.join(format!("{index}-{}.jpg", text::stem(&entry.source)));
            std::fs::write(&file, formats::labelme::embedded_image(&entry.source)?)
                .map_err(|source| Error::io(&file, source))?;
            entry.file = Some(file);
        }
    }
    if scope.chosen.is_some() && only_listed {
        let listed: HashSet<_> = listed.iter().map(|file| identity(file)).collect();
        sheet.entries.retain(|entry| entry.file.as_ref().is_some_and(|file| listed.contains(&identity(file))));
    }
    Ok(Layout { sheet, splits, listed, only_listed, folder })
}
