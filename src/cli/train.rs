//! `train`: learn a model from boxed images.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use houghforest::dataset::Purpose;
use houghforest::{Dataset, Error, Model, Progress, Result, Settings, Template, Trained, files};
use indicatif::{ProgressBar, ProgressStyle};

use super::dataset::DataArgs;
use super::{note, print, warn};

const PAPERS: &str = "More data, for the papers' methods";

const NOT_WITH_TEMPLATES: [&str; 8] =
    ["data", "images", "partial", "background", "preset", "masks", "unlabelled", "video"];

const EXAMPLES: &str = "\
Examples:
  houghforest train labels.json -o parts.hf
  houghforest train crops/ -o cars.hf --background streets/
  houghforest train --template clip.png -o clips.hf
  houghforest train export.zip -o parts.hf --set effort=4";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A label file, a folder, an export's zip, or a folder of crops
    #[arg(value_name = "DATA", required_unless_present = "template")]
    data: Option<PathBuf>,
    /// The folder of images, if they do not lie with the labels
    #[arg(long, value_name = "DIR")]
    images: Option<PathBuf>,
    /// Instead of DATA: one tight picture a class, named after its file, to find at any angle. Alpha is its mask
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = NOT_WITH_TEMPLATES)]
    template: Vec<PathBuf>,
    /// Not every object has a box: look-alikes are not learned as background, and may be taken as further examples
    #[arg(long)]
    partial: bool,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// The same seed gives the same model [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// A folder of images that hold none of the objects
    #[arg(long, value_name = "DIR")]
    background: Vec<PathBuf>,
    /// Start from a paper's own method instead of the defaults
    #[arg(long, value_name = "NAME", value_parser = ["gall", "weighted"], ignore_case = true)]
    preset: Option<String>,
    /// A YAML or JSON file of settings
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Change one setting, after those of --config
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// A folder of object masks, each named as its image
    #[arg(long, value_name = "DIR", help_heading = PAPERS)]
    masks: Option<PathBuf>,
    /// A folder of images that nobody has labelled
    #[arg(long, value_name = "DIR", help_heading = PAPERS)]
    unlabelled: Vec<PathBuf>,
    /// A video of anything, whose patches splits should not part from one frame to the next
    #[arg(long, value_name = "FILE", help_heading = PAPERS)]
    video: Vec<PathBuf>,
}

impl Args {
    fn settings(&self) -> Result<Settings> {
        let mut settings = self.preset.as_deref().map_or(Ok(Settings::default()), Settings::preset)?;
        if let Some(path) = &self.config {
            settings.read(path)?;
        }
        settings.seed = self.seed.unwrap_or(settings.seed);
        self.set.iter().try_for_each(|pair| settings.apply(pair))?;
        if let Some(seed) = self.seed.filter(|&seed| seed != settings.seed) {
            return Err(Error::Invalid(format!("--seed {seed} and --set seed={} disagree", settings.seed)));
        }
        Ok(settings)
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let settings = args.settings()?;
    let Some(data) = &args.data else {
        let templates = args.template.iter().map(Template::open).collect::<Result<Vec<_>>>()?;
        let inputs = Vec::from_iter(args.config.iter().chain(&args.template));
        return learn(&args.template[0], &Dataset::default(), &inputs, &args.output, |listener| {
            houghforest::train_templates_with(&templates, &settings, listener)
        });
    };
    let mut dataset = DataArgs { data: data.clone(), images: args.images.clone() }.open(Purpose::Train)?;
    dataset.partial = args.partial;
    add_background(&mut dataset, &args.background)?;
    args.masks.iter().try_for_each(|folder| dataset.add_masks(folder))?;
    args.unlabelled.iter().try_for_each(|folder| dataset.add_unlabelled(folder))?;
    args.video.iter().try_for_each(|video| dataset.add_video(video))?;
    let inputs = Vec::from_iter(args.config.iter().chain(&args.video));
    learn(data, &dataset, &inputs, &args.output, |listener| houghforest::train_with(&dataset, &settings, listener))
}

/// Adds folders of background, and prints what was skipped in them.
pub fn add_background(dataset: &mut Dataset, folders: &[PathBuf]) -> Result<()> {
    let printed = dataset.warnings.len();
    for folder in folders {
        dataset.add_background(folder)?;
    }
    for warning in &dataset.warnings[printed..] {
        warn(warning);
    }
    Ok(())
}

/// Checks `output`, runs `work` under a progress bar, saves the model and reports. `data` names `dataset` in errors.
pub fn learn(
    data: &Path,
    dataset: &Dataset,
    other_inputs: &[&PathBuf],
    output: &Path,
    work: impl FnOnce(&(dyn Fn(Progress) -> ControlFlow<()> + Sync)) -> Result<Trained>,
) -> Result<ExitCode> {
    let start = Instant::now();
    let images = dataset.images.iter().map(|image| &image.path);
    let inputs = images.chain(&dataset.origin.files).chain(dataset.extras.files()).chain(other_inputs.iter().copied());
    files::check_result(output, &Vec::from_iter(inputs.map(PathBuf::as_path)), &[Model::OPENING])?;

    let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {elapsed} {msg}").expect("the template is valid");
    let bar = ProgressBar::new(1000).with_style(style);
    let trained = work(&|progress| {
        bar.set_message(progress.stage);
        bar.set_position((progress.done * 1000.0) as u64);
        ControlFlow::Continue(())
    });
    bar.finish_and_clear();
    let trained = trained.map_err(|error| match error {
        Error::Untrainable(_) => Error::file(data, error),
        other => other,
    })?;
    trained.model.save(output)?;
    trained.warnings.iter().for_each(warn);
    note(format_args!("wrote {} in {:.0} s", output.display(), start.elapsed().as_secs_f32()));
    if let Some(scores) = &trained.validation {
        print(format_args!("Validation, on images held out of a quicker training run:\n{scores}"))?;
    }
    trained.false_alarms.iter().try_for_each(print)?;
    trained.drift.iter().try_for_each(print)?;
    Ok(ExitCode::SUCCESS)
}
