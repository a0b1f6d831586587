//! Where a frame's time went, and what a GPU was asked to do for it.

use std::time::{Duration, Instant};

/// The stage in which the host has nothing to do until a GPU finishes.
pub(crate) const WAIT: &str = "wait";

/// What a GPU was asked to do for one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct GpuWork {
    /// Command buffers handed to the queue.
    pub submissions: u32,
    /// Compute passes in those.
    pub passes: u32,
    /// Kernels dispatched in those.
    pub dispatches: u32,
    /// Buffers, textures, views and bind groups that had to be made.
    pub allocations: u32,
    /// Bytes copied to the device.
    pub uploaded_bytes: u64,
    /// Bytes of results copied from it.
    pub readback_bytes: u64,
}

/// Time by stage, in the order that the stages first ran.
#[derive(Default)]
pub(crate) struct Stages(pub Vec<(&'static str, Duration)>);

impl Stages {
    pub fn time<T>(&mut self, stage: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.add(stage, start.elapsed());
        result
    }

    pub fn add(&mut self, stage: &'static str, time: Duration) {
        match self.0.iter_mut().find(|(name, _)| *name == stage) {
            Some((_, total)) => *total += time,
            None => self.0.push((stage, time)),
        }
    }
}
