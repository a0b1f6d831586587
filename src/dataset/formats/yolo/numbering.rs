//! YOLO's class numbers, chosen so that the labels already in a folder keep their meaning.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::class_list::ClassList;
use crate::dataset::{class_key, text};
use crate::printable::printable;
use crate::{Error, Result, files};

/// The list that LabelImg and Label Studio read, with a name a line.
pub const LIST: &str = "classes.txt";

/// The number of each class in an output folder and the folders below it.
pub struct Numbering {
    classes: Vec<String>,
    overwrite: bool,
    by_folder: HashMap<PathBuf, Vec<usize>>,
}

impl Numbering {
    /// Adopts the list of `root`, adding the `classes` that it lacks, or else writes one.
    pub fn new(root: &Path, classes: &[String], overwrite: bool) -> Result<Self> {
        let classes = classes.iter().map(|name| printable(name).to_string()).collect();
        let mut numbering = Self { classes, overwrite, by_folder: HashMap::new() };
        let numbers = match ClassList::within(root)? {
            Some(list) => numbering.extend(list)?,
            None => numbering.start(root)?,
        };
        numbering.by_folder.insert(root.to_owned(), numbers);
        Ok(numbering)
    }

    /// The numbers for a label file in `folder`, which is the root or lies below it.
    pub fn of(&mut self, folder: &Path) -> Result<&[usize]> {
        if !self.by_folder.contains_key(folder) {
            let numbers = match ClassList::within(folder)? {
                Some(list) => self.extend(list)?,
                None => self.of(folder.parent().expect("the root is known, and lies above"))?.to_vec(),
            };
            self.by_folder.insert(folder.to_owned(), numbers);
        }
        Ok(&self.by_folder[folder])
    }

    /// For a folder with no list of its own.
    fn start(&self, root: &Path) -> Result<Vec<usize>> {
        let mut names = BTreeMap::new();
        if let Some(list) = ClassList::above(root)? {
            let (numbers, added) = self.assign(&list.names);
            match added.first() {
                None => return Ok(numbers),
                Some(name) if ClassList::numbers_in_use(root)? > 0 => {
                    return Err(lacks(&list.file, name, "add it there"));
                }
                Some(_) => names = list.names,
            }
        }
        // Classes that have no names go by their numbers, which stay theirs.
        let taken = ClassList::numbers_in_use(root)?.max(names.last_key_value().map_or(0, |(last, _)| last + 1));
        for number in 0..taken {
            names.entry(number).or_insert_with(|| number.to_string());
        }
        let (numbers, added) = self.assign(&names);
        let lines: String = names.values().chain(added).map(|name| format!("{name}\n")).collect();
        files::write_atomic(&root.join(LIST), lines.as_bytes())?;
        Ok(numbers)
    }

    /// For a folder that has `list`. Names are only ever added at its end.
    fn extend(&self, list: ClassList) -> Result<Vec<usize>> {
        let (numbers, added) = self.assign(&list.names);
        let is_plain = ["txt", "names", "labels"].contains(&text::extension(&list.file).as_str());
        let old = text::read(&list.file)?;
        let old = old.trim_end();
        if is_plain && old.lines().any(|line| line.trim().is_empty()) {
            return Err(Error::file(
                list.file,
                "has a blank line, which some tools count as a class: remove or fill it",
            ));
        }
        match added.first() {
            None => {}
            Some(name) if !is_plain => return Err(lacks(&list.file, name, "add it there")),
            Some(name) if !self.overwrite => return Err(lacks(&list.file, name, "pass --overwrite to add it")),
            Some(_) => {
                let ending = if old.contains("\r\n") { "\r\n" } else { "\n" };
                let lines = std::iter::once(old).chain(added.iter().map(|name| name.as_str()));
                files::write_atomic(&list.file, lines.flat_map(|line| [line, ending]).collect::<String>().as_bytes())?;
            }
        }
        Ok(numbers)
    }

    /// The number of each class among `names`, and the classes that must follow them for that.
    fn assign(&self, names: &BTreeMap<usize, String>) -> (Vec<usize>, Vec<&String>) {
        let first_free = names.last_key_value().map_or(0, |(last, _)| last + 1);
        let mut numbers = Vec::new();
        let mut added = Vec::new();
        for class in &self.classes {
            let exact = names.iter().find(|(_, name)| *name == class);
            let is_respelled = |name: &String| class_key(name) == class_key(class) && !self.classes.contains(name);
            match exact.or_else(|| names.iter().find(|(_, name)| is_respelled(name))) {
                Some((&number, _)) => numbers.push(number),
                None => {
                    numbers.push(first_free + added.len());
                    added.push(class);
                }
            }
        }
        (numbers, added)
    }
}

fn lacks(list: &Path, class: &str, remedy: &str) -> Error {
    Error::file(list, format!("has no class {}: {remedy}, or choose another output", text::quote(class)))
}
