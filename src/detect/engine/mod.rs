//! Takes a frame to its candidates, on whichever back end suits.

#[cfg(feature = "gpu")]
pub(super) mod device;
#[cfg(feature = "gpu")]
mod dispatch;
#[cfg(feature = "gpu")]
pub(super) mod selector;

#[cfg(feature = "gpu")]
use self::device::Device;
use super::boxes::pose::Octaves;
use super::boxes::refine::Candidate;
use super::boxes::support::{self, Support};
use super::boxes::{copies, select};
use super::cpu::Cpu;
#[cfg(feature = "gpu")]
use super::gpu::Flight;
use super::plan::{Plan, Planner, Tile};
use super::stages::{GpuWork, Stages};
use super::{Backend, Input, Options};
use crate::features::pyramid;
use crate::model::ServingModel;
use crate::model::template::USUAL_SCALES;
use crate::parallel::Threads;
use crate::{Error, Frame, Model, Result};

/// The default budget, in bytes. A smaller one spends more on halos, and a larger one more memory.
const CPU_BUDGET: usize = 64 << 20;
const CPU: &str = "CPU";

/// What a back end found in a frame, and what that took.
pub(crate) struct Search {
    pub candidates: Vec<Candidate>,
    pub stages: Stages,
    pub adapter: String,
    pub gpu_work: Option<GpuWork>,
}

/// How far a frame has got.
pub(super) enum Started {
    /// Nothing is done until it is collected.
    Deferred,
    #[cfg(feature = "gpu")]
    OnGpu(Result<Box<Flight>>),
}

pub(super) struct Engine {
    pub model: Model,
    pub options: Options,
    cpu: Cpu,
    pool: Option<rayon::ThreadPool>,
    planner: Planner,
    #[cfg(feature = "gpu")]
    pub(super) device: Device,
    /// Of the last frame.
    pub last: Search,
    pub warnings: Vec<String>,
}

/// Runs `work` in the detector's own pool if it has one. Entering a pool once keeps its threads awake between stages.
fn in_pool<T: Send>(pool: Option<&rayon::ThreadPool>, threads: Threads, work: impl FnOnce() -> T + Send) -> T {
    match (pool, threads) {
        (Some(pool), _) => pool.install(work),
        (None, Threads::Pool) => rayon::scope(|_| work()),
        (None, Threads::One) => work(),
    }
}

impl Engine {
    pub fn new(model: &Model, options: &Options) -> Result<Self> {
        if cfg!(not(feature = "gpu")) && options.backend == Backend::Gpu {
            return Err(Error::Gpu("this build lacks the `gpu` feature".into()));
        }
        let pool = options.useful_threads().filter(|&threads| threads > 1).map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            pool.map_err(|cause| Error::Invalid(format!("cannot start {threads} threads: {cause}")))
        });
        let budget = options.memory_budget.unwrap_or(CPU_BUDGET) / model.serving().bytes_a_cell();
        Ok(Self {
            model: model.clone(),
            options: options.clone(),
            cpu: Cpu::new(if options.threads == Some(1) { Threads::One } else { Threads::Pool }),
            pool: pool.transpose()?,
            planner: Planner::new(model.serving(), options, budget),
            #[cfg(feature = "gpu")]
            device: Device::new(model, options)?,
            last: Search { candidates: Vec::new(), stages: Stages::default(), adapter: CPU.into(), gpu_work: None },
            warnings: Vec::new(),
        })
    }

    /// Gives `work` the model, the CPU back end, and its plan for a frame of this size.
    pub fn on_cpu<T: Send>(
        &mut self,
        size: [u32; 2],
        work: impl FnOnce(&ServingModel, &mut Cpu, &Plan) -> T + Send,
    ) -> Result<T> {
        let plan = self.planner.plan(self.model.serving(), size)?;
        Ok(in_pool(self.pool.as_ref(), self.cpu.threads, || work(self.model.serving(), &mut self.cpu, plan)))
    }

    #[cfg(not(feature = "gpu"))]
    pub(super) fn start(&mut self, _: Input) -> Started {
        Started::Deferred
    }

    #[cfg(not(feature = "gpu"))]
    fn search(&mut self, Input::Frame(frame): Input, _: Started) -> Result<Search> {
        self.search_on_cpu(&frame)
    }

    /// Makes a started frame the [`last`](Self::last).
    pub(super) fn finish(&mut self, input: Input, started: Started) -> Result<()> {
        let mut search = self.search(input, started)?;
        if self.model.serving().spec.backprojects() && !search.candidates.is_empty() {
            self.backproject(input, &mut search)?;
        }
        if !self.model.serving().templates.is_empty() && !search.candidates.is_empty() {
            self.fit_templates(input, &mut search)?;
        }
        self.last = search;
        Ok(())
    }

    fn search_on_cpu(&mut self, frame: &Frame) -> Result<Search> {
        self.on_cpu([frame.width(), frame.height()], |model, cpu, plan| {
            let mut candidates = Vec::new();
            let mut stages = Stages::default();
            if !plan.batches.is_empty() {
                cpu.run(model, frame, plan, &mut candidates, &mut stages);
            }
            Search { candidates, stages, adapter: CPU.into(), gpu_work: None }
        })
    }

    /// Replaces a frame's candidates with the copies of templates that they lead to.
    fn fit_templates(&mut self, input: Input, Search { candidates, stages, gpu_work, .. }: &mut Search) -> Result<()> {
        let no_frame = || Error::Invalid("a model of templates needs a frame, not a texture".into());
        let frame = input.frame().ok_or_else(no_frame)?;
        let least = if self.options.min_size.is_some() { 0.0 } else { *USUAL_SCALES.start() };
        let most = if self.options.max_size.is_some() { f32::INFINITY } else { *USUAL_SCALES.end() };
        let fit = |model: &ServingModel, cpu: &mut Cpu, plan: &Plan| {
            if gpu_work.is_some() {
                cpu.pyramid.build(&frame, &plan.levels, cpu.threads);
            }
            copies::apply(
                model,
                &Octaves { pyramid: &cpu.pyramid, built: pyramid::built(&plan.levels) },
                &(least..=most),
                candidates,
            );
        };
        stages.time("pose", || self.on_cpu(input.size(), fit))
    }

    /// Revises a frame's candidates by their patches.
    fn backproject(&mut self, input: Input, Search { candidates, stages, gpu_work, .. }: &mut Search) -> Result<()> {
        let no_frame = || Error::Invalid("a model that backprojects needs a frame, not a texture".into());
        let frame = input.frame().ok_or_else(no_frame)?;
        let revise = |model: &ServingModel, cpu: &mut Cpu, plan: &Plan| {
            Candidate::sort(candidates);
            let mut supports = vec![Support::default(); candidates.len()];
            let mut trace = |cpu: &mut Cpu, tiles: &[Tile]| {
                support::trace(model, plan.size, (tiles, &cpu.layers), candidates, |_| false, &mut supports);
            };
            match &plan.batches[..] {
                // Its hits are still there.
                [tiles] if gpu_work.is_none() => trace(cpu, tiles),
                _ => cpu.revisit(model, &frame, plan, trace),
            }
            select::apply(model, candidates, &supports);
        };
        stages.time("backproject", || self.on_cpu(input.size(), revise))
    }
}
