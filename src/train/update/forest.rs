//! Adds an update's patches to the forest's leaves.

use super::Update;
use crate::Result;
use crate::model::memory::Tally;
use crate::train::augment::features::map_scenes;
use crate::train::forest;
use crate::train::forest::leaves::{self, LeafSamples};
use crate::train::heads::gate;
use crate::train::progress::ProgressSpan;

/// The heads can learn objects of which the forest proposes this share. Other votes would change the proposals for
/// the old objects too, which no replay example can follow.
const ENOUGH_PROPOSED: f32 = 0.9;
/// A proposal that overlaps an object by this much is within the regressor's reach.
const PROPOSED: f32 = 0.4;
/// The scenes that the share is measured in.
const SCENES: usize = 64;

impl Update<'_> {
    /// Leaves the forest as it is, unless it misses the new objects or has no verifier to learn for it. The gate
    /// then lets them through.
    pub(super) fn forest(&mut self, progress: ProgressSpan) -> Result<()> {
        if self.model.heads.verify.trees.is_empty() || !self.proposes_the_objects() {
            self.add_patches(progress)?;
        } else {
            progress.advance(1.0)?;
        }
        if !self.sampler.data.objects.is_empty() {
            gate::lower_for(self.sampler, &mut self.model, self.seed.of("gate"), progress.share(0.0))?;
        }
        Ok(())
    }

    fn add_patches(&mut self, progress: ProgressSpan) -> Result<()> {
        let settings = self.sampler.task.settings;
        let count = (settings.patches as f32 * self.effort) as usize;
        let new = forest::pass(self.sampler, count, &mut self.model.forest.trees, 0, self.seed.of("leaves"), progress)?;
        // The tallies have grown with each update, and the weight is beside those of training alone.
        let weight = self.weight / (1.0 + self.memory.tallied_updates);
        let mut samples = Vec::new();
        for ((tree, tallies), new) in self.model.forest.trees.iter().zip(&self.memory.tallies).zip(new) {
            let old = total(tallies.iter().copied());
            let each = weight * old.background / total(new.iter().map(|leaf| leaf.tally)).background.max(1.0);
            let mut merged = Vec::new();
            for ((&leaf, &tally), new) in tree.leaves.iter().zip(tallies).zip(new) {
                let mut own = LeafSamples::recalled(&self.model, leaf, tally, settings);
                own.absorb(new, each);
                merged.push(own);
            }
            // Objects and background stay in balance, or new background would lower every vote.
            let now = total(merged.iter().map(|leaf| leaf.tally));
            let factor = now.objects / old.objects.max(1.0) * old.background / now.background.max(1.0);
            for leaf in &mut merged {
                leaf.tally.background *= factor;
            }
            samples.push(merged);
        }
        self.memory.tallies = leaves::fill(&mut self.model, &samples, self.sharing, settings);
        self.memory.tallied_updates += if self.sampler.data.objects.is_empty() { 0.0 } else { self.weight };
        Ok(())
    }

    fn proposes_the_objects(&self) -> bool {
        let scenes = if self.sampler.data.objects.is_empty() { 0 } else { SCENES };
        let proposed = map_scenes(self.sampler, &self.model, self.seed.of("proposed"), 0..scenes, |mut features| {
            let proposals = features.proposals(&self.model);
            let objects = features.scene.objects().filter(|label| label.outline().size() >= self.sampler.unit());
            Vec::from_iter(
                objects.map(|label| proposals.iter().any(|own| features.outline(own).iou(&label.outline()) > PROPOSED)),
            )
        });
        let proposed = proposed.concat();
        proposed.iter().filter(|&&is| is).count() as f32 >= ENOUGH_PROPOSED * proposed.len() as f32
    }
}

fn total(tallies: impl Iterator<Item = Tally>) -> Tally {
    let mut total = Tally::default();
    for tally in tallies {
        total.objects += tally.objects;
        total.background += tally.background;
    }
    total
}
