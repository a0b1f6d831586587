//! `detect`: the objects in images, folders and videos.

mod pictures;
mod sources;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use houghforest::eval::{Batch, Detect};
use houghforest::export::{Format, Record, Writer};
use houghforest::render::draw_detections;
use houghforest::video::is_video;
use houghforest::{Error, Picture, Result, files, images};
use indicatif::ProgressBar;

use self::pictures::{Drawn, Pictures};
use self::sources::{Job, Source, Sources};
use super::options::DetectArgs;
use super::{print_bytes, progress, report, warn};

const EXAMPLES: &str = "\
Examples:
  houghforest detect photo.jpg --save out
  houghforest detect -m person street.mp4 --format jsonl
  houghforest detect -m cells.hf plates --format counts -o counts.csv
  houghforest detect -m parts.hf images --format yolo -o labels
  find . -name '*.jpg' | houghforest detect - --format jsonl";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Images, folders of images, videos, or `-` to read a path a line from standard input
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// How to write the results
    #[arg(long, value_parser = format_parser(), default_value = Format::default().name())]
    format: Format,
    /// The file to write, or the folder for yolo and voc [default: standard output]
    #[arg(short, long, value_name = "PATH", required_if_eq_any = [("format", "yolo"), ("format", "voc")])]
    output: Option<PathBuf>,
    /// Draw the boxes into DIR/NAME.boxes.jpg, .png or .mp4
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Let --output replace files that may hold labels
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    detect: DetectArgs,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    let choices = Format::ALL.iter().map(|format| PossibleValue::new(format.name()).help(format.description()));
    PossibleValuesParser::new(choices).try_map(|name| name.parse::<Format>())
}

/// A frame that a worker has finished with.
struct Found {
    source: Arc<Source>,
    record: Record,
    drawn: Option<Drawn>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (model, options) = args.detect.load()?;
    let sources = Sources::new(&args.sources, args.save.as_deref());
    let batch = Batch::new(&model, &options, sources.frames())?;
    let pictures = args.save.as_deref().map(|folder| Pictures::create(folder, sources.paths())).transpose()?;
    let output = args.output.as_deref().filter(|&path| path != "-");
    if let Some(file) = output.filter(|_| !args.format.is_folder()) {
        files::check_output(file, &Vec::from_iter(sources.paths().chain([args.detect.model.as_path()])))?;
        if images::is_image(file) || is_video(file) {
            return Err(Error::file(file, "--output writes results as text; --save DIR draws the boxes"));
        }
    }
    // Label files number all of the model's classes, so that they agree between runs.
    let classes = if args.format == Format::Counts { batch.classes() } else { model.classes() };
    let writer = Writer::new(args.format, classes, output, args.overwrite)?;
    // Results that scroll past are progress enough.
    let scrolls = output.is_none() && io::stdout().is_terminal();
    let bar = if scrolls { ProgressBar::hidden() } else { progress(sources.frames()) };

    let mut sink = Sink { format: args.format, writer, pictures, bar, failed: false, wrote: false };
    let work = |job: Result<Job>, detect: Detect| examine(job?, detect, model.classes(), args.save.is_some());
    let outcome = batch.run(sources.jobs(), work, |found| sink.accept(found));
    sink.bar.finish_and_clear();
    batch.take_warnings().iter().for_each(warn);
    outcome?;
    sink.finish()
}

/// Decodes, detects and draws, on a worker's thread.
fn examine(Job { source, picture, index, time }: Job, detect: Detect, classes: &[String], draw: bool) -> Result<Found> {
    let mut image = picture.map_or_else(|| images::load(&source.path).map(Picture::from), Ok)?;
    let detections = detect(&image).map_err(|cause| Error::file(&source.path, cause))?;
    let name = source.path.to_string_lossy();
    let record = Record { time, ..Record::new(name, index, image.dimensions(), &detections, classes) };
    let drawn = draw.then(|| {
        draw_detections(&mut image, &detections, classes);
        if time.is_some() { Ok(Drawn::Frame(image.into_rgb())) } else { Drawn::still(&image, &source.path) }
    });
    Ok(Found { drawn: drawn.transpose()?, source, record })
}

/// Where frames go, in order.
struct Sink {
    format: Format,
    writer: Writer,
    pictures: Option<Pictures>,
    bar: ProgressBar,
    failed: bool,
    wrote: bool,
}

impl Sink {
    /// Fails only if the output that all sources share does. Any other error is reported, and the run goes on.
    fn accept(&mut self, found: Result<Found>) -> Result<()> {
        // A bar with a length counts sources, of which a stack is one.
        let is_later_page = found.as_ref().is_ok_and(|found| found.record.frame > 0) && self.bar.length().is_some();
        self.bar.inc(u64::from(!is_later_page));
        let Some(Found { source, record, drawn }) = self.tolerate(found) else { return Ok(()) };
        if record.frame == 0 {
            self.finish_video();
        }
        // The picture comes first, so that whoever reads the record can open it.
        if let (Some(pictures), Some(drawn)) = (&mut self.pictures, drawn) {
            let saved = pictures.save(&source, &record, drawn);
            self.tolerate(saved);
        }
        self.wrote = true;
        let written = self.writer.write(&record, &source.path, &source.name);
        print_bytes(&if self.format.is_folder() { self.tolerate(written).unwrap_or_default() } else { written? })
    }

    fn finish(mut self) -> Result<ExitCode> {
        self.finish_video();
        // If every source failed, an earlier result is worth more than an empty one.
        if self.wrote || !self.failed {
            print_bytes(&self.writer.finish()?)?;
        }
        Ok(if self.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    fn finish_video(&mut self) {
        let finished = self.pictures.as_mut().map_or(Ok(()), Pictures::finish_video);
        self.tolerate(finished);
    }

    fn tolerate<T>(&mut self, outcome: Result<T>) -> Option<T> {
        self.failed |= outcome.is_err();
        outcome.inspect_err(|error| self.bar.suspend(|| report(error))).ok()
    }
}
