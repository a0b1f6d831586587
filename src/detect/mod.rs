//! Finding objects in frames.
//!
//! The `engine` runs a `plan` on the `cpu` or the `gpu`, whose files are named as the shaders, and `boxes` turns what
//! they verify into detections.

mod batch;
pub(crate) mod boxes;
pub(crate) mod cpu;
mod engine;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
mod hough_map;
pub(crate) mod hypothesis;
mod options;
mod pending;
pub(crate) mod plan;
pub(crate) mod stages;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use image::GrayImage;

pub use self::batch::{Batch, Detect};
use self::boxes::refine::Candidate;
use self::cpu::Cpu;
use self::engine::{Engine, Search, Started};
pub use self::options::{Backend, Options};
pub use self::pending::Pending;
use self::plan::Plan;
pub use self::stages::GpuWork;
use crate::model::ServingModel;
use crate::{AsFrame, Detection, Error, Frame, Model, Rect, Result};

/// Where a frame's pixels are.
#[derive(Clone, Copy)]
pub(crate) enum Input<'a> {
    Frame(Frame<'a>),
    #[cfg(feature = "gpu")]
    Texture(&'a wgpu::Texture),
}

impl<'a> Input<'a> {
    fn frame(self) -> Option<Frame<'a>> {
        match self {
            Self::Frame(frame) => Some(frame),
            #[cfg(feature = "gpu")]
            Self::Texture(_) => None,
        }
    }

    fn size(&self) -> [u32; 2] {
        match self {
            Self::Frame(frame) => [frame.width(), frame.height()],
            #[cfg(feature = "gpu")]
            Self::Texture(texture) => [texture.width(), texture.height()],
        }
    }
}

/// The frames in flight that keep a GPU busy: one going up, one being worked on, and one coming down.
pub const FRAMES_IN_FLIGHT: usize = 3;

/// Runs a model on frames. It keeps its working memory, so make one and use it again.
pub struct Detector {
    engine: Engine,
    /// Tells its pending frames from another detector's.
    id: u64,
    /// For all classes, in place of the model's own for each.
    threshold: Option<f32>,
    /// Whether each class is reported.
    wanted: Vec<bool>,
}

impl Detector {
    /// Prepares to run `model`.
    pub fn new(model: &Model, options: &Options) -> Result<Self> {
        options.check()?;
        let classes = model.classes();
        let mut wanted = vec![options.classes.is_empty(); classes.len()];
        for name in &options.classes {
            wanted[model.serving().class_named(name)?] = true;
        }
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Ok(Self {
            engine: Engine::new(model, options)?,
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            threshold: options.threshold,
            wanted,
        })
    }

    /// Finds the objects in a frame, best first: [`submit`](Self::submit) and [`collect`](Self::collect) together.
    pub fn detect<'a>(&mut self, frame: impl Into<Frame<'a>>) -> Result<Vec<Detection>> {
        let pending = self.submit(frame.into());
        Ok(self.collect(pending)?.1)
    }

    /// Starts on a frame, and returns without waiting. Several may be in flight, and each holds its own memory.
    ///
    /// `frame` may be a reference. If it is owned, [`collect`](Self::collect) gives it back.
    pub fn submit<F: AsFrame>(&mut self, frame: F) -> Pending<F> {
        let started = self.engine.start(Input::Frame(frame.as_frame()));
        Pending { frame, started, detector: self.id }
    }

    /// Waits for a submitted frame, and gives it back with its objects, best first. Any order will do.
    pub fn collect<F: AsFrame>(&mut self, pending: Pending<F>) -> Result<(F, Vec<Detection>)> {
        let Pending { frame, started, detector } = pending;
        if detector != self.id {
            return Err(Error::Invalid("the frame was submitted to another detector".into()));
        }
        let found = self.finish(Input::Frame(frame.as_frame()), started, |detection, _| detection)?;
        Ok((frame, found))
    }

    /// Finds the objects in a texture of the device given in [`Options::device`], with no upload.
    ///
    /// It reads the whole texture behind `view`, which needs `TEXTURE_BINDING` and an 8-bit RGBA or BGRA format.
    /// An sRGB texture needs its plain format among its `view_formats`: the stored bytes are wanted, not linear light.
    /// A texture that does not suit is an error for this call alone.
    #[cfg(feature = "gpu")]
    pub fn detect_texture(&mut self, view: &wgpu::TextureView) -> Result<Vec<Detection>> {
        gpu::check_texture(view.texture())?;
        self.find(Input::Texture(view.texture()), |detection, _| detection)
    }

    /// Like [`detect`](Self::detect), with the candidate that leads each detection.
    pub(crate) fn detect_with_leaders(&mut self, frame: Frame) -> Result<Vec<(Detection, Candidate)>> {
        self.find(Input::Frame(frame), |detection, leader| (detection, *leader))
    }

    /// The last frame's verified boxes, before they were fused.
    pub(crate) fn candidates(&self) -> &[Candidate] {
        &self.engine.last.candidates
    }

    /// Gives `work` the model, the CPU back end, and its plan for a frame of this size.
    pub(crate) fn on_cpu<T: Send>(
        &mut self,
        size: [u32; 2],
        work: impl FnOnce(&ServingModel, &mut Cpu, &Plan) -> T + Send,
    ) -> Result<T> {
        self.engine.on_cpu(size, work)
    }

    /// What `keep` makes of each detection and the candidate that leads it, best first.
    fn find<T>(&mut self, input: Input, keep: impl Fn(Detection, &Candidate) -> T) -> Result<Vec<T>> {
        let started = self.engine.start(input);
        self.finish(input, started, keep)
    }

    fn finish<T>(
        &mut self,
        input: Input,
        started: Started,
        keep: impl Fn(Detection, &Candidate) -> T,
    ) -> Result<Vec<T>> {
        self.engine.finish(input, started)?;
        let Engine { model, options, last: Search { candidates, stages, .. }, .. } = &mut self.engine;
        let [width, height] = input.size();
        let model = model.serving();
        let sides = options.min_size.unwrap_or(0.0)..=options.max_size.unwrap_or(f32::INFINITY);
        let frame = Rect::new(0.0, 0.0, width as f32, height as f32);
        let pixels = input.frame();
        if model.detail.is_some() && pixels.is_none() {
            return Err(Error::Invalid("a model that names by detail needs a frame, not a texture".into()));
        }
        let lowest = self.threshold.unwrap_or_else(|| model.lowest_threshold());
        let fused = stages.time("suppress", || boxes::detections(model, frame, pixels, lowest, candidates));
        let reported = fused.iter().filter(|fused| {
            let Detection { class, score, .. } = fused.detection;
            let rect = fused.detection.outline().unturned;
            let class_shown = self.wanted[class] && (fused.rank == 0 || options.second_choices);
            score >= self.threshold.unwrap_or(model.class_thresholds[class])
                && class_shown
                && sides.contains(&rect.w.max(rect.h))
        });
        Ok(reported.map(|fused| keep(fused.detection, &candidates[fused.leader])).collect())
    }

    /// The votes of every scale and plane, laid over each other at the frame's size.
    pub fn hough_map<'a>(&mut self, frame: impl Into<Frame<'a>>) -> Result<GrayImage> {
        let frame = frame.into();
        self.engine
            .on_cpu([frame.width(), frame.height()], |model, cpu, plan| hough_map::draw(cpu, model, &frame, plan))
    }

    /// The names of the classes that it reports.
    pub fn classes(&self) -> impl Iterator<Item = &str> {
        self.engine
            .model
            .classes()
            .iter()
            .zip(&self.wanted)
            .filter(|(_, wanted)| **wanted)
            .map(|(name, _)| name.as_str())
    }

    /// The least score that is reported, if one was set. Otherwise it is [`Model::threshold`], and each class has its own.
    pub fn threshold(&self) -> f32 {
        self.threshold.unwrap_or(self.engine.model.threshold())
    }

    /// For each of the model's classes, the least score that is reported.
    pub fn class_thresholds(&self) -> Vec<f32> {
        self.engine.model.class_thresholds().iter().map(|&own| self.threshold.unwrap_or(own)).collect()
    }

    /// Changes the least score that is reported, for all classes. `None` gives each the model's own again.
    pub fn set_threshold(&mut self, threshold: impl Into<Option<f32>>) {
        self.threshold = threshold.into().map(|score| score.clamp(0.0, 1.0));
    }

    /// What ran the last frame: `CPU`, or a description of the GPU.
    pub fn adapter(&self) -> String {
        self.engine.last.adapter.clone()
    }

    /// The time that each stage took on the last frame. A GPU's kernels need [`Options::profile`].
    pub fn stages(&self) -> &[(&'static str, Duration)] {
        &self.engine.last.stages.0
    }

    /// What a GPU was asked to do for the last frame, if one ran it.
    pub fn gpu_work(&self) -> Option<GpuWork> {
        self.engine.last.gpu_work
    }

    /// Returns and forgets what went wrong without stopping detection, such as a GPU that was given up.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.engine.warnings)
    }
}
