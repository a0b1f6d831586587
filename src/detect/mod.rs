//! Finding objects in frames.

mod context;
pub(crate) mod cpu;
#[cfg(feature = "gpu")]
mod device;
mod engine;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
mod hough_map;
pub(crate) mod hypothesis;
pub(crate) mod mask;
mod options;
pub(crate) mod plan;
#[cfg(feature = "gpu")]
mod race;
pub(crate) mod refine;
mod select;
mod stages;
pub(crate) mod support;
pub(crate) mod suppress;

use std::time::Duration;

use image::GrayImage;

use self::engine::Engine;
pub use self::options::{Backend, Options};
use self::refine::Candidate;
use self::suppress::Suppressor;
use crate::{Detection, Error, Frame, Model, Rect, Result};

/// Where a frame's pixels are.
#[derive(Clone, Copy)]
pub(crate) enum Input<'a> {
    Frame(Frame<'a>),
    #[cfg(feature = "gpu")]
    Texture(&'a wgpu::TextureView),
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
            Self::Texture(view) => [view.texture().width(), view.texture().height()],
        }
    }
}

/// Runs a model on frames. It keeps its working memory, so make one and use it again.
pub struct Detector {
    pub(crate) engine: Engine,
    pool: Option<rayon::ThreadPool>,
    suppressor: Suppressor,
    threshold: f32,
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
            let unknown = || Error::Invalid(format!("the model has no class {name:?}, only {}", classes.join(", ")));
            wanted[model.0.class_named(name).ok_or_else(unknown)?] = true;
        }
        let pool = options.threads.filter(|&threads| threads > 1).map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            pool.map_err(|cause| Error::Invalid(format!("cannot start {threads} threads: {cause}")))
        });
        Ok(Self {
            engine: Engine::new(model, options)?,
            pool: pool.transpose()?,
            suppressor: Suppressor::default(),
            threshold: options.threshold.unwrap_or(model.threshold()),
            wanted,
        })
    }

    /// Finds the objects in a frame, best first.
    pub fn detect<'a>(&mut self, frame: impl Into<Frame<'a>>) -> Result<Vec<Detection>> {
        self.find(Input::Frame(frame.into()), |detection, _| detection)
    }

    /// Finds the objects in a texture of the device given in [`Options::device`], with no upload.
    ///
    /// The view must cover the whole texture, which needs `TEXTURE_BINDING` and an 8-bit RGBA or BGRA format.
    /// View an sRGB texture as its plain format: the stored bytes are wanted, not linear light.
    #[cfg(feature = "gpu")]
    pub fn detect_texture(&mut self, view: &wgpu::TextureView) -> Result<Vec<Detection>> {
        self.find(Input::Texture(view), |detection, _| detection)
    }

    /// What `keep` makes of each detection and the candidate that leads it, best first.
    pub(crate) fn find<T>(&mut self, input: Input, keep: impl Fn(Detection, &Candidate) -> T) -> Result<Vec<T>> {
        self.in_pool(|engine| engine.run(input).and_then(|()| engine.backproject(input)))?;
        let Engine { model, options, candidates, stages, .. } = &mut self.engine;
        let ([width, height], model) = (input.size(), &*model.0);
        let sides = options.min_size.unwrap_or(0.0)..=options.max_size.unwrap_or(f32::INFINITY);
        let frame = Rect::new(0.0, 0.0, width as f32, height as f32);
        let merged = stages.time("suppress", || self.suppressor.run(model, frame, candidates));
        let reported = merged.iter().filter(|merged| {
            let Detection { class, score, rect, .. } = merged.detection;
            let class_shown = self.wanted[class] && (merged.rank == 0 || self.threshold < model.threshold);
            score >= self.threshold && class_shown && sides.contains(&rect.w.max(rect.h))
        });
        Ok(reported.map(|merged| keep(merged.detection, &candidates[merged.leader])).collect())
    }

    fn in_pool<T: Send>(&mut self, work: impl FnOnce(&mut Engine) -> T + Send) -> T {
        match &self.pool {
            Some(pool) => pool.install(|| work(&mut self.engine)),
            None => work(&mut self.engine),
        }
    }

    /// The votes of every scale and plane, laid over each other at the frame's size.
    pub fn hough_map<'a>(&mut self, frame: impl Into<Frame<'a>>) -> Result<GrayImage> {
        let frame = frame.into();
        self.in_pool(|engine| {
            let (model, cpu, plan) = engine.on_cpu([frame.width(), frame.height()])?;
            Ok(hough_map::draw(cpu, model, &frame, plan))
        })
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

    /// The least score that is reported.
    pub fn threshold(&self) -> f32 {
        self.threshold
    }

    /// Changes the least score that is reported.
    pub fn set_threshold(&mut self, threshold: f32) {
        self.threshold = threshold.clamp(0.0, 1.0);
    }

    /// What ran the last frame: `CPU`, or a description of the GPU.
    pub fn adapter(&self) -> String {
        self.engine.adapter.clone()
    }

    /// The time that each stage took on the last frame. A GPU's kernels need [`Options::profile`].
    pub fn stages(&self) -> &[(&'static str, Duration)] {
        &self.engine.stages.0
    }

    /// Returns and forgets what went wrong without stopping detection, such as a GPU that was given up.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.engine.warnings)
    }
}
