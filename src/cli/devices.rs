//! `devices`: the adapters and cameras of this machine.

use std::process::ExitCode;

use houghforest::{Result, video};

use super::print;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitCode> {
    adapters()?;
    let cameras = video::cameras();
    print(if cameras.is_empty() { "\ncameras: none" } else { "\ncameras:" })?;
    cameras.iter().try_for_each(|camera| print(format_args!("  {camera}")))?;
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
