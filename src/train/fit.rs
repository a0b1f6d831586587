//! One whole fit: the forest, then each head on the proposals of what came before it.

use super::boost::{Booster, Recipe};
use super::examples::{Examples, Quota, Truth};
use super::layout::quantile;
use super::losses::{Class, ClassOrNone, Edges, Presence};
use super::patches::Patches;
use super::progress::Meter;
use super::random::Seed;
use super::scene::Director;
use super::{floor, forest, templates};
use crate::model::head::{ABREAST, BLOCK, LEAVES, ONE};
use crate::model::{Parts, log_odds};
use crate::{Error, Result};

/// The verifier gives up on a box whose log odds fall well below nearly every good one's, within these bounds.
const HOPELESS: [f32; 2] = [-7.0, -3.5];

/// Trains a model that is not yet calibrated. `effort` scales the samples that each step takes.
pub(super) fn fit(director: &Director, effort: f32, seed: Seed, meter: Meter) -> Result<Parts> {
    let mut fit = Fit { director, effort, seed, model: director.layout.blank.clone(), examples: Examples::default() };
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
    fn scaled(&self, count: f32) -> usize {
        (count * self.effort).ceil() as usize
    }

    /// Fewer examples can't feed as many trees.
    fn last_trees(&self, most: usize) -> usize {
        ((most as f32 * self.effort.sqrt().min(1.0)) as usize).next_multiple_of(ABREAST)
    }

    fn recipe(&self, rate: f32, prior: f32) -> Recipe {
        let root = self.effort.sqrt();
        Recipe {
            rate,
            prior,
            rows: (knob!("rows", 4000.0) * root) as usize,
            pairs: (knob!("pairs", 20.0) * root).ceil() as usize,
        }
    }

    fn collect(&mut self, name: &str, scenes: f32, [near, far]: [f32; 2], meter: Meter) -> Result<()> {
        let quota = Quota { scenes: self.scaled(scenes).max(16), near: near as usize, far: far as usize };
        self.examples.collect(self.director, &self.model, quota, self.seed.of(name), meter)?;
        let t = &self.examples.truths;
        trace!(
            "{name}: {} rows, {} near, {} good, weight {}",
            t.len(),
            t.iter().filter(|t| t.overlap > 0.3).count(),
            t.iter().filter(|t| t.overlap > 0.6).count(),
            t.iter().map(|t| t.weight).sum::<f32>()
        );
        Ok(())
    }

    /// The examples that overlap an object by at least this much.
    fn rows(&self, overlap: f32) -> Vec<u32> {
        (0..).zip(&self.examples.truths).filter(|(_, truth)| truth.overlap >= overlap).map(|(row, _)| row).collect()
    }

    fn forest(&mut self, meter: Meter) -> Result<()> {
        let settings = self.director.settings;
        let count = ((settings.patches as f32 * self.effort.min(self.effort.sqrt())) as usize).max(3000);
        let patches = Patches::sample(self.director, count, self.seed.of("patches"));
        trace!("patches {}", patches.parts.len());
        self.model.forest = forest::grow(&patches, settings, self.seed.of("forest"), meter)?;
        trace!(
            "forest {} nodes {} votes",
            self.model.forest.trees.iter().map(|t| t.nodes.len()).sum::<usize>(),
            self.model.forest.votes.len()
        );
        if self.model.forest.votes.is_empty() {
            return Err(Error::Untrainable("nothing in the boxes looks different from the rest of the images".into()));
        }
        self.model.forest.floor =
            floor::choose(self.director, &self.model, self.scaled(120.0).max(40), self.seed.of("floor"));
        Ok(())
    }

    fn regressor(&mut self, meter: Meter) -> Result<()> {
        let trees = self.director.settings.regress_trees.next_multiple_of(ABREAST);
        if trees == 0 {
            return Ok(());
        }
        self.collect(
            "regress",
            knob!("rscenes", 1200.0),
            [knob!("rnear", 20.0), 0.0],
            meter.part("learning boxes", 0.5),
        )?;
        let loss = Edges { truths: &self.examples.truths, knee: knob!("rknee", 0.1) };
        let recipe = self.recipe(knob!("rrate", 0.25), knob!("rprior", 20.0));
        let mut booster = Booster::new(&self.examples.windows, &self.rows(0.0), 4, |_, _| 0.0, loss, recipe);
        booster.extend(
            &mut self.model.heads.regress,
            trees,
            &mut self.seed.of("regressor").rng(),
            meter.part("learning boxes", 0.5),
        )?;
        trace!("regressor");
        Ok(())
    }

    /// The first blocks learn from a few scenes. The rest learn from what those let through in many more.
    fn verifier(&mut self, meter: Meter) -> Result<()> {
        let blocks = self.director.settings.verify_trees.div_ceil(BLOCK);
        let early = blocks.min(knob!("early", 1.0) as usize);
        let part = |share| meter.part("learning to verify", share);
        if early > 0 {
            self.collect("easy", knob!("escenes", 500.0), [12.0, 24.0], part(0.1))?;
            self.verify_blocks(early, knob!("erate", 0.3), part(0.1))?;
        }
        self.collect("hard", knob!("hscenes", 2500.0), [knob!("hnear", 12.0), knob!("hfar", 16.0)], part(0.4))?;
        self.verify_blocks(blocks - early, knob!("vrate", 0.15), part(0.4))
    }

    fn verify_blocks(&mut self, blocks: usize, rate: f32, meter: Meter) -> Result<()> {
        let (truths, recipe) = (&self.examples.truths, self.recipe(rate, knob!("vprior", 10.0)));
        let sum = |of: fn(&Truth) -> f32| truths.iter().map(|truth| truth.weight * of(truth)).sum::<f32>() + 1.0;
        let is_first = self.model.heads.verify.trees.is_empty();
        let bias = if is_first { log_odds(sum(Presence::label) / (sum(|_| 1.0) + 1.0)).clamp(-4.0, 4.0) } else { 0.0 };
        let (mut rows, mut verdicts) =
            (self.rows(0.0), Vec::from_iter(truths.iter().map(|truth| truth.verdict + bias)));
        let heads = &mut self.model.heads;
        for _ in 0..blocks {
            let mut rng = self.seed.of("verifier").nth(heads.keep_above.len()).rng();
            let mut booster = Booster::new(
                &self.examples.windows,
                &rows,
                1,
                |row, _| verdicts[row as usize],
                Presence(truths),
                recipe,
            );
            booster.extend(
                &mut heads.verify,
                BLOCK,
                &mut rng,
                meter.part("learning to verify", 1.0 / blocks as f32),
            )?;
            booster.rows().for_each(|(row, verdict)| verdicts[row as usize] = verdict);
            let good = rows.iter().filter(|&&row| truths[row as usize].overlap > 0.65).map(|&row| verdicts[row as usize]);
            let least = (quantile(good, knob!("lose", 0.01)).unwrap_or(f32::MIN) - knob!("lmargin", 1.0)).clamp(HOPELESS[0], knob!("hopeless", -5.0));
            heads.keep_above.push((least * ONE as f32) as i32);
            rows.retain(|&row| verdicts[row as usize] > least - knob!("retain", 1.5));
        }
        for value in heads.verify.values.iter_mut().take(LEAVES) {
            *value += (bias * ONE as f32) as i16;
        }
        trace!("verifier, {} rows left {:?}", rows.len(), heads.keep_above.iter().map(|k| k / 410).collect::<Vec<_>>());
        Ok(())
    }

    fn last_heads(&mut self, meter: Meter) -> Result<()> {
        let (settings, classes) = (self.director.settings, self.model.classes.len());
        let Examples { windows, truths } = &self.examples;
        let (rows, all) = (self.rows(knob!("fnear", 0.45)), self.rows(0.0));
        let (heads, seed) = (&mut self.model.heads, self.seed.of("last heads"));
        let edges = Edges { truths, knee: knob!("fknee", 0.04) };
        heads.class_templates = templates::fit(
            windows,
            &all,
            classes,
            &ClassOrNone(truths),
            (knob!("lcrate", 6.0), knob!("lcpasses", 3.0) as usize),
            seed.of("classes"),
        );
        trace!("templates");
        let mut booster = Booster::new(
            windows,
            &rows,
            4,
            |_, _| 0.0,
            edges,
            self.recipe(knob!("frate", 0.15), knob!("fprior", 20.0)),
        );
        let (trees, mut rng) = (self.last_trees(settings.refine_trees), seed.rng());
        booster.extend(&mut self.model.heads.refine, trees, &mut rng, meter.part("learning to refine", 0.5))?;
        trace!("refine");
        if classes > 1 {
            let starts = windows.apply(&self.model.heads.class_templates);
            let start = |row: u32, output: usize| {
                knob!("lname", 1.0) * starts.get(row as usize * classes + output).copied().unwrap_or(0.0)
            };
            let recipe = self.recipe(knob!("nrate", 0.25), knob!("nprior", 3.0));
            let mut booster = Booster::new(windows, &rows, classes, start, Class(truths), recipe);
            let trees = self.last_trees(settings.name_trees);
            booster.extend(&mut self.model.heads.name, trees, &mut rng, meter.part("learning to name", 0.5))?;
            trace!("name");
        }
        Ok(())
    }
}
