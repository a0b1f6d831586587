//! The scores that start and continue a track.

use crate::Detection;

/// The least score that continues a track, as a share of the threshold. Lower ones add nothing.
const LOW_SHARE: f32 = 0.15;

/// The score that starts a track, by class. The last also serves the classes after it, and with none any score does.
#[derive(Clone, Debug, Default)]
pub(super) struct Thresholds(pub Vec<f32>);

impl Thresholds {
    pub fn of(&self, class: usize) -> f32 {
        self.0.get(class).or(self.0.last()).copied().unwrap_or(0.0)
    }

    pub fn is_sure(&self, found: &Detection) -> bool {
        found.score >= self.of(found.class)
    }

    pub fn may_continue(&self, found: &Detection) -> bool {
        found.score >= LOW_SHARE * self.of(found.class)
    }

    /// The least score that continues a track of any class.
    pub fn least_score(&self) -> f32 {
        LOW_SHARE * self.0.iter().copied().reduce(f32::min).unwrap_or(0.0)
    }
}
