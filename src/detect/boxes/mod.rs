//! Past the seam: from verified hypotheses to calibrated detections, on the CPU for both back ends.
//!
//! [`refine`] makes each hypothesis a candidate, [`fusion`] merges the candidates of one object, and [`detail`] names it
//! if classes look alike. [`priors`] and [`context`] judge the boxes by what training saw,
//! and their scores are then calibrated. The papers' variants add [`select`] before fusion,
//! which needs each candidate's [`support`] and [`mask`]. A model of templates adds [`copies`] there, which fits
//! each one's [`pose`].

mod context;
pub(super) mod copies;
mod detail;
pub(crate) mod fusion;
pub(crate) mod mask;
pub(super) mod pose;
pub(crate) mod priors;
pub(crate) mod refine;
pub(super) mod select;
pub(crate) mod support;

use std::cmp::Reverse;

use self::fusion::{Fused, Fusion};
use self::refine::Candidate;
use crate::model::{ServingModel, log_odds};
use crate::{Frame, Rect};

/// A frame's detections, best first. Some that score under `threshold` are left out. It reorders `candidates`.
pub(crate) fn detections(
    model: &ServingModel,
    frame: Rect,
    pixels: Option<Frame>,
    threshold: f32,
    candidates: &mut [Candidate],
) -> Vec<Fused> {
    let mut fused = Fusion::new(model, frame, pixels, candidates).run();
    priors::apply(&model.scoring, frame, &mut fused);
    context::apply(&model.proportions, frame, model.calibration.safely_under(threshold), &mut fused);
    for Fused { detection, .. } in &mut fused {
        detection.score = model.calibration.probability(log_odds(detection.score));
    }
    fused.sort_unstable_by_key(|one| (Reverse(one.detection.score.to_bits()), one.leader, one.rank));
    fused
}
