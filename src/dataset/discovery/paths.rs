//! Paths, and what the names of folders say.

use std::path::{Component, Path, PathBuf};

use super::split::Split;
use crate::dataset::text;

/// The most folders that lie between labels and their dataset's top, as in `labels/train/day`.
const LAYOUT_DEPTH: usize = 3;

/// Where `name` leads from `base`. A path from another computer is tried by ever shorter ends.
pub fn reroot(base: &Path, name: &Path) -> Option<PathBuf> {
    let parts: Vec<_> = name.components().filter(|part| matches!(part, Component::Normal(_))).collect();
    let ends = (0..parts.len().saturating_sub(1)).map(|skip| base.join(PathBuf::from_iter(&parts[skip..])));
    // A copied dataset's own files come before the originals.
    let [relative, rooted] = [false, true].map(|rooted| (name.has_root() == rooted).then(|| base.join(name)));
    relative.into_iter().chain(ends).chain(rooted).find(|path| path.exists())
}

/// The folder above `root`, and those above that for as long as they are only parts of one dataset's layout.
pub fn parents(root: &Path) -> Vec<PathBuf> {
    let root = absolute(root);
    let mut parents: Vec<PathBuf> = Vec::new();
    for parent in root.ancestors().skip(1).take(LAYOUT_DEPTH) {
        if parents.last().is_some_and(|last| !is_part_of_layout(last)) {
            break;
        }
        parents.push(parent.to_owned());
    }
    parents
}

/// Whether a folder is named for a split or for what it holds, rather than for a dataset.
pub fn is_part_of_layout(folder: &Path) -> bool {
    let folder = absolute(folder);
    let [name, parent] = [&folder, folder_of(&folder)].map(|folder| text::stem(folder).to_lowercase());
    let holds_labels = |name: &str| ["labels", "annotations", "obj"].contains(&name);
    let is_of_labels = holds_labels(&name) || holds_labels(&parent) || is_dota_folder(&folder);
    is_image_folder(&name) || is_of_labels || Split::at(&folder).is_some()
}

/// Whether a folder is named as those of DOTA's labels are, such as `labelTxt-v1.5`.
pub fn is_dota_folder(folder: &Path) -> bool {
    text::stem(folder).to_lowercase().starts_with("labeltxt")
}

/// Whether a file is of a kind that labels, class names or lists of images are kept in.
pub fn is_label_file(file: &Path) -> bool {
    ["json", "jsonl", "xml", "csv", "tsv", "txt", "yaml", "yml", "names", "mat", "xlsx", "tfrecord"]
        .contains(&text::extension(file).as_str())
}

/// Whether a folder is named as one of images.
pub fn is_image_folder(name: &str) -> bool {
    let name = name.to_lowercase();
    ["image", "img", "photo", "picture", "frames"].iter().any(|word| name.contains(word))
}

/// `path` with its last folder called `from` renamed.
pub fn swap_folder(path: &Path, from: &str, to: &str) -> Option<PathBuf> {
    let folder =
        path.ancestors().find(|folder| folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case(from)))?;
    Some(folder.with_file_name(to).join(path.strip_prefix(folder).ok()?))
}

/// The folder that holds `file`.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// What all paths to one file have in common.
pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// `path` from the root of the file system, without `..` and without following links.
pub fn absolute(path: &Path) -> PathBuf {
    let mut whole = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).components() {
        if part != Component::ParentDir || !whole.pop() {
            whole.push(part);
        }
    }
    whole
}

/// How many leading parts two paths share.
pub fn kinship(a: &Path, b: &Path) -> usize {
    absolute(a).iter().zip(&absolute(b)).take_while(|(a, b)| a == b).count()
}
