//! `inspect`: describe a model.

use std::path::PathBuf;
use std::process::ExitCode;

use houghforest::{Model, Result};

#[derive(clap::Args)]
pub struct Args {
    /// A model file, or the built-in `face` or `person`
    model: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let summary = Model::open(&args.model)?.summary();
    if args.json { super::print_json(&summary) } else { super::print(summary) }.map(|()| ExitCode::SUCCESS)
}
