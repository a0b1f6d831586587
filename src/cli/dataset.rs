//! `dataset`: what is read from a set of labels.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use houghforest::dataset::{ClassSummary, LabelledImage, Purpose, ReadOptions};
use houghforest::export::Folder;
use houghforest::render::{self, Encoding, printable};
use houghforest::{Dataset, Error, Result, files};
use rayon::prelude::*;
use serde::Serialize;

use super::{note, print, print_json, warn};

/// How many warnings are printed before the rest are only counted.
const WARNINGS_SHOWN: usize = 5;
/// A class name longer than this does not push the other rows' numbers off the screen.
const WIDEST_NAME: usize = 60;

/// The exit code that a shell gives a command stopped by Ctrl-C.
const INTERRUPTED: i32 = 130;

/// The arguments of every command that reads labels.
#[derive(clap::Args)]
pub struct DataArgs {
    /// A label file, a folder, an export's zip, or a folder of crops
    #[arg(value_name = "DATA")]
    pub data: PathBuf,
    /// The folder of images, if they do not lie with the labels
    #[arg(long, value_name = "DIR")]
    pub images: Option<PathBuf>,
}

impl DataArgs {
    /// Reads the data, and prints its first warnings and what the user might not expect of it.
    pub fn open(&self, purpose: Purpose) -> Result<Dataset> {
        let dataset = self.read(purpose)?;
        print_warnings(&dataset);
        let data = self.data.display();
        if dataset.origin.is_crops() {
            let classes: Vec<_> = dataset.classes.iter().map(|class| class.name.as_str()).collect();
            note(format_args!("{data} has no labels, so each image is taken as one object: {}", classes.join(", ")));
        }
        let held_out = dataset.origin.images_of_other_splits;
        if purpose == Purpose::Train && held_out > 0 {
            note(format_args!("{held_out} images of {data} are held out for testing"));
        }
        Ok(dataset)
    }

    fn read(&self, purpose: Purpose) -> Result<Dataset> {
        // Ctrl-C would otherwise leave a whole copy of the data behind. Under `nohup` this fails, and changes nothing.
        let _ = ctrlc::try_set_handler(|| {
            houghforest::dataset::remove_temporary_folders();
            std::process::exit(INTERRUPTED);
        });
        Dataset::open_with(&self.data, &ReadOptions { images: self.images.clone(), purpose })
    }
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    data: DataArgs,
    /// Read only the splits that this command would
    #[arg(long = "for", value_name = "COMMAND", value_parser = ["train", "eval"])]
    command: Option<String>,
    /// Print JSON, with every warning
    #[arg(long)]
    json: bool,
    /// Write the boxes as COCO JSON
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// Draw the boxes on copies of the images in this folder
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
}

#[derive(Serialize)]
struct Report<'a> {
    formats: &'a [&'static str],
    split: Option<&'a str>,
    images: usize,
    background_images: usize,
    skipped_images: usize,
    boxes: usize,
    skipped_boxes: usize,
    classes: Vec<ClassSummary>,
    warnings: &'a [String],
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut dataset = args.data.read(match args.command.as_deref() {
        Some("train") => Purpose::Train,
        Some(_) => Purpose::Eval,
        None => Purpose::All,
    })?;
    dataset.skip_damaged();
    print_warnings(&dataset);
    if dataset.images.is_empty() {
        return Err(Error::file(&args.data.data, "no image could be read"));
    }
    if let Some(path) = &args.export {
        dataset.export_coco(path)?;
    }
    if let Some(folder) = &args.save {
        save(&dataset, folder)?;
        note(format_args!("drew {} images in {}", dataset.images.len(), folder.display()));
    }
    let report = Report {
        formats: &dataset.origin.formats,
        split: dataset.split.as_deref(),
        images: dataset.images.len(),
        background_images: dataset.images.iter().filter(|image| image.labels.is_empty()).count(),
        skipped_images: dataset.origin.skipped_images,
        boxes: dataset.images.iter().map(|image| image.labels.len()).sum(),
        skipped_boxes: dataset.origin.skipped_boxes,
        classes: dataset.summarise(),
        warnings: &dataset.warnings,
    };
    if args.json { print_json(&report) } else { print(text(&report)) }.map(|()| ExitCode::SUCCESS)
}

fn print_warnings(dataset: &Dataset) {
    for warning in dataset.warnings.iter().take(WARNINGS_SHOWN) {
        warn(warning);
    }
    if dataset.warnings.len() > WARNINGS_SHOWN {
        warn(format_args!(
            "{} more, which `houghforest dataset --json` lists",
            dataset.warnings.len() - WARNINGS_SHOWN
        ));
    }
}

fn text(report: &Report) -> String {
    let mut lines = vec![format!("format  {}", report.formats.join(", "))];
    lines.extend(report.split.map(|split| format!("splits  {split}")));
    let Report { images, background_images, skipped_images, boxes, skipped_boxes, .. } = report;
    lines.push(format!("images  {images} read, {background_images} of them with no boxes; {skipped_images} skipped"));
    let turned = match report.classes.iter().map(|class| class.turned).sum() {
        0usize => String::new(),
        count => format!(", {count} of them turned"),
    };
    lines.push(format!("boxes   {boxes} read{turned}; {skipped_boxes} skipped\n"));
    let widths = report.classes.iter().map(|class| printable(&class.name).chars().count());
    let width = widths.fold("class".len(), usize::max).min(WIDEST_NAME);
    lines.push(format!("{:width$}  images   boxes  ignored  longer side: least, median, greatest", "class"));
    for ClassSummary { name, images, boxes, ignored, sizes, .. } in &report.classes {
        let sizes =
            sizes.map_or("-".into(), |[least, median, greatest]| format!("{least:.0}, {median:.0}, {greatest:.0} px"));
        lines.push(format!("{:width$}  {images:6}  {boxes:6}  {ignored:7}  {sizes}", printable(name)));
    }
    lines.join("\n")
}

fn save(dataset: &Dataset, folder: &Path) -> Result<()> {
    // YOLO would take a drawing among its images for a background.
    let holds =
        |image: &LabelledImage| same_file::is_same_file(folder, image.path.with_file_name(".")).unwrap_or(false);
    if dataset.images.iter().any(holds) {
        return Err(Error::file(folder, "holds images of the dataset; choose another folder for --save"));
    }
    let mut folder = Folder::create(folder)?;
    let names = dataset.images.iter().map(|image| Path::new(image.path.file_name().unwrap_or_default()));
    let outputs = names.map(|name| folder.claim(name, "labels.jpg"));
    let outputs = outputs.collect::<Result<Vec<_>>>()?;
    dataset
        .images
        .par_iter()
        .zip(outputs)
        .try_for_each(|(image, path)| files::write_atomic(&path, &draw(dataset, image)?))
}

fn draw(dataset: &Dataset, image: &LabelledImage) -> Result<Vec<u8>> {
    let mut picture = dataset.load(image)?;
    for label in &image.labels {
        let caption = format!("{}{}", dataset.classes[label.class].name, if label.ignore { " (ignored)" } else { "" });
        render::draw_box(&mut picture, label.drawn(), label.class, &caption);
    }
    render::encode(&picture, Encoding::Jpeg)
}
