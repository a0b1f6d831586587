//! Chooses the least score of a Hough peak.

use crate::dataset::Label;
use crate::model::ServingModel;
use crate::train::augment::features::map_scenes;
use crate::train::augment::sampler::SceneSampler;
use crate::train::quantile::quantile;
use crate::train::random::Seed;

/// The floor is this fraction of the votes that all but a few objects get, since new images get fewer.
const MARGIN: f32 = 0.6;
const FEW: f32 = 0.02;
/// The least and the most peaks that it lets through, on a level's area of one object.
const DENSITY: [f32; 2] = [0.48, 1.28];
/// The scenes that it is measured in, at an effort of one and at least. They hold a few objects each.
const SCENES: f32 = 120.0;
const LEAST_SCENES: usize = 40;

/// Keeps nearly every object's best proposal, within bounds on the number of peaks.
pub(crate) fn choose(sampler: &SceneSampler, model: &ServingModel, effort: f32, seed: Seed) -> u32 {
    let scenes = ((SCENES * effort) as usize).max(LEAST_SCENES);
    let found = map_scenes(&sampler.augmenting(), model, seed, 0..scenes, |mut features| {
        let proposals = features.proposals(model);
        let best = |label: &Label| {
            let fitting = proposals.iter().filter(|proposal| features.rect(proposal).iou(&label.rect) > 0.5);
            fitting.map(|proposal| proposal.votes as f32).max_by(f32::total_cmp)
        };
        let best: Vec<_> =
            features.scene.objects().filter(|label| label.rect.size() >= sampler.unit()).filter_map(best).collect();
        let patches: usize = features.tiles.iter().map(|tile| tile.patches.len()).sum();
        (best, proposals.iter().map(|proposal| proposal.votes as f32).collect::<Vec<_>>(), patches)
    });
    let peaks: Vec<f32> = found.iter().flat_map(|(_, peaks, _)| peaks).copied().collect();
    let patches: usize = found.iter().map(|(_, _, patches)| patches).sum();
    let area = patches as f32 * (2.0 * f32::from(model.spec.stride) / sampler.unit()).powi(2);
    let [highest, lowest] = DENSITY.map(|density| {
        quantile(peaks.iter().copied(), (1.0 - density * area / peaks.len() as f32).max(0.0)).unwrap_or(0.0)
    });
    let wanted = MARGIN * quantile(found.iter().flat_map(|(best, _, _)| best).copied(), FEW).unwrap_or(0.0);
    (wanted.clamp(lowest, highest) as u32).max(1)
}
