//! Finding the image that a label file means.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::sheet::Entry;
use crate::{Result, images};

/// Looks for images where their names say, then by name alone around the labels.
pub struct Locator {
    root: PathBuf,
    images: Option<PathBuf>,
    /// Images by their lower-case stem, listed only if a name leads nowhere.
    index: OnceLock<HashMap<String, Vec<PathBuf>>>,
}

impl Locator {
    pub fn new(root: &Path, images: Option<&Path>) -> Self {
        Self { root: root.to_owned(), images: images.map(Path::to_owned), index: OnceLock::new() }
    }

    /// The entry's image, if there is one. Two that fit equally well are an error.
    pub fn find(&self, entry: &Entry) -> Result<Option<PathBuf>> {
        for name in &entry.names {
            let name = PathBuf::from(name.trim().replace('\\', "/"));
            let base = self.images.as_deref().unwrap_or(folder_of(&entry.source));
            if base.join(&name).is_file() {
                return Ok(Some(base.join(name)));
            }
            if let Some(found) = self.search(&name)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn search(&self, name: &Path) -> Result<Option<PathBuf>> {
        let index = self.index.get_or_init(|| {
            let mut index = HashMap::<_, Vec<_>>::new();
            for file in images::list(self.images.as_ref().unwrap_or(&self.root)).unwrap_or_default() {
                index.entry(stem(&file)).or_default().push(file);
            }
            index
        });
        Ok(index.get(&stem(name)).filter(|found| found.len() == 1).map(|found| found[0].clone()))
    }
}

/// The folder that holds `file`.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A file's name in lower case, less an image extension.
fn stem(file: &Path) -> String {
    let stem = if images::is_image(file) { file.file_stem() } else { file.file_name() };
    stem.unwrap_or_default().to_string_lossy().to_lowercase()
}
