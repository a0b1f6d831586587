//! The files that name classes and list splits: `data.yaml`, `obj.data`, `obj.names`, `train.txt` and their kin.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::locate::Locator;
use super::paths::{absolute, folder_of, reroot};
use super::split::Split;
use crate::dataset::MAX_CLASSES;
use crate::dataset::annotations::{Entry, Parsed};
use crate::dataset::formats::yolo;
use crate::dataset::text::{self, extension, lines};
use crate::{Error, Result, images};

/// What one such file says.
#[derive(Default)]
pub struct Config {
    pub file: PathBuf,
    /// Class names by their YOLO number.
    pub names: BTreeMap<usize, String>,
    /// How many classes there are, if it says that and not their names.
    count: usize,
    /// Whether YOLO rows hold keypoints after their box. Only a YAML says.
    pub keypoints: Option<bool>,
    /// The images that it lists, and their splits.
    pub listed: Vec<(Option<Split>, PathBuf)>,
    /// Whether it names a split that is nowhere to be found. Exports name all three, even those they lack.
    pub partial: bool,
    pub warnings: Vec<String>,
}

#[derive(Deserialize)]
struct Yaml {
    path: Option<String>,
    #[serde(default)]
    train: Value,
    #[serde(default, alias = "valid", alias = "validation")]
    val: Value,
    #[serde(default)]
    test: Value,
    kpt_shape: Option<IgnoredAny>,
    names: Option<IgnoredAny>,
    #[serde(default)]
    nc: Value,
}

/// Read apart from the rest and as strings, so that a class called `no` or `007` keeps its name.
#[derive(Deserialize)]
struct Names<T> {
    names: T,
}

impl Config {
    /// Reads `file`, if it is of one of these kinds.
    pub fn read(file: &Path, locator: &Locator) -> Result<Option<Self>> {
        let mut config = Self { file: file.to_owned(), ..Self::default() };
        let stem = text::stem(file).to_lowercase();
        match extension(file).as_str() {
            "yaml" | "yml" => {
                // Text that is copied from a web page has no-break spaces.
                let text = text::read(file)?.replace('\u{a0}', " ");
                if !describes_data(&text) {
                    return Ok(None);
                }
                config.yaml(&text, locator)?;
            }
            "data" => config.darknet(&text::read(file)?, locator)?,
            _ if is_plain_names(file) => config.names = names(file)?,
            "txt" if Split::mentioned(&stem).is_some() && is_list(file)? => {
                config.list(Split::at(file), file, locator)?
            }
            _ => return Ok(None),
        }
        Ok(Some(config))
    }

    /// Reads a list of images, whatever it is called.
    pub fn read_list(file: &Path, locator: &Locator) -> Result<Self> {
        let mut config = Self { file: file.to_owned(), ..Self::default() };
        config.list(Split::at(file), file, locator)?;
        Ok(config)
    }

    fn yaml(&mut self, text: &str, locator: &Locator) -> Result<()> {
        let fail = |cause| Error::file(&self.file, cause);
        let yaml: Yaml = text::parse_yaml(text).map_err(fail)?;
        if yaml.names.is_some() {
            self.names = yaml_names(text)
                .map_err(|cause| fail(format!("names must be a list, or a map from numbers: {cause}")))?;
        } else {
            let count = text::json_number(&yaml.nc)
                .ok()
                .filter(|&count| count.fract() == 0.0 && (1.0..=MAX_CLASSES as f64).contains(&count));
            let cause = || fail(format!("with no `names`, `nc` must be a whole number from 1 to {MAX_CLASSES}"));
            self.count = count.ok_or_else(cause)? as usize;
        }
        self.keypoints = Some(yaml.kpt_shape.is_some());
        let root = text::path(&yaml.path.unwrap_or_default());
        for (split, value) in [(Split::Train, yaml.train), (Split::Valid, yaml.val), (Split::Test, yaml.test)] {
            let places = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
            for place in places.iter().filter_map(Value::as_str).filter(|place| !place.is_empty()).map(text::path) {
                self.place(split, &[root.join(&place), place], locator)?;
            }
        }
        Ok(())
    }

    fn darknet(&mut self, text: &str, locator: &Locator) -> Result<()> {
        for (key, value) in lines(text).filter_map(|(_, line)| key(line, '=')).filter(|(_, value)| !value.is_empty()) {
            // Paths start at Darknet's own folder, but the files usually lie beside this one.
            let path = text::path(value);
            let spellings = [path.clone(), path.file_name().unwrap_or_default().into()];
            if let Some(split) = Split::named(key) {
                self.place(split, &spellings, locator)?;
            } else if let Some(file) = self.find(&spellings).filter(|_| key == "names") {
                self.names = names(&file)?;
            }
        }
        Ok(())
    }

    fn find(&self, spellings: &[PathBuf]) -> Option<PathBuf> {
        spellings.iter().find_map(|path| reroot(folder_of(&self.file), path))
    }

    /// Lists the images of a split's folder or list.
    fn place(&mut self, split: Split, spellings: &[PathBuf], locator: &Locator) -> Result<()> {
        match self.find(spellings) {
            Some(folder) if folder.is_dir() => {
                self.listed.extend(images::list(folder)?.into_iter().map(|file| (Some(split), file)))
            }
            Some(list) => self.list(Some(split), &list, locator)?,
            None => self.partial = true,
        }
        Ok(())
    }

    fn list(&mut self, split: Option<Split>, list: &Path, locator: &Locator) -> Result<()> {
        let mut missing = Vec::new();
        let text = text::read(list)?;
        for (_, name) in lines(&text) {
            match locator.find(&Entry::new(list, name))? {
                Some(file) => self.listed.push((split, file)),
                None => missing.push(name),
            }
        }
        if let Some(first) = missing.first() {
            let count = missing.len();
            let first = text::quote(first);
            self.warnings.push(format!("{}: found no image for {count} of its lines, such as {first}", list.display()));
        }
        Ok(())
    }
}

/// Whether `file` is of a kind that names classes.
pub fn may_name_classes(file: &Path) -> bool {
    is_plain_names(file) || ["yaml", "yml"].contains(&extension(file).as_str())
}

/// Whether `file` is named as one with a class a line.
fn is_plain_names(file: &Path) -> bool {
    let stem = text::stem(file).to_lowercase();
    matches!(
        (stem.trim_start_matches('_'), extension(file).as_str()),
        (_, "names" | "labels") | ("classes" | "labels" | "names", "txt")
    )
}

/// Names classes by their numbers, where the files only count them.
pub fn number_classes(configs: &mut [Config]) {
    let named: Vec<_> =
        configs.iter().filter(|config| !config.names.is_empty()).map(|config| absolute(&config.file)).collect();
    for config in configs.iter_mut().filter(|config| config.count > 0) {
        let folder = absolute(folder_of(&config.file));
        if !named.iter().any(|file| file.starts_with(&folder) || folder.starts_with(folder_of(file))) {
            config.names = (0..config.count).map(|class| (class, class.to_string())).collect();
        }
    }
}

/// Whether a YAML is a dataset's. That of a network has `nc` too.
fn describes_data(text: &str) -> bool {
    let keys: Vec<String> = match text::parse_yaml::<HashMap<String, IgnoredAny>>(text) {
        Ok(fields) => fields.into_keys().collect(),
        // A damaged file is told by its lines, so that its fault is reported.
        Err(_) => lines(text).filter_map(|(_, line)| Some(key(line.trim_start_matches('{'), ':')?.0.into())).collect(),
    };
    let has = |name: &str| keys.iter().any(|key| key == name);
    has("names") || (has("nc") && !has("backbone"))
}

fn yaml_names(text: &str) -> Parsed<BTreeMap<usize, String>> {
    if let Ok(list) = text::parse_yaml::<Names<Vec<String>>>(text) {
        return Ok(list.names.into_iter().enumerate().collect());
    }
    let mut names = BTreeMap::new();
    // The numbers are quoted in a file that was once JSON.
    for (key, name) in text::parse_yaml::<Names<BTreeMap<String, String>>>(text)?.names {
        let number = key.trim().parse::<u16>().map_err(|_| format!("{} is not a class number", text::quote(&key)))?;
        names.insert(number.into(), name);
    }
    Ok(names)
}

/// Whether a text file lists images: by their names, or by their stems as VOC's `ImageSets` do.
pub fn is_list(file: &Path) -> Result<bool> {
    let text = text::read(file)?;
    let Some((_, first)) = lines(&text).next() else { return Ok(false) };
    let bare = ["train", "trainval", "val", "valid", "test"].contains(&text::stem(file).to_lowercase().as_str());
    // VOC's other tasks have splits of their own.
    let other_task = ["Action", "Layout", "Segmentation"].iter().any(|task| folder_of(file).ends_with(task));
    Ok(images::is_image(first) || (bare && !other_task && !yolo::has_rows(&text)))
}

fn key(line: &str, mark: char) -> Option<(&str, &str)> {
    line.split_once(mark).map(|(key, value)| (key.trim().trim_matches(['"', '\'']), value.trim()))
}

fn names(file: &Path) -> Result<BTreeMap<usize, String>> {
    let text = text::read(file)?;
    Ok(text.split(['\n', '\r']).map(str::trim).filter(|name| !name.is_empty()).map(String::from).enumerate().collect())
}
