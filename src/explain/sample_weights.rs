//! A picture of the weights that the second paper's training gives an object's patches.

use std::collections::HashMap;

use image::{GrayImage, RgbImage};

use crate::detect::cpu::Cpu;
use crate::detect::plan::Plan;
use crate::features::Area;
use crate::model::ServingModel;
use crate::{Error, Model, Rect, Result};

/// The weight that training gave patches like those of the object at `rect`, a pixel for each. The heaviest is white.
///
/// A weighted forest lowers the weight of patches that lie in a box but look like background.
pub fn sample_weights(model: &Model, image: &RgbImage, rect: Rect) -> Result<GrayImage> {
    let memory = model.training().memory.as_ref().ok_or_else(|| Error::Invalid("the model keeps no weights".into()))?;
    let leaves = model.serving().forest.trees.iter().flat_map(|tree| &tree.leaves).zip(memory.tallies.iter().flatten());
    let voting = leaves.filter(|(leaf, _)| leaf.votes > 0);
    let weights: HashMap<_, _> =
        voting.map(|(leaf, tally)| (leaf.first_vote, tally.objects / tally.patches.max(1) as f32)).collect();
    let mut dense = ServingModel::clone(model.serving());
    dense.spec.stride = 1;
    dense.forest.exit_below = i32::MIN;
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
