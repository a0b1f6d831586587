//! `train`: learn a model from boxed images.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use houghforest::dataset::Purpose;
use houghforest::{Error, Model, Result, Settings, files};
use indicatif::{ProgressBar, ProgressStyle};

use super::dataset::DataArgs;
use super::{note, print, warn};

const EXAMPLES: &str = "\
Examples:
  houghforest train labels.json -o parts.hf
  houghforest train crops/ -o cars.hf --background streets/
  houghforest train export.zip -o parts.hf --set effort=4";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    data: DataArgs,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// The same seed gives the same model [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// A folder of images that hold none of the objects
    #[arg(long, value_name = "DIR")]
    background: Vec<PathBuf>,
    /// A YAML or JSON file of settings
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Change one setting, after those of --config
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl Args {
    fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        if let Some(path) = &self.config {
            settings.read(path)?;
        }
        for pair in &self.set {
            let (name, value) =
                pair.split_once('=').ok_or_else(|| Error::Invalid(format!("--set takes KEY=VALUE, not {pair:?}")))?;
            settings.set(name, value)?;
        }
        settings.seed = self.seed.unwrap_or(settings.seed);
        Ok(settings)
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let start = Instant::now();
    let settings = args.settings()?;
    let mut dataset = args.data.open(Purpose::Train)?;
    for folder in &args.background {
        dataset.add_background(folder)?;
    }
    let inputs = dataset.origin.files.iter().chain(&args.config).chain(dataset.images.iter().map(|image| &image.path));
    files::check_result(&args.output, &Vec::from_iter(inputs.map(PathBuf::as_path)), &[Model::OPENING])?;

    let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {elapsed} {msg}").expect("the template is valid");
    let bar = ProgressBar::new(1000).with_style(style);
    let trained = houghforest::train_with(&dataset, &settings, |progress| {
        bar.set_message(progress.stage);
        bar.set_position((progress.done * 1000.0) as u64);
        ControlFlow::Continue(())
    });
    bar.finish_and_clear();
    let trained = trained.map_err(|error| match error {
        Error::Untrainable(_) => Error::file(&args.data.data, error),
        other => other,
    })?;
    trained.model.save(&args.output)?;
    note(format_args!("wrote {} in {:.0} s", args.output.display(), start.elapsed().as_secs_f32()));
    trained.warnings.iter().for_each(warn);
    if let Some(scores) = &trained.validation {
        print(format_args!("Validation, on images held out of a quicker training run:\n{scores}"))?;
    }
    Ok(ExitCode::SUCCESS)
}
