//! A temporary folder of images and labels.

use std::fs;
use std::io::{Cursor, Write};
use std::path::PathBuf;

use houghforest::dataset::{Purpose, ReadOptions};
use houghforest::{Dataset, Result};
use image::{GrayImage, ImageFormat};
use tempfile::TempDir;

pub const WIDTH: u32 = 200;
pub const HEIGHT: u32 = 100;

/// A folder one level inside a temporary one, so that nothing around it can be taken for its images.
pub struct Folder(TempDir);

impl Folder {
    /// With an image of [`WIDTH`] by [`HEIGHT`] under each name.
    pub fn with(images: &[&str]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::create_dir(folder.path("")).unwrap();
        for name in images {
            folder.write(name, png(WIDTH, HEIGHT));
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("set").join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn read(&self, name: &str, purpose: Purpose) -> Result<Dataset> {
        Dataset::open_with(self.path(name), &ReadOptions { images: None, purpose })
    }

    #[track_caller]
    pub fn open(&self, name: &str) -> Dataset {
        self.read(name, Purpose::All).unwrap()
    }

    /// The boxes of data that must give no warning.
    #[track_caller]
    pub fn clean(&self, name: &str) -> Vec<String> {
        let dataset = self.open(name);
        assert_eq!(dataset.warnings, [""; 0]);
        boxes(&dataset)
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Asserts that the data is refused in one line that holds all of `words`.
    #[track_caller]
    pub fn refuses(&self, name: &str, words: &[&str]) {
        let message = self.read(name, Purpose::All).unwrap_err().to_string();
        assert!(words.iter().all(|word| message.contains(word)) && !message.contains('\n'), "{message}");
    }
}

/// The first letters of the images read for training, and of those read for evaluation with the name of their split.
#[track_caller]
pub fn splits(folder: &Folder, name: &str) -> [String; 3] {
    let [train, eval] = [Purpose::Train, Purpose::Eval].map(|purpose| folder.read(name, purpose).unwrap());
    let stems = |dataset: &Dataset| boxes(dataset).iter().map(|line| &line[..1]).collect();
    [stems(&train), stems(&eval), eval.split.clone().unwrap_or_default()]
}

pub fn png(width: u32, height: u32) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    GrayImage::new(width, height).write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// `stem class x y w h` for each box, to a tenth of a pixel, and `stem` for each image with none. Sorted.
pub fn boxes(dataset: &Dataset) -> Vec<String> {
    let mut lines = Vec::new();
    for image in &dataset.images {
        let stem = image.path.file_stem().unwrap().to_string_lossy();
        lines.extend(image.labels.is_empty().then(|| stem.to_string()));
        for label in &image.labels {
            let rect = label.rect;
            let [x, y, w, h] = [rect.x, rect.y, rect.w, rect.h].map(|value| (value * 10.0).round() / 10.0 + 0.0);
            let class = &dataset.classes[label.class].name;
            let ignored = if label.ignore { " ignored" } else { "" };
            lines.push(format!("{stem} {class} {x} {y} {w} {h}{ignored}"));
        }
    }
    lines.sort();
    lines
}
