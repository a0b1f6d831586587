//! What the page is told of a session. `page/types.js` has the same types.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::learn::{FIRST_BOXES, Report};
use super::project::{Image, Shape};
use super::session::{Session, State};

/// How many images the page is offered to go on with. It passes over those that the user has skipped.
const OFFERED: usize = 32;

/// What never changes.
#[derive(Serialize)]
pub struct Overview<'a> {
    /// Each image's path from the folder that holds them all.
    names: Vec<String>,
    labels: String,
    model: String,
    /// For a shell: it runs the full model.
    command: String,
    first_boxes: usize,
    warnings: &'a [String],
}

impl<'a> Overview<'a> {
    pub fn of(session: &'a Session) -> Self {
        let state = session.state();
        let paths = || state.project.images.iter().map(|image| image.path.as_path());
        let mut folders = state.project.images[0].path.ancestors().skip(1);
        let root = folders.find(|folder| paths().all(|path| path.starts_with(folder))).unwrap_or(Path::new(""));
        let is_labels = session.source().is_file()
            && !crate::video::is_video(session.source())
            && !crate::images::is_image(session.source());
        let sample = if is_labels { root } else { session.source() };
        Self {
            names: paths().map(|path| path.strip_prefix(root).unwrap_or(path).display().to_string()).collect(),
            labels: state.store.path().display().to_string(),
            model: session.model_path().display().to_string(),
            command: format!("houghforest detect -m {} {}", argument(session.model_path()), argument(sample)),
            first_boxes: FIRST_BOXES,
            warnings: session.warnings(),
        }
    }
}

/// A path as one word of a shell's command, which the command cannot take for a flag.
fn argument(path: &Path) -> String {
    let is_like_a_flag = path.as_os_str().as_encoded_bytes().starts_with(b"-");
    let path = if is_like_a_flag { Path::new(".").join(path) } else { PathBuf::from(path) };
    shlex::try_quote(&path.to_string_lossy()).expect("a path has no NUL").into_owned()
}

#[derive(Serialize)]
pub struct Status<'a> {
    version: u64,
    /// Of the labels.
    revision: u64,
    /// Of the model, or 0 if there is none.
    generation: u64,
    classes: Vec<ClassStatus<'a>>,
    /// Those that changed after the revision that the page has.
    images: Vec<ImageStatus>,
    least_sure: Vec<usize>,
    learning: &'a Report,
    save_error: Option<&'a str>,
}

#[derive(Serialize)]
struct ClassStatus<'a> {
    key: usize,
    name: &'a str,
    boxes: usize,
}

#[derive(Serialize)]
struct ImageStatus {
    index: usize,
    revision: u64,
    turn: usize,
    started: bool,
    finished: bool,
    boxes: usize,
    corrections: Option<usize>,
}

impl<'a> Status<'a> {
    /// For a page that has the labels as of the revision `since`, or has none.
    pub fn of(state: &'a State, since: Option<u64>) -> Self {
        let project = &state.project;
        let mut boxes = HashMap::<usize, usize>::new();
        for shape in project.images.iter().flat_map(Image::objects) {
            *boxes.entry(shape.class).or_default() += 1;
        }
        let classes = project.classes.iter().map(|(key, class)| ClassStatus {
            key,
            name: &class.name,
            boxes: boxes.get(&key).copied().unwrap_or(0),
        });
        let changed = project.images.iter().enumerate().filter(|(_, own)| own.turn > 0 && Some(own.revision) > since);
        let images = changed.map(|(index, image)| ImageStatus {
            index,
            revision: image.revision,
            turn: image.turn,
            started: image.is_started(),
            finished: image.finished,
            boxes: image.objects().count(),
            corrections: image.corrections(),
        });
        Self {
            version: state.version,
            revision: project.revision,
            generation: state.learner.proposer.as_ref().map_or(0, |proposer| proposer.generation),
            classes: classes.collect(),
            images: images.collect(),
            least_sure: state.learner.least_sure(project).into_iter().take(OFFERED).collect(),
            learning: &state.learner.report,
            save_error: state.save_error.as_deref(),
        }
    }
}

#[derive(Serialize)]
pub struct ImageLabels<'a> {
    revision: u64,
    finished: bool,
    shapes: &'a [Shape],
}

impl<'a> ImageLabels<'a> {
    pub fn of(image: &'a Image) -> Self {
        Self { revision: image.revision, finished: image.finished, shapes: &image.shapes }
    }
}
