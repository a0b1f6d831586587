//! The forest's own proposals, labelled, for the heads to learn from.

use std::sync::Mutex;

use fearless_simd::Simd;

use super::director::Director;
use super::progress::Meter;
use super::random::{Seed, thin};
use super::survey::{Sight, survey};
use super::windows::Windows;
use crate::Result;
use crate::detect::cpu::{regress, verify};
use crate::detect::hypothesis::Hypothesis;
use crate::features::window::{BLANK, Window};
use crate::model::head::ONE;
use crate::model::{Parts, Spec};
use crate::parallel::vectorised;

/// A box that overlaps an object by this much is near it.
pub(super) const NEAR: f32 = 0.3;

const SCENES_AT_ONCE: usize = 96;

/// What is true of a window's box.
#[derive(Clone, Copy, Default)]
pub(super) struct Truth {
    /// Intersection over union with the nearest object.
    pub overlap: f32,
    /// The naming head's output for that object's class and angle.
    pub class: usize,
    /// How far each edge is from that object's, as a share of the box's width or height.
    pub moves: [f32; 4],
    /// How many proposals it stands for.
    pub weight: f32,
    /// The log odds that the verifier has given it so far.
    pub verdict: f32,
}

impl Truth {
    /// What the verifier should say of it: 0 up to an overlap of one half, and 1 for a perfect box.
    #[inline(always)]
    pub fn label(&self) -> f32 {
        (2.0 * self.overlap - 1.0).max(0.0)
    }
}

/// How many scenes to look at, and the most boxes to take from each, near an object and not.
#[derive(Clone, Copy)]
pub(super) struct Quota {
    pub scenes: usize,
    pub near: usize,
    pub far: usize,
}

#[derive(Default)]
pub(super) struct Examples {
    pub windows: Windows,
    pub truths: Vec<Truth>,
    /// How many scenes they came from.
    pub scenes: usize,
}

impl Quota {
    /// For the regressor, for the verifier's first block, and for the rest of the heads.
    pub const PROPOSALS: Self = Self { scenes: 1200, near: 20, far: 0 };
    pub const EASY: Self = Self { scenes: 500, near: 12, far: 24 };
    pub const HARD: Self = Self { scenes: 2500, near: 12, far: 16 };

    pub fn scaled(self, effort: f32) -> Self {
        Self { scenes: ((self.scenes as f32 * effort).ceil() as usize).max(16), ..self }
    }
}

impl Examples {
    /// Those that overlap an object by at least this much.
    pub fn rows(&self, overlap: f32) -> Vec<u32> {
        (0..).zip(&self.truths).filter(|(_, truth)| truth.overlap >= overlap).map(|(row, _)| row).collect()
    }
    /// Replaces the examples with boxes that pass the model's heads as they stand.
    pub fn collect(
        &mut self,
        director: &Director,
        model: &Parts,
        quota: Quota,
        seed: Seed,
        meter: Meter,
    ) -> Result<()> {
        self.windows.clear();
        self.truths.clear();
        self.scenes = quota.scenes;
        let spare = Mutex::new(Vec::<Vec<Window>>::new());
        let spare = || spare.lock().expect("no holder panics");
        for first in (0..quota.scenes).step_by(SCENES_AT_ONCE) {
            let numbers = first..quota.scenes.min(first + SCENES_AT_ONCE);
            meter.advance(numbers.len() as f32 / quota.scenes as f32)?;
            let found = survey(director, model, seed, numbers, |sight| {
                let mut windows = spare().pop().unwrap_or_default();
                (vectorised!(simd => from_scene(simd, sight, model, quota, &mut windows)), windows)
            });
            self.windows.extend(&found.iter().flat_map(|(_, windows)| windows).collect::<Vec<_>>());
            for (truths, windows) in found {
                self.truths.extend(truths);
                spare().push(windows);
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn from_scene<S: Simd>(
    simd: S,
    mut sight: Sight,
    model: &Parts,
    quota: Quota,
    windows: &mut Vec<Window>,
) -> Vec<Truth> {
    let (mut near, mut far) = (Vec::new(), Vec::new());
    let (mut window, heads) = (BLANK, &model.heads);
    for mut hypothesis in sight.proposals(model) {
        let index = hypothesis.tile as usize;
        let grid = &sight.cpu.layers[index].grid;
        if !heads.regress.trees.is_empty() {
            regress::describe(simd, grid, &hypothesis, &mut window);
            regress::regress(&heads.regress, &sight.tiles[index], &window, &mut hypothesis);
        }
        if !heads.verify.trees.is_empty() {
            regress::describe(simd, grid, &hypothesis, &mut window);
            if !verify::verify(heads, &window, &mut hypothesis) {
                continue;
            }
        }
        if let Some(truth) = truth(&sight, &model.spec, &hypothesis) {
            if truth.overlap >= NEAR { &mut near } else { &mut far }.push((hypothesis, truth));
        }
    }
    windows.clear();
    let mut truths = Vec::new();
    for (mut boxes, count) in [(near, quota.near), (far, quota.far)] {
        let weight = thin(&mut sight.rng, &mut boxes, count);
        for (hypothesis, truth) in boxes {
            regress::describe(simd, &sight.cpu.layers[hypothesis.tile as usize].grid, &hypothesis, &mut window);
            windows.push(window);
            truths.push(Truth { weight, ..truth });
        }
    }
    truths
}

/// There is none for a box on something that is to be ignored.
fn truth(sight: &Sight, spec: &Spec, hypothesis: &Hypothesis) -> Option<Truth> {
    let rect = sight.rect(hypothesis);
    let mut truth = Truth { verdict: hypothesis.logit as f32 / ONE as f32, ..Truth::default() };
    if let Some((label, overlap)) = sight.best_match(hypothesis) {
        let moves =
            [0, 1, 2, 3].map(|edge| (label.rect.edges()[edge] - rect.edges()[edge]) / [rect.w, rect.h][edge % 2]);
        let angle = spec.planes.iter().position(|plane| plane.angle == sight.scene.angle).unwrap_or(0);
        truth = Truth { overlap, class: label.class * spec.angles() + angle, moves, ..truth };
    }
    (truth.overlap >= 0.5 || !sight.scene.is_doubtful(rect)).then_some(truth)
}
