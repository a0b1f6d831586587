//! How a detector is set up.

use std::str::FromStr;

use crate::{Error, Result};

/// Where detection runs. Every choice gives the same boxes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// Starts on the CPU, and moves to a real GPU once there is enough work and the GPU proves faster.
    #[default]
    Auto,
    /// The shaders, on a software adapter if there is no other. It never falls back to the CPU path.
    Gpu,
    /// Vector code on the CPU.
    Cpu,
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "gpu" => Ok(Self::Gpu),
            "cpu" => Ok(Self::Cpu),
            _ => Err(Error::Invalid(format!("no back end is called {name:?}: use auto, gpu or cpu"))),
        }
    }
}

/// What to look for, and where to run. The default suits most uses.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Where detection runs.
    pub backend: Backend,
    /// A GPU's number in the list of adapters, or part of its description.
    pub adapter: Option<String>,
    /// The most CPU threads to use. With none, it shares rayon's current pool.
    /// No more than four a core are ever started.
    pub threads: Option<usize>,
    /// The least score to report, instead of the model's.
    pub threshold: Option<f32>,
    /// Also reports a box under its less likely classes, each at its own score. Otherwise an object counts once.
    pub second_choices: bool,
    /// The classes to report. With none, all are.
    pub classes: Vec<String>,
    /// The least longer side of a box, in frame pixels. A larger one is faster.
    pub min_size: Option<f32>,
    /// The greatest longer side of a box, in frame pixels.
    pub max_size: Option<f32>,
    /// The working memory of one batch of tiles, in bytes. Each frame in flight on a GPU has its own.
    /// It does not change the result.
    pub memory_budget: Option<usize>,
    /// Times a GPU's kernels with timestamp queries, where it has them. That takes a pass for each, and is slower.
    pub profile: bool,
    /// An application's own device, to use instead of opening one. With `TEXTURE_ATOMIC`, votes go into a texture.
    #[cfg(feature = "gpu")]
    pub device: Option<(wgpu::Device, wgpu::Queue)>,
}

/// Threads past so many a core only get in each other's way, and thousands take minutes to start.
const MAX_THREADS_A_CORE: usize = 4;

/// How many threads the machine runs at once.
pub(super) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

impl Options {
    /// The threads that were asked for, as far as they are of use.
    pub(super) fn useful_threads(&self) -> Option<usize> {
        self.threads.map(
            |threads| if threads > MAX_THREADS_A_CORE { threads.min(MAX_THREADS_A_CORE * cores()) } else { threads },
        )
    }

    pub(super) fn check(&self) -> Result<()> {
        let invalid = |message: &str| Err(Error::Invalid(message.into()));
        if self.threads == Some(0) {
            return invalid("at least one thread is needed");
        }
        if self.threshold.is_some_and(|threshold| !(0.0..=1.0).contains(&threshold)) {
            return invalid("the threshold is a probability, from 0 to 1");
        }
        if [self.min_size, self.max_size].into_iter().flatten().any(|size| !size.is_finite() || size < 0.0) {
            return invalid("a size is a number of pixels, and not negative");
        }
        if self.min_size.zip(self.max_size).is_some_and(|(least, most)| least > most) {
            return invalid("the least size is greater than the greatest");
        }
        Ok(())
    }
}
