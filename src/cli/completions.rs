//! `completions`: a shell's completion script.

use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;
use houghforest::Result;

const EXAMPLES: &str = "\
Examples:
  houghforest completions bash > ~/.local/share/bash-completion/completions/houghforest
  houghforest completions fish > ~/.config/fish/completions/houghforest.fish";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell to write for
    shell: Shell,
}

pub fn run(args: Args) -> Result<ExitCode> {
    // clap_complete panics on a failed write, so it gets a buffer instead of standard output.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Cli::command(), "houghforest", &mut script);
    super::print(String::from_utf8_lossy(&script).trim_end())?;
    Ok(ExitCode::SUCCESS)
}
