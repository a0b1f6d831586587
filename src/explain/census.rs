//! Measurements of a forest at work, for comparing methods.

use std::collections::HashMap;

use image::{GrayImage, RgbImage};

use crate::detect::cpu::Cpu;
use crate::detect::plan::Plan;
use crate::features::Area;
use crate::model::Parts;
use crate::{Detector, Error, Model, Options, Rect, Result};

/// How much work an image takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Census {
    /// Cells of channels, over all levels.
    pub cells: usize,
    /// Patches that enter the forest.
    pub patches: usize,
    /// Votes cast. On a GPU, each is an atomic addition.
    pub votes: usize,
    /// Places and sizes at which an object could be reported: the windows of a sliding detector.
    pub windows: usize,
    /// Hough peaks. The verifier sees each once.
    pub peaks: usize,
    /// Peaks that pass it.
    pub verified: usize,
}

/// Counts the work of detecting in `image`.
pub fn census(model: &Model, options: &Options, image: &RgbImage) -> Result<Census> {
    let mut detector = Detector::new(model, options)?;
    detector.detect(image)?;
    let mut census = Census { verified: detector.engine.last.candidates.len(), ..Census::default() };
    detector.engine.on_cpu(image.dimensions().into(), |model, cpu, plan| {
        cpu.revisit(model, &image.into(), plan, |cpu, tiles| {
            cpu.peaks(model, tiles);
            for (tile, layer) in tiles.iter().zip(&cpu.layers) {
                census.cells += tile.cells.len();
                census.patches += tile.patches.len();
                census.votes += layer.hits.iter().flatten().map(|hit| usize::from(hit.leaf.votes)).sum::<usize>();
                census.windows += tile.own_hough().len();
                census.peaks += layer.peaks.len();
            }
        })
    })?;
    Ok(census)
}

/// The weight that training gave patches like those of the object at `rect`, a pixel for each. The heaviest is white.
///
/// A weighted forest lowers the weight of patches that lie in a box but look like background.
pub fn sample_weights(model: &Model, image: &RgbImage, rect: Rect) -> Result<GrayImage> {
    let memory = model.0.memory.as_ref().ok_or_else(|| Error::Invalid("the model keeps no weights".into()))?;
    let leaves = model.0.forest.trees.iter().flat_map(|tree| &tree.leaves).zip(memory.tallies.iter().flatten());
    let voting = leaves.filter(|(leaf, _)| leaf.votes > 0);
    let weights: HashMap<_, _> =
        voting.map(|(leaf, tally)| (leaf.first_vote, tally.objects / tally.patches.max(1) as f32)).collect();
    let mut dense = Parts::clone(&model.0);
    (dense.spec.stride, dense.forest.exit_below) = (1, i32::MIN);
    let plan = Plan::new(&dense, image.dimensions().into(), rect.size()..=rect.size(), usize::MAX);
    let cell = 2.0 * plan.levels.start().shrink();
    let [left, top, right, bottom] = rect.edges().map(|edge| (edge / cell).round() as i32);
    let area = Area { x: left, y: top, w: (right - left).max(0), h: (bottom - top).max(0) };
    let mut sums = vec![0.0; area.len()];
    Cpu::default().revisit(&dense, &image.into(), &plan, |cpu, _| {
        for hit in cpu.layers[0].hits.iter().flatten() {
            let [x, y] = hit.centre.map(|pixel| pixel / 2);
            if area.contains(x, y) {
                // Weights span orders of magnitude, so each tree's is compressed before they are added.
                sums[area.index(x, y)] += weights[&hit.leaf.first_vote].ln_1p();
            }
        }
    });
    let most = sums.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    let shades = sums.into_iter().map(|sum| (255.0 * sum / most) as u8).collect();
    Ok(GrayImage::from_vec(area.w as u32, area.h as u32, shades).expect("there is a shade for each pixel"))
}
