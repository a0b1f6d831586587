//! The thread that learns while a person labels. It holds the session's lock only between its jobs.

mod fit;
mod news;
mod proposer;

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rayon::ThreadPool;
use serde::Serialize;

use self::news::Examples;
pub use self::news::FIRST_BOXES;
pub use self::proposer::{Proposal, Proposer};
use super::project::Project;
use super::session::Session;
use crate::eval::Scores;
use crate::{Dataset, Error, Model, Progress, Result, Trained, files};

/// The images that each model searches for the one that it is least sure of. Older models speak for the others.
const SURVEYED: usize = 16;
/// A prime step through the images, so that a survey is spread over them. Neighbours often show the same scene.
const SURVEY_STEP: usize = 7919;
/// How often the thread wakes with nothing to learn, to try a failed save again.
const SAVE_RETRY: Duration = Duration::from_secs(1);

/// What the thread is doing.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    /// It has yet to look at the latest labels.
    #[default]
    Waking,
    Drafting,
    /// The full model.
    Training,
    Surveying,
    Idle,
}

/// What the page is told of learning.
#[derive(Default, Serialize)]
pub struct Report {
    pub activity: Activity,
    /// The share of a draft or of training that is done.
    pub done: f32,
    /// How many boxes the latest model learned from.
    pub boxes: usize,
    pub validation: Option<Scores>,
    /// Why the latest draft or training failed.
    pub error: Option<String>,
    pub saved_model: Option<SavedModel>,
}

#[derive(Serialize)]
pub struct SavedModel {
    /// The revision of the labels that it learned from.
    revision: u64,
    warnings: Vec<String>,
}

struct Doubt {
    generation: u64,
    value: f32,
}

#[derive(Default)]
pub struct Learner {
    pub report: Report,
    pub proposer: Option<Arc<Proposer>>,
    /// Whether somebody has asked for the full model.
    pub wants_model: bool,
    /// The model that the session started from, if it can be updated.
    start: Option<Arc<Proposer>>,
    learned: Examples,
    /// The latest revision of the labels that was compared with `learned`.
    checked: Option<u64>,
    /// By image.
    doubts: HashMap<usize, Doubt>,
}

enum Job {
    Learn(Box<Lesson>),
    Survey { proposer: Arc<Proposer>, image: usize, path: PathBuf },
}

/// The labels as they were when learning began.
struct Lesson {
    dataset: Dataset,
    /// The key of each of its classes.
    keys: Vec<usize>,
    start: Option<Model>,
    revision: u64,
    is_full: bool,
}

impl Learner {
    pub fn starting_from(proposer: Proposer) -> Self {
        let proposer = Arc::new(proposer);
        let start = proposer.model.check_updatable().is_ok().then(|| proposer.clone());
        Self { proposer: Some(proposer), start, ..Self::default() }
    }

    /// Unfinished images, the most doubtful first.
    pub fn least_sure(&self, project: &Project) -> Vec<usize> {
        let mut open: Vec<_> = self.doubts.iter().filter(|(image, _)| !project.images[**image].finished).collect();
        open.sort_by(|(a, own), (b, other)| {
            other.generation.cmp(&own.generation).then(other.value.total_cmp(&own.value)).then(a.cmp(b))
        });
        open.into_iter().map(|(&image, _)| image).collect()
    }

    fn next_job(&mut self, project: &Project) -> Option<Job> {
        let is_full = std::mem::take(&mut self.wants_model);
        if is_full || self.checked.replace(project.revision) != Some(project.revision) {
            let examples = Examples::of(project);
            if is_full || ((self.start.is_some() || examples.are_enough()) && examples.add_to(&self.learned)) {
                self.learned = examples;
                return Some(Job::Learn(self.lesson(project, is_full).into()));
            }
        }
        let proposer = self.proposer.clone()?;
        let is_open = |image: &usize| !project.images[*image].finished;
        let generation = |image: usize| self.doubts.get(&image).map_or(0, |doubt| doubt.generation);
        let known = self.doubts.keys().filter(|image| is_open(image) && generation(**image) == proposer.generation);
        if known.count() >= SURVEYED {
            return None;
        }
        let count = project.images.len();
        let image = (0..count).filter(is_open).min_by_key(|&image| (generation(image), image * SURVEY_STEP % count))?;
        let path = project.images[image].path.clone();
        (generation(image) < proposer.generation).then_some(Job::Survey { proposer, image, path })
    }

    fn lesson(&self, project: &Project, is_full: bool) -> Lesson {
        let classes = &project.classes;
        let rename = |start: &Arc<Proposer>| fit::renamed(&start.model, |index| classes.name(start.keys[index]?));
        Lesson {
            dataset: project.dataset(),
            keys: classes.iter().map(|(key, _)| key).collect(),
            start: self.start.as_ref().map(rename),
            revision: project.revision,
            is_full,
        }
    }

    fn adopt(&mut self, lesson: &Lesson, trained: Trained) {
        let classes = || lesson.dataset.classes.iter().zip(&lesson.keys);
        let key_of = |name: &String| classes().find(|(class, _)| class.name == *name).map(|(_, &key)| key);
        let keys = trained.model.classes().iter().map(key_of).collect();
        let generation = self.proposer.as_ref().map_or(0, |last| last.generation) + 1;
        self.proposer = Some(Arc::new(Proposer { model: trained.model, keys, generation }));
        self.report.boxes = self.learned.boxes();
        self.report.validation = trained.validation;
        self.report.error = None;
        if lesson.is_full {
            self.report.saved_model = Some(SavedModel { revision: lesson.revision, warnings: trained.warnings });
        }
    }
}

/// Works for as long as the process lives. With a `pool` of its own, it never keeps a request for proposals waiting.
pub fn run(session: &Session, pool: &ThreadPool) -> ! {
    loop {
        match wait_for_job(session) {
            Job::Learn(lesson) => {
                // A fault in training must not end the labelling.
                let outcome = catch_unwind(AssertUnwindSafe(|| pool.install(|| learn(session, &lesson))));
                let learner = &mut session.change().learner;
                match outcome.unwrap_or_else(|_| Err(Error::Untrainable("a fault, which the terminal shows".into()))) {
                    Ok(trained) => learner.adopt(&lesson, trained),
                    Err(Error::Cancelled) => {}
                    Err(error) => learner.report.error = Some(error.to_string()),
                }
            }
            Job::Survey { proposer, image, path } => {
                let value = pool.install(|| proposer.propose(&path)).map_or(0.0, |found| proposer::doubt(&found));
                session.change().learner.doubts.insert(image, Doubt { generation: proposer.generation, value });
            }
        }
    }
}

fn wait_for_job(session: &Session) -> Job {
    let mut guard = session.state();
    loop {
        let state = &mut *guard;
        let job = state.learner.next_job(&state.project);
        let activity = match &job {
            Some(Job::Learn(lesson)) if lesson.is_full => Activity::Training,
            Some(Job::Learn(_)) => Activity::Drafting,
            Some(Job::Survey { .. }) => Activity::Surveying,
            None => Activity::Idle,
        };
        if activity != state.learner.report.activity || job.is_some() {
            state.learner.report.activity = activity;
            state.learner.report.done = 0.0;
            state.version += 1;
        }
        if let Some(job) = job {
            return job;
        }
        guard = session.wait(guard, SAVE_RETRY);
        if guard.save_error.is_some() {
            guard.save();
        }
    }
}

fn learn(session: &Session, lesson: &Lesson) -> Result<Trained> {
    let listener = |progress: Progress| {
        let learner = &mut session.change().learner;
        learner.report.done = progress.done;
        if learner.wants_model && !lesson.is_full { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    if !lesson.is_full {
        return fit::draft(&lesson.dataset, lesson.start.as_ref(), listener);
    }
    files::check_result(session.model_path(), &[], &[Model::OPENING])?;
    let trained = fit::full(&lesson.dataset, lesson.start.as_ref(), listener)?;
    trained.model.save(session.model_path())?;
    Ok(trained)
}
