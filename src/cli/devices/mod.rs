//! `devices`: the adapters and cameras of this machine.

mod check;

use std::process::ExitCode;

use houghforest::{Result, video};

use super::print;

const EXAMPLES: &str = "\
Examples:
  houghforest devices
  houghforest devices --check
  houghforest devices --check --adapter 0 --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Run the built-in models on the CPU and each adapter, time them, and exit 1 if any finds other boxes
    #[arg(long)]
    check: bool,
    /// Check only this adapter beside the CPU: its number, or part of its name
    #[arg(long, value_name = "NAME", requires = "check")]
    adapter: Option<String>,
    /// Print the check as JSON
    #[arg(long, requires = "check")]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    if args.check {
        return check::run(args.adapter.as_deref(), args.json);
    }
    adapters()?;
    let cameras = video::cameras();
    print(if cameras.is_empty() { "\ncameras: none" } else { "\ncameras:" })?;
    for camera in cameras.iter() {
        print(format_args!("  {camera}"))?;
    }
    Ok(ExitCode::SUCCESS)
}

#[cfg(feature = "gpu")]
fn adapters() -> Result<()> {
    let adapters = houghforest::adapters();
    print(if adapters.is_empty() { "adapters: none" } else { "adapters:" })?;
    for (number, adapter) in adapters.iter().enumerate() {
        print(format_args!("  {number}  {adapter}"))?;
    }
    print(match adapters.iter().position(|adapter| !adapter.software) {
        Some(number) => format!(
            "auto: the CPU at first, since a GPU is slow to start; after a second of work, adapter {number} if it proves faster"
        ),
        None if adapters.is_empty() => "auto: the CPU, since there is no adapter".into(),
        None => "auto: the CPU, since its own code is faster than a software adapter".into(),
    })
}

#[cfg(not(feature = "gpu"))]
fn adapters() -> Result<()> {
    print("auto: the CPU, since this build lacks the `gpu` feature")
}
