//! `label`: box objects in the browser, while a model learns from them.

use std::path::PathBuf;
use std::process::ExitCode;

use houghforest::Result;
use houghforest::label::{Options, Server, Session};
use houghforest::video::is_video;

use super::{note, print, report, signal, warn};

/// How many warnings are printed. The page lists them all.
const WARNINGS_SHOWN: usize = 5;

const EXAMPLES: &str = "\
Examples:
  houghforest label photos/
  houghforest label clip.mp4 -m person -o people.json
  houghforest label photos/ --port 8000 --no-open     Then, from another computer: ssh -L 8000:127.0.0.1:8000 HOST";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A folder of images, an image, a video, or labels in any format that `train` reads
    source: PathBuf,
    /// The COCO file to save in, and to go on from [default: labels.json in the folder, or NAME.labels.json beside]
    #[arg(short, long, value_name = "LABELS")]
    output: Option<PathBuf>,
    /// A model to start from: a file, or the built-in `face` or `person`
    #[arg(short, long)]
    model: Option<PathBuf>,
    /// The port to listen on, at 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    if is_video(&args.source) {
        note(format_args!("{} is labelled by its most different frames", args.source.display()));
    }
    let session = Session::open(&args.source, &Options { output: args.output, model: args.model })?;
    let server = Server::bind(session.clone(), args.port.unwrap_or(0))?;
    let closing = session.clone();
    // Under `nohup` this fails, and nothing is lost by that.
    let _ = signal::on_interrupt(move || {
        report(&closing.exit_if_saved());
        note("the latest changes are not saved; put that right, or press Ctrl-C again to lose them");
    });
    print(server.address())?;
    session.warnings().iter().take(WARNINGS_SHOWN).for_each(warn);
    note(format_args!("every change is saved in {}; stop with Ctrl-C", session.labels_path().display()));
    if !args.no_open
        && let Err(error) = server.open_browser()
    {
        warn(format_args!("{error}; open the address above"));
    }
    server.run().map(|()| ExitCode::SUCCESS)
}
