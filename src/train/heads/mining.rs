//! The forest's own proposals, labelled, for the heads to learn from.

use std::cmp::Reverse;
use std::sync::Mutex;

use fearless_simd::Simd;
use rand::seq::SliceRandom;

use crate::dataset::{Label, Marks, Pose};
use crate::detect::cpu::{gate, mean_shift, regress, verify};
use crate::detect::hypothesis::Hypothesis;
use crate::features::window::{BLANK, Window};
use crate::images::oriented::{rotate, turn_between};
use crate::model::head::{EDGE_OUTPUTS, HEADING_OUTPUTS, ONE, turn_scale};
use crate::model::{MAX_CLASSES, ServingModel};
use crate::parallel::vectorised;
use crate::train::augment::features::{SceneFeatures, map_scenes};
use crate::train::augment::sampler::SceneSampler;
use crate::train::boosting::examples::{Examples, Target};
use crate::train::progress::ProgressSpan;
use crate::train::random::{Seed, subsample};
use crate::{OrientedBox, Result};

/// A box that overlaps an object by this much is near it.
pub(crate) const NEAR: f32 = 0.3;

/// The length of the vector that stands for a heading. It is like a move of an edge, so that they share the splits.
const HEADING_LENGTH: f32 = 0.1;

/// Scenes whose windows wait in memory together: enough to keep every core busy.
const SCENES_AT_ONCE: usize = 96;

/// Their rows are ordered by overlap in so many bands, and within those by their log odds.
const OVERLAP_BANDS: f32 = 6.7;

/// However low the effort, fewer scenes may hold no example of a kind.
const LEAST_SCENES: usize = 16;

/// How many scenes to look at, and the most boxes to take from each, near an object and not.
#[derive(Clone, Copy)]
pub(crate) struct Quota {
    pub scenes: usize,
    pub near: usize,
    pub far: usize,
    /// Whether their windows are those of their bare peaks, as the gate sees them.
    pub bare: bool,
}

impl Quota {
    /// For the regressor, for the verifier's first block, and for the rest of the heads.
    pub const PROPOSALS: Self = Self { scenes: 1000, near: 20, far: 0, bare: false };
    pub const EASY: Self = Self { scenes: 500, near: 12, far: 24, bare: false };
    pub const HARD: Self = Self { scenes: 2100, near: 12, far: 16, bare: false };
    /// For the gate.
    pub const PEAKS: Self = Self { scenes: 300, bare: true, ..Self::EASY };
    /// For each round of a naming head that is trained class by class.
    pub const ROUND: Self = Self { scenes: 1000, ..Self::HARD };

    pub fn scaled(self, effort: f32) -> Self {
        Self { scenes: ((self.scenes as f32 * effort).ceil() as usize).max(LEAST_SCENES), ..self }
    }
}

impl Examples {
    /// Replaces the examples with boxes that pass the model's heads as they stand.
    pub fn collect(
        &mut self,
        sampler: &SceneSampler,
        model: &ServingModel,
        quota: Quota,
        seed: Seed,
        progress: ProgressSpan,
    ) -> Result<()> {
        self.windows.clear();
        self.targets.clear();
        self.scenes = quota.scenes;
        let spare = Mutex::new(Vec::<Vec<Window>>::new());
        let spare = || spare.lock().expect("no holder panics");
        for first in (0..quota.scenes).step_by(SCENES_AT_ONCE) {
            let numbers = first..quota.scenes.min(first + SCENES_AT_ONCE);
            progress.advance(numbers.len() as f32 / quota.scenes as f32)?;
            let found = map_scenes(sampler, model, seed, numbers, |features| {
                let mut windows = spare().pop().unwrap_or_default();
                (vectorised!(simd => from_scene(simd, features, model, quota, &mut windows)), windows)
            });
            let mut rows = Vec::from_iter(found.iter().flat_map(|(targets, windows)| targets.iter().zip(windows)));
            // A booster samples neighbours together, so they should be alike in importance and come from any scene.
            rows.shuffle(&mut seed.of("order").nth(first).rng());
            rows.sort_by_key(|(target, _)| ((OVERLAP_BANDS * target.overlap) as u8, target.logit as i8));
            self.targets.extend(rows.iter().map(|&(target, _)| target));
            self.windows.extend(&Vec::from_iter(rows.iter().map(|&(_, window)| window)));
            spare().extend(found.into_iter().map(|(_, windows)| windows));
        }
        Ok(())
    }
}

#[inline(always)]
fn from_scene<S: Simd>(
    simd: S,
    mut features: SceneFeatures,
    model: &ServingModel,
    quota: Quota,
    windows: &mut Vec<Window>,
) -> Vec<Target> {
    let mut near = Vec::new();
    let mut far = Vec::new();
    let mut window = BLANK;
    let mut logits = [0; MAX_CLASSES];
    let heads = &model.heads;
    for mut hypothesis in features.peaks(model) {
        let index = hypothesis.tile as usize;
        let grid = &features.cpu.layers[index].grid;
        if !gate::passes(simd, model, &features.tiles[index], grid, &hypothesis, &mut window) {
            continue;
        }
        mean_shift::shift(simd, &model.spec, features.tiles, &features.cpu.layers, &mut hypothesis);
        if !heads.regress.trees.is_empty() {
            regress::describe(simd, &model.spec, grid, &hypothesis, &mut window);
            regress::regress(&heads.regress, &features.tiles[index], &window, &mut hypothesis);
        }
        if !heads.verify.trees.is_empty() || !heads.name.trees.is_empty() {
            regress::describe(simd, &model.spec, grid, &hypothesis, &mut window);
            if !verify::verify(heads, &window, &mut hypothesis) {
                continue;
            }
        }
        if let Some(target) = target(&features, &hypothesis) {
            if target.overlap >= NEAR {
                near.push((hypothesis, target));
            } else {
                let sums = &mut logits[..heads.name.outputs];
                sums.fill(0);
                heads.name.add(0..heads.name.trees.len(), &window, sums);
                far.push((sums.iter().copied().max(), (hypothesis, target)));
            }
        }
    }
    // Once there is a naming head, it learns from the false boxes that it likes best.
    if !heads.name.trees.is_empty() {
        far.sort_by_key(|&(logit, _)| Reverse(logit));
        far.truncate(quota.far);
    }
    let far = Vec::from_iter(far.into_iter().map(|(_, example)| example));
    windows.clear();
    let mut targets = Vec::new();
    for (mut boxes, count) in [(near, quota.near), (far, quota.far)] {
        let weight = subsample(&mut features.rng, &mut boxes, count);
        for (hypothesis, target) in boxes {
            let index = hypothesis.tile as usize;
            let grid = &features.cpu.layers[index].grid;
            if quota.bare {
                gate::describe(simd, &model.spec, &features.tiles[index], grid, &hypothesis, &mut window);
            } else {
                regress::describe(simd, &model.spec, grid, &hypothesis, &mut window);
            }
            windows.push(window);
            targets.push(Target { weight, ..target });
        }
    }
    targets
}

/// There is none for a box on something that is to be ignored.
fn target(features: &SceneFeatures, hypothesis: &Hypothesis) -> Option<Target> {
    let own = features.outline(hypothesis);
    let mut target = Target { logit: hypothesis.logit as f32 / ONE as f32, ..Target::default() };
    if let Some((label, overlap)) = features.best_match(hypothesis) {
        let has_heading = label.pose.is_some_and(|pose| pose.marks == Marks::Heading);
        target = Target { overlap, class: label.class, moves: moves(own, &label), has_heading, ..target };
    }
    (target.overlap >= 0.5 || !features.scene.is_doubtful(own)).then_some(target)
}

/// The outputs that take a box to a label's.
fn moves(own: OrientedBox, label: &Label) -> [f32; HEADING_OUTPUTS] {
    let mut moves = [0.0; HEADING_OUTPUTS];
    let mut wanted = label.rect;
    if let Some(Pose { oriented, .. }) = label.pose {
        // Any side may be the box's first, so a square is never more than an eighth of a turn off.
        let nearest = oriented.facing(own.angle);
        let offset = own.to_own(nearest.centre());
        wanted = OrientedBox::new([0, 1].map(|axis| own.centre()[axis] + offset[axis]), nearest.sides(), 0.0).unturned;
        let turn = turn_between(own.angle, nearest.angle, 360.0).to_radians() / turn_scale(own.sides());
        let [cos, sin] = rotate([HEADING_LENGTH, 0.0], oriented.angle - nearest.angle);
        moves[EDGE_OUTPUTS..].copy_from_slice(&[turn, cos, sin]);
    }
    for (edge, step) in moves[..EDGE_OUTPUTS].iter_mut().enumerate() {
        *step = (wanted.edges()[edge] - own.unturned.edges()[edge]) / own.sides()[edge % 2];
    }
    moves
}
