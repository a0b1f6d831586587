//! The thread that learns while a person labels. It holds the session's lock only between its jobs.

mod fit;
mod news;
mod proposer;
mod report;
mod schedule;
mod threshold;

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use rayon::ThreadPool;

pub use self::news::FIRST_BOXES;
pub use self::proposer::{Proposal, Proposer};
pub use self::report::{Activity, Report};
pub use self::schedule::Learner;
use self::schedule::{Job, Lesson};
use super::session::Session;
use crate::{Error, Model, Progress, Result, files};

/// How often the thread wakes with nothing to learn, to try a failed save again.
const SAVE_RETRY: Duration = Duration::from_secs(1);

/// Works for as long as the process lives. With a `pool` of its own, it never keeps a request for proposals waiting.
pub fn run(session: &Session, pool: &ThreadPool) -> ! {
    loop {
        let outcome = match wait_for_job(session) {
            Job::Draft(lesson) => guarded(pool, || draft(session, &lesson)),
            Job::Train(lesson) => guarded(pool, || train(session, &lesson)),
            Job::Validate(lesson) => {
                match guarded(pool, || fit::validate(&lesson, |_| yield_to_news(session))) {
                    Err(Error::Cancelled) => {}
                    figures => session.change().learner.adopt_validation(&lesson, figures.unwrap_or(None)),
                }
                Ok(())
            }
            Job::Survey { proposer, image, path } => {
                let proposals = guarded(pool, || proposer.propose(&path)).ok();
                session.change().learner.adopt_survey(image, proposer.generation, proposals);
                Ok(())
            }
        };
        match outcome {
            Ok(()) | Err(Error::Cancelled) => {}
            Err(error) => session.change().learner.report.error = Some(error.to_string()),
        }
    }
}

/// A fault in learning must not end the labelling.
fn guarded<T: Send>(pool: &ThreadPool, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(|| pool.install(work)));
    outcome.unwrap_or_else(|_| Err(Error::Untrainable("a fault in houghforest, which the terminal shows".into())))
}

fn wait_for_job(session: &Session) -> Job {
    let mut guard = session.state();
    loop {
        let state = &mut *guard;
        if state.save_error.is_some() {
            state.save();
        }
        let job = state.learner.next_job(&state.project);
        let activity = match &job {
            Some(Job::Draft(_)) => Activity::Drafting,
            Some(Job::Train(_)) => Activity::Training,
            Some(Job::Validate(_)) => Activity::Validating,
            Some(Job::Survey { .. }) => Activity::Surveying,
            None => Activity::Idle,
        };
        if activity != state.learner.report.activity {
            state.learner.report.activity = activity;
            state.learner.report.done = 0.0;
            state.version += 1;
        }
        match job {
            Some(job) => return job,
            None => guard = session.wait(guard, SAVE_RETRY),
        }
    }
}

fn stop_if(is_over: bool) -> ControlFlow<()> {
    if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

/// A draft is not cut short by new labels, or someone who draws quickly would never get one.
fn draft(session: &Session, lesson: &Lesson) -> Result<()> {
    let model = fit::draft(lesson, |_| stop_if(session.state().learner.wants_model))?;
    session.change().learner.adopt_draft(lesson, model);
    Ok(())
}

fn train(session: &Session, lesson: &Lesson) -> Result<()> {
    files::check_result(session.model_path(), &[], &[Model::OPENING])?;
    let trained = fit::full(&lesson.dataset, lesson.start.as_ref(), |progress: Progress| {
        session.change().learner.report.done = progress.done;
        ControlFlow::Continue(())
    })?;
    trained.model.save(session.model_path())?;
    session.change().learner.adopt_saved(lesson, trained);
    Ok(())
}

/// Validation gives way to any model that is due.
fn yield_to_news(session: &Session) -> ControlFlow<()> {
    let state = &mut *session.state();
    let is_model_due = state.learner.wants_model || state.learner.has_news(&state.project);
    if !is_model_due {
        state.learner.report.activity = Activity::Validating;
    }
    stop_if(is_model_due)
}
