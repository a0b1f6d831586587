//! The second head: a soft cascade that gives a box its log odds, and may reject it after each block of trees.

use super::mining::Quota;
use super::{HeadLearner, Objective};
use crate::Result;
use crate::model::head::{BLOCK, HeadKind, LEAVES, ONE};
use crate::model::log_odds;
use crate::train::boosting::booster::Booster;
use crate::train::boosting::examples::Target;
use crate::train::boosting::losses::Loss;
use crate::train::progress::ProgressSpan;
use crate::train::quantile::quantile;

pub(super) const OBJECTIVE: Objective = Objective { loss: Loss::Presence, least_overlap: 0.0 };
/// The first block takes long steps, so that it rejects most boxes alone. The rest take short ones, and rank better.
const FIRST_LEARNING_RATE: f32 = 0.3;
const LEARNING_RATE: f32 = 0.15;
/// A leaf needs some forty doubtful rows to take half its step.
const L2: f32 = 10.0;
/// The base rate's log odds go into the first tree's values, and are held to what those have room for.
const MAX_BIAS: f32 = 4.0;

/// A box with this IoU is one that the cascade must not lose.
pub(super) const GOOD_OVERLAP: f32 = 0.65;
/// A block's exit lies this far, in log odds, below all but this share of the good boxes. Unseen objects score lower.
const EXIT_MARGIN: f32 = 1.0;
const OUTLIERS: f32 = 0.01;
/// It stays within these log odds. Lower rejects too little to save time, and higher cuts into the scores reported.
const LOWEST_EXIT: f32 = -7.0;
const HIGHEST_EXIT: f32 = -4.0;
/// The first block knows least, so its exit is at most this. The bound then rises by so much with each block.
const HIGHEST_FIRST_EXIT: f32 = -5.0;
const EXIT_RISE: f32 = 0.4;
/// Later blocks still learn from boxes this far below an exit, since others like them will pass it.
const LEARNED_BELOW_EXIT: f32 = 1.5;

impl HeadLearner<'_> {
    /// The first block learns from a few scenes. The rest learn from what it lets through in many more, and so do the
    /// last two heads.
    pub(super) fn learn_verifier(&mut self, progress: ProgressSpan) -> Result<()> {
        let blocks = self.sampler.task.settings.verify_trees.div_ceil(BLOCK);
        if blocks > 0 {
            let has_gate = self.sampler.task.settings.gate_trees > 0;
            let gate = has_gate.then(|| self.learn_gate(progress.share(0.06))).transpose()?;
            // The first block learns without the gate, so that it holds if an update has to lower the bar.
            self.mine("easy", Quota::EASY, progress.share(0.07))?;
            self.add_blocks(1, FIRST_LEARNING_RATE, progress.share(0.07))?;
            self.model.heads.gate = gate;
        }
        if blocks > 1 || self.refiner_trees() + self.namer_trees() > 0 {
            self.mine("hard", Quota::HARD, progress.share(0.4))?;
            self.add_blocks(blocks.saturating_sub(1), LEARNING_RATE, progress.share(0.4))?;
        }
        Ok(())
    }

    fn add_blocks(&mut self, blocks: usize, learning_rate: f32, progress: ProgressSpan) -> Result<()> {
        let parameters = self.hyperparameters(learning_rate, L2);
        let targets = &self.examples.targets;
        let heads = &mut self.model.heads;
        let bias = if heads.verify.trees.is_empty() { base_log_odds(targets) } else { 0.0 };
        let mut logits = Vec::from_iter(targets.iter().map(|target| target.logit + bias));
        let mut rows = self.examples.rows(OBJECTIVE.least_overlap);
        let mut hessians = Vec::new();
        for _ in 0..blocks {
            let block = heads.keep_above.len();
            let rng = &mut self.seed.of("verifier").nth(block).rng();
            let start = |row: u32| logits[row as usize];
            let mut booster = Booster::new(&self.examples, &rows, 1, start, OBJECTIVE.loss, parameters);
            hessians.extend(booster.extend(&mut heads.verify, BLOCK, rng, progress.share(1.0 / blocks as f32))?);
            for (row, logit) in booster.rows() {
                logits[row as usize] = logit;
            }
            let good = rows.iter().filter(|&&row| targets[row as usize].overlap > GOOD_OVERLAP);
            let exit = exit_after(block, good.map(|&row| logits[row as usize]));
            heads.keep_above.push((exit * ONE as f32) as i32);
            rows.retain(|&row| logits[row as usize] > exit - LEARNED_BELOW_EXIT);
        }
        self.verified = Some(rows);
        for value in heads.verify.values.iter_mut().take(LEAVES) {
            *value += (bias * ONE as f32) as i16;
        }
        self.remember(HeadKind::Verify, hessians);
        Ok(())
    }
}

/// The log odds of the mean label, with one more example of each kind.
pub(super) fn base_log_odds(targets: &[Target]) -> f32 {
    let objects = targets.iter().map(|target| target.weight * target.label()).sum::<f32>() + 1.0;
    let all = targets.iter().map(|target| target.weight).sum::<f32>() + 1.0;
    log_odds(objects / (all + 1.0)).clamp(-MAX_BIAS, MAX_BIAS)
}

/// The log odds below which a box is rejected after a block, given those of the good boxes.
fn exit_after(block: usize, good: impl Iterator<Item = f32>) -> f32 {
    let worst = quantile(good, OUTLIERS).unwrap_or(f32::MIN);
    let highest = (HIGHEST_FIRST_EXIT + EXIT_RISE * block as f32).min(HIGHEST_EXIT);
    (worst - EXIT_MARGIN).clamp(LOWEST_EXIT, highest)
}
