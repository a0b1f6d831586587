//! Gathers the entries of each image, and keeps the images of the wanted splits.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::Purpose;
use super::layout::Layout;
use super::paths::{absolute, folder_of, identity};
use super::sheet::{Entry, Neighbours, Parsed};
use super::split::Split;
use crate::{Result, images};

/// Everything that is said of one image.
pub struct Group {
    /// At least one.
    pub entries: Vec<Entry>,
    splits: BTreeSet<Split>,
}

/// A group an image, with the background images that the layout implies.
pub fn groups(layout: &mut Layout) -> Result<Vec<Group>> {
    let (mut groups, mut index) = (Vec::<Group>::new(), HashMap::<PathBuf, usize>::new());
    let mut folders = BTreeMap::new();
    for entry in std::mem::take(&mut layout.sheet.entries) {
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
            // A COCO file may list one picture under two ids, and results are scored by id.
            Some(group) if entry.id.is_none() || group.entries[0].source != entry.source => group.entries.push(entry),
            _ => groups.push(Group { entries: vec![entry], splits: BTreeSet::new() }),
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
            let (folder, count) = (folder.display(), others.len());
            layout.sheet.warnings.push(format!("{folder}: left out {count} images that have no label file"));
        }
    }
    for file in background {
        if *index.entry(identity(&file)).or_insert(groups.len()) == groups.len() {
            groups
                .push(Group { entries: vec![Entry { file: Some(file), ..Entry::default() }], splits: BTreeSet::new() });
        }
    }

    for (split, file) in &layout.splits {
        if let Some(&at) = index.get(&identity(file)) {
            groups[at].splits.insert(*split);
        }
    }
    let root = layout.folder.as_deref().map(absolute);
    for group in &mut groups {
        group.splits.extend(group.entries.iter().filter_map(|entry| entry.split));
        if let (true, Some(root), Some(file)) = (group.splits.is_empty(), &root, &group.entries[0].file) {
            group.splits.extend(absolute(folder_of(file)).strip_prefix(root).ok().and_then(Split::of));
        }
    }
    Ok(groups)
}

/// Which groups `purpose` wants of the data at `path`, and the name of their splits.
pub fn wanted(groups: &[Group], purpose: Purpose, path: &Path) -> Parsed<(Vec<bool>, Option<String>)> {
    let within = |split| groups.iter().map(move |group| group.splits.contains(&split));
    let is_labelled = |&split: &Split| {
        groups
            .iter()
            .zip(within(split))
            .any(|(group, within)| within && group.entries.iter().any(|entry| !entry.shapes.is_empty()))
    };
    if let (Purpose::Eval, Some(split)) = (purpose, [Split::Test, Split::Valid].into_iter().find(is_labelled)) {
        return Ok((within(split).collect(), Some(split.name().into())));
    }
    let keep: Vec<_> = match purpose {
        Purpose::Train if !within(Split::Test).all(|test| test) => within(Split::Test).map(|test| !test).collect(),
        Purpose::Train if !groups.is_empty() && Split::of(&absolute(path)) != Some(Split::Test) => {
            return Err("holds only a test split: to train on it, name that file or folder itself".into());
        }
        _ => vec![true; groups.len()],
    };
    let splits: BTreeSet<_> =
        groups.iter().zip(&keep).filter(|pair| *pair.1).flat_map(|(group, _)| &group.splits).collect();
    let names: Vec<_> = splits.into_iter().map(|split| split.name()).collect();
    Ok((keep, (!names.is_empty()).then(|| names.join(", "))))
}
