//! A frame between `submit` and `collect`.

use super::engine::Started;
use crate::AsFrame;

/// A frame that a [`Detector`](super::Detector) has been given, for it to [`collect`](super::Detector::collect).
///
/// Its methods need no detector, so one thread can wait while others submit. Dropping it abandons the frame.
#[must_use = "collect it to get the detections"]
pub struct Pending<F> {
    pub(super) frame: F,
    pub(super) started: Started,
    /// The id of the detector that it was submitted to.
    pub(super) detector: u64,
}

impl<F: AsFrame> Pending<F> {
    /// The frame that was submitted.
    pub fn frame(&self) -> &F {
        &self.frame
    }

    /// Whether a GPU has it. If not, the CPU searches it when it is collected.
    pub fn is_on_gpu(&self) -> bool {
        !matches!(self.started, Started::Deferred)
    }

    /// Whether it can be collected without waiting for a GPU.
    pub fn is_ready(&mut self) -> bool {
        self.advance(false)
    }

    /// Waits until it [`is_ready`](Self::is_ready).
    pub fn wait(&mut self) {
        self.advance(true);
    }

    #[cfg(feature = "gpu")]
    fn advance(&mut self, wait: bool) -> bool {
        let Started::OnGpu(Ok(flight)) = &mut self.started else { return true };
        flight.advance(super::Input::Frame(self.frame.as_frame()), wait).unwrap_or_else(|error| {
            self.started = Started::OnGpu(Err(error));
            true
        })
    }

    #[cfg(not(feature = "gpu"))]
    fn advance(&mut self, _wait: bool) -> bool {
        true
    }
}
