//! Sends each frame to the CPU, the GPU or both, and under `auto` moves to the CPU if the GPU fails or is wrong.

use std::time::Instant;

use super::selector::Choice;
use super::{Engine, Search, Started};
use crate::detect::Input;
use crate::detect::boxes::refine::Candidate;
use crate::{Backend, Error, Frame, Result};

impl Engine {
    /// Hands the frame to the GPU if it is the GPU's alone.
    pub(in crate::detect) fn start(&mut self, input: Input) -> Started {
        if input.frame().is_some() && !matches!(self.device.selector.choose(input.size()), Choice::Gpu(_)) {
            return Started::Deferred;
        }
        Started::OnGpu(self.device.gpu().and_then(|gpu| gpu.submit(input)).map(Box::new))
    }

    pub(super) fn search(&mut self, input: Input, started: Started) -> Result<Search> {
        let Started::OnGpu(flight) = started else {
            return self.search_and_compare(&input.frame().expect("a texture goes to the GPU"));
        };
        match (flight.and_then(|flight| self.device.gpu()?.collect(*flight, input)), input) {
            (Err(Error::Gpu(cause)), Input::Frame(frame)) if self.options.backend == Backend::Auto => {
                // Other frames that were in flight fail with it, and one warning is enough.
                if self.device.is_open() {
                    self.leave_gpu(&cause);
                }
                self.search_on_cpu(&frame)
            }
            (outcome, _) => outcome,
        }
    }

    /// Searches on the CPU, and on the GPU too if that is on trial.
    fn search_and_compare(&mut self, frame: &Frame) -> Result<Search> {
        let start = Instant::now();
        let mut search = self.search_on_cpu(frame)?;
        let time = start.elapsed();
        let on_trial = self.device.selector.choose(Input::Frame(*frame).size()) == Choice::Trial;
        if on_trial && let Err(error) = self.trial(frame, &mut search, time) {
            let Error::Gpu(cause) = error else { return Err(error) };
            self.leave_gpu(&cause);
        }
        self.device.selector.with(|selector| selector.record_cpu(time));
        Ok(search)
    }

    fn trial(&mut self, frame: &Frame, on_cpu: &mut Search, cpu_time: std::time::Duration) -> Result<()> {
        self.device.open_in_background(&self.model, &self.options)?;
        if !self.device.is_open() {
            return Ok(());
        }
        let input = Input::Frame(*frame);
        let gpu = self.device.gpu()?;
        let start = Instant::now();
        let flight = gpu.submit(input)?;
        let mut on_gpu = gpu.collect(flight, input)?;
        let gpu_time = start.elapsed();
        Candidate::sort(&mut on_cpu.candidates);
        Candidate::sort(&mut on_gpu.candidates);
        if on_gpu.candidates != on_cpu.candidates {
            let advice = "please report this with the output of `houghforest devices --check`";
            return Err(Error::Gpu(format!("{} finds other boxes than the CPU does; {advice}", on_gpu.adapter)));
        }
        self.device.selector.with(|selector| selector.record_trial(input.size(), cpu_time, gpu_time));
        Ok(())
    }

    fn leave_gpu(&mut self, cause: &str) {
        self.device.give_up();
        self.warnings.push(format!("the GPU failed, so the CPU takes over: {cause}"));
    }
}
