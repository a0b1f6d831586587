//! How `auto` chooses: the CPU starts, and a GPU takes over once there is enough work and it proves faster.

use std::time::Duration;

/// CPU time after which a job has earned the wait for a GPU to start.
const WORTH_A_GPU: Duration = Duration::from_secs(1);
/// Frames that the GPU gets to prove itself. The first ones compile shaders and allocate.
const TRIAL_FRAMES: u32 = 5;

/// Each back end's best time for a pixel.
pub(super) struct Race {
    cpu_spent: Duration,
    cpu_best: f64,
    gpu_best: f64,
    gpu_frames: u32,
}

impl Race {
    pub const START: Self =
        Self { cpu_spent: Duration::ZERO, cpu_best: f64::INFINITY, gpu_best: f64::INFINITY, gpu_frames: 0 };

    pub fn record(&mut self, on_gpu: bool, time: Duration, pixels: u64) {
        let pace = time.as_secs_f64() / pixels as f64;
        if on_gpu {
            (self.gpu_best, self.gpu_frames) = (self.gpu_best.min(pace), self.gpu_frames.saturating_add(1));
        } else {
            (self.cpu_best, self.cpu_spent) = (self.cpu_best.min(pace), self.cpu_spent + time);
        }
    }

    pub fn wants_gpu(&self) -> bool {
        self.cpu_spent >= WORTH_A_GPU && (self.gpu_frames < TRIAL_FRAMES || self.gpu_best < self.cpu_best)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which of 200 frames run on the GPU, given each back end's milliseconds a frame.
    fn on_gpu(cpu: u64, gpu: impl Fn(u32) -> u64) -> Vec<usize> {
        let mut race = Race::START;
        let frame = |_: &usize| {
            let on_gpu = race.wants_gpu();
            race.record(on_gpu, Duration::from_millis(if on_gpu { gpu(race.gpu_frames) } else { cpu }), 1000);
            on_gpu
        };
        (0..200).filter(frame).collect()
    }

    #[test]
    fn a_short_job_never_waits_for_a_gpu() {
        assert!(on_gpu(4, |_| 1).is_empty());
    }

    #[test]
    fn a_fast_gpu_takes_over_despite_a_slow_first_frame() {
        assert_eq!(on_gpu(10, |frame| if frame == 0 { 500 } else { 2 }), Vec::from_iter(100..200));
    }

    #[test]
    fn a_weak_gpu_is_tried_and_dropped() {
        assert_eq!(on_gpu(10, |_| 30), Vec::from_iter(100..105));
    }
}
