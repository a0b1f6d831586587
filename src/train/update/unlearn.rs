//! Lowers the verifier's scores for false alarms until they are gone, as far as the old objects can afford it.

use super::heads::HeadRefits;
use super::{Drift, Update, alarms};
use crate::Result;
use crate::dataset::LabelledImage;
use crate::model::ServingModel;
use crate::model::head::{Head, ONE};
use crate::model::memory::{self, ReplayExample};
use crate::train::progress::ProgressSpan;
use crate::train::random::subsample;

/// A box that was rejected may pass once the others have been lowered, so the images are searched up to this often.
const ROUNDS: usize = 3;
/// The share of the old objects' mean score that all unlearning together may cost. At twice this, F falls by 2%.
const AFFORDABLE: f32 = 0.08;
/// An update that would cost more gets this share of what is left, so that later ones still get some.
const SHARE_OF_WHAT_IS_LEFT: f32 = 0.5;
/// The false alarms that a model keeps from coming back: of one update, and of all. Each adds a byte a tree to the file.
const KEPT: [usize; 2] = [256, 1024];
/// How far one of those may rise again, and how far above its ceiling it may be and still count as gone.
const SLACK: i32 = ONE / 2;

impl Update<'_> {
    /// Returns how many false alarms are left in `images`. `ceilings` are for those that `old` had.
    pub(super) fn unlearn(
        &mut self,
        old: &ServingModel,
        mut ceilings: Vec<ReplayExample>,
        refits: &mut HeadRefits,
        images: &[&LabelledImage],
        progress: ProgressSpan,
    ) -> Result<usize> {
        // All that background teaches is unlearning. Boxes also move old scores for the better: training overrates
        // its own examples.
        let start = if self.sampler.data.objects.is_empty() { old } else { &self.model }.heads.verify.clone();
        let mut found = alarms::search(&self.model, self.sampler.task.dataset, images, progress.share(1.0))?;
        let Some(refit) = refits.verifier() else { return Ok(found.false_alarms) };
        let mut cost = self.cost(&start);
        let left = (AFFORDABLE - self.memory.erosion).max(0.0);
        for round in 0..ROUNDS {
            if found.ceilings.is_empty() || (round > 0 && found.false_alarms == 0) {
                break;
            }
            for ceiling in &found.ceilings {
                refit.cap(ceiling);
            }
            ceilings.append(&mut found.ceilings);
            refit.solve(&mut self.seed.of("unlearn").nth(round).rng(), progress.share(0.0))?;
            self.model.heads.verify = refit.head();
            cost = self.cost(&start);
            if cost > left {
                break;
            }
            found = alarms::search(&self.model, self.sampler.task.dataset, images, progress.share(0.0))?;
        }
        if cost > left {
            let share = SHARE_OF_WHAT_IS_LEFT * left / cost;
            for (value, &start) in self.model.heads.verify.values.iter_mut().zip(&start.values) {
                *value = (f32::from(start) + share * (f32::from(*value) - f32::from(start))).round() as i16;
            }
            cost = self.cost(&start);
            found = alarms::search(&self.model, self.sampler.task.dataset, images, progress.share(0.0))?;
        }
        // A gain offsets an earlier loss, as both may be chance, but is not saved up.
        self.memory.erosion = (self.memory.erosion + cost).max(0.0);
        self.keep(ceilings);
        if let Some(path) = found.worst {
            self.warnings.push(format!(
                "{} false alarms stay, as in {}: removing them would lose objects that the model knows. \
                 Box them if they are objects; otherwise train afresh with these images as --background",
                found.false_alarms,
                path.display()
            ));
        }
        Ok(found.false_alarms)
    }

    /// The share of their mean score that the old objects have lost since the verifier was `start`.
    fn cost(&self, start: &Head) -> f32 {
        let drift = Drift::measure(&self.memory, self.model.calibration, start, &self.model.heads.verify);
        drift.map_or(0.0, |drift| (drift.before - drift.after) / drift.trained)
    }

    /// Remembers the false alarms that are gone, and holds them about as low as they now are.
    fn keep(&mut self, mut ceilings: Vec<ReplayExample>) {
        ceilings.retain_mut(|ceiling| {
            let now = memory::outputs(&self.model.heads.verify, &ceiling.leaves)[0];
            let is_gone = now < ceiling.outputs[0] + SLACK;
            ceiling.outputs[0] = ceiling.outputs[0].min(now + SLACK);
            is_gone
        });
        let rng = &mut self.seed.of("false alarms").rng();
        subsample(rng, &mut ceilings, KEPT[0]);
        subsample(rng, &mut self.memory.false_alarms, KEPT[1] - ceilings.len());
        self.memory.false_alarms.extend(ceilings);
    }
}
