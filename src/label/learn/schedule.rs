//! What the learner knows, and what it should do next.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::fit;
use super::news::Examples;
use super::proposer::{Proposal, Proposer, doubt};
use super::report::{Report, SavedModel};
use super::threshold::Threshold;
use crate::eval::Scores;
use crate::label::project::Project;
use crate::{Dataset, Model, Trained};

/// The images that each model searches for the one that it is least sure of.
const SURVEYED: usize = 16;
/// A prime step through the images, so that a survey is spread over them. Neighbours often show the same scene.
const SURVEY_STEP: usize = 7919;
/// Validation begins at so many finished images with boxes. It takes as long as training, so it is repeated only once
/// they have grown by this factor.
const VALIDATED_FROM: usize = 5;
const VALIDATION_GROWTH: f32 = 1.5;

pub enum Job {
    /// A model to propose with.
    Draft(Box<Lesson>),
    /// The full model.
    Train(Box<Lesson>),
    Validate(Box<Lesson>),
    Survey {
        proposer: Arc<Proposer>,
        image: usize,
        path: PathBuf,
    },
}

/// The labels as they were when a job began.
pub struct Lesson {
    pub dataset: Dataset,
    pub start: Option<Model>,
    /// The key of each of the dataset's classes.
    keys: Vec<usize>,
    revision: u64,
}

struct Doubt {
    generation: u64,
    value: f32,
}

#[derive(Default)]
pub struct Learner {
    pub report: Report,
    pub proposer: Option<Arc<Proposer>>,
    pub threshold: Threshold,
    /// Whether somebody has asked for the full model.
    pub wants_model: bool,
    /// The model that the session started from, if it can be updated.
    start: Option<Arc<Proposer>>,
    learned: Examples,
    /// The latest revision of the labels that had no news.
    checked: Option<u64>,
    /// By image.
    doubts: HashMap<usize, Doubt>,
    /// The finished images with boxes at the latest validation.
    validated: usize,
}

impl Learner {
    pub fn starting_from(proposer: Proposer) -> Self {
        let proposer = Arc::new(proposer);
        let start = proposer.model.check_updatable().is_ok().then(|| proposer.clone());
        Self { proposer: Some(proposer), start, ..Self::default() }
    }

    /// Unfinished images, the most doubtful first. Those that only an older model has searched come last.
    pub fn least_sure(&self, project: &Project) -> Vec<usize> {
        let mut open: Vec<_> = self.doubts.iter().filter(|(image, _)| !project.images[**image].finished).collect();
        open.sort_by(|(a, own), (b, other)| {
            other.generation.cmp(&own.generation).then(other.value.total_cmp(&own.value)).then(a.cmp(b))
        });
        open.into_iter().map(|(&image, _)| image).collect()
    }

    /// Whether a draft is due.
    pub(super) fn has_news(&mut self, project: &Project) -> bool {
        if self.checked == Some(project.revision) {
            return false;
        }
        let examples = Examples::of(project);
        let is_due = (self.start.is_some() || examples.are_enough()) && examples.add_to(&self.learned);
        self.checked = (!is_due).then_some(project.revision);
        is_due
    }

    /// The most urgent one, if there is any.
    pub(super) fn next_job(&mut self, project: &Project) -> Option<Job> {
        let wants_model = std::mem::take(&mut self.wants_model);
        if wants_model || self.has_news(project) {
            self.learned = Examples::of(project);
            let lesson = self.lesson(project);
            return Some(if wants_model { Job::Train(lesson) } else { Job::Draft(lesson) });
        }
        self.survey(project).or_else(|| {
            let count =
                project.images.iter().filter(|image| image.finished && image.objects().next().is_some()).count();
            let is_due = count >= VALIDATED_FROM && count as f32 >= VALIDATION_GROWTH * self.validated as f32;
            is_due.then(|| Job::Validate(self.lesson(project)))
        })
    }

    /// A search of the unfinished image that has gone without one for longest.
    fn survey(&self, project: &Project) -> Option<Job> {
        let proposer = self.proposer.clone()?;
        let count = project.images.len();
        let generation = |image: usize| self.doubts.get(&image).map_or(0, |doubt| doubt.generation);
        let open = (0..count).filter(|&image| !project.images[image].finished);
        let (searched, others): (Vec<_>, Vec<_>) = open.partition(|&image| generation(image) == proposer.generation);
        let image = others.into_iter().min_by_key(|&image| (generation(image), image * SURVEY_STEP % count))?;
        (searched.len() < SURVEYED).then(|| Job::Survey { proposer, image, path: project.images[image].path.clone() })
    }

    fn lesson(&self, project: &Project) -> Box<Lesson> {
        let classes = &project.classes;
        let rename = |start: &Arc<Proposer>| fit::renamed(&start.model, |index| classes.name(start.keys[index]?));
        Box::new(Lesson {
            dataset: project.dataset(),
            start: self.start.as_ref().map(rename),
            keys: classes.iter().map(|(key, _)| key).collect(),
            revision: project.revision,
        })
    }

    pub(super) fn adopt_draft(&mut self, lesson: &Lesson, model: Model) {
        let classes = || lesson.dataset.classes.iter().zip(&lesson.keys);
        let key_of = |name: &String| classes().find(|(class, _)| class.name == *name).map(|(_, &key)| key);
        let keys = model.classes().iter().map(key_of).collect();
        let generation = self.proposer.as_ref().map_or(0, |last| last.generation) + 1;
        self.proposer = Some(Arc::new(Proposer { model, keys, generation }));
        self.report.boxes = self.learned.boxes();
        self.report.error = None;
    }

    pub(super) fn adopt_saved(&mut self, lesson: &Lesson, trained: Trained) {
        self.adopt_draft(lesson, trained.model);
        self.report.saved_model = Some(SavedModel { revision: lesson.revision, warnings: trained.warnings });
        // In an unfinished image, validation takes what training found for the truth.
        if trained.validation.is_some() && lesson.dataset.images.iter().all(|image| !image.unfinished) {
            self.adopt_validation(lesson, trained.validation);
        }
    }

    pub(super) fn adopt_validation(&mut self, lesson: &Lesson, validation: Option<Scores>) {
        self.validated = fit::finished_with_boxes(&lesson.dataset);
        self.report.validation = validation;
    }

    /// An image that could not be read has no `proposals`, and is offered last.
    pub(super) fn adopt_survey(&mut self, image: usize, generation: u64, proposals: Option<Vec<Proposal>>) {
        let value = proposals.map_or(0.0, |proposals| doubt(&self.threshold.apply(proposals)));
        self.doubts.insert(image, Doubt { generation, value });
    }
}
