//! `detect`: the objects in images, folders and videos.

mod frames;
mod pictures;
mod sink;
mod sources;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use houghforest::eval::{Batch, Detect};
use houghforest::export::{Crops, Format, Writer};
use houghforest::track::Tracker;
use houghforest::video::is_video;
use houghforest::{Error, Orientation, Result, files, images};
use indicatif::ProgressBar;

use self::frames::Recipe;
use self::pictures::Pictures;
use self::sink::{Outputs, Sink};
use self::sources::{Job, Listing, Sources};
use super::counting::{CountArgs, Counter};
use super::options::DetectArgs;
use super::signal::{is_interrupted, on_interrupt};
use super::{progress, warn};

const EXAMPLES: &str = "\
Examples:
  houghforest detect photo.jpg --save out
  houghforest detect -m person street.mp4 --format jsonl
  houghforest detect -m person street.mp4 --line door=320,0,320,480 --save out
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
    /// Cut out each detection, or each track's best, into DIR/CLASS, and list them in DIR/crops.csv
    #[arg(long, value_name = "DIR")]
    crops: Option<PathBuf>,
    /// Let --output replace files that may hold labels, and --crops earlier crops
    #[arg(long)]
    overwrite: bool,
    /// The frame rate of images that are tracked as a video
    #[arg(long, default_value_t = 30.0, value_parser = rate)]
    fps: f64,
    #[command(flatten)]
    count: CountArgs,
    #[command(flatten)]
    detect: DetectArgs,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    let choices = Format::ALL.iter().map(|format| PossibleValue::new(format.name()).help(format.description()));
    PossibleValuesParser::new(choices).try_map(|name| name.parse::<Format>())
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|fps: &f64| fps.is_finite() && *fps > 0.0).ok_or("expected a number above 0")
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (model, mut options) = args.detect.load()?;
    let tracks_images = args.count.track || !args.count.lines.is_empty() || args.format == Format::Mot;
    let listing = Listing { save: args.save.as_deref(), crops: args.crops.as_deref(), as_frames: tracks_images };
    let sources = Sources::new(&args.sources, listing);
    let may_have_videos = sources.frames().is_none();
    let tracks_videos = tracks_images || (may_have_videos && !args.count.zones.is_empty());
    let thresholds = Vec::from_iter(model.class_thresholds().iter().map(|&own| options.threshold.unwrap_or(own)));
    if tracks_videos {
        options.threshold = Some(Tracker::by_class(&thresholds).least_score());
    }
    let batch = Batch::new(&model, &options, sources.frames())?;
    let counter = Counter::new(&args.count, model.classes(), batch.classes(), thresholds)?;
    let recipe =
        Recipe { counter, tracks_videos, tracks_images, draws: args.save.is_some(), crops: args.crops.is_some() };

    let output = args.output.as_deref().filter(|&path| path != "-");
    // Label files number all of the model's classes, so that they agree between runs.
    let classes = if args.format == Format::Counts { batch.classes() } else { model.classes() };
    let outputs = Outputs {
        format: args.format,
        pictures: listing.save.map(|folder| Pictures::create(folder, sources.paths())).transpose()?,
        crops: listing.crops.map(|folder| Crops::create(folder, args.overwrite)).transpose()?,
        writer: create_writer(&args, output, &sources, classes)?
            .with_track_ids(tracks_videos)
            .with_turns(model.gives_angles(), model.orientation() != Orientation::Upright),
    };
    // Otherwise there is nothing to complete, and Ctrl-C may end the program at once.
    if tracks_videos || (recipe.draws && may_have_videos) {
        on_interrupt(|| {})?;
    }
    // Results that scroll past are progress enough.
    let scrolls = output.is_none() && io::stdout().is_terminal();
    let bar = if scrolls { ProgressBar::hidden() } else { progress(sources.frames()) };

    let mut sink = Sink::new(&recipe, outputs, args.fps, bar);
    let jobs = sources.jobs().take_while(|_| !is_interrupted());
    let work = |job: Result<Job>, detect: Detect| recipe.examine(job?, detect);
    let outcome = batch.run(jobs, work, |found| sink.accept(found));
    let code = sink.finish(outcome);
    for warning in batch.take_warnings() {
        warn(warning);
    }
    code
}

fn create_writer(args: &Args, output: Option<&Path>, sources: &Sources, classes: &[String]) -> Result<Writer> {
    if let Some(file) = output.filter(|_| !args.format.is_folder()) {
        files::check_output(file, &Vec::from_iter(sources.paths().chain([args.detect.model.as_path()])))?;
        if images::is_image(file) || is_video(file) {
            return Err(Error::file(file, "--output writes results as text; --save DIR draws the boxes"));
        }
    }
    Writer::new(args.format, classes, output, args.overwrite)
}
