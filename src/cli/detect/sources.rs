//! From the `SOURCE` arguments to frames, each with a name for its results.

use std::collections::HashSet;
use std::io::{self, BufRead, BufReader};
use std::iter;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytes;
use houghforest::export::Crops;
use houghforest::video::{self, FileFrame, is_video};
use houghforest::{Error, Picture, Result, files, images};

use super::pictures::is_drawn;

const STDIN: &str = "-";

type Stream<'a, T> = Box<dyn Iterator<Item = Result<T>> + Send + 'a>;

/// An image or video file.
pub struct Source {
    /// Where it is, as the user gave it.
    pub path: PathBuf,
    /// The relative path that its results are named after.
    pub name: PathBuf,
}

/// A frame to detect in.
pub struct Job {
    pub source: Arc<Source>,
    /// A lone image has none: it is left for a worker to decode.
    pub picture: Option<Picture>,
    /// Its place in its video or stack.
    pub index: u64,
    pub time: Option<f64>,
}

/// How folders are listed.
#[derive(Clone, Copy)]
pub struct Listing<'a> {
    /// The folders of pictures and of crops. What an earlier run put there is no source.
    pub save: Option<&'a Path>,
    pub crops: Option<&'a Path>,
    /// Whether a folder's images are frames, so that `9.png` must come before `10.png`.
    pub as_frames: bool,
}

impl Listing<'_> {
    fn is_result(&self, path: &Path) -> bool {
        let is_in = |folder: &Path| {
            folder
                .canonicalize()
                .is_ok_and(|folder| files::real_folder(path).is_ok_and(|real| real.starts_with(folder)))
        };
        (is_drawn(path) && self.save.is_some_and(is_in)) || (Crops::is_crop(path) && self.crops.is_some_and(is_in))
    }
}

/// The arguments with their folders listed. Paths on standard input are read only as they are needed.
pub struct Sources<'a> {
    listed: Vec<Result<Source>>,
    listing: Listing<'a>,
}

impl<'a> Sources<'a> {
    /// Results are named as their sources are in each argument, or by longer paths if two would then be alike.
    pub fn new(arguments: &[PathBuf], listing: Listing<'a>) -> Self {
        let mut listed: Vec<_> = arguments.iter().flat_map(|argument| list(argument, listing)).collect();
        let mut names = HashSet::new();
        if !listed.iter().flatten().all(|source| names.insert(source.name.clone())) {
            let mut folders = listed.iter().flatten().filter_map(|source| files::real_folder(&source.path).ok());
            let mut shared = folders.next().unwrap_or_default();
            folders.for_each(|folder| while !folder.starts_with(&shared) && shared.pop() {});
            listed.iter_mut().flatten().for_each(|source| source.name = name_below(&shared, &source.path));
        }
        Self { listed, listing }
    }

    /// The files known so far.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.listed.iter().flatten().map(|source| source.path.as_path())
    }

    /// The number of sources, unless there are videos among them or more to come.
    pub fn frames(&self) -> Option<usize> {
        self.paths().all(|path| path != STDIN && !is_video(path)).then_some(self.listed.len())
    }

    /// Every frame in order, with an error in the place of whatever cannot be opened.
    pub fn jobs(self) -> impl Iterator<Item = Result<Job>> + Send {
        let sources = self.listed.into_iter().flat_map(move |source| match source {
            Ok(source) if source.path == Path::new(STDIN) => from_stdin(self.listing),
            other => Box::new(iter::once(other)),
        });
        sources.flat_map(|source| source.and_then(frames).unwrap_or_else(|error| Box::new(iter::once(Err(error)))))
    }
}

/// The file itself, or the images of a folder.
fn list(argument: &Path, listing: Listing) -> Vec<Result<Source>> {
    if argument == STDIN || !argument.is_dir() {
        return vec![Ok(Source { path: argument.into(), name: argument.file_name().unwrap_or_default().into() })];
    }
    let source = |path: PathBuf| Ok(Source { name: path.strip_prefix(argument).unwrap_or(&path).into(), path });
    match images::list(argument) {
        Ok(paths) if paths.is_empty() => vec![Err(Error::file(argument, "holds no images; give a video by its name"))],
        Ok(mut paths) => {
            if listing.as_frames {
                video::sort_as_frames(&mut paths);
            }
            paths.into_iter().filter(|path| !listing.is_result(path)).map(source).collect()
        }
        Err(error) => vec![Err(error)],
    }
}

/// A path a line. Later ones are unknown, so each is named by its whole path from the working folder.
fn from_stdin(listing: Listing<'_>) -> Stream<'_, Source> {
    let here = Path::new(".").canonicalize().unwrap_or_default();
    if io::stdin().lock().fill_buf().is_ok_and(is_binary) {
        let cause = "`-` takes a path on each line, and this is not text; give an image or a video by its name, \
            or pipe raw frames to `houghforest watch -`";
        return Box::new(iter::once(Err(Error::file("standard input", cause))));
    }
    let mut broken = false;
    let lines = BufReader::new(DecodeReaderBytes::new(io::stdin())).lines().take_while(move |line| {
        // A line that is not UTF-8 is one bad source; any other error would only repeat.
        !std::mem::replace(&mut broken, line.as_ref().is_err_and(|error| error.kind() != io::ErrorKind::InvalidData))
    });
    let sources = lines.zip(1..).flat_map(move |(line, number)| match line {
        Ok(line) if line.trim().is_empty() => Vec::new(),
        Ok(line) => list(Path::new(&line), listing),
        Err(error) => vec![Err(Error::io(format!("standard input, line {number}"), error))],
    });
    Box::new(
        sources.map(move |source| source.map(|Source { path, .. }| Source { name: name_below(&here, &path), path })),
    )
}

/// Whether this is the start of a picture or other data. A PNM picture or a Y4M video may start with plain text.
fn is_binary(start: &[u8]) -> bool {
    let first_line = start.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let is_pnm = matches!(first_line, [b'P', b'1'..=b'7'] | [b'P', b'1'..=b'7', b' ', b'0'..=b'9', .., b'5']);
    let has_control = start.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    let is_utf_16 = start.starts_with(b"\xFF\xFE") || start.starts_with(b"\xFE\xFF");
    (has_control && !is_utf_16) || is_pnm || start.starts_with(b"YUV4MPEG2 ")
}

/// The path from `folder` down to `path`, or its absolute path if it lies elsewhere.
fn name_below(folder: &Path, path: &Path) -> PathBuf {
    let parent = files::real_folder(path).unwrap_or_default();
    parent.strip_prefix(folder).unwrap_or(&parent).join(path.file_name().unwrap_or_default())
}

fn frames(source: Source) -> Result<Stream<'static, Job>> {
    let frames = video::frames(&source.path)?;
    let source = Arc::new(source);
    Ok(Box::new(frames.map(move |frame| {
        let FileFrame { picture, index, time } = frame?;
        Ok(Job { source: source.clone(), picture, index, time })
    })))
}
