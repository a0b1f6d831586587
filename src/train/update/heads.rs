//! Refits each head to scenes of an update's images.

use rayon::prelude::*;

use super::refit::Refit;
use super::{Update, drift};
use crate::Result;
use crate::model::ServingModel;
use crate::model::head::{BLOCK, HeadKind, Heads, ONE, PerHead};
use crate::model::memory::{self, PackedHessian};
use crate::train::boosting::examples::Examples;
use crate::train::heads::mining::Quota;
use crate::train::heads::{Objective, replay};
use crate::train::progress::ProgressSpan;
use crate::train::random::subsample;

/// The verifier also learns from boxes that its first block would reject, down to log odds this much lower.
const LENIENCE: i32 = 2 * ONE;
/// From background alone, it learns only boxes whose log odds come this near the threshold. Pushing down what is
/// already rejected gains nothing, and takes the old objects with it.
const NEAR_MISS: f32 = 1.0;

/// The heads after the regressor, while they are being refitted.
pub(super) struct HeadRefits {
    examples: Examples,
    refits: PerHead<Option<Refit>>,
}

impl HeadRefits {
    /// Gives the update's model new heads.
    pub fn learn(update: &mut Update, progress: ProgressSpan) -> Result<Self> {
        let mut learned = Self { examples: Examples::default(), refits: Default::default() };
        let has_objects = !update.sampler.data.objects.is_empty();
        let learns = |kind| !update.model.heads[kind].trees.is_empty() && (has_objects || kind == HeadKind::Verify);
        let regressor_learns = learns(HeadKind::Regress);
        let later = Vec::from_iter(
            [HeadKind::Verify, HeadKind::Refine, HeadKind::Name].into_iter().filter(|&kind| learns(kind)),
        );
        // Examples come from a model that has only the heads before the one that is to learn.
        let mut proposer = ServingModel {
            heads: Heads::empty(update.model.heads.name.outputs, update.model.spec.orientation),
            ..update.model.clone()
        };
        if regressor_learns {
            let quota = Quota::PROPOSALS.scaled(update.effort);
            learned.examples.collect(
                update.sampler,
                &proposer,
                quota,
                update.seed.of("regress"),
                progress.share(0.2),
            )?;
            learned.refit(update, &[HeadKind::Regress], progress.share(0.1))?;
            learned.remember(update);
        }
        if !later.is_empty() {
            let heads = &update.model.heads;
            proposer.heads.regress = heads.regress.clone();
            proposer.heads.verify = heads.verify.clone();
            proposer.heads.verify.trees.truncate(BLOCK);
            proposer.heads.keep_above.extend(heads.keep_above.first().map(|least| least.saturating_sub(LENIENCE)));
            let quota = Quota::HARD.scaled(update.effort);
            learned.examples.collect(update.sampler, &proposer, quota, update.seed.of("hard"), progress.share(0.4))?;
            learned.refit(update, &later, progress.share(0.3))?;
        }
        Ok(learned)
    }

    pub fn verifier(&mut self) -> Option<&mut Refit> {
        self.refits.verify.as_mut()
    }

    /// Refits these heads side by side.
    fn refit(&mut self, update: &mut Update, kinds: &[HeadKind], progress: ProgressSpan) -> Result<()> {
        let solve = |&kind: &HeadKind| {
            let mut refit = self.problem(update, kind);
            refit.solve(
                &mut update.seed.of("refit").nth(kind as usize).rng(),
                progress.share(1.0 / kinds.len() as f32),
            )?;
            Ok(refit)
        };
        for (&kind, refit) in kinds.iter().zip(kinds.par_iter().map(solve).collect::<Result<Vec<_>>>()?) {
            update.model.heads[kind] = refit.head();
            self.refits[kind] = Some(refit);
        }
        Ok(())
    }

    /// The new examples that a head is to learn, and the old ones that it is to keep.
    fn problem(&self, update: &Update, kind: HeadKind) -> Refit {
        let Objective { loss, least_overlap } = Objective::of(kind);
        let head = &update.model.heads[kind];
        let kept = &update.memory.heads[kind];
        let old_scenes = self.examples.scenes as f32 / update.weight;
        let mut refit = Refit::new(head, &kept.hessians, loss, old_scenes);

        let near_miss =
            ((update.model.calibration.log_odds(update.model.lowest_threshold()) - NEAR_MISS) * ONE as f32) as i32;
        let route = |row: u32| {
            let leaves = replay::leaves(head, |place| self.examples.windows.value(row, place));
            let teaches = !update.sampler.data.objects.is_empty() || memory::outputs(head, &leaves)[0] >= near_miss;
            teaches.then_some((leaves, self.examples.targets[row as usize]))
        };
        for (leaves, target) in self.examples.rows(least_overlap).into_par_iter().filter_map(route).collect::<Vec<_>>()
        {
            refit.learn(leaves, target);
        }
        let held = kept
            .from_training
            .iter()
            .enumerate()
            .filter(|&(place, _)| kind != HeadKind::Verify || !drift::is_held_out(place));
        for example in held.map(|(_, example)| example).chain(&kept.from_updates) {
            refit.hold(example, old_scenes);
        }
        for false_alarm in update.memory.false_alarms.iter().filter(|_| kind == HeadKind::Verify) {
            refit.cap(false_alarm);
        }
        refit
    }

    /// Ends the refits, and adds what they have learned to what the model keeps.
    pub fn remember(&mut self, update: &mut Update) {
        for kind in HeadKind::ALL {
            let Some(refit) = self.refits[kind].take() else { continue };
            let head = &update.model.heads[kind];
            let kept = &mut update.memory.heads[kind];
            let each = update.weight / self.examples.scenes as f32;
            for (old, new) in kept.hessians.iter_mut().zip(refit.hessians(head)) {
                *old = PackedHessian::new(old.hessian() + each * new);
            }
            // Background is kept as its false alarms, and would only crowd out the examples of objects.
            if update.sampler.data.objects.is_empty() {
                continue;
            }
            // The examples of all updates get as much room as those of training, and the latest half of it.
            let room = replay::room(head);
            let rng = &mut update.seed.of("anchors").nth(kind as usize).rng();
            let factor = subsample(rng, &mut kept.from_updates, room / 2);
            for example in &mut kept.from_updates {
                example.weight *= factor;
            }
            for mut example in replay::draw(head, kind, &self.examples, room / 2, rng) {
                example.weight *= update.weight;
                kept.from_updates.push(example);
            }
        }
    }
}
