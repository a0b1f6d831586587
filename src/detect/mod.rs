//! Finding objects in frames.

pub(crate) mod cpu;
mod hough_map;
pub(crate) mod hypothesis;
mod options;
pub(crate) mod plan;
pub(crate) mod refine;
mod stages;
mod suppress;

use std::ops::RangeInclusive;
use std::time::Duration;

use image::GrayImage;

use self::cpu::Cpu;
pub use self::options::{Backend, Options};
use self::plan::Plan;
use self::refine::Candidate;
use self::stages::Stages;
use self::suppress::Suppressor;
use crate::images::MAX_SIDE;
use crate::parallel::Threads;
use crate::{Detection, Error, Frame, Model, Rect, Result};

const CPU_BUDGET: usize = 64 << 20;

/// Runs a model on frames. It keeps its working memory, so make one and use it again.
pub struct Detector {
    model: Model,
    options: Options,
    threshold: f32,
    wanted: Vec<bool>,
    pool: Option<rayon::ThreadPool>,
    cpu: Cpu,
    plan: Option<Plan>,
    candidates: Vec<Candidate>,
    suppressor: Suppressor,
    stages: Stages,
    warnings: Vec<String>,
}

impl Detector {
    /// Prepares to run `model`.
    pub fn new(model: &Model, options: &Options) -> Result<Self> {
        options.check()?;
        let classes = model.classes();
        let mut wanted = vec![options.classes.is_empty(); classes.len()];
        for name in &options.classes {
            let unknown = || Error::Invalid(format!("the model has no class {name:?}, only {}", classes.join(", ")));
            let exact = classes.iter().position(|class| class == name);
            let any_case = || classes.iter().position(|class| class.to_lowercase() == name.trim().to_lowercase());
            wanted[exact.or_else(any_case).ok_or_else(unknown)?] = true;
        }
        let pool = options.threads.filter(|&threads| threads > 1).map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            pool.map_err(|cause| Error::Invalid(format!("cannot start {threads} threads: {cause}")))
        });
        let mut cpu = Cpu::default();
        cpu.threads = if options.threads == Some(1) { Threads::One } else { Threads::Pool };
        Ok(Self {
            model: model.clone(),
            options: options.clone(),
            threshold: options.threshold.unwrap_or(model.threshold()),
            wanted,
            pool: pool.transpose()?,
            cpu,
            plan: None,
            candidates: Vec::new(),
            suppressor: Suppressor::default(),
            stages: Stages::default(),
            warnings: Vec::new(),
        })
    }

    fn sizes(&self) -> RangeInclusive<f32> {
        let model = &self.model.0;
        let least = self.options.min_size.map_or(model.smallest, |side| side / model.elongation);
        least..=self.options.max_size.unwrap_or(f32::INFINITY)
    }

    /// Finds the objects in a frame, best first.
    pub fn detect<'a>(&mut self, frame: impl Into<Frame<'a>>) -> Result<Vec<Detection>> {
        let frame = frame.into();
        let size = [frame.width(), frame.height()];
        if size.iter().any(|&side| side > MAX_SIDE) {
            return Err(Error::Invalid(format!("a frame is at most {MAX_SIDE} pixels a side")));
        }
        let model = &*self.model.0;
        let budget = self.options.memory_budget.unwrap_or(CPU_BUDGET) / Cpu::bytes_a_cell(model);
        let plan = self.plan.take().filter(|plan| plan.size == size);
        let plan = plan.unwrap_or_else(|| Plan::new(model, size, self.sizes(), budget));
        self.stages.0.clear();
        self.candidates.clear();
        if !plan.batches.is_empty() {
            let threads = self.cpu.threads;
            let mut run = || self.cpu.run(model, &frame, &plan, &mut self.candidates, &mut self.stages);
            match (&self.pool, threads) {
                (Some(pool), _) => pool.install(run),
                (None, Threads::Pool) => rayon::scope(|_| run()),
                (None, Threads::One) => run(),
            }
        }
        self.plan = Some(plan);
        let mut detections = Vec::new();
        let whole = Rect::new(0.0, 0.0, size[0] as f32, size[1] as f32);
        let sides = self.options.min_size.unwrap_or(0.0)..=self.options.max_size.unwrap_or(f32::INFINITY);
        self.stages.time("suppress", || {
            self.suppressor.run(model, whole, &mut self.candidates, |found, rank, _| {
                let shown = found.score >= self.threshold && (rank == 0 || self.threshold < model.threshold);
                if shown && self.wanted[found.class] && sides.contains(&found.rect.w.max(found.rect.h)) {
                    detections.push(found);
                }
            });
            detections.sort_by(|a, b| b.score.total_cmp(&a.score));
        });
        Ok(detections)
    }

    /// The votes of every scale and plane, laid over each other at the frame's size.
    pub fn hough_map<'a>(&mut self, frame: impl Into<Frame<'a>>) -> Result<GrayImage> {
        let frame = frame.into();
        let model = &*self.model.0;
        let plan =
            Plan::new(model, [frame.width(), frame.height()], self.sizes(), CPU_BUDGET / Cpu::bytes_a_cell(model));
        Ok(hough_map::draw(&mut self.cpu, model, &frame, &plan))
    }

    /// The least score that is reported.
    pub fn threshold(&self) -> f32 {
        self.threshold
    }

    /// Changes the least score that is reported.
    pub fn set_threshold(&mut self, threshold: f32) {
        self.threshold = threshold.clamp(0.0, 1.0);
    }

    /// What ran the last frame: `CPU`, or a GPU's name.
    pub fn adapter(&self) -> String {
        "CPU".into()
    }

    /// The time that each stage took on the last frame.
    pub fn stages(&self) -> &[(&'static str, Duration)] {
        &self.stages.0
    }

    /// Returns and forgets what went wrong without stopping detection, such as a GPU that was given up.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }
}
