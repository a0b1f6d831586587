//! Lets a leaf vote only for its likely classes, which saves time with many classes.

use crate::model::Branching;

/// For each class, whether its probability is above chance, and so is that of each of its groups in `taxonomy`.
pub(crate) fn likely(probabilities: &[f32], taxonomy: &[Branching]) -> Vec<bool> {
    // The background is a class too.
    let chance = 1.0 / (probabilities.len() + 1) as f32;
    let mut likely = Vec::from_iter(probabilities.iter().map(|&probability| probability > chance));
    for group in taxonomy.iter().flat_map(|branching| &branching.groups) {
        if group.iter().map(|&class| probabilities[class]).sum::<f32>() <= chance * group.len() as f32 {
            for &class in group {
                likely[class] = false;
            }
        }
    }
    likely
}
