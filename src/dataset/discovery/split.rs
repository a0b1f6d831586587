//! Training, validation and test splits, told from the names of files and folders.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::paths::{absolute, folder_of, is_label_file};

/// Words that describe a dataset's files and not their subject, in the singular.
const LAYOUT_WORDS: &str = "ann anno annot annotation batch bbox box boxes coco crop csv data dataset det dev final \
                            fold frame gt image img instance json label list new obj old part photo picture set split \
                            tsv txt voc xml yaml yml yolo zip";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Split {
    Train,
    Valid,
    Test,
}

/// The words of a name, such as `cars_test2017.json`.
struct Name {
    /// What its last such word stands for.
    split: Option<Split>,
    /// Its other words, less numbers, single letters and [`LAYOUT_WORDS`].
    subject: Vec<String>,
    /// Whether the split's word comes after the subject.
    is_suffix: bool,
}

impl Name {
    fn new(name: &str) -> Self {
        let name = name.to_lowercase();
        let is_layout =
            |word: &str| LAYOUT_WORDS.split(' ').any(|known| known == word || word.strip_suffix('s') == Some(known));
        let words = name.split(|letter: char| !letter.is_alphabetic());
        let mut subject: Vec<_> = words.filter(|word| word.len() > 1 && !is_layout(word)).map(String::from).collect();
        let splits: Vec<_> = subject.iter().map(|word| Split::of_word(word)).collect();
        let split = match splits[..] {
            [Some(Split::Train), Some(Split::Valid)] => Some(Split::Train),
            [Some(Split::Train), .., Some(Split::Test)] if !splits.contains(&None) => None,
            _ => splits.iter().rev().find_map(|&split| split),
        };
        if !splits.contains(&None) {
            subject.clear();
        } else if let Some(at) = splits.iter().rposition(Option::is_some) {
            subject.remove(at);
        }
        Self { split, subject, is_suffix: splits.last().is_some_and(Option::is_some) }
    }

    /// Whether the name could be about something else, as `test_tubes` is.
    fn is_doubtful(&self) -> bool {
        self.split.is_some() && !self.subject.is_empty()
    }

    /// Whether the two names are parts of one division of the data.
    fn pairs_with(&self, other: &Self) -> bool {
        let opposed = other.split.is_some() && [self.split, other.split].contains(&Some(Split::Train));
        let alike = other.subject.is_empty() || (self.is_suffix && other.is_suffix);
        self.split != other.split && (self.subject == other.subject || (opposed && alike))
    }
}

impl Split {
    fn of_word(word: &str) -> Option<Self> {
        match ["set", "data", "images"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word) {
            "train" | "training" | "trainval" => Some(Self::Train),
            "val" | "valid" | "validation" => Some(Self::Valid),
            "test" | "testing" => Some(Self::Test),
            _ => None,
        }
    }

    /// The split that `name` has a word for, whatever else it says.
    pub fn mentioned(name: &str) -> Option<Self> {
        Name::new(name).split
    }

    /// The split that `name` stands for beside `others`.
    ///
    /// `test` and `instances_val2017.json` always name one. `test_tubes` does only beside the likes of `train_tubes`,
    /// `tubes` or `train`.
    pub fn among(name: &str, others: impl IntoIterator<Item = impl AsRef<str>>) -> Option<Self> {
        let name = Name::new(name);
        let is_paired = || others.into_iter().any(|other| name.pairs_with(&Name::new(other.as_ref())));
        name.split.filter(|_| !name.is_doubtful() || is_paired())
    }

    /// The split that `name` stands for with nothing beside it.
    pub fn named(name: &str) -> Option<Self> {
        Self::among(name, [""; 0])
    }

    /// The split that a folder or label file stands for among those beside it.
    pub fn at(path: &Path) -> Option<Self> {
        let path = absolute(path);
        let beside = std::iter::once(folder_of(&path)).flat_map(Path::read_dir).flatten().flatten();
        // `train.txt` lists images wherever they lie, so it says nothing of the folders beside it.
        let beside =
            beside.filter(|entry| entry.path().is_dir() || (is_label_file(&path) && is_label_file(&entry.path())));
        Self::among(&path.file_name()?.to_string_lossy(), beside.map(|entry| entry.file_name().display().to_string()))
    }

    pub fn name(self) -> &'static str {
        ["train", "valid", "test"][self as usize]
    }
}

/// Tells the splits of many paths, and looks beside each doubtful name only once.
#[derive(Default)]
pub struct SplitFinder(Mutex<HashMap<PathBuf, Option<Split>>>);

impl SplitFinder {
    /// The split of the innermost part of `path` that names one, below `root`.
    pub fn below(&self, root: &Path, path: &Path) -> Option<Split> {
        let depth = path.strip_prefix(root).ok()?.iter().count();
        path.ancestors().take(depth).find_map(|part| self.at(part))
    }

    /// As [`Split::at`].
    pub fn at(&self, path: &Path) -> Option<Split> {
        let name = Name::new(&path.file_name()?.to_string_lossy());
        if !name.is_doubtful() {
            return name.split;
        }
        let mut known = self.0.lock().expect("no thread panics while it lists a folder");
        *known.entry(path.to_owned()).or_insert_with(|| Split::at(path))
    }
}
