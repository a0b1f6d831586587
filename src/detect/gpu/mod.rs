//! The GPU back end: it runs the kernels in `shaders/` over a plan's batches, for several frames at once.

mod adapters;
mod flight;
mod job;
mod kernels;
mod memory;
mod packed;
mod program;
mod slot;
#[cfg(test)]
mod tests;
mod upload;

use std::sync::Arc;

pub(crate) use self::adapters::Context;
pub use self::adapters::{Adapter, adapter_number, adapters};
pub(crate) use self::flight::Flight;
use self::job::{PAGE_SIDE, verified_bytes};
pub(crate) use self::memory::check_texture;
use self::program::Program;
use self::slot::Slot;
use super::Input;
use super::engine::Search;
use super::plan::Planner;
use crate::{Model, Options, Result};

/// The results that always come down with their count. So few bytes cost no more time than the count alone.
const LEAST_READBACK: u64 = 16 << 10;

pub(crate) struct Gpu {
    program: Arc<Program>,
    planner: Planner,
    /// The memory of frames that have been collected.
    idle: Vec<Slot>,
    /// How many results to expect of a batch, going by the last frames.
    expected: u64,
}

impl Gpu {
    pub fn new(context: Context, model: &Model, options: &Options) -> Result<Self> {
        let program = context.guarded(|| Ok(Program::new(context.clone(), model, options)))?;
        // A plane has a Hough cell for every four cells, and tiles round up.
        let texels = u64::from(PAGE_SIDE) * u64::from(context.device.limits().max_texture_dimension_2d);
        let cells = (program.budget / model.serving().bytes_a_cell() as u64)
            .min(3 * texels / model.serving().spec.planes.len() as u64);
        let planner = Planner::new(model.serving(), options, cells as usize);
        Ok(Self { program: program.into(), planner, idle: Vec::new(), expected: 0 })
    }

    pub fn adapter(&self) -> &Adapter {
        &self.program.context.adapter
    }

    /// Sends a frame on its way. An error costs only that frame's memory.
    pub fn submit(&mut self, input: Input) -> Result<Flight> {
        let model = self.program.model.serving();
        let plan = self.planner.plan(model, input.size())?.clone();
        let expected = self.expected.max(LEAST_READBACK / verified_bytes(model));
        self.program.context.guarded(|| {
            let slot = self.idle.pop().unwrap_or_else(|| Slot::new(self.program.clone()));
            Flight::start(slot, plan, expected, input)
        })
    }

    /// Waits for a frame, and keeps its memory for another.
    pub fn collect(&mut self, mut flight: Flight, input: Input) -> Result<Search> {
        flight.advance(input, true)?;
        let Flight { mut slot, candidates, stages, needed, .. } = flight;
        let gpu_work = Some(slot.take_work());
        self.idle.push(slot);
        // It fades, so that one crowded frame does not cost for ever.
        self.expected = needed.max(self.expected * 7 / 8);
        Ok(Search { candidates, stages, adapter: self.adapter().to_string(), gpu_work })
    }
}
