//! The CPU back end. Each file is the twin of the shader of the same name.

pub(crate) mod gate;
pub(crate) mod mean_shift;
pub(crate) mod peaks;
pub(crate) mod regress;
pub(crate) mod verify;
pub(crate) mod vote;

use fearless_simd::Simd;

use super::boxes::refine::Candidate;
use super::hypothesis::Hypothesis;
use super::plan::{Plan, Tile};
use super::stages::Stages;
use crate::Frame;
use crate::features::pyramid::Pyramid;
use crate::features::window::{BLANK, Window};
use crate::features::{Grid, channels};
use crate::model::ServingModel;
use crate::model::head::MAX_SUMS;
use crate::parallel::{Line, Threads, vectorised};

/// Hypotheses that one task takes through the heads.
const HYPOTHESES_A_TASK: usize = 8;

/// The memory of one tile.
#[derive(Default)]
pub(crate) struct Layer {
    pub grid: Grid,
    /// A list for each run of patches.
    pub hits: Vec<Vec<vote::Hit>>,
    pub hough: Vec<u32>,
    smooth: Vec<u32>,
    pub peaks: Vec<Hypothesis>,
}

/// Runs the stages, and keeps their memory from frame to frame.
#[derive(Default)]
pub(crate) struct Cpu {
    pub threads: Threads,
    pub pyramid: Pyramid,
    /// One for each tile of the current batch, then spare ones.
    pub layers: Vec<Layer>,
    outcomes: Vec<(Hypothesis, Option<Candidate>)>,
}

impl Cpu {
    pub fn new(threads: Threads) -> Self {
        Self { threads, ..Self::default() }
    }

    /// Adds the verified and refined boxes of a frame to `candidates`.
    pub fn run(
        &mut self,
        model: &ServingModel,
        frame: &Frame,
        plan: &Plan,
        candidates: &mut Vec<Candidate>,
        stages: &mut Stages,
    ) {
        stages.time("pyramid", || self.pyramid.build(frame, &plan.levels, self.threads));
        for tiles in &plan.batches {
            stages.time("channels", || self.channels(model, tiles));
            stages.time("vote", || self.vote(model, tiles));
            stages.time("peaks", || self.peaks(model, tiles));
            stages.time("heads", || self.heads(model, tiles, candidates));
        }
    }

    /// Runs the forest on a frame, and shows `visit` each batch with its hits and Hough planes.
    pub fn revisit(
        &mut self,
        model: &ServingModel,
        frame: &Frame,
        plan: &Plan,
        mut visit: impl FnMut(&mut Self, &[Tile]),
    ) {
        if !plan.batches.is_empty() {
            self.pyramid.build(frame, &plan.levels, self.threads);
        }
        for tiles in &plan.batches {
            self.channels(model, tiles);
            self.vote(model, tiles);
            visit(self, tiles);
        }
    }

    pub fn channels(&mut self, model: &ServingModel, tiles: &[Tile]) {
        if self.layers.len() < tiles.len() {
            self.layers.resize_with(tiles.len(), Layer::default);
        }
        self.threads.each(&mut self.layers[..tiles.len()], |index, layer| {
            let Tile { level, cells, .. } = tiles[index];
            channels::compute(&self.pyramid, model.spec.channels, level, cells, &mut layer.grid, self.threads);
        });
    }

    pub fn vote(&mut self, model: &ServingModel, tiles: &[Tile]) {
        self.threads.each(&mut self.layers[..tiles.len()], |index, layer| {
            let tile = &tiles[index];
            let tasks = tile.patches.len().div_ceil(vote::PATCHES_A_TASK);
            layer.hits.resize_with(tasks, Vec::new);
            self.threads.each(&mut layer.hits, |task, hits| vote::walk(model, tile.patches, &layer.grid, task, hits));
            vote::cast(model, tile, &layer.hits, &mut layer.hough);
        });
    }

    pub fn peaks(&mut self, model: &ServingModel, tiles: &[Tile]) {
        self.threads.each(&mut self.layers[..tiles.len()], |index, Layer { hough, smooth, peaks, .. }| {
            vectorised!(_ => peaks::find(&tiles[index], index as u32, hough, &model.forest.floors, smooth, peaks));
        });
    }

    fn heads(&mut self, model: &ServingModel, tiles: &[Tile], candidates: &mut Vec<Candidate>) {
        let layers = &self.layers[..tiles.len()];
        self.outcomes.clear();
        self.outcomes.extend(layers.iter().flat_map(|layer| &layer.peaks).map(|&peak| (peak, None)));
        self.threads.chunks(&mut self.outcomes, HYPOTHESES_A_TASK, |_, run| {
            let Line(window) = &mut Line(BLANK);
            let sums = &mut [0; MAX_SUMS];
            vectorised!(simd => for (hypothesis, candidate) in run {
                if verify_peak(simd, model, tiles, layers, hypothesis, window) {
                    verify::sum_last_heads(&model.heads, window, hypothesis, sums);
                    *candidate = Some(Candidate::new(model, tiles[hypothesis.tile as usize].level, hypothesis, sums));
                }
            });
        });
        candidates.extend(self.outcomes.iter().filter_map(|(_, candidate)| *candidate));
    }
}

/// Takes a peak through the gate, mean shift and the heads, and says whether it was verified. `window` ends as its last
/// box's.
#[inline(always)]
pub(crate) fn verify_peak<S: Simd>(
    simd: S,
    model: &ServingModel,
    tiles: &[Tile],
    layers: &[Layer],
    hypothesis: &mut Hypothesis,
    window: &mut Window,
) -> bool {
    let index = hypothesis.tile as usize;
    if !gate::passes(simd, model, &tiles[index], &layers[index].grid, hypothesis, window) {
        return false;
    }
    mean_shift::shift(simd, &model.spec, tiles, layers, hypothesis);
    regress::describe(simd, &model.spec, &layers[index].grid, hypothesis, window);
    regress::regress(&model.heads.regress, &tiles[index], window, hypothesis);
    regress::describe(simd, &model.spec, &layers[index].grid, hypothesis, window);
    verify::verify(&model.heads, window, hypothesis)
}
