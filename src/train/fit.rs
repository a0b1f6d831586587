//! One whole fit: the forest, then each head on the proposals of what came before it.

use super::boost::{Booster, Recipe};
use super::director::{Brief, Director};
use super::examples::{Examples, Quota, Truth};
use super::layout::quantile;
use super::losses::Loss;
use super::progress::Meter;
use super::random::Seed;
use super::settings::Trees;
use super::{anchors, floor, forest, proportions};
use crate::Result;
use crate::model::head::{ABREAST, BLOCK, Head, LEAVES, ONE};
use crate::model::memory::{Firmness, Memory};
use crate::model::{Parts, log_odds};

/// The verifier gives up on a box whose log odds fall well below nearly every good one's, within these bounds.
const HOPELESS: [f32; 2] = [-7.0, -4.0];
/// The upper bound is this after the first block, and then rises by so much with each.
const FIRST_HOPELESS: f32 = -5.0;
const FIRMER: f32 = 0.4;
/// Later blocks still learn from boxes whose log odds are this far below that.
const NEARLY_HOPELESS: f32 = 1.5;
/// At an effort of one: rows that a boosted tree's splits are chosen on, and pairs of cells that they are chosen from.
const SEARCH: [f32; 2] = [4000.0, 20.0];

/// A low effort leaves the forest this many patches, unless the settings ask for fewer. Less grows no useful tree.
const LEAST_PATCHES: usize = 3000;
/// The trees of the refining and the naming head at an effort of one. More gain nothing.
const LAST_TREES: [usize; 2] = [512, 256];

/// Trains a model that is not yet calibrated. `effort` scales the samples that each step takes.
pub(super) fn fit(director: &Director, effort: f32, seed: Seed, meter: Meter) -> Result<Parts> {
    director.check_objects()?;
    let Brief { dataset, layout, settings, .. } = director.brief;
    let images = || director.sources.chunk_by(|a, b| a.image == b.image).map(|of| &dataset.images[of[0].image]);
    let mut model = layout.blank.clone();
    let memory = model.memory.insert(Memory::default());
    memory.images = images().count() as u32;
    memory.symmetry = director.symmetry;
    memory.add_fingerprints(director.sources.iter().filter_map(|source| source.fingerprint));
    if settings.context && settings.angles == 1 {
        model.proportions = proportions::measure(images(), dataset.classes.len());
    }
    let mut fit = Fit { director, effort, seed, model, examples: Examples::default() };
    fit.forest(meter.part("growing the forest", 0.15))?;
    fit.regressor(meter.part("learning boxes", 0.15))?;
    fit.verifier(meter.part("learning to verify", 0.5))?;
    fit.last_heads(meter.part("learning to refine and name", 0.2))?;
    Ok(fit.model)
}

struct Fit<'a> {
    director: &'a Director<'a>,
    effort: f32,
    seed: Seed,
    model: Parts,
    examples: Examples,
}

impl Fit<'_> {
    fn recipe(&self, rate: f32, prior: f32) -> Recipe {
        let [rows, pairs] = SEARCH.map(|count| (count * self.effort.sqrt()).ceil() as usize);
        Recipe { rate, prior, rows, pairs }
    }

    fn collect(&mut self, name: &str, quota: Quota, meter: Meter) -> Result<()> {
        self.examples.collect(self.director, &self.model, quota.scaled(self.effort), self.seed.of(name), meter)
    }

    /// Keeps the curvatures of a head's new values, and new anchors. `index` is its place in `Heads::all`.
    fn remember(&mut self, index: usize, curvatures: Vec<f32>) {
        let (examples, kept) = (&self.examples, &mut self.model.memory.get_or_insert_default().heads[index]);
        kept.firmness.extend(curvatures.into_iter().map(|curvature| Firmness::new(curvature / examples.scenes as f32)));
        let (rows, rng) = (examples.rows(Loss::HEADS[index].1), &mut self.seed.of("anchors").nth(index).rng());
        let head = self.model.heads.all()[index];
        kept.anchors = anchors::draw(head, Loss::HEADS[index].0, examples, rows, anchors::room(head), rng);
    }

    /// Trains a whole head on the examples at hand, and returns it with its curvatures.
    fn boost(&self, index: usize, trees: usize, recipe: Recipe, meter: Meter) -> Result<(Head, Vec<f32>)> {
        let ((loss, overlap), mut head) = (Loss::HEADS[index], self.model.heads.all()[index].clone());
        let mut booster =
            Booster::new(&self.examples, &self.examples.rows(overlap), head.outputs, |_| 0.0, loss, recipe);
        let rng = &mut self.seed.of("heads").nth(index).rng();
        let curvatures = booster.extend(&mut head, trees.next_multiple_of(ABREAST), rng, meter)?;
        Ok((head, curvatures))
    }

    fn install(&mut self, index: usize, (head, curvatures): (Head, Vec<f32>)) {
        *self.model.heads.all_mut()[index] = head;
        self.remember(index, curvatures);
    }

    fn forest(&mut self, meter: Meter) -> Result<()> {
        let patches = self.director.brief.settings.patches;
        let count = (patches as f32 * self.effort.min(self.effort.sqrt())) as usize;
        let count = count.max(LEAST_PATCHES.min(patches));
        forest::grow(self.director, count, &mut self.model, self.seed.of("forest"), meter)?;
        let scenes = ((120.0 * self.effort) as usize).max(40);
        self.model.forest.floor = floor::choose(self.director, &self.model, scenes, self.seed.of("floor"));
        Ok(())
    }

    fn regressor(&mut self, meter: Meter) -> Result<()> {
        let (trees, half) = (self.director.brief.settings.regress_trees, meter.share(0.5));
        if trees == 0 {
            return meter.advance(1.0);
        }
        self.collect("regress", Quota::PROPOSALS, half)?;
        self.install(0, self.boost(0, trees, self.recipe(0.25, 20.0), half)?);
        Ok(())
    }

    /// The first block learns from a few scenes. The rest learn from what it lets through in many more.
    fn verifier(&mut self, meter: Meter) -> Result<()> {
        let settings = self.director.brief.settings;
        let blocks = settings.verify_trees.div_ceil(BLOCK);
        if blocks > 0 {
            self.collect("easy", Quota::EASY, meter.share(0.1))?;
            self.verify_blocks(1, 0.3, meter.share(0.1))?;
        }
        if blocks > 1 || self.last_trees() != [0, 0] {
            self.collect("hard", Quota::HARD, meter.share(0.4))?;
            self.verify_blocks(blocks.saturating_sub(1), 0.15, meter.share(0.4))?;
        }
        Ok(())
    }

    fn verify_blocks(&mut self, blocks: usize, rate: f32, meter: Meter) -> Result<()> {
        let (truths, recipe) = (&self.examples.truths, self.recipe(rate, 10.0));
        let sum = |of: fn(&Truth) -> f32| truths.iter().map(|truth| truth.weight * of(truth)).sum::<f32>() + 1.0;
        let heads = &mut self.model.heads;
        let is_first = heads.verify.trees.is_empty();
        let bias = if is_first { log_odds(sum(Truth::label) / (sum(|_| 1.0) + 1.0)).clamp(-4.0, 4.0) } else { 0.0 };
        let mut verdicts = Vec::from_iter(truths.iter().map(|truth| truth.verdict + bias));
        let (mut rows, mut curvatures) = (self.examples.rows(0.0), Vec::new());
        for _ in 0..blocks {
            let rng = &mut self.seed.of("verifier").nth(heads.keep_above.len()).rng();
            let mut booster =
                Booster::new(&self.examples, &rows, 1, |row| verdicts[row as usize], Loss::Presence, recipe);
            curvatures.extend(booster.extend(&mut heads.verify, BLOCK, rng, meter.share(1.0 / blocks as f32))?);
            booster.rows().for_each(|(row, verdict)| verdicts[row as usize] = verdict);
            let good = rows.iter().filter(|&&row| truths[row as usize].overlap > 0.65);
            let worst = quantile(good.map(|&row| verdicts[row as usize]), 0.01).unwrap_or(f32::MIN);
            let highest = (FIRST_HOPELESS + FIRMER * heads.keep_above.len() as f32).min(HOPELESS[1]);
            let least = (worst - 1.0).clamp(HOPELESS[0], highest);
            heads.keep_above.push((least * ONE as f32) as i32);
            rows.retain(|&row| verdicts[row as usize] > least - NEARLY_HOPELESS);
        }
        for value in heads.verify.values.iter_mut().take(LEAVES) {
            *value += (bias * ONE as f32) as i16;
        }
        self.remember(1, curvatures);
        Ok(())
    }

    /// The trees of the refining and the naming head. Fewer examples can't feed as many.
    fn last_trees(&self) -> [usize; 2] {
        let settings = self.director.brief.settings;
        let scaled = |trees: usize, effort: f32| (trees as f32 * effort.sqrt().min(1.0)).ceil() as usize;
        [0, 1].map(|head| match [settings.refine_trees, settings.name_trees][head] {
            Trees::Auto => scaled(LAST_TREES[head], self.effort),
            // Only the quicker fits of validation take fewer than were asked for.
            Trees::Exactly(trees) => scaled(trees, self.effort / self.director.effort()),
        })
    }

    fn last_heads(&mut self, meter: Meter) -> Result<()> {
        let [refining, naming] = self.last_trees();
        let (refine, name) = rayon::join(
            || self.boost(2, refining, self.recipe(0.15, 20.0), meter.share(0.5)),
            || self.boost(3, naming, self.recipe(0.25, 3.0), meter.share(0.5)),
        );
        self.install(2, refine?);
        self.install(3, name?);
        Ok(())
    }
}
