//! Each detection's pixels as a file, and a table that leads back to the source.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use image::{ImageFormat, RgbImage, imageops};

use super::{Folder, Record, RecordedBox};
use crate::dataset::formats::csv;
use crate::images::bounds;
use crate::{Error, OrientedBox, Rect, Result, files};

const TABLE: &str = "crops.csv";
/// Starts the last part of every crop's name, so that a second run replaces only what the first one cut.
const MARK: &str = "crop-";
/// No file name may hold these on Windows.
const RESERVED: &str = r#"/\:*?"<>|"#;

/// Writes a PNG for each detection into a folder a class, and lists them in `crops.csv`. A turned box is set upright.
///
/// A detection with a track's id is held back, and only the track's best is written, when it ends.
pub struct Crops {
    root: PathBuf,
    folder: Folder,
    /// Opened with the first row, so that a run that fails before then leaves an old table whole.
    table: Option<File>,
    /// The present source's claim on a name in each class's folder.
    stems: HashMap<String, PathBuf>,
    /// The source that `stems` are for.
    stems_of: PathBuf,
    best: BTreeMap<u64, Crop>,
}

struct Crop {
    pixels: RgbImage,
    /// Its score, times the share of its box that is in the frame.
    merit: f32,
    /// Its frame's record, with no other box, and with its own cut to whole pixels.
    record: Record,
    source: PathBuf,
    name: PathBuf,
}

impl Crops {
    /// Makes the folder. One that has a table from an earlier run needs `overwrite`.
    pub fn create(root: &Path, overwrite: bool) -> Result<Self> {
        let folder = Folder::create(root)?;
        if !overwrite && root.join(TABLE).exists() {
            return Err(Error::file(root, "holds crops already; choose another folder, or pass --overwrite"));
        }
        let stems_of = PathBuf::new();
        Ok(Self { root: root.into(), folder, table: None, stems: HashMap::new(), stems_of, best: BTreeMap::new() })
    }

    /// Whether `path` is named as crops are.
    pub fn is_crop(path: &Path) -> bool {
        path.with_extension("").extension().is_some_and(|last| last.to_string_lossy().starts_with(MARK))
    }

    /// Cuts the boxes of `record` from `image`, a frame of the source at `path`. Files are named after the relative
    /// path `name`.
    pub fn cut(&mut self, record: &Record, image: &RgbImage, path: &Path, name: &Path) -> Result<()> {
        let frame = Record { time: record.time, ..Record::new("", record.frame, image.dimensions(), &[], &[]) };
        for (found, number) in record.detections.iter().zip(1..) {
            let [left, top, right, bottom] = record.edges_inside(found).map(f32::round);
            let rect = [left, top, right - left, bottom - top];
            let [x, y, w, h] = found.rect;
            let outline = found.oriented().unwrap_or(Rect::new(x, y, w, h).into());
            let merit = found.score * (outline.shared_area(&bounds(image).into()) / outline.area()).min(1.0);
            if let Some(best) = found.id.and_then(|id| self.best.get_mut(&id)) {
                // The track's class is its best so far, whichever frame is.
                best.record.detections[0].class.clone_from(&found.class);
                if best.merit >= merit {
                    continue;
                }
            }
            let [x, y, w, h] = rect.map(|pixels| pixels as u32);
            if w == 0 || h == 0 {
                continue;
            }
            let pixels = match found.corners {
                Some(_) => upright(image, outline),
                None => imageops::crop_imm(image, x, y, w, h).to_image(),
            };
            let record = Record { detections: vec![RecordedBox { rect, ..found.clone() }], ..frame.clone() };
            let crop = Crop { pixels, merit, record, source: path.into(), name: name.into() };
            match found.id {
                Some(id) => drop(self.best.insert(id, crop)),
                None if frame.time.is_none() && frame.frame == 0 => self.write(&crop, &format!("{number}"))?,
                None => self.write(&crop, &format!("{:06}-{number}", frame.frame))?,
            }
        }
        Ok(())
    }

    /// Writes the best crop of a track that has ended.
    pub fn end_track(&mut self, id: u64) -> Result<()> {
        self.best.remove(&id).map_or(Ok(()), |crop| self.write(&crop, &format!("track-{id}")))
    }

    /// Writes those of all tracks, as at the end of a video. The table then exists, even if it has no rows.
    pub fn flush(&mut self) -> Result<()> {
        for id in Vec::from_iter(self.best.keys().copied()) {
            self.end_track(id)?;
        }
        self.append(None, &[])
    }

    fn write(&mut self, crop: &Crop, label: &str) -> Result<()> {
        let path = self.stem(crop)?.with_extension(format!("{MARK}{label}.png"));
        let mut bytes = Cursor::new(Vec::new());
        crop.pixels.write_to(&mut bytes, ImageFormat::Png).map_err(|cause| Error::file(&path, cause))?;
        files::write_atomic(&path, bytes.get_ref())?;
        let source = files::path_from(&self.root.join(TABLE), &crop.source).unwrap_or_else(|_| crop.source.clone());
        let own = path.strip_prefix(&self.root).unwrap_or(&path);
        let row = csv::write_crop(&crop.record, &own.to_string_lossy(), &source.to_string_lossy());
        self.append(crop.record.detections.first(), &row)
    }

    /// A name is claimed once for a source and a class, so that memory does not grow with the crops.
    fn stem(&mut self, crop: &Crop) -> Result<PathBuf> {
        if self.stems_of != crop.source {
            self.stems_of.clone_from(&crop.source);
            self.stems.clear();
        }
        let class = &crop.record.detections[0].class;
        if !self.stems.contains_key(class) {
            let stem = self.folder.claim(&Path::new(&folder_name(class)).join(&crop.name), MARK)?;
            self.stems.insert(class.clone(), stem);
        }
        Ok(self.stems[class].clone())
    }

    fn append(&mut self, found: Option<&RecordedBox>, rows: &[u8]) -> Result<()> {
        let path = self.root.join(TABLE);
        let mut write = || match &mut self.table {
            Some(table) => files::write_whole(table, rows),
            None => files::write_whole(
                self.table.insert(File::create(&path)?),
                &[csv::crops_heading(found).as_bytes(), rows].concat(),
            ),
        };
        write().map_err(|source| Error::io(&path, source))
    }
}

/// What a turned box shows, with its own x axis pointing right. What lies beyond the image's edge is black.
fn upright(image: &RgbImage, oriented: OrientedBox) -> RgbImage {
    let [width, height] = oriented.sides().map(|side| side.round().max(1.0));
    let frame = bounds(image);
    RgbImage::from_fn(width as u32, height as u32, |column, row| {
        let [x, y] = oriented.to_image([column as f32 + 0.5 - width / 2.0, row as f32 + 0.5 - height / 2.0]);
        let [x_index, y_index] = [(x, frame.w), (y, frame.h)].map(|(at, side)| (at - 0.5).clamp(0.0, side - 1.0));
        let pixel = imageops::interpolate_bilinear(image, x_index, y_index);
        pixel.filter(|_| frame.contains([x, y])).unwrap_or([0; 3].into())
    })
}

/// A class's name as one folder that is not hidden.
fn folder_name(class: &str) -> String {
    let name = class.replace(|letter: char| letter.is_control() || RESERVED.contains(letter), "_");
    if name.is_empty() || name.starts_with('.') { format!("_{name}") } else { name }
}
