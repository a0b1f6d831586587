//! Arguments and printing, a file a command.

mod bench;
mod completions;
mod counting;
mod dataset;
mod detect;
mod devices;
mod eval;
mod explain;
mod inspect;
#[cfg(feature = "label")]
mod label;
mod options;
mod signal;
mod train;
mod update;
mod watch;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use houghforest::render::printable;
use houghforest::{Error, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// What errors call standard output.
const STDOUT: &str = "standard output";

const EXAMPLES: &str = "\
Examples:
  houghforest detect photo.jpg --save out         Find faces and draw them
  houghforest label photos/                       Teach it your own objects in the browser
  houghforest train labels.json -o parts.hf       Learn them from labels that you have
  houghforest eval -m parts.hf test.json          Score the model
  houghforest watch -m parts.hf                   Run it on the camera";

#[derive(Parser)]
#[command(name = "houghforest", version, about, after_help = EXAMPLES, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Box objects in the browser, while a detector learns from you and proposes the rest
    #[cfg(feature = "label")]
    Label(label::Args),
    /// Learn a detector from boxed images
    Train(train::Args),
    /// Teach a model new examples or false alarms, without its old images
    Update(update::Args),
    /// Find objects in images, folders and videos
    Detect(detect::Args),
    /// Find objects live in a camera, stream or file
    Watch(watch::Args),
    /// Score a model against boxed images
    Eval(eval::Args),
    /// Time detection, from a decoded frame to final boxes
    Bench(bench::Args),
    /// Show what is read from a set of labels, or export it as COCO JSON
    Dataset(dataset::Args),
    /// Show why each box in an image was found
    Explain(explain::Args),
    /// Describe a model
    Inspect(inspect::Args),
    /// List the graphics adapters and cameras, or check that each adapter finds what the CPU does
    Devices(devices::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

/// Runs this process's command line. Call it before any thread starts.
pub fn main() -> ExitCode {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // Without it, Mesa prints an error of its own as it looks for a display that is not needed.
        // SAFETY: no other thread has started.
        unsafe { std::env::set_var("XDG_RUNTIME_DIR", "/run") };
    }
    run(std::env::args_os().collect())
}

/// Runs a command line. It gives 0 on success or a closed pipe, 1 on an error and 130 if Ctrl-C cut `detect` short.
/// Wrong usage exits with 2.
pub fn run(arguments: Vec<OsString>) -> ExitCode {
    let outcome = match Cli::parse_from(arguments).command {
        #[cfg(feature = "label")]
        Command::Label(args) => label::run(args),
        Command::Train(args) => train::run(args),
        Command::Update(args) => update::run(args),
        Command::Detect(args) => detect::run(args),
        Command::Watch(args) => watch::run(args),
        Command::Eval(args) => eval::run(args),
        Command::Bench(args) => bench::run(args),
        Command::Dataset(args) => dataset::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Inspect(args) => inspect::run(args),
        Command::Devices(args) => devices::run(args),
        Command::Completions(args) => completions::run(args),
    };
    match outcome {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            report(&error);
            ExitCode::FAILURE
        }
    }
}

/// Reads a size such as `640x480`.
fn parse_size(text: &str) -> Result<(u32, u32), &'static str> {
    let size = text.split_once(['x', 'X']).and_then(|(width, height)| width.parse().ok().zip(height.parse().ok()));
    let allowed = |&(width, height): &(u32, u32)| [width, height].iter().all(|side| (1..=16384).contains(side));
    size.filter(allowed).ok_or("expected a width and a height from 1 to 16384, such as 640x480")
}

fn is_closed_pipe(error: &Error) -> bool {
    matches!(error, Error::Io { path, source } if source.kind() == io::ErrorKind::BrokenPipe
        && [STDOUT, "/dev/stdout"].map(Path::new).contains(&path.as_path()))
}

/// Writes a line to standard output. Pass its error up: [`main`] turns a closed pipe into exit code 0.
pub fn print(text: impl Display) -> Result<()> {
    print_bytes(format!("{text}\n").as_bytes())
}

/// Whole lines go out at once, or not at all.
fn print_bytes(lines: &[u8]) -> Result<()> {
    houghforest::files::print_whole(lines).map_err(|source| Error::io(STDOUT, source))
}

/// A bar that counts frames on standard error, out of `total` if that is known. It shows only on a terminal.
pub fn progress(total: Option<usize>) -> ProgressBar {
    let template = if total.is_some() { "{bar:40} {pos}/{len}, {eta} left" } else { "{pos} frames in {elapsed}" };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = total.map_or_else(ProgressBar::no_length, |total| ProgressBar::new(total as u64));
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Writes `value` to standard output as indented JSON.
pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value).map_err(|cause| Error::file(STDOUT, cause))?)
}

/// Writes one line to standard error, whatever characters `text` holds.
pub fn note(text: impl Display) {
    // If standard error is closed there is nowhere left to say so.
    let _ = io::stderr().write_all(format!("{}\n", printable(&text.to_string())).as_bytes());
}

/// Writes a warning to standard error.
pub fn warn(text: impl Display) {
    note(format_args!("warning: {text}"));
}

/// Writes an error to standard error.
pub fn report(error: &Error) {
    note(format_args!("error: {error}"));
}
