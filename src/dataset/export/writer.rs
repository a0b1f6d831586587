//! Sending records to a file, a folder or the caller, without replacing anyone's labels.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::{Folder, Format, Record, text};
use crate::dataset::formats::coco::Coco;
use crate::dataset::formats::yolo::numbering::{self, Numbering};
use crate::dataset::formats::{csv, mot, voc, yolo};
use crate::{Error, Result, files, images};

/// Writes records in one [`Format`]. Each is out before the next comes, except in COCO, which is one document.
pub struct Writer {
    format: Format,
    classes: Vec<String>,
    overwrite: bool,
    output: Option<PathBuf>,
    /// The output, opened with the first record so that a run that fails before then leaves an old file whole.
    file: Option<File>,
    folder: Option<Folder>,
    /// Only YOLO has one.
    numbering: Option<Numbering>,
    coco: Coco,
    /// What a CSV of boxes has columns for.
    extras: csv::Extras,
    /// How many records have come.
    records: u64,
}

impl Writer {
    /// Checks that `output` can be written. With none, [`write`](Self::write) returns the bytes instead.
    ///
    /// Without `overwrite`, the only files replaced are earlier JSONL records and counts. Boxes of a class
    /// outside `classes` are left out of the formats that number or count them. YOLO's numbers follow the list of
    /// classes that the folder already has, to which `overwrite` lets names be added.
    pub fn new(format: Format, classes: &[String], output: Option<&Path>, overwrite: bool) -> Result<Self> {
        let mut folder = None;
        match output {
            Some(path) if format.is_folder() => folder = Some(Folder::create(path)?),
            Some(path) => {
                files::check_output(path, &[])?;
                if !overwrite && files::holds_other_data(path, &["{\"source\":", csv::COUNTS_COLUMNS])? {
                    return Err(already_there(path));
                }
            }
            None if format.is_folder() => return Err(Error::Invalid("this format needs an output folder".into())),
            None => {}
        }
        let mut numbering = None;
        if let (Format::Yolo, Some(folder), Some(root)) = (format, &mut folder, output) {
            // No image's labels may take the list's name.
            folder.claim(Path::new(numbering::LIST), "txt")?;
            numbering = Some(Numbering::new(root, classes, overwrite)?);
        }
        let coco = Coco::new(classes);
        let output = output.map(PathBuf::from);
        Ok(Self {
            format,
            classes: classes.to_vec(),
            overwrite,
            output,
            file: None,
            folder,
            numbering,
            coco,
            extras: csv::Extras::default(),
            records: 0,
        })
    }

    /// Gives a CSV of boxes a column for their tracks. Other formats that have a place for them need no notice.
    pub fn with_track_ids(mut self, has_ids: bool) -> Self {
        self.extras.ids = has_ids;
        self
    }

    /// Gives a CSV of boxes columns for their angles, and for their corners.
    pub fn with_turns(mut self, has_angles: bool, has_corners: bool) -> Self {
        self.extras.angles = has_angles;
        self.extras.corners = has_corners;
        self
    }

    /// Writes one frame of the source at `path`. In a folder, its file is named after the relative path `name`.
    ///
    /// Returns what the caller should print, which is nothing if there is an output.
    pub fn write(&mut self, record: &Record, path: &Path, name: &Path) -> Result<Vec<u8>> {
        let heading = self.heading(Some(record));
        self.records += 1;
        let bytes = match self.format {
            Format::Text => text::write(record).into(),
            Format::Jsonl => format!("{record}\n").into(),
            // A reader would put the boxes of a stack's later pages on its first.
            Format::Csv if record.frame > 0 && images::is_image(path) => {
                csv::write_boxes(record, &self.reference(&still(record, path)), self.extras)
            }
            Format::Csv => csv::write_boxes(record, &self.reference(path), self.extras),
            // Images that stand for frames are numbered as they come.
            Format::Mot => mot::write(record, self.records.max(record.frame + 1)).into(),
            Format::Counts => csv::write_counts(record, &self.classes),
            Format::Yolo | Format::Voc => return self.write_label(record, path, name).map(|()| Vec::new()),
            Format::Coco => {
                self.coco.add_record(record, self.reference(&still(record, path)));
                return Ok(Vec::new());
            }
        };
        self.append([heading, bytes].concat())
    }

    /// Completes the output, even if it has no records. Returns what the caller should print.
    pub fn finish(mut self) -> Result<Vec<u8>> {
        match (self.format, &self.output) {
            (Format::Yolo | Format::Voc, _) => Ok(Vec::new()),
            (Format::Coco, Some(path)) => {
                files::write_atomic(path, self.coco.to_json().as_bytes()).map(|()| Vec::new())
            }
            (Format::Coco, None) => Ok(self.coco.to_json().into()),
            _ => self.append(self.heading(None)),
        }
    }

    /// Writes one image's own label file.
    fn write_label(&mut self, record: &Record, image: &Path, name: &Path) -> Result<()> {
        let folder = self.folder.as_mut().expect("these formats have a folder");
        let path = folder.claim(&still(record, name), if self.format == Format::Voc { "xml" } else { "txt" })?;
        // Even an empty label file is kept: it says that its image is background.
        if !self.overwrite && path.exists() {
            return Err(already_there(&path));
        }
        let bytes = match &mut self.numbering {
            Some(numbering) => yolo::write(record, &self.classes, numbering.of(&path.with_file_name(""))?),
            None => voc::write(record, &still(record, image).file_name().unwrap_or_default().to_string_lossy()),
        };
        files::write_atomic(&path, &bytes)
    }

    /// What goes before `record` or the end, which is nothing once there has been a record.
    fn heading(&self, record: Option<&Record>) -> Vec<u8> {
        match self.format {
            Format::Csv if self.records == 0 => csv::boxes_heading(self.extras).into(),
            Format::Counts if self.records == 0 => csv::counts_heading(record).into(),
            _ => Vec::new(),
        }
    }

    fn append(&mut self, bytes: Vec<u8>) -> Result<Vec<u8>> {
        let Some(output) = &self.output else { return Ok(bytes) };
        let mut write = || match &mut self.file {
            Some(file) => files::write_whole(file, &bytes),
            None => files::write_whole(self.file.insert(files::open_output(output)?), &bytes),
        };
        write().map(|()| Vec::new()).map_err(|source| Error::io(output, source))
    }

    /// How a label file names an image: from the file's own folder, where readers look.
    fn reference(&self, image: &Path) -> String {
        let file = self.output.as_deref().filter(|output| !files::is_stream(output));
        let from_output = file.and_then(|file| files::path_from(file, image).ok());
        from_output.as_deref().unwrap_or(image).display().to_string()
    }
}

/// The image that a label refers to: `path` itself, or `clip_000012.jpg` for frame 12 of `clip.mp4`.
/// A stack's first page is the file itself, and its others are named like frames.
fn still(record: &Record, path: &Path) -> PathBuf {
    if record.time.is_none() && record.frame == 0 {
        return path.into();
    }
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("_{:06}.jpg", record.frame));
    path.with_file_name(name)
}

fn already_there(path: &Path) -> Error {
    Error::file(path, "already exists and may hold labels; choose another output, or pass --overwrite")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Detection, Rect};

    /// What `format` makes of one box that crosses the left edge of a 100×50 image.
    fn written(format: Format, source: &str, class: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        let classes = [class.to_owned()];
        let found = Detection::new(0, 0.75, Rect::new(-10.0, 10.0, 30.0, 20.0));
        let record = Record::new(source, 0, (100, 50), &[found], &classes);
        let mut writer = Writer::new(format, &classes, format.is_folder().then(|| folder.path()), false).unwrap();
        let mut bytes = writer.write(&record, Path::new(source), Path::new("../x.jpg")).unwrap();
        bytes.extend(writer.finish().unwrap());
        bytes.extend(["x.txt", "x.xml"].iter().flat_map(|name| std::fs::read(folder.path().join(name))).flatten());
        String::from_utf8(bytes).unwrap()
    }

    #[test]
    fn label_files_cut_boxes_to_the_image() {
        assert_eq!(written(Format::Yolo, "a.jpg", "cat"), "0 0.100000 0.400000 0.200000 0.400000\n");
        assert!(written(Format::Csv, "a.jpg", "cat").ends_with("\na.jpg,cat,0,10,20,30,0.75,0,\n"));
        assert!(written(Format::Coco, "a.jpg", "cat").contains(r#""bbox":[0.0,10.0,20.0,20.0],"area":400.0"#));
    }

    #[test]
    fn counts_have_a_row_for_every_class() {
        let classes = ["cat", "dog"].map(String::from);
        let record =
            Record::new("a.jpg", 0, (9, 9), &[Detection { class: 1, score: 1.0, ..Detection::default() }; 2], &classes);
        let rows = Writer::new(Format::Counts, &classes, None, false).unwrap().write(&record, "".as_ref(), "".as_ref());
        assert_eq!(rows.unwrap(), b"source,frame,time,class,count\na.jpg,0,,cat,0\na.jpg,0,,dog,2\n");
    }

    #[test]
    fn names_stay_text() {
        let source = "@a,b.jpg";
        let class = "=1+\"<b>\"&\x1b";
        assert!(written(Format::Csv, source, class).contains("\n\"./@a,b.jpg\",\"'=1+\"\"<b>\"\"&\x1b\","));
        assert!(written(Format::Counts, source, "-1").ends_with("\n\"./@a,b.jpg\",0,,'-1,1\n"));
        assert!(written(Format::Voc, source, class).contains(r"<name>=1+&quot;&lt;b&gt;&quot;&amp;\u{1b}</name>"));
        assert!(!written(Format::Text, source, class).contains('\x1b'));
    }
}
