//! Long work on threads of its own, while the calling thread shows progress and listens for Ctrl-C.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pyo3::prelude::*;

use crate::errors::{HoughForestError, caught};

/// How often signals are checked and progress is shown.
const TICK: Duration = Duration::from_millis(50);
/// How long cancelled work is waited for. Work that has not stopped by then stops on its own, at its next report.
const GRACE: Duration = Duration::from_millis(500);

/// What the work and the calling thread tell each other.
#[derive(Default)]
pub struct Reporter {
    /// The stage, and the share that is done.
    latest: Mutex<Option<(&'static str, f32)>>,
    cancelled: AtomicBool,
}

impl Reporter {
    pub fn report(&self, stage: &'static str, done: f32) -> ControlFlow<()> {
        let mut latest = lock(&self.latest);
        // Threads may report out of turn.
        *latest = Some((stage, latest.map_or(done, |(_, before)| before.max(done))));
        if self.cancelled.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

struct Job<T> {
    reporter: Reporter,
    outcome: Mutex<Option<PyResult<T>>>,
    finished: Condvar,
}

impl<T> Job<T> {
    fn wait(&self, longest: Duration) -> Option<PyResult<T>> {
        let waited = self.finished.wait_timeout_while(lock(&self.outcome), longest, |outcome| outcome.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).0.take()
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work`, and calls `progress(stage, done)` meanwhile. An exception from that or from a signal cancels it.
///
/// Each job has a new pool, because the threads of rayon's global one would be missing after a `fork`.
pub fn run<T: Send + 'static>(
    py: Python,
    threads: Option<NonZeroUsize>,
    progress: Option<&Bound<PyAny>>,
    work: impl FnOnce(&Reporter) -> houghforest::Result<T> + Send + 'static,
) -> PyResult<T> {
    let threads = threads.map_or(0, |threads| threads.min(cores()).get());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|cause| HoughForestError::new_err(format!("cannot start threads: {cause}")))?;
    let job = Arc::new(Job { reporter: Reporter::default(), outcome: Mutex::new(None), finished: Condvar::new() });
    let shared = job.clone();
    pool.spawn(move || {
        let outcome = caught(|| work(&shared.reporter));
        *lock(&shared.outcome) = Some(outcome);
        shared.finished.notify_all();
    });

    let attend = || {
        py.check_signals()?;
        let latest = *lock(&job.reporter.latest);
        progress.zip(latest).map_or(Ok(()), |(progress, latest)| progress.call1(latest).map(drop))
    };
    loop {
        if let Some(outcome) = py.detach(|| job.wait(TICK)) {
            return outcome;
        }
        if let Err(interruption) = attend() {
            job.reporter.cancelled.store(true, Ordering::Relaxed);
            py.detach(|| job.wait(GRACE));
            return Err(interruption);
        }
    }
}

pub fn cores() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}
