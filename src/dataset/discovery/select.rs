//! Gathers the entries of each image, and keeps the images of the wanted splits.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::layout::Layout;
use super::paths::{absolute, folder_of, identity};
use super::split::{Split, SplitFinder};
use crate::dataset::Purpose;
use crate::dataset::annotations::{Entry, Neighbours, Parsed};
use crate::{Result, images};

/// The splits that `eval` may score, the preferred first.
const SCORED: [Split; 2] = [Split::Test, Split::Valid];

/// How many parts at the end of a path may name its split, as in `test/labels/a.txt`.
const NAMING_PARTS: usize = 3;

/// Everything that is said of one image.
pub struct Group {
    /// At least one.
    pub entries: Vec<Entry>,
    splits: BTreeSet<Split>,
    /// Whether it is background only for want of a label file.
    is_implied: bool,
}

impl Group {
    fn has_shapes(&self) -> bool {
        self.entries.iter().any(|entry| !entry.shapes.is_empty())
    }

    /// Whether `entry`, which is of the same picture, adds to this group.
    ///
    /// A COCO file may list one picture under two ids. Results are scored by id, so `eval` keeps them apart, but
    /// neither's objects may be learned as the other's background.
    fn takes(&self, entry: &Entry, purpose: Purpose) -> bool {
        let first = &self.entries[0];
        entry.id.is_none() || first.source != entry.source || (purpose != Purpose::Eval && first.shapes != entry.shapes)
    }
}

/// A group an image, with the background images that the layout implies.
pub fn groups(layout: &mut Layout, purpose: Purpose) -> Result<Vec<Group>> {
    let mut groups = Vec::<Group>::new();
    let mut index = HashMap::<PathBuf, usize>::new();
    let mut folders = BTreeMap::new();
    for entry in std::mem::take(&mut layout.annotations.entries) {
        let known = entry.file.as_deref().map(|file| *index.entry(identity(file)).or_insert(groups.len()));
        // One image's label file, asked for by name, says nothing of the other images.
        let is_alone = |file: &Path| layout.folder.is_none() && file.file_stem() == entry.source.file_stem();
        if let Some(file) =
            entry.file.as_deref().filter(|file| entry.neighbours != Neighbours::Unrelated && !is_alone(file))
        {
            let neighbours = folders.entry(folder_of(file).to_owned()).or_insert(entry.neighbours);
            *neighbours = entry.neighbours.max(*neighbours);
        }
        match known.and_then(|at| groups.get_mut(at)) {
            Some(group) if group.takes(&entry, purpose) => group.entries.push(entry),
            _ => groups.push(Group { entries: vec![entry], splits: BTreeSet::new(), is_implied: false }),
        }
    }

    let implied = folders.values().any(|&neighbours| neighbours == Neighbours::Background);
    let mut background = if implied { layout.listed.clone() } else { Vec::new() };
    for (folder, neighbours) in folders.into_iter().filter(|_| !layout.only_listed) {
        let mut others = images::walk(&folder, 1).collect::<Result<Vec<_>>>()?;
        others.retain(|file| images::is_image(file) && !index.contains_key(&identity(file)));
        if neighbours == Neighbours::Background {
            background.extend(others);
        } else if !others.is_empty() {
            let warning = format!("{}: left out {} images that have no label file", folder.display(), others.len());
            layout.annotations.warnings.push(warning);
        }
    }
    for file in background {
        if *index.entry(identity(&file)).or_insert(groups.len()) == groups.len() {
            let entries = vec![Entry { file: Some(file), ..Entry::default() }];
            groups.push(Group { entries, splits: BTreeSet::new(), is_implied: true });
        }
    }

    for (split, file) in &layout.splits {
        if let Some(&at) = index.get(&identity(file)) {
            groups[at].splits.insert(*split);
        }
    }
    let root = layout.folder.as_deref().map(absolute);
    let finder = SplitFinder::default();
    let lists_divide = layout.splits.array_windows().any(|[(first, _), (next, _)]| first != next);
    for group in &mut groups {
        // Lists that divide the images outrank the folders that each image's own label file lies in.
        let is_listed = lists_divide && !group.splits.is_empty();
        let stating = group.entries.iter().filter(|entry| !is_listed || entry.neighbours == Neighbours::Unrelated);
        group.splits.extend(stating.filter_map(|entry| entry.split));
        if let (true, Some(root), Some(file)) = (group.splits.is_empty(), &root, &group.entries[0].file) {
            group.splits.extend(finder.below(root, &absolute(folder_of(file))));
        }
    }
    drop_unlabelled_splits(&mut groups, &mut layout.annotations.warnings);
    Ok(groups)
}

/// A whole split without one label file has lost its labels or never had any. It is not background.
fn drop_unlabelled_splits(groups: &mut Vec<Group>, warnings: &mut Vec<String>) {
    for split in [Split::Train, Split::Valid, Split::Test] {
        let members = || groups.iter().filter(|group| group.splits.contains(&split));
        if members().all(|group| group.is_implied)
            && let Some(file) = members().find_map(|group| group.entries[0].file.as_deref())
        {
            warnings.push(format!(
                "{}: left out the {} images of the {} split, none of which has a label file",
                folder_of(file).display(),
                members().count(),
                split.name()
            ));
            groups.retain(|group| !group.splits.contains(&split));
        }
    }
}

/// The groups that a purpose wants.
pub struct Selection {
    /// Whether each is wanted.
    pub keep: Vec<bool>,
    /// The names of their splits.
    pub split: Option<String>,
    pub warning: Option<String>,
}

/// Which groups `purpose` wants of the data at `path`. Training never gets the split that evaluation does.
pub fn wanted(groups: &[Group], purpose: Purpose, path: &Path) -> Parsed<Selection> {
    let labelled = || groups.iter().filter(|group| group.has_shapes());
    // A YAML must name a validation split, so people who have none name their training images again.
    let is_training_set = |split: &Split| {
        labelled().next().is_some()
            && labelled().all(|group| group.splits.contains(split) == group.splits.contains(&Split::Train))
            && labelled().any(|group| group.splits.contains(split))
    };
    let (repeated, apart): (Vec<_>, Vec<_>) = SCORED.into_iter().partition(is_training_set);
    let scored = apart.iter().copied().find(|split| labelled().any(|group| group.splits.contains(split)));
    let mut keep = vec![true; groups.len()];
    let mut warning = None;
    match (purpose, scored) {
        (Purpose::Eval, Some(split)) => {
            let keep = groups.iter().map(|group| group.splits.contains(&split)).collect();
            return Ok(Selection { keep, split: Some(split.name().into()), warning });
        }
        (Purpose::Eval, None) => {
            let cause = "is its training split again, so no image was kept from `train`";
            warning = repeated.first().map(|split| format!("{}: its {} split {cause}", path.display(), split.name()));
        }
        (Purpose::Train, _) => {
            let held: Vec<_> =
                apart.into_iter().filter(|&split| split == Split::Test || Some(split) == scored).collect();
            let is_free = |group: &Group| held.iter().all(|split| !group.splits.contains(split));
            let only = match scored {
                Some(split) => (!labelled().any(is_free)).then_some(split),
                None => (!groups.is_empty() && !groups.iter().any(is_free)).then_some(Split::Test),
            };
            match only {
                None => keep = groups.iter().map(is_free).collect(),
                Some(split) if is_named(path, split) => {}
                Some(split) => {
                    let remedy = "to train on it, name that file or folder itself";
                    return Err(format!("holds only a {} split, which is kept for `eval`: {remedy}", split.name()));
                }
            }
        }
        (Purpose::All, _) => {}
    }
    let kept = groups.iter().zip(&keep).filter_map(|(group, keep)| keep.then_some(group));
    let splits: BTreeSet<_> = kept.flat_map(|group| &group.splits).filter(|split| !repeated.contains(split)).collect();
    let names: Vec<_> = splits.into_iter().map(|split| split.name()).collect();
    Ok(Selection { keep, split: (!names.is_empty()).then(|| names.join(", ")), warning })
}

/// Whether the user asked for `split` itself by giving `path`.
fn is_named(path: &Path, split: Split) -> bool {
    let path = absolute(path);
    let own = path.file_name().and_then(|name| Split::mentioned(&name.to_string_lossy()));
    own.or_else(|| path.ancestors().take(NAMING_PARTS).find_map(Split::at)) == Some(split)
}
