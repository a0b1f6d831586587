//! Training, validation and test splits, told from the names of files and folders.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Split {
    Train,
    Valid,
    Test,
}

impl Split {
    /// The split that the last such word of `name` stands for, as in `instances_val2017.json`.
    pub fn named(name: &str) -> Option<Self> {
        name.to_lowercase().rsplit(|letter: char| !letter.is_alphabetic()).find_map(|word| {
            let word = ["set", "data", "images"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word);
            match word {
                "train" | "training" | "trainval" => Some(Self::Train),
                "val" | "valid" | "validation" => Some(Self::Valid),
                "test" | "testing" => Some(Self::Test),
                _ => None,
            }
        })
    }

    /// The split of the innermost part of `path` that names one.
    pub fn of(path: &Path) -> Option<Self> {
        path.iter().rev().find_map(|part| Self::named(&part.to_string_lossy()))
    }

    pub fn name(self) -> &'static str {
        ["train", "valid", "test"][self as usize]
    }
}
