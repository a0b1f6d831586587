//! Lets several threads keep frames in flight on one detector's GPU.

use std::sync::{Condvar, Mutex};

use super::lock;
use crate::detect::engine::device::SharedSelector;
use crate::detect::engine::selector::Choice;
use crate::{Detection, Detector, FRAMES_IN_FLIGHT, Frame, Result};

#[derive(Default)]
struct Line {
    /// Frames that have joined, and frames that have been collected.
    joined: usize,
    done: usize,
}

pub(super) struct GpuQueue {
    selector: SharedSelector,
    line: Mutex<Line>,
    moved: Condvar,
}

impl GpuQueue {
    pub fn new(detector: &Detector) -> Self {
        Self { selector: detector.engine.device.selector.clone(), line: Mutex::default(), moved: Condvar::new() }
    }

    /// Detects on the GPU of `detector`, unless a CPU would be done with the frame before the GPU got to it.
    pub fn detect(&self, detector: &Mutex<Detector>, frame: Frame) -> Option<Result<Vec<Detection>>> {
        let Choice::Gpu(speedup) = self.selector.choose([frame.width(), frame.height()]) else { return None };
        let mut line = lock(&self.line);
        let place = line.joined;
        if (place - line.done) as f64 >= speedup {
            return None;
        }
        line.joined += 1;
        drop(self.moved.wait_while(line, |line| place >= line.done + FRAMES_IN_FLIGHT));

        let mut pending = lock(detector).submit(frame);
        pending.wait();
        let collected = lock(detector).collect(pending);
        lock(&self.line).done += 1;
        self.moved.notify_all();
        Some(collected.map(|(_, found)| found))
    }
}
