//! Detecting in many frames at once, with the results in order.

#[cfg(feature = "gpu")]
mod gpu_queue;

use std::sync::{Mutex, MutexGuard, mpsc};
use std::{iter, thread};

#[cfg(feature = "gpu")]
use self::gpu_queue::GpuQueue;
use super::options::cores;
use crate::{AsFrame, Backend, Detection, Detector, Model, Options, Result};

/// Detects in one frame, for the worker that calls it.
pub type Detect<'a> = &'a dyn Fn(&dyn AsFrame) -> Result<Vec<Detection>>;

/// Worker threads that each decode and detect whole frames, which scales better than splitting one frame.
pub struct Batch {
    classes: Vec<String>,
    /// One for each worker. Only the first may have a GPU, and then every worker submits to it.
    detectors: Vec<Mutex<Detector>>,
    #[cfg(feature = "gpu")]
    gpu_queue: GpuQueue,
}

impl Batch {
    /// Shares [`Options::threads`] among at most `frames` workers. Pass `None` if the number of frames is unknown.
    pub fn new(model: &Model, options: &Options, frames: Option<usize>) -> Result<Self> {
        options.check()?;
        let threads = options.useful_threads().unwrap_or_else(cores);
        let workers = frames.unwrap_or(threads).min(threads).max(1);
        let first = Options { threads: Some(threads / workers), ..options.clone() };
        let rest = Options { backend: Backend::Cpu, ..first.clone() };
        let detector = |worker| Detector::new(model, if worker == 0 { &first } else { &rest }).map(Mutex::new);
        let detectors: Vec<_> = (0..workers).map(detector).collect::<Result<_>>()?;
        let classes = lock(&detectors[0]).classes().map(String::from).collect();
        #[cfg(feature = "gpu")]
        let gpu_queue = GpuQueue::new(&lock(&detectors[0]));
        Ok(Self {
            classes,
            detectors,
            #[cfg(feature = "gpu")]
            gpu_queue,
        })
    }

    /// The model's classes that [`Options::classes`] lets through.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// Does `work` on each job, and hands the results to `sink` in the order of `jobs` as soon as each is ready.
    ///
    /// Jobs are drawn only a few ahead of `sink`, so memory stays bounded. An error from `sink` ends the run.
    pub fn run<J, T: Send>(
        &self,
        jobs: impl Iterator<Item = J> + Send,
        work: impl Fn(J, Detect) -> T + Sync,
        sink: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let work = |worker: usize, job| work(job, &|frame| self.detect(worker, frame));
        in_order(self.detectors.len(), jobs, work, sink)
    }

    fn detect(&self, worker: usize, frame: &dyn AsFrame) -> Result<Vec<Detection>> {
        #[cfg(feature = "gpu")]
        if let Some(found) = self.gpu_queue.detect(&self.detectors[0], frame.as_frame()) {
            return found;
        }
        lock(&self.detectors[worker]).detect(frame.as_frame())
    }

    /// What ran the first worker's last frame, or the last that went to a GPU: see [`Detector::adapter`].
    pub fn adapter(&self) -> String {
        lock(&self.detectors[0]).adapter()
    }

    /// What the detectors have had to say since the last call, such as a move from the GPU to the CPU.
    pub fn take_warnings(&self) -> Vec<String> {
        let mut warnings: Vec<_> = self.detectors.iter().flat_map(|detector| lock(detector).take_warnings()).collect();
        warnings.dedup();
        warnings
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("no worker has panicked")
}

/// Each job takes a place in a short queue as it is drawn, and `sink` waits on the places in turn.
fn in_order<J, T: Send>(
    workers: usize,
    jobs: impl Iterator<Item = J> + Send,
    work: impl Fn(usize, J) -> T + Sync,
    mut sink: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let jobs = &Mutex::new(jobs.fuse());
    let work = &work;
    thread::scope(|scope| {
        let (queue, places) = mpsc::sync_channel(2 * workers);
        for worker in 0..workers {
            let queue = queue.clone();
            let draw = move || {
                let mut jobs = lock(jobs);
                let job = jobs.next()?;
                let (result, place) = mpsc::sync_channel(1);
                queue.send(place).ok().map(|()| (job, result))
            };
            scope.spawn(move || iter::from_fn(draw).all(|(job, result)| result.send(work(worker, job)).is_ok()));
        }
        drop(queue);
        for result in places.into_iter().map_while(|place| place.recv().ok()) {
            sink(result)?;
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use crate::Error;

    #[test]
    fn results_keep_their_order_when_a_later_job_finishes_first() {
        // Job 0 waits for job 2 to start, which the other worker reaches only after finishing job 1.
        let meeting = Barrier::new(2);
        let work = |_, job| {
            if job == 0 || job == 2 {
                meeting.wait();
            }
            job
        };
        let mut seen = Vec::new();
        let sink = |job| {
            seen.push(job);
            Ok(())
        };
        in_order(2, 0..50, work, sink).unwrap();
        assert_eq!(seen, Vec::from_iter(0..50));
    }

    #[test]
    fn an_endless_source_is_read_only_a_little_ahead_and_stops_with_the_sink() {
        let drawn = AtomicUsize::new(0);
        let jobs = iter::repeat_with(|| drawn.fetch_add(1, Ordering::Relaxed));
        let outcome = in_order(3, jobs, |_, job| job, |job| if job < 20 { Ok(()) } else { Err(Error::Cancelled) });
        assert!(matches!(outcome, Err(Error::Cancelled)));
        assert!(drawn.into_inner() <= 21 + 3 * 3);
    }
}
