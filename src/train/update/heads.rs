//! Refits each head to scenes of an update's images.

use rayon::prelude::*;

use super::refit::Refit;
use super::{EFFORT, Update, drift};
use crate::Result;
use crate::model::Parts;
use crate::model::head::{BLOCK, Heads, ONE};
use crate::model::memory::{self, Firmness};
use crate::train::anchors;
use crate::train::examples::{Examples, Quota};
use crate::train::losses::Loss;
use crate::train::progress::Meter;
use crate::train::random::thin;

/// Places in [`Heads::all`].
const REGRESS: usize = 0;
pub(super) const VERIFY: usize = 1;
const NAME: usize = 3;
/// The verifier also learns from boxes that its first block would reject, down to log odds this much lower.
const LENIENCE: i32 = 2 * ONE;
/// From background alone, it learns only boxes whose log odds come this near the threshold. Pushing down what is
/// already rejected gains nothing, and takes the old objects with it.
const NEAR_MISS: f32 = 1.0;

/// The heads after the regressor, while they are being refitted.
pub(super) struct Lesson {
    examples: Examples,
    /// By place in [`Heads::all`].
    refits: [Option<Refit>; 4],
}

impl Lesson {
    /// Gives the update's model new heads.
    pub fn learn(update: &mut Update, meter: Meter) -> Result<Self> {
        let mut lesson = Self { examples: Examples::default(), refits: Default::default() };
        let has_objects = !update.director.objects.is_empty();
        let learns = update.model.heads.all().map(|head| !head.trees.is_empty());
        // Examples come from a model that has only the heads before the one that is to learn.
        let mut proposer = Parts { heads: Heads::empty(update.model.heads.name.outputs), ..update.model.clone() };
        if learns[REGRESS] && has_objects {
            let quota = Quota::PROPOSALS.scaled(EFFORT);
            lesson.examples.collect(update.director, &proposer, quota, update.seed.of("regress"), meter.share(0.2))?;
            lesson.refit(update, &[REGRESS], meter.share(0.1))?;
            lesson.remember(update);
        }
        let last = if has_objects { NAME } else { VERIFY };
        let later = Vec::from_iter((VERIFY..=last).filter(|&index| learns[index]));
        if !later.is_empty() {
            let heads = &update.model.heads;
            proposer.heads.regress = heads.regress.clone();
            proposer.heads.verify = heads.verify.clone();
            proposer.heads.verify.trees.truncate(BLOCK);
            proposer.heads.keep_above.extend(heads.keep_above.first().map(|least| least.saturating_sub(LENIENCE)));
            let quota = Quota::HARD.scaled(EFFORT);
            lesson.examples.collect(update.director, &proposer, quota, update.seed.of("hard"), meter.share(0.4))?;
            lesson.refit(update, &later, meter.share(0.3))?;
        }
        Ok(lesson)
    }

    pub fn verifier(&mut self) -> Option<&mut Refit> {
        self.refits[VERIFY].as_mut()
    }

    /// Refits the heads at these places, side by side.
    fn refit(&mut self, update: &mut Update, indices: &[usize], meter: Meter) -> Result<()> {
        let solve = |&index: &usize| {
            let mut refit = self.problem(update, index);
            refit.solve(&mut update.seed.of("refit").nth(index).rng(), meter.share(1.0 / indices.len() as f32))?;
            Ok(refit)
        };
        for (&index, refit) in indices.iter().zip(indices.par_iter().map(solve).collect::<Result<Vec<_>>>()?) {
            *update.model.heads.all_mut()[index] = refit.head();
            self.refits[index] = Some(refit);
        }
        Ok(())
    }

    /// The new examples that a head is to learn, and the old ones that it is to keep.
    fn problem(&self, update: &Update, index: usize) -> Refit {
        let (loss, overlap) = Loss::HEADS[index];
        let head = update.model.heads.all()[index];
        let kept = &update.memory.heads[index];
        let old_scenes = self.examples.scenes as f32 / update.weight;
        let mut refit = Refit::new(head, &kept.firmness, loss, old_scenes);

        let near_miss = ((update.model.calibration.log_odds(update.model.threshold) - NEAR_MISS) * ONE as f32) as i32;
        let route = |row: u32| {
            let leaves = anchors::leaves(head, |place| self.examples.windows.value(row, place));
            let teaches = !update.director.objects.is_empty() || memory::outputs(head, &leaves)[0] >= near_miss;
            teaches.then_some((leaves, self.examples.truths[row as usize]))
        };
        for (leaves, truth) in self.examples.rows(overlap).into_par_iter().filter_map(route).collect::<Vec<_>>() {
            refit.learn(leaves, truth);
        }
        let held = kept.anchors.iter().enumerate().filter(|&(place, _)| index != VERIFY || !drift::is_witness(place));
        for anchor in held.map(|(_, anchor)| anchor).chain(&kept.lessons) {
            refit.hold(anchor, old_scenes);
        }
        for false_alarm in update.memory.false_alarms.iter().filter(|_| index == VERIFY) {
            refit.cap(false_alarm);
        }
        refit
    }

    /// Ends the refits, and adds what they have learned to what the model keeps.
    pub fn remember(&mut self, update: &mut Update) {
        for (index, refit) in std::mem::take(&mut self.refits).into_iter().enumerate() {
            let Some(refit) = refit else { continue };
            let (loss, overlap) = Loss::HEADS[index];
            let head = update.model.heads.all()[index];
            let kept = &mut update.memory.heads[index];
            let each = update.weight / self.examples.scenes as f32;
            for (firmness, curvature) in kept.firmness.iter_mut().zip(refit.curvatures(head)) {
                *firmness = Firmness::new(firmness.curvature() + each * curvature);
            }
            // Background is kept as its false alarms, and would only crowd out the lessons of objects.
            if update.director.objects.is_empty() {
                continue;
            }
            // The lessons of all updates get as much room as the anchors of training, and the latest half of it.
            let room = anchors::room(head);
            let rng = &mut update.seed.of("anchors").nth(index).rng();
            let factor = thin(rng, &mut kept.lessons, room / 2);
            for lesson in &mut kept.lessons {
                lesson.weight *= factor;
            }
            for mut lesson in anchors::draw(head, loss, &self.examples, self.examples.rows(overlap), room / 2, rng) {
                lesson.weight *= update.weight;
                kept.lessons.push(lesson);
            }
        }
    }
}
