//! Runs the forest again on the CPU, to see what detection does not keep.

use std::collections::{HashMap, HashSet};

use image::RgbImage;

use super::{Proposal, is_detailed};
use crate::detect::boxes::refine::Candidate;
use crate::detect::boxes::support::{self, Support};
use crate::detect::cpu::mean_shift;
use crate::detect::hypothesis::Hypothesis;
use crate::features::Level;
use crate::model::ServingModel;
use crate::parallel::vectorised;
use crate::{Detection, Detector, OrientedBox, Result};

/// A proposal and what voted for it.
pub(super) type Peak = (Proposal, Support);

/// The Hough peaks of an image.
pub(super) struct Peaks {
    /// The peak that each detection began as.
    pub leaders: Vec<Peak>,
    /// The peaks that failed the verifier, the strongest first.
    pub rejected: Vec<Proposal>,
    pub count: usize,
    /// The least and greatest size that was searched, as a box's longer side.
    pub searched: [f32; 2],
}

impl Peaks {
    /// `detector` has just given `found` for `image`.
    pub fn new(
        detector: &mut Detector,
        model: &ServingModel,
        image: &RgbImage,
        found: &[(Detection, Candidate)],
    ) -> Result<Self> {
        let identity = |level: Level, peak: &Hypothesis| (level.0, peak.peak, peak.plane);
        let began_as = |candidate: &Candidate| identity(candidate.level, &candidate.hypothesis);
        let verified: HashSet<_> = detector.candidates().iter().map(began_as).collect();
        let mut leads = HashMap::<_, Vec<usize>>::new();
        for (index, (_, leader)) in found.iter().enumerate() {
            leads.entry(began_as(leader)).or_default().push(index);
        }

        let size = [image.width(), image.height()];
        let mut peaks = Vec::new();
        let mut supports = vec![Support::default(); found.len()];
        let leaders: Vec<_> = found.iter().map(|&(_, leader)| leader).collect();
        let levels = detector.on_cpu(size, |model, cpu, plan| {
            cpu.revisit(model, &image.into(), plan, |cpu, tiles| {
                cpu.peaks(model, tiles);
                for (tile, layer) in tiles.iter().zip(&cpu.layers) {
                    for mut peak in layer.peaks.iter().copied() {
                        vectorised!(simd => mean_shift::shift(simd, &model.spec, tiles, &cpu.layers, &mut peak));
                        peaks.push((peak.votes, identity(tile.level, &peak), peak.outline(tile.level)));
                    }
                }
                let list_votes = |index| is_detailed(index, found.len());
                support::trace(model, size, (tiles, &cpu.layers), &leaders, list_votes, &mut supports);
            });
            plan.levels.clone()
        })?;

        peaks.sort_unstable_by_key(|&(votes, identity, _)| (std::cmp::Reverse(votes), identity));
        let unseen = Proposal { outline: OrientedBox::default(), hough_score: 0.0, rank: 0 };
        let mut proposals = vec![unseen; found.len()];
        let mut rejected = Vec::new();
        for (&(votes, identity @ (.., plane), outline), rank) in peaks.iter().zip(1..) {
            let proposal = Proposal { outline, hough_score: model.forest.hough_score(plane, votes), rank };
            for &index in leads.get(&identity).into_iter().flatten() {
                proposals[index] = proposal;
            }
            rejected.extend((!verified.contains(&identity)).then_some(proposal));
        }
        let side = |level: &Level| f32::from(model.spec.unit) * model.elongation * level.shrink();
        let searched = [levels.start(), levels.end()].map(side);
        Ok(Self { leaders: proposals.into_iter().zip(supports).collect(), rejected, count: peaks.len(), searched })
    }
}
