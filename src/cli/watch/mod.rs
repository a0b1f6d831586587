//! `watch`: live detection. Capture, detection and output each have a thread.

mod search;
mod window;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use houghforest::video::{Capture, CaptureOptions, Counts, Source, VideoWriter};
use houghforest::{Error, PixelFormat, Result, files};

use super::counting::CountArgs;
use super::options::{DetectArgs, pixel_formats};
use super::signal::on_interrupt;
use super::{note, print, warn};
use search::{SearchedFrame, Searcher};
use window::Viewer;

/// The longest that keys and warnings wait for a frame.
const TICK: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
#[command(after_help = format!("Keys: {}", window::KEYS))]
pub struct Args {
    /// A camera's number or device, a stream's URL, a video file, or - for raw frames [default: the first camera]
    source: Option<PathBuf>,
    /// Open no window, and print a JSON line for each frame searched
    #[arg(long)]
    headless: bool,
    /// Record the frames searched, with their boxes, to an .mp4, .mov, .mkv or .webm file
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Let --save replace a file
    #[arg(long, requires = "save")]
    overwrite: bool,
    /// The size to ask of a camera [default: 640x480], or the size of raw frames
    #[arg(long, value_name = "WxH", value_parser = super::parse_size)]
    size: Option<(u32, u32)>,
    /// The frame rate to ask of a camera [default: 30], or at which to play raw frames
    #[arg(long)]
    fps: Option<f64>,
    /// The layout of raw frames [default: rgb24]
    #[arg(long, value_name = "FORMAT", value_parser = pixel_formats())]
    pixel_format: Option<PixelFormat>,
    /// Start a file again at its end
    #[arg(long = "loop")]
    looping: bool,
    /// Stop after searching this many frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    #[command(flatten)]
    count: CountArgs,
    #[command(flatten)]
    detect: DetectArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let source = args.source.as_ref().map(Source::from).unwrap_or_default();
    let mut writer = create_writer(&args, &source)?;
    let (model, options) = args.detect.load()?;
    let searcher = Searcher::new(&model, &options, &args.count)?;
    let Args { size, fps, pixel_format, looping, .. } = args;
    let capture = Arc::new(Capture::open_with(source.clone(), &CaptureOptions { size, fps, pixel_format, looping })?);
    let stoppable = Arc::downgrade(&capture);
    on_interrupt(move || drop(stoppable.upgrade().inspect(|capture| capture.stop())))?;

    let start = Instant::now();
    let searched = thread::scope(|scope| {
        // With no room in the channel, a frame is chosen only once the one before it has been taken.
        let (sender, results) = mpsc::sync_channel(0);
        let frames = &*capture;
        let searcher = &searcher;
        scope.spawn(move || {
            for result in searcher.follow(frames, args.frames.unwrap_or(u64::MAX)) {
                if sender.send(result).is_err() {
                    break;
                }
            }
        });
        let viewer = (!args.headless).then(|| Viewer::new(&source, &capture, searcher));
        let searched = present(results, &source, &capture, viewer, writer.as_mut());
        capture.stop();
        searched
    });
    // What was counted before a camera failed or the disk filled is still wanted.
    searcher.print_totals(&source);
    let searched = searched?;
    let rate = searched as f64 / start.elapsed().as_secs_f64();
    writer.map(VideoWriter::finish).transpose()?;
    let Counts { dropped, corrupt, reconnects, .. } = capture.counts();
    note(format_args!(
        "{source}: {searched} frames searched at {rate:.1} fps, {dropped} dropped, {corrupt} corrupt, \
        {reconnects} reconnections"
    ));
    Ok(ExitCode::SUCCESS)
}

fn create_writer(args: &Args, source: &Source) -> Result<Option<VideoWriter>> {
    let Some(path) = &args.save else { return Ok(None) };
    files::check_output(path, args.source.as_deref().as_slice())?;
    // A live recording cannot be made again.
    if !args.overwrite && files::holds_other_data(path, &[])? {
        return Err(Error::file(path, "already exists; choose another name, or replace it with --overwrite"));
    }
    let writer = VideoWriter::create(path)?;
    Ok(Some(if let Source::File(file) = source { writer.with_sound_of(file) } else { writer }))
}

/// Shows or prints each result, and records it, until there are no more or the window is closed. Returns how many.
fn present<'a>(
    results: Receiver<Result<SearchedFrame<'a>>>,
    source: &Source,
    capture: &Capture,
    mut viewer: Option<Viewer<'a>>,
    mut writer: Option<&mut VideoWriter>,
) -> Result<u64> {
    let mut searched = 0;
    loop {
        let received = results.recv_timeout(TICK);
        for warning in capture.take_warnings() {
            warn(warning);
        }
        match received {
            Ok(result) => {
                let result = result?;
                searched += 1;
                match &mut viewer {
                    Some(viewer) => viewer.show(result.clone())?,
                    None => print(result.record(source))?,
                }
                if let Some(writer) = &mut writer {
                    writer.write(&result.picture(), result.frame.time)?;
                }
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(searched),
        }
        if let Some(viewer) = &mut viewer
            && !viewer.update()?
        {
            return Ok(searched);
        }
    }
}
