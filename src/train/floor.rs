//! Chooses the least score of a Hough peak.

use super::layout::quantile;
use super::random::Seed;
use super::scene::Director;
use super::survey::survey;
use crate::model::Parts;

/// Keeps nearly every object's best proposal, with a margin for new images, within bounds on the peaks to a patch.
pub(super) fn choose(director: &Director, model: &Parts, scenes: usize, seed: Seed) -> u32 {
    let found = survey(director, model, seed, 0..scenes, |mut sight| {
        let proposals = sight.proposals(model);
        let best = |label: &crate::dataset::Label| {
            let fitting = proposals.iter().filter(|proposal| sight.rect(proposal).iou(&label.rect) > 0.5);
            fitting.map(|proposal| proposal.votes as f32).max_by(f32::total_cmp)
        };
        let best: Vec<_> = sight
            .scene
            .objects()
            .filter(|label| label.rect.size() >= director.layout.unit())
            .filter_map(best)
            .collect();
        let patches: usize = sight.tiles.iter().map(|tile| tile.patches.len()).sum();
        (best, proposals.iter().map(|proposal| proposal.votes as f32).collect::<Vec<_>>(), patches)
    });
    let peaks: Vec<f32> = found.iter().flat_map(|(_, peaks, _)| peaks).copied().collect();
    let patches: usize = found.iter().map(|(_, _, patches)| patches).sum();
    let at_density =
        |density: f32| quantile(peaks.iter().copied(), (1.0 - density * patches as f32 / peaks.len() as f32).max(0.0));
    let wanted = quantile(found.iter().flat_map(|(best, _, _)| best).copied(), knob!("miss", 0.02)).unwrap_or(0.0)
        * knob!("floor", 0.6);
    let floor = wanted
        .max(at_density(knob!("maxdens", 0.04)).unwrap_or(0.0))
        .min(at_density(knob!("mindens", 0.015)).unwrap_or(0.0));
    trace!(
        "floor {floor} wanted {wanted} density {:.4} of {:.4}, patches/scene {}",
        peaks.iter().filter(|&&p| p >= floor).count() as f32 / patches as f32,
        peaks.len() as f32 / patches as f32,
        patches / scenes
    );
    (floor as u32).max(1)
}
