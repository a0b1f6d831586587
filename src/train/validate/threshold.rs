//! Chooses the score from which detections are reported.

/// A threshold counts e times less for each so much F that it lacks of the best. That is about F's own noise.
const F_TOLERANCE: f32 = 0.01;

/// The middle of the thresholds that come close to the best F-measure, which is steadier than the very best.
///
/// `scored` has each detection's score and whether it is a hit.
pub(super) fn choose(scored: &[(f32, bool)], boxes: usize) -> f32 {
    let f_at = |threshold: f32| {
        let accepted = || scored.iter().filter(|(score, _)| *score >= threshold);
        2.0 * accepted().filter(|(_, hit)| *hit).count() as f32 / (accepted().count() + boxes).max(1) as f32
    };
    let thresholds = (5..=95).map(|percent| percent as f32 / 100.0);
    let curve = Vec::from_iter(thresholds.map(|threshold| (threshold, f_at(threshold))));
    let best = curve.iter().map(|&(_, f)| f).fold(0.0, f32::max);
    let mut sum = 0.0;
    let mut weights = 0.0;
    for (threshold, f) in curve {
        let weight = ((f - best) / F_TOLERANCE).exp();
        sum += threshold * weight;
        weights += weight;
    }
    (sum / weights * 100.0).round() / 100.0
}
