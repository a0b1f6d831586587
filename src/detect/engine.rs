//! Takes a frame to its candidates, on whichever back end suits.

use std::ops::RangeInclusive;

use super::cpu::Cpu;
#[cfg(feature = "gpu")]
use super::device::Device;
use super::plan::{Plan, Tile};
use super::refine::Candidate;
use super::stages::Stages;
use super::support::{self, Support};
use super::{Backend, Input, Options, select};
use crate::images::{MAX_PIXELS, MAX_SIDE};
use crate::model::Parts;
use crate::parallel::Threads;
use crate::{Error, Model, Result};

const CPU_BUDGET: usize = 64 << 20;
const CPU: &str = "CPU";

/// The last plan, which the next frame most likely shares.
pub(super) struct Planner {
    sizes: RangeInclusive<f32>,
    last: Option<(Plan, usize)>,
}

impl Planner {
    pub fn plan(&mut self, model: &Parts, size: [u32; 2], budget: usize) -> Result<&Plan> {
        if size.iter().any(|&side| side > MAX_SIDE) || u64::from(size[0]) * u64::from(size[1]) > MAX_PIXELS {
            return Err(Error::Invalid(format!("a frame is at most {MAX_SIDE} pixels a side and {MAX_PIXELS} in all")));
        }
        self.last.take_if(|(plan, planned)| plan.size != size || *planned != budget);
        Ok(&self.last.get_or_insert_with(|| (Plan::new(model, size, self.sizes.clone(), budget), budget)).0)
    }
}

pub(crate) struct Engine {
    pub model: Model,
    pub options: Options,
    pub cpu: Cpu,
    #[cfg(feature = "gpu")]
    pub(super) device: Device,
    planner: Planner,
    /// Of the last frame.
    pub candidates: Vec<Candidate>,
    pub stages: Stages,
    pub adapter: String,
    pub warnings: Vec<String>,
}

impl Engine {
    pub fn new(model: &Model, options: &Options) -> Result<Self> {
        if cfg!(not(feature = "gpu")) && options.backend == Backend::Gpu {
            return Err(Error::Gpu("this build lacks the `gpu` feature".into()));
        }
        // A box is longer than its size by about the model's elongation, and never shorter.
        let least = options.min_size.map_or(model.0.smallest, |side| side / model.0.elongation);
        let most = options.max_size.unwrap_or(f32::INFINITY);
        let least = if options.min_size.is_none() { least.min(most / model.0.elongation) } else { least };
        Ok(Self {
            model: model.clone(),
            options: options.clone(),
            cpu: Cpu::new(if options.threads == Some(1) { Threads::One } else { Threads::Pool }),
            #[cfg(feature = "gpu")]
            device: Device::new(model, options)?,
            planner: Planner { sizes: least..=most, last: None },
            candidates: Vec::new(),
            stages: Stages::default(),
            adapter: CPU.into(),
            warnings: Vec::new(),
        })
    }

    /// The model, the CPU back end, and its plan for a frame of this size.
    pub fn on_cpu(&mut self, size: [u32; 2]) -> Result<(&Parts, &mut Cpu, &Plan)> {
        let budget = self.cpu_budget();
        Ok((&self.model.0, &mut self.cpu, self.planner.plan(&self.model.0, size, budget)?))
    }

    fn cpu_budget(&self) -> usize {
        self.options.memory_budget.unwrap_or(CPU_BUDGET) / self.model.0.bytes_a_cell()
    }

    /// Revises the last frame's candidates by their patches, if the model asks for that.
    pub fn backproject(&mut self, input: Input) -> Result<()> {
        let (model, budget) = (&*self.model.0, self.cpu_budget());
        if !model.spec.backprojects() || self.candidates.is_empty() {
            return Ok(());
        }
        let frame = input
            .frame()
            .ok_or_else(|| Error::Invalid("a model that backprojects needs a frame, not a texture".into()))?;
        let plan = self.planner.plan(model, input.size(), budget)?;
        self.stages.time("backproject", || {
            Candidate::sort(&mut self.candidates);
            let mut supports = vec![Support::default(); self.candidates.len()];
            let mut trace = |cpu: &mut Cpu, tiles: &[Tile]| {
                support::trace(model, plan.size, (tiles, &cpu.layers), &self.candidates, |_| false, &mut supports);
            };
            match &plan.batches[..] {
                // Its hits are still there.
                [tiles] if self.adapter == CPU => trace(&mut self.cpu, tiles),
                _ => self.cpu.revisit(model, &frame, plan, trace),
            }
            select::apply(model, &mut self.candidates, &supports);
        });
        Ok(())
    }

    #[cfg(not(feature = "gpu"))]
    pub fn run(&mut self, input: Input) -> Result<()> {
        let Input::Frame(frame) = input;
        self.run_cpu(&frame)
    }

    #[cfg(feature = "gpu")]
    pub fn run(&mut self, input: Input) -> Result<()> {
        let start = std::time::Instant::now();
        let on_gpu = match (self.run_gpu(input), input) {
            (Err(Error::Gpu(cause)), Input::Frame(_)) if self.options.backend == Backend::Auto => {
                self.warnings.push(format!("the GPU failed, so the CPU takes over: {cause}"));
                false
            }
            (outcome, _) => outcome?,
        };
        if let (false, Input::Frame(frame)) = (on_gpu, input) {
            self.run_cpu(&frame)?;
        }
        self.device.record(on_gpu, start.elapsed(), input.size().map(u64::from).iter().product());
        Ok(())
    }

    fn run_cpu(&mut self, frame: &crate::Frame) -> Result<()> {
        let (model, budget) = (&*self.model.0, self.cpu_budget());
        let plan = self.planner.plan(model, [frame.width(), frame.height()], budget)?;
        self.candidates.clear();
        self.stages.0.clear();
        self.adapter.replace_range(.., CPU);
        let threads = self.cpu.threads;
        let mut run = || self.cpu.run(model, frame, plan, &mut self.candidates, &mut self.stages);
        match threads {
            _ if plan.batches.is_empty() => {}
            Threads::One => run(),
            // Entering the pool once keeps its threads awake from stage to stage.
            Threads::Pool => rayon::scope(|_| run()),
        }
        Ok(())
    }

    /// Says whether the frame was the GPU's to run.
    #[cfg(feature = "gpu")]
    fn run_gpu(&mut self, input: Input) -> Result<bool> {
        use std::fmt::Write;
        let Some(gpu) = self.device.choose(&self.model, &self.options, matches!(input, Input::Texture(_)))? else {
            return Ok(false);
        };
        let model = &*self.model.0;
        let plan = self.planner.plan(model, input.size(), gpu.cell_budget(model))?;
        self.candidates.clear();
        self.stages.0.clear();
        self.adapter.clear();
        write!(self.adapter, "{}", gpu.adapter()).expect("a String takes any write");
        if !plan.batches.is_empty() {
            let outcome = gpu.run(model, input, plan, self.cpu.threads, &mut self.candidates, &mut self.stages);
            outcome.inspect_err(|_| self.device.give_up())?;
        }
        Ok(true)
    }
}
