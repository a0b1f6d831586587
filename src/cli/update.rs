//! `update`: teach a model new examples.

use std::path::PathBuf;
use std::process::ExitCode;

use houghforest::dataset::Purpose;
use houghforest::{Dataset, Model, Result};

use super::dataset::DataArgs;

const EXAMPLES: &str = "\
Examples:
  houghforest update parts.hf corrections.json -o parts2.hf
  houghforest update face --background false-alarms/ -o face2.hf";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A model file, or the built-in `face` or `person`
    model: PathBuf,
    /// A label file, a folder or an export's zip. Every object in its images must have its box
    #[arg(value_name = "DATA", required_unless_present = "background")]
    data: Option<PathBuf>,
    /// The folder of images, if they do not lie with the labels
    #[arg(long, value_name = "DIR", requires = "data")]
    images: Option<PathBuf>,
    /// A folder of images that hold none of the objects, such as those with false alarms
    #[arg(long, value_name = "DIR")]
    background: Vec<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let model = Model::open(&args.model)?;
    let open = |data| DataArgs { data, images: args.images.clone() }.open(Purpose::Train);
    let mut dataset = args.data.clone().map_or(Ok(Dataset::default()), open)?;
    super::train::add_background(&mut dataset, &args.background)?;
    let data = args.data.iter().chain(&args.background).next().expect("one of them is required");
    super::train::learn(data, &dataset, &[&args.model], &args.output, |listener| {
        houghforest::update_with(&model, &dataset, listener)
    })
}
