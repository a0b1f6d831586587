//! Chooses the least score of a Hough peak.

use super::director::Director;
use super::layout::quantile;
use super::random::Seed;
use super::survey::survey;
use crate::dataset::Label;
use crate::model::Parts;

/// The floor is this fraction of the votes that all but a few objects get, since new images get fewer.
const MARGIN: f32 = 0.6;
const FEW: f32 = 0.02;
/// The least and the most peaks that it lets through, on a level's area of one object.
const DENSITY: [f32; 2] = [0.48, 1.28];

/// Keeps nearly every object's best proposal, within bounds on the number of peaks.
pub(super) fn choose(director: &Director, model: &Parts, scenes: usize, seed: Seed) -> u32 {
    let found = survey(&director.augmenting(), model, seed, 0..scenes, |mut sight| {
        let proposals = sight.proposals(model);
        let best = |label: &Label| {
            let fitting = proposals.iter().filter(|proposal| sight.rect(proposal).iou(&label.rect) > 0.5);
            fitting.map(|proposal| proposal.votes as f32).max_by(f32::total_cmp)
        };
        let best: Vec<_> =
            sight.scene.objects().filter(|label| label.rect.size() >= director.unit()).filter_map(best).collect();
        let patches: usize = sight.tiles.iter().map(|tile| tile.patches.len()).sum();
        (best, proposals.iter().map(|proposal| proposal.votes as f32).collect::<Vec<_>>(), patches)
    });
    let peaks: Vec<f32> = found.iter().flat_map(|(_, peaks, _)| peaks).copied().collect();
    let patches: usize = found.iter().map(|(_, _, patches)| patches).sum();
    let area = patches as f32 * (2.0 * f32::from(model.spec.stride) / director.unit()).powi(2);
    let [highest, lowest] = DENSITY.map(|density| {
        quantile(peaks.iter().copied(), (1.0 - density * area / peaks.len() as f32).max(0.0)).unwrap_or(0.0)
    });
    let wanted = MARGIN * quantile(found.iter().flat_map(|(best, _, _)| best).copied(), FEW).unwrap_or(0.0);
    (wanted.clamp(lowest, highest) as u32).max(1)
}
