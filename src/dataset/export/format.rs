//! The formats that detections are written in, and their names.

use std::str::FromStr;

use crate::{Error, Result};

/// A way to write detections. It parses from its [`name`](Self::name).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Lines for people to read.
    #[default]
    Text,
    /// A JSON record a frame.
    Jsonl,
    /// One COCO label file.
    Coco,
    /// A folder with a YOLO label file an image.
    Yolo,
    /// A folder with a Pascal VOC label file an image.
    Voc,
    /// A CSV row a box.
    Csv,
    /// A CSV row for each frame and class, with its count.
    Counts,
    /// MOTChallenge's results, a row for each box of a track.
    Mot,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] =
        &[Self::Text, Self::Jsonl, Self::Coco, Self::Yolo, Self::Voc, Self::Csv, Self::Counts, Self::Mot];

    /// What users call it, such as `jsonl`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Jsonl => "jsonl",
            Self::Coco => "coco",
            Self::Yolo => "yolo",
            Self::Voc => "voc",
            Self::Csv => "csv",
            Self::Counts => "counts",
            Self::Mot => "mot",
        }
    }

    /// What it writes, in a few words for a list of choices.
    pub fn description(self) -> &'static str {
        match self {
            Self::Text => "Lines for people to read",
            Self::Jsonl => "A JSON record a frame",
            Self::Coco => "One COCO label file",
            Self::Yolo => "A folder with a YOLO label file an image",
            Self::Voc => "A folder with a Pascal VOC label file an image",
            Self::Csv => "A CSV row a box",
            Self::Counts => "A CSV row for each frame and class, with its count",
            Self::Mot => "MOTChallenge's results, a row for each box of a track",
        }
    }

    /// Whether the output is a folder.
    pub fn is_folder(self) -> bool {
        matches!(self, Self::Yolo | Self::Voc)
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.iter().copied().find(|format| format.name() == name).ok_or_else(|| {
            let known = Vec::from_iter(Self::ALL.iter().map(|format| format.name()));
            Error::Invalid(format!("no format is called {name:?}: choose from {}", known.join(", ")))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_parses_from_its_name() {
        for &format in Format::ALL {
            assert_eq!(format.name().parse::<Format>().unwrap(), format);
        }
        assert!("xml".parse::<Format>().unwrap_err().to_string().contains("choose from text, jsonl, "));
    }
}
