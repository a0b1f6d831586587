//! Where frames go, in order: through the tracker, and into the records, pictures and crops.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use houghforest::export::{Crops, Format, Writer};
use houghforest::{Error, Result};
use indicatif::ProgressBar;

use super::frames::{Detected, Finished, Found, Recipe};
use super::pictures::Pictures;
use crate::cli::counting::Counter;
use crate::cli::signal::{INTERRUPTED, is_interrupted};
use crate::cli::{print_bytes, report, warn};

/// In fewer frames no track is confirmed.
const LEAST_FRAMES: u64 = 3;

pub struct Outputs {
    pub format: Format,
    pub writer: Writer,
    pub pictures: Option<Pictures>,
    pub crops: Option<Crops>,
}

/// The frames that one tracker follows: a video, a stack, or the images of one folder.
struct Sequence<'a> {
    path: PathBuf,
    counter: Counter<'a>,
    frames: u64,
}

pub struct Sink<'a> {
    recipe: &'a Recipe<'a>,
    outputs: Outputs,
    /// The frames a second that images are taken to have.
    fps: f64,
    sequence: Option<Sequence<'a>>,
    bar: ProgressBar,
    failed: bool,
    wrote: bool,
}

impl<'a> Sink<'a> {
    pub fn new(recipe: &'a Recipe<'a>, outputs: Outputs, fps: f64, bar: ProgressBar) -> Self {
        Self { recipe, outputs, fps, sequence: None, bar, failed: false, wrote: false }
    }

    /// Fails only if an output that all sources share does. Any other error is reported, and the run goes on.
    pub fn accept(&mut self, found: Result<Found>) -> Result<()> {
        let finished = match found {
            Ok(Found::ToTrack(frame)) => {
                self.join_sequence(&frame)?;
                self.track(frame)
            }
            Ok(Found::Untracked(finished)) => {
                self.end_sequence()?;
                Ok(finished)
            }
            Err(error) => Err(error),
        };
        // A bar with a length counts sources, of which a stack is one.
        let is_later_page = finished.as_ref().is_ok_and(|it| it.record.frame > 0) && self.bar.length().is_some();
        self.bar.inc(u64::from(!is_later_page));
        self.tolerate(finished).map_or(Ok(()), |finished| self.write(finished))
    }

    /// Completes the outputs and prints the totals, however the run ended.
    pub fn finish(mut self, outcome: Result<()>) -> Result<ExitCode> {
        self.bar.finish_and_clear();
        self.finish_video();
        let ended = self.end_sequence();
        outcome.and(ended)?;
        if is_interrupted() {
            return Ok(INTERRUPTED.into());
        }
        // If every source failed, an earlier result is worth more than an empty one.
        if self.wrote || !self.failed {
            self.outputs.crops.as_mut().map(Crops::flush).transpose()?;
            print_bytes(&self.outputs.writer.finish()?)?;
        }
        Ok(if self.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    /// Starts a new sequence, unless `frame` continues the present one.
    fn join_sequence(&mut self, frame: &Detected) -> Result<()> {
        let folder = frame.source.path.parent().filter(|folder| !folder.is_empty()).unwrap_or(Path::new("."));
        let path = if frame.is_lone { folder } else { &frame.source.path };
        if self.sequence.as_ref().is_some_and(|it| it.path == path) && (frame.is_lone || frame.index > 0) {
            return Ok(());
        }
        if self.sequence.is_some() && self.outputs.format == Format::Mot {
            return Err(Error::file(
                path,
                "the mot format holds one video or one folder of frames; run this one apart",
            ));
        }
        self.end_sequence()?;
        self.sequence =
            Some(Sequence { path: path.into(), counter: self.recipe.counter.clone().tracking(), frames: 0 });
        Ok(())
    }

    fn track(&mut self, frame: Detected) -> Result<Finished> {
        let sequence = self.sequence.as_mut().expect("the frame has joined one");
        let seconds = frame.time.unwrap_or(sequence.frames as f64 / self.fps);
        sequence.frames += 1;
        self.recipe.finish(frame, &mut sequence.counter, seconds)
    }

    fn end_sequence(&mut self) -> Result<()> {
        let Some(Sequence { path, counter, frames }) = self.sequence.take() else { return Ok(()) };
        if frames < LEAST_FRAMES && !is_interrupted() {
            let cause =
                format!("tracking needs a video or at least {LEAST_FRAMES} images of one folder, and got {frames}");
            self.tolerate::<()>(Err(Error::file(path, cause)));
        } else {
            self.bar.suspend(|| counter.print_totals(path.display()));
        }
        self.outputs.crops.as_mut().map_or(Ok(()), Crops::flush)
    }

    fn write(&mut self, Finished { source, record, ended, drawn, plain }: Finished) -> Result<()> {
        if record.frame == 0 {
            self.finish_video();
        }
        if !std::mem::replace(&mut self.wrote, true) {
            for warning in self.recipe.counter.misplaced((record.width, record.height)) {
                self.bar.suspend(|| warn(warning));
            }
        }
        // Pictures come first, so that whoever reads the record can open them.
        if let (Some(pictures), Some(drawn)) = (&mut self.outputs.pictures, drawn) {
            let saved = pictures.save(&source, &record, drawn);
            self.tolerate(saved);
        }
        if let Some(crops) = &mut self.outputs.crops {
            if let Some(plain) = plain {
                crops.cut(&record, &plain, &source.path, &source.name)?;
            }
            for id in ended {
                crops.end_track(id)?;
            }
        }
        let written = self.outputs.writer.write(&record, &source.path, &source.name);
        let is_shared = !self.outputs.format.is_folder();
        let bytes = if is_shared { written? } else { self.tolerate(written).unwrap_or_default() };
        print_bytes(&bytes)
    }

    fn finish_video(&mut self) {
        let finished = self.outputs.pictures.as_mut().map_or(Ok(()), Pictures::finish_video);
        self.tolerate(finished);
    }

    fn tolerate<T>(&mut self, outcome: Result<T>) -> Option<T> {
        self.failed |= outcome.is_err();
        outcome.inspect_err(|error| self.bar.suspend(|| report(error))).ok()
    }
}
