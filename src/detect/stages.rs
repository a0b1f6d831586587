//! Where a frame's time went.

use std::time::{Duration, Instant};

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
