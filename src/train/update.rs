//! Teaches a trained model new examples, without its old images.
//!
//! Every split stays. Leaves add the new patches to their tallies, and the heads' values are refitted.

use super::companions::Companions;
use super::director::{Brief, Director};
use super::examples::{Examples, Quota};
use super::layout::Layout;
use super::leaves::{self, Evidence};
use super::losses::Loss;
use super::progress::Meter;
use super::random::Seed;
use super::refit::{Lesson, refit};
use super::settings::Settings;
use super::{Trained, forest, sources};
use crate::dataset::{Class, Label};
use crate::model::head::{BLOCK, Head, Heads, ONE};
use crate::model::memory::Memory;
use crate::model::{Parts, check};
use crate::{Dataset, Error, Model, Result};

/// The share of a fit's samples that an update takes.
const EFFORT: f32 = 0.3;
/// The verifier also learns from boxes that its first block would reject, down to log odds this much lower.
const LENIENCE: i32 = 2 * ONE;

pub(super) fn run(old: &Parts, dataset: &Dataset, meter: Meter) -> Result<Trained> {
    let memory = old.memory.as_ref().ok_or_else(|| Error::Invalid("the model keeps nothing to update from".into()))?;
    let (settings, layout, dataset) = (Settings::of(&old.settings)?, Layout::of(old), in_classes_of(old, dataset)?);
    let (seed, mut warnings) = (Seed(settings.seed).nth(memory.images as usize), Vec::new());
    let all = (0..dataset.images.len()).collect();
    let sources = sources::load(&dataset, all, &layout, seed, meter.part("reading images", 0.1), &mut warnings)?;
    let brief = Brief { dataset: &dataset, layout: &layout, settings: &settings, companions: &Companions::default() };
    let director = Director::new(sources.iter().collect(), brief, memory.symmetry)?;
    if dataset.images.iter().flat_map(|image| &image.labels).any(|label| !label.ignore) {
        director.check_objects()?;
    }
    // A few corrections count for more than their number, since they were chosen for what the model gets wrong.
    let ratio = dataset.images.len() as f32 / memory.images.max(1) as f32;
    let weight = ratio.max(ratio.sqrt());
    let mut update = Update { director: &director, seed, weight, model: old.clone(), memory: memory.clone() };
    update.leaves(meter.part("updating leaves", 0.2))?;
    update.heads(meter.part("updating heads", 0.7))?;
    update.memory.images = memory.images.saturating_add(dataset.images.len() as u32);
    let model = Parts { memory: Some(update.memory), ..update.model };
    check::all(&model).map_err(|cause| Error::Untrainable(format!("the update gives no valid model: {cause}")))?;
    Ok(Trained { model: Model::new(model), validation: None, warnings })
}

/// The data with its classes numbered as the model's.
fn in_classes_of(model: &Parts, dataset: &Dataset) -> Result<Dataset> {
    let mut renumbered = dataset.clone();
    for label in renumbered.images.iter_mut().flat_map(|image| &mut image.labels) {
        let name = &dataset.classes[label.class].name;
        let unknown = || Error::Untrainable(format!("the model has no class {name:?}, and only `train` adds classes"));
        *label = match model.class_named(name) {
            None if label.ignore => Label { class: 0, ..*label },
            class => Label { class: class.ok_or_else(unknown)?, ..*label },
        };
    }
    renumbered.classes =
        model.classes.iter().map(|name| Class { id: name.as_str().into(), name: name.clone() }).collect();
    Ok(renumbered)
}

struct Update<'a> {
    director: &'a Director<'a>,
    seed: Seed,
    /// What the new data counts for, beside the old.
    weight: f32,
    model: Parts,
    memory: Memory,
}

impl Update<'_> {
    fn leaves(&mut self, meter: Meter) -> Result<()> {
        let settings = self.director.brief.settings;
        let count = (settings.patches as f32 * EFFORT) as usize;
        let new = forest::pass(self.director, count, &mut self.model.forest.trees, 0, self.seed.of("leaves"), meter)?;
        let mut evidence = Vec::new();
        for ((tree, tallies), new) in self.model.forest.trees.iter().zip(&self.memory.tallies).zip(new) {
            let background = [
                tallies.iter().map(|tally| tally.background).sum::<f32>(),
                new.iter().map(|leaf| leaf.tally.background).sum(),
            ];
            let merged = tree.leaves.iter().zip(tallies).zip(new).map(|((&leaf, &tally), new)| {
                let mut own = Evidence::recalled(&self.model, leaf, tally, settings);
                own.absorb(new, self.weight * background[0] / background[1].max(1.0));
                own
            });
            evidence.push(merged.collect());
        }
        leaves::fill(&mut self.model, &evidence, settings);
        self.memory.tallies = self.model.memory.take().unwrap_or_default().tallies;
        Ok(())
    }

    fn heads(&mut self, meter: Meter) -> Result<()> {
        let (mut examples, names) = (Examples::default(), self.model.heads.name.outputs);
        // Examples come from a model that has only the heads before the one that is to learn.
        let mut heads = std::mem::replace(&mut self.model.heads, Heads::empty(names));
        if !heads.regress.trees.is_empty() && !self.director.objects.is_empty() {
            examples.collect(
                self.director,
                &self.model,
                Quota::PROPOSALS.scaled(EFFORT),
                self.seed.of("regress"),
                meter.share(0.2),
            )?;
            self.refit(0, &mut heads.regress, &examples, meter.share(0.1))?;
        }
        if heads.all()[1..].iter().any(|head| !head.trees.is_empty()) {
            let Heads { regress, verify, keep_above, .. } = &mut self.model.heads;
            (*regress, *verify) = (heads.regress.clone(), heads.verify.clone());
            verify.trees.truncate(BLOCK);
            keep_above.extend(heads.keep_above.first().map(|least| least.saturating_sub(LENIENCE)));
            examples.collect(
                self.director,
                &self.model,
                Quota::HARD.scaled(EFFORT),
                self.seed.of("hard"),
                meter.share(0.4),
            )?;
            for (index, head) in heads.all_mut().into_iter().enumerate().skip(1) {
                self.refit(index, head, &examples, meter.share(0.1))?;
            }
        }
        self.model.heads = heads;
        Ok(())
    }

    /// `index` is the head's place in [`Heads::all`].
    fn refit(&mut self, index: usize, head: &mut Head, examples: &Examples, meter: Meter) -> Result<()> {
        let (loss, overlap) = Loss::HEADS[index];
        let lesson = Lesson { examples, rows: examples.rows(overlap), loss, weight: self.weight };
        if lesson.rows.is_empty() {
            return meter.advance(1.0);
        }
        refit(head, &mut self.memory.heads[index], lesson, &mut self.seed.of("anchors").nth(index).rng(), meter)
    }
}
