//! What the page's requests and the learning thread share.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use image::RgbImage;

use super::Options;
use super::learn::{Activity, Learner, Proposal, Proposer};
use super::project::{Change, Project};
use super::source::Source;
use super::store::Store;
use crate::{Error, Model, Result, images};

/// The class that boxes get until the user names one.
const FIRST_CLASS: &str = "object";

/// A source's labels, and the model that learns from them. Clones share both.
#[derive(Clone)]
pub struct Session(Arc<Shared>);

struct Shared {
    source: PathBuf,
    model_path: PathBuf,
    warnings: Vec<String>,
    state: Mutex<State>,
    /// Wakes the learning thread.
    news: Condvar,
}

pub(super) struct State {
    pub project: Project,
    pub learner: Learner,
    pub store: Store,
    /// Why the file lacks the latest changes, if it does.
    pub save_error: Option<String>,
    /// Rises with anything that the page shows.
    pub version: u64,
    /// The page asks for it again after each edit, and the threshold learns from it once its image is finished.
    latest_search: Option<Search>,
}

struct Search {
    image: usize,
    generation: u64,
    proposals: Vec<Proposal>,
}

impl State {
    pub fn save(&mut self) {
        self.save_error = self.store.save(&self.project.dataset()).err().map(|error| error.to_string());
        self.version += 1;
    }
}

impl Session {
    /// Opens a folder of images, an image, a video, or labels in any format that [`Dataset`](crate::Dataset) reads.
    /// It goes on from the labels of an earlier session. Those of other programs are read and never written.
    pub fn open(source: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let source = source.as_ref();
        let model = options.model.as_ref().map(Model::open).transpose()?;
        let Source { files, mut dataset, store } = Source::open(source, options.output.as_deref())?;
        let warnings = std::mem::take(&mut dataset.warnings);
        let mut project = Project::new(files, dataset);
        let classes = &mut project.classes;
        let mut learner = Learner::default();
        if let Some(model) = model {
            let key_of = |name: &String| classes.find(name).or_else(|| classes.add(name).ok());
            let keys = model.classes().iter().map(key_of).collect();
            learner = Learner::starting_from(Proposer { model, keys, generation: 1 });
        }
        if classes.iter().next().is_none() {
            classes.add(FIRST_CLASS)?;
        }
        let model_path = free_model_path(store.path());
        let state = State { project, learner, store, save_error: None, version: 1, latest_search: None }.into();
        Ok(Self(Arc::new(Shared { source: source.to_owned(), model_path, warnings, state, news: Condvar::new() })))
    }

    /// What was skipped or changed while reading.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// The file that the labels are saved in.
    pub fn labels_path(&self) -> PathBuf {
        self.state().store.path().to_owned()
    }

    /// The file that the full model will be saved in. It lies beside the labels, and replaces no earlier one.
    pub fn model_path(&self) -> &Path {
        &self.0.model_path
    }

    /// Ends the process between two saves. If the labels cannot be saved, it returns the cause instead.
    pub fn exit_if_saved(&self) -> Error {
        let mut state = self.state();
        if state.save_error.is_some() {
            state.save();
        }
        Error::Invalid(state.save_error.clone().unwrap_or_else(|| std::process::exit(0)))
    }

    pub(super) fn source(&self) -> &Path {
        &self.0.source
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The state, for a change that pages should hear of.
    pub(super) fn change(&self) -> MutexGuard<'_, State> {
        let mut state = self.state();
        state.version += 1;
        state
    }

    /// Lets go of the state until there is news for the learner, or for so long.
    pub(super) fn wait<'a>(&self, state: MutexGuard<'a, State>, most: Duration) -> MutexGuard<'a, State> {
        self.0.news.wait_timeout(state, most).unwrap_or_else(PoisonError::into_inner).0
    }

    fn wake_learner(&self, state: &mut State) {
        if matches!(state.learner.report.activity, Activity::Idle | Activity::Validating) {
            state.learner.report.activity = Activity::Waking;
        }
        self.0.news.notify_one();
    }

    /// Makes and saves the changes, and returns those that undo them. They stand even if the save fails.
    pub(super) fn edit(&self, changes: Vec<Change>) -> Result<Vec<Change>> {
        let mut state = self.change();
        let finished = changes.iter().find_map(Change::finishes);
        let undo = state.project.edit(changes)?;
        if let Some(search) = state.latest_search.take_if(|search| Some(search.image) == finished) {
            let State { learner, project, .. } = &mut *state;
            learner.threshold.learn(&search.proposals, &project.images[search.image].shapes);
        }
        state.save();
        self.wake_learner(&mut state);
        Ok(undo)
    }

    pub(super) fn ask_for_model(&self) {
        let mut state = self.change();
        state.learner.wants_model = state.learner.report.activity != Activity::Training;
        self.wake_learner(&mut state);
    }

    /// An image's pixels, exactly as training reads them.
    pub(super) fn pixels(&self, index: usize) -> Result<RgbImage> {
        let (path, size) = self.state().project.image(index).map(|image| (image.path.clone(), image.size))?;
        let pixels = images::load(&path)?;
        match size.filter(|&size| size != pixels.dimensions()) {
            Some((width, height)) => Err(Error::file(path, format!("was {width}x{height} when it was labelled"))),
            None => Ok(pixels),
        }
    }

    /// What the latest model finds in an unfinished image, less what its shapes have settled.
    pub(super) fn proposals(&self, index: usize) -> Result<Vec<Proposal>> {
        let mut state = self.state();
        let image = state.project.image(index)?;
        let Some(proposer) = state.learner.proposer.clone().filter(|_| !image.finished) else { return Ok(Vec::new()) };
        let generation = proposer.generation;
        let known = state.latest_search.as_ref().filter(|last| (last.image, last.generation) == (index, generation));
        let proposals = match known {
            Some(search) => search.proposals.clone(),
            None => {
                let path = image.path.clone();
                drop(state);
                let proposals = proposer.propose(&path)?;
                state = self.state();
                state.latest_search = Some(Search { image: index, generation, proposals: proposals.clone() });
                proposals
            }
        };
        let mut proposals = state.learner.threshold.apply(proposals);
        let Project { classes, images, .. } = &state.project;
        proposals.retain(|proposal| {
            let is_settled = images[index].shapes.iter().any(|shape| shape.settles(&proposal.shape));
            !is_settled && classes.name(proposal.shape.class).is_some()
        });
        Ok(proposals)
    }
}

/// `labels.hf` for `labels.json`, or else `labels-2.hf` and so on.
fn free_model_path(labels: &Path) -> PathBuf {
    let stem = crate::dataset::text::stem(labels);
    let numbered = (2..).map(|number| format!("{stem}-{number}.hf"));
    let mut paths = [format!("{stem}.hf")].into_iter().chain(numbered).map(|name| labels.with_file_name(name));
    paths.find(|path| !path.exists() && path != labels).expect("the numbers do not end")
}
