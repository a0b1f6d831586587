//! `dataset`: what was read from a set of labels.

use std::path::PathBuf;
use std::process::ExitCode;

use houghforest::dataset::{Purpose, ReadOptions};
use houghforest::{Dataset, Result};

/// How many warnings are printed before the rest are only counted.
const WARNINGS_SHOWN: usize = 5;

/// The arguments of every command that reads labels.
#[derive(clap::Args)]
pub struct DataArgs {
    /// A label file, a folder or an export's zip
    #[arg(value_name = "DATA")]
    pub data: PathBuf,
    /// The folder of images, if they do not lie with the labels
    #[arg(long, value_name = "DIR")]
    pub images: Option<PathBuf>,
}

impl DataArgs {
    /// Reads the data and prints its first warnings.
    pub fn open(&self, purpose: Purpose) -> Result<Dataset> {
        let dataset = Dataset::open_with(&self.data, &ReadOptions { images: self.images.clone(), purpose })?;
        for warning in dataset.warnings.iter().take(WARNINGS_SHOWN) {
            eprintln!("warning: {warning}");
        }
        if dataset.warnings.len() > WARNINGS_SHOWN {
            let more = dataset.warnings.len() - WARNINGS_SHOWN;
            eprintln!("warning: {more} more, which `houghforest dataset --json` lists");
        }
        Ok(dataset)
    }
}

/// Show what is read from a set of labels
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    data: DataArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let dataset = args.data.open(Purpose::All)?;
    let boxes: usize = dataset.images.iter().map(|image| image.labels.len()).sum();
    println!("{} images, {boxes} boxes, {} classes", dataset.images.len(), dataset.classes.len());
    Ok(ExitCode::SUCCESS)
}
