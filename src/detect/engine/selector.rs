//! How `auto` chooses: the CPU starts, and a GPU takes over the sizes of frame at which it proves faster.

use std::collections::BTreeMap;
use std::time::Duration;

/// CPU time after which a job has earned the wait for a GPU to start.
const WORTH_A_GPU: Duration = Duration::from_secs(1);
/// Frames of a size that run on both back ends. Their median counts, as the first compiles shaders and allocates.
const TRIALS: usize = 5;

/// Where a frame should run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::detect) enum Choice {
    Cpu,
    /// On both, to compare their times and results.
    Trial,
    /// On the GPU, which is so many times as fast.
    Gpu(f64),
}

#[derive(Default)]
pub(in crate::detect) struct Selector {
    cpu_spent: Duration,
    /// For each size class, the CPU's time over the GPU's in each trial, the least first.
    speedups: BTreeMap<u32, Vec<f64>>,
}

/// Frames of one class differ by less than twofold in their pixels.
fn size_class([width, height]: [u32; 2]) -> u32 {
    (u64::from(width) * u64::from(height)).max(1).ilog2()
}

impl Selector {
    pub fn choose(&self, size: [u32; 2]) -> Choice {
        if self.cpu_spent < WORTH_A_GPU {
            return Choice::Cpu;
        }
        match self.speedups.get(&size_class(size)).filter(|speedups| speedups.len() >= TRIALS) {
            None => Choice::Trial,
            Some(speedups) if speedups[TRIALS / 2] > 1.0 => Choice::Gpu(speedups[TRIALS / 2]),
            Some(_) => Choice::Cpu,
        }
    }

    pub fn record_cpu(&mut self, time: Duration) {
        self.cpu_spent += time;
    }

    /// Takes the two times of one frame.
    pub fn record_trial(&mut self, size: [u32; 2], cpu: Duration, gpu: Duration) {
        let speedups = self.speedups.entry(size_class(size)).or_default();
        speedups.push(cpu.div_duration_f64(gpu.max(Duration::from_nanos(1))));
        speedups.sort_by(f64::total_cmp);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VGA: [u32; 2] = [640, 480];
    const ICON: [u32; 2] = [16, 16];

    /// Offers frames that each take so many microseconds on the CPU and on the GPU, and lists the choices.
    fn choices(selector: &mut Selector, frames: usize, size: [u32; 2], times: [u64; 2]) -> Vec<Choice> {
        let [cpu, gpu] = times.map(Duration::from_micros);
        let mut choices = Vec::new();
        for _ in 0..frames {
            let choice = selector.choose(size);
            match choice {
                Choice::Cpu => selector.record_cpu(cpu),
                Choice::Trial => selector.record_trial(size, cpu, gpu),
                Choice::Gpu(_) => {}
            }
            choices.push(choice);
        }
        choices
    }

    #[test]
    fn a_short_job_never_waits_for_a_gpu() {
        assert_eq!(choices(&mut Selector::default(), 200, VGA, [4000, 1000]), [Choice::Cpu; 200]);
    }

    #[test]
    fn a_fast_gpu_takes_over_despite_a_slow_first_frame() {
        let selector = &mut Selector::default();
        assert_eq!(choices(selector, 101, VGA, [10_000, 500_000])[99..], [Choice::Cpu, Choice::Trial]);
        assert_eq!(choices(selector, 5, VGA, [10_000, 2000])[3..], [Choice::Trial, Choice::Gpu(5.0)]);
    }

    #[test]
    fn a_weak_gpu_is_tried_and_dropped() {
        let choices = choices(&mut Selector::default(), 200, VGA, [10_000, 30_000]);
        assert_eq!(choices, [&[Choice::Cpu; 100][..], &[Choice::Trial; 5], &[Choice::Cpu; 95]].concat());
    }

    #[test]
    fn tiny_frames_stay_on_the_cpu_and_do_not_cost_large_ones_the_gpu() {
        let selector = &mut Selector::default();
        selector.record_cpu(WORTH_A_GPU);
        assert_eq!(choices(selector, 6, ICON, [1, 200])[5], Choice::Cpu);
        assert_eq!(choices(selector, 6, VGA, [8000, 500])[5], Choice::Gpu(16.0));
        assert_eq!(selector.choose(ICON), Choice::Cpu);
    }
}
