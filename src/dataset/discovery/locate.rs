//! Finding the image that a label file means.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::paths::{
    absolute, folder_of, identity, is_image_folder, is_part_of_layout, kinship, parents, reroot, swap_folder,
};
use super::split::{Split, SplitFinder};
use crate::dataset::annotations::Entry;
use crate::dataset::text::{self, quote};
use crate::{Error, Result, images};

/// The depth of a search through every level of folders.
pub const ANY_DEPTH: usize = usize::MAX;
/// How many of the folders above a file may name its kind or its split, as in `images/train`.
const TELLING_FOLDERS: usize = 2;

/// Looks for images where their names say, then by name alone around the labels.
pub struct Locator {
    root: PathBuf,
    images: Option<PathBuf>,
    /// Made only if some name leads nowhere.
    index: OnceLock<Index>,
    finder: SplitFinder,
}

#[derive(Default)]
struct Index {
    by_stem: HashMap<String, Vec<Candidate>>,
    /// The splits that have images.
    splits: HashSet<Split>,
    /// The folders that have images.
    folders: HashSet<PathBuf>,
}

struct Candidate {
    path: PathBuf,
    absolute: PathBuf,
    split: Option<Split>,
}

impl Locator {
    /// For labels in or below `root`, and images around it or else in `images`.
    pub fn new(root: &Path, images: Option<&Path>) -> Self {
        let images = images.map(Path::to_owned);
        Self { root: root.to_owned(), images, index: OnceLock::new(), finder: SplitFinder::default() }
    }

    /// The entry's image, if there is one. Two that fit equally well are an error.
    pub fn find(&self, entry: &Entry) -> Result<Option<PathBuf>> {
        if entry.file.is_some() {
            return Ok(entry.file.clone());
        }
        let base = self.images.as_deref().unwrap_or(folder_of(&entry.source));
        for name in entry.names.iter().map(|name| text::path(name)).filter(|name| name.file_name().is_some()) {
            // `--images` outranks a path that leads out of it.
            let direct = reroot(base, &name).filter(|file| file.is_file());
            let strays = self.images.is_some() && (name.has_root() || name.starts_with(".."));
            let found = match direct {
                Some(file) if !strays => Some(file),
                _ => self.search(&entry.source, base, &name)?.or(direct),
            };
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    fn search(&self, source: &Path, base: &Path, name: &Path) -> Result<Option<PathBuf>> {
        let index = self.index.get_or_init(|| self.list());
        let Some(candidates) = index.by_stem.get(&stem(name)) else { return Ok(None) };
        // Images are often numbered afresh in each folder, so one that is missing from its own folder or split must
        // not be taken from another.
        let named = name
            .parent()
            .filter(|folder| folder.file_name().is_some() && folder.is_relative() && !folder.starts_with(".."));
        let twin = || swap_folder(&absolute(base), "labels", "images").filter(|_| text::extension(source) == "txt");
        let home = named.map(|folder| absolute(&base.join(folder))).or_else(twin);
        let home = home.filter(|home| index.folders.contains(home));
        let source_at = absolute(source);
        let is_sidecar = stem(name) == stem(&source.with_extension(""));
        let near = || source_at.ancestors().take(1 + TELLING_FOLDERS).skip(usize::from(is_sidecar));
        let stated = self.finder.below(base, folder_of(&base.join(name)));
        let stated = stated.or_else(|| folders(name).find_map(|folder| Split::named(&folder)));
        let split = stated.or_else(|| near().find_map(|part| self.finder.at(part)));
        let split = split.filter(|split| index.splits.contains(split));
        // A word that may mean something else rules no image out, but it can break a tie.
        let mentioned = || near().find_map(|part| Split::mentioned(&text::stem(part)));
        let hint = split.or_else(mentioned).filter(|split| index.splits.contains(split));
        let allowed = candidates.iter().filter(|candidate| match &home {
            Some(home) => candidate.absolute.starts_with(home),
            None => split.is_none() || candidate.split.is_none() || candidate.split == split,
        });

        // The marks of the right image, the strongest first.
        let rank = |candidate: &Candidate| {
            let path = &candidate.absolute;
            let shared = |other: &Path| {
                folders(path).zip(folders(other)).take_while(|(a, b)| text::fold(a) == text::fold(b)).count()
            };
            let is_mask = folders(path)
                .take(TELLING_FOLDERS)
                .any(|folder| ["mask", "segmentation"].iter().any(|word| folder.to_lowercase().contains(word)));
            let same_name = folded(path.file_name()) == folded(name.file_name());
            let same_stem = [name.file_stem(), name.file_name()].contains(&path.file_stem());
            let usual = folders(path).take(TELLING_FOLDERS).any(|folder| is_image_folder(&folder));
            (
                shared(name),
                !is_mask,
                candidate.split == hint,
                kinship(path, &source_at),
                shared(&source_at),
                same_name,
                same_stem,
                usual,
            )
        };
        let mut ranked: Vec<_> =
            allowed.map(|candidate| (std::cmp::Reverse(rank(candidate)), &candidate.path)).collect();
        ranked.sort();
        match ranked[..] {
            [(best, a), (next, b), ..] if best == next && identity(a) != identity(b) => {
                let name = quote(&name.to_string_lossy());
                let [a, b] = [a, b].map(|path| path.display());
                Err(Error::file(source, format!("{name} may be {a} or {b}: name the right folder with --images")))
            }
            _ => Ok(ranked.first().map(|&(_, path)| path.clone())),
        }
    }

    /// The images in the root, and in the folders around it that are named for images or for a split.
    fn list(&self) -> Index {
        let mut places = vec![(self.images.clone().unwrap_or_else(|| self.root.clone()), ANY_DEPTH)];
        // What lies beside a dataset that has its own images is another dataset.
        let is_whole =
            !is_part_of_layout(&self.root) && images::walk(&self.root, ANY_DEPTH).flatten().any(images::is_image);
        for parent in parents(&self.root).into_iter().filter(|_| self.images.is_none() && !is_whole) {
            let folders = parent.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            let is_likely = |folder: &Path| is_image_folder(&text::stem(folder)) || self.finder.at(folder).is_some();
            places.extend(
                folders.filter(|folder| folder.is_dir() && is_likely(folder)).map(|folder| (folder, ANY_DEPTH)),
            );
            places.push((parent, 1));
        }
        let mut index = Index::default();
        let mut seen = HashSet::new();
        for (place, depth) in places {
            let own = Split::at(&place);
            for path in images::walk(&place, depth).flatten().filter(|file| images::is_image(file)) {
                let absolute = absolute(&path);
                if seen.insert(absolute.clone()) {
                    let split = self.finder.below(&place, folder_of(&path)).or(own);
                    index.splits.extend(split);
                    index.folders.insert(folder_of(&absolute).to_owned());
                    index.by_stem.entry(stem(&path)).or_default().push(Candidate { path, absolute, split });
                }
            }
        }
        index
    }
}

/// The names of the folders that hold `file`, innermost first.
fn folders(file: &Path) -> impl Iterator<Item = std::borrow::Cow<'_, str>> {
    file.iter().rev().skip(1).map(|name| name.to_string_lossy())
}

/// A file's name in lower case, less an image extension.
fn stem(file: &Path) -> String {
    folded(if images::is_image(file) { file.file_stem() } else { file.file_name() })
}

fn folded(name: Option<&OsStr>) -> String {
    text::fold(&name.unwrap_or_default().to_string_lossy())
}
