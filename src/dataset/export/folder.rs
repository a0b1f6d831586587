//! A folder of results, one a source, where none takes another's name.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use crate::{Result, files};

/// Hands out the file names of results.
pub struct Folder {
    root: PathBuf,
    /// The names given out, in lower case since some file systems tell no others apart.
    taken: HashSet<String>,
}

impl Folder {
    /// Makes the folder, and fails if it cannot be written.
    pub fn create(root: &Path) -> Result<Self> {
        files::create_folder(root)?;
        files::check_output(&root.join(".houghforest"), &[])?;
        Ok(Self { root: root.into(), taken: HashSet::new() })
    }

    /// A path inside the folder that no earlier call gave, with its parents made.
    ///
    /// `a/x.png` with the extension `txt` gives `a/x.txt`, or else `a/x.png.txt`, `a/x.png-2.txt` and so on.
    pub fn claim(&mut self, name: &Path, extension: &str) -> Result<PathBuf> {
        let name: PathBuf = name.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let extended = |suffix: String| {
            let mut name = name.clone().into_os_string();
            name.push(format!("{suffix}.{extension}"));
            PathBuf::from(name)
        };
        let numbered = (2..).map(|number| extended(format!("-{number}")));
        let mut choices = [name.with_extension(extension), extended(String::new())].into_iter().chain(numbered);
        let free = choices.find(|choice| self.taken.insert(choice.to_string_lossy().to_lowercase()));
        let path = self.root.join(free.expect("the numbers do not run out"));
        files::create_folder(path.parent().unwrap_or(&self.root))?;
        Ok(path)
    }
}
