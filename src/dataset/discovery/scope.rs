//! Which files a path stands for.

use std::path::{Path, PathBuf};

use super::config::{self, Config};
use super::locate::{ANY_DEPTH, Locator};
use super::paths::{absolute, folder_of, is_part_of_layout, parents};
use crate::dataset::formats::coco;
use crate::dataset::text::extension;
use crate::{Error, Result, images};

/// The files to read.
pub struct Scope {
    pub root: PathBuf,
    pub files: Vec<PathBuf>,
    /// A list, or a file of class names and lists, that was asked for by name.
    pub chosen: Option<PathBuf>,
}

impl Scope {
    pub fn of(path: &Path) -> Result<Self> {
        if path.metadata().map_err(|source| Error::io(path, source))?.is_dir() {
            let mut files = images::walk(path, ANY_DEPTH).collect::<Result<Vec<_>>>()?;
            files.retain(|file| !coco::is_other_task(file));
            return Ok(Self { root: path.to_owned(), files, chosen: None });
        }
        let folder = folder_of(path);
        let kind = extension(path);
        let is_list = kind == "txt" && config::is_list(path)?;
        if !is_list && !["yaml", "yml", "data", "names"].contains(&kind.as_str()) {
            return Ok(Self { root: folder.to_owned(), files: vec![path.to_owned()], chosen: None });
        }
        // Pascal VOC keeps its lists in `ImageSets` or in `ImageSets/Main`.
        let image_sets =
            absolute(folder).ancestors().take(2).find(|above| above.ends_with("ImageSets")).map(Path::to_owned);
        let (root, kind) = image_sets.as_deref().map_or((folder, "txt"), |sets| (folder_of(sets), "xml"));
        let is_wanted = |file: &PathBuf| {
            extension(file) == kind || (is_list && ["yaml", "yml", "names"].contains(&extension(file).as_str()))
        };
        let files = images::walk(root, ANY_DEPTH).flatten().filter(is_wanted).collect();
        Ok(Self { root: root.to_owned(), files, chosen: Some(path.to_owned()) })
    }

    /// The files that say which images the data has, and those around them that only add class names and splits, as
    /// `data.yaml` does for `train/labels`.
    pub fn configs(&self, whole_folder: bool, locator: &Locator) -> Result<(Vec<Config>, Vec<Config>)> {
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
            None => Err(Error::file(chosen, "has neither `names` nor `nc`")),
            Some(config) if extension(chosen) == "txt" && config.listed.is_empty() => {
                Err(Error::file(chosen, "found none of its images; --images names their folder"))
            }
            Some(config) if !config.names.is_empty() && !config.listed.is_empty() => Ok((own, Vec::new())),
            Some(config) => {
                // What the chosen file says is not for the others to say.
                let mut others = read(&[&self.files[..], &around].concat())?;
                for other in &mut others {
                    if !config.names.is_empty() {
                        other.names.clear();
                    }
                    if !config.listed.is_empty() {
                        other.listed.clear();
                    }
                }
                Ok((own, others))
            }
        }
    }
}
