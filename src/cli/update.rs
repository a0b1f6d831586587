//! `update`: teach a model new examples.

use std::path::PathBuf;
use std::process::ExitCode;

use houghforest::dataset::Purpose;
use houghforest::{Dataset, Model, Result, files};

use super::dataset::DataArgs;
use super::note;

const EXAMPLES: &str = "\
Examples:
  houghforest update parts.hf corrections.json -o parts2.hf
  houghforest update face --background false-alarms/ -o face2.hf
  houghforest update parts.hf --threshold 0.3 --threshold bolt=0.6 -o parts2.hf";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A model file, or the built-in `face` or `person`
    model: PathBuf,
    /// A label file, a folder or an export's zip. Every object in its images must have its box, unless --partial
    #[arg(value_name = "DATA", required_unless_present_any = ["background", "threshold"])]
    data: Option<PathBuf>,
    /// The folder of images, if they do not lie with the labels
    #[arg(long, value_name = "DIR", requires = "data")]
    images: Option<PathBuf>,
    /// Not every object in DATA has a box, so what looks like one is no false alarm
    #[arg(long, requires = "data")]
    partial: bool,
    /// A folder of images that hold none of the objects, such as those with false alarms
    #[arg(long, value_name = "DIR")]
    background: Vec<PathBuf>,
    /// Store this default threshold, for one class or all
    #[arg(long, value_name = "[CLASS=]SCORE", value_parser = parse_threshold)]
    threshold: Vec<(Option<String>, f32)>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
}

fn parse_threshold(text: &str) -> Result<(Option<String>, f32), String> {
    let (class, score) = text.rsplit_once('=').map_or((None, text), |(class, score)| (Some(class.into()), score));
    let score = score.trim().replace(',', ".").parse().ok().filter(|score| (0.0..=1.0).contains(score));
    Ok((class, score.ok_or("a threshold is a probability, from 0 to 1")?))
}

impl Args {
    /// A class's own threshold holds over that for all, in whatever order they were given.
    fn store_thresholds(&self, mut model: Model) -> Result<Model> {
        let mut thresholds = Vec::from_iter(&self.threshold);
        thresholds.sort_by_key(|(class, _)| class.is_some());
        for (class, threshold) in thresholds {
            model = model.with_threshold(class.as_deref(), *threshold)?;
        }
        Ok(model)
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let model = Model::open(&args.model)?;
    let Some(data) = args.data.iter().chain(&args.background).next() else {
        files::check_result(&args.output, &[&args.model], &[Model::OPENING])?;
        args.store_thresholds(model)?.save(&args.output)?;
        note(format_args!("wrote {}", args.output.display()));
        return Ok(ExitCode::SUCCESS);
    };
    let open = |data| DataArgs { data, images: args.images.clone() }.open(Purpose::Train);
    let mut dataset = args.data.clone().map_or(Ok(Dataset::default()), open)?;
    dataset.partial = args.partial;
    super::train::add_background(&mut dataset, &args.background)?;
    super::train::learn(data, &dataset, &[&args.model], &args.output, |listener| {
        let mut trained = houghforest::update_with(&model, &dataset, listener)?;
        trained.model = args.store_thresholds(trained.model)?;
        Ok(trained)
    })
}
