//! The steps of a training run, in order.

use super::Trained;
use super::augment::sampler::SceneSampler;
use super::augment::symmetry;
use super::data::{screen, sources};
use super::fit::fit;
use super::layout::{self, Layout};
use super::papers::auxiliary::Auxiliary;
use super::progress::ProgressSpan;
use super::quantile::quantile;
use super::random::Seed;
use super::settings::{Choice, Settings};
use super::task::Task;
use super::validate::{self, HeldOut, calibration, remedies::Remedy, warnings::unreliable_classes};
use super::{orientation, partial, thorough};
use crate::dataset::Label;
use crate::eval;
use crate::model::memory::Symmetry;
use crate::model::{Contents, MAX_CLASSES, check};
use crate::{Dataset, Error, Model, Result};

/// Quarter turns must gain this much AP in validation, which is more than chance gives.
const WORTH_TURNING: f32 = 0.015;
/// The share of the progress that is kept for remedies, which are not known until validation ends.
const REMEDIES_SHARE: f32 = 0.1;
/// The same for a second run.
const SECOND_RUN_SHARE: f32 = 0.1;

pub(super) fn train(dataset: &Dataset, settings: &Settings, progress: ProgressSpan) -> Result<Trained> {
    dataset.check()?;
    settings.check()?;
    let trained = if partial::applies(dataset) {
        partial::learn(dataset, settings, progress)?
    } else {
        learn(dataset, settings, progress)?
    };
    progress.finish()?;
    Ok(trained)
}

/// Trains on labels that are taken as they are. It leaves `progress` unfinished.
pub(super) fn learn(dataset: &Dataset, settings: &Settings, progress: ProgressSpan) -> Result<Trained> {
    let first = learn_once(dataset, settings, progress.share(1.0 - SECOND_RUN_SHARE))?;
    let Some(settings) = thorough::settings_after(&first, settings) else { return Ok(first) };
    let second = learn_once(dataset, &settings, progress.share(SECOND_RUN_SHARE))?;
    Ok(thorough::better(first, second))
}

fn learn_once(dataset: &Dataset, settings: &Settings, progress: ProgressSpan) -> Result<Trained> {
    let (mut settings, mut warnings) = settings.in_effect(dataset);
    let given = dataset;
    let (orientation, dataset) = orientation::choose(given, &mut settings)?;
    let dataset = &*dataset;
    let seed = Seed(settings.seed);
    let labels = objects_of(dataset)?;
    let layout = Layout::new(dataset, &labels, &settings, orientation)?;
    let task = Task { dataset, layout: &layout, settings: &settings, auxiliary: &Auxiliary::default() };

    let reading = progress.part("reading images", 0.05);
    let all = (0..dataset.images.len()).collect();
    let sources = sources::load(dataset, all, &layout, seed.of("sources"), reading, &mut warnings)?;
    let mut sampler = SceneSampler::new(sources.iter().collect(), task, Symmetry::default())?;
    sampler.check_objects()?;
    let allowed = symmetry::find(&sampler, seed.of("symmetry"));
    sampler.augmenter.symmetry = Symmetry { turn: allowed.turn && settings.turn == Choice::Always, ..allowed };

    let screening =
        screen::screen(&sampler, seed.of("unlabelled"), progress.part("checking images with no boxes", 0.05))?;
    warnings.extend(screening.warnings(dataset));
    sampler.data.look_alikes = screening.look_alikes;
    let auxiliary = Auxiliary::gather(&sampler, seed.of("companions"), reading.share(0.0), &mut warnings)?;
    let mut sampler = sampler.without(&screening.unlabelled)?;
    sampler.task.auxiliary = &auxiliary;

    let (mut contents, mut held_out) = fit_and_validate(&sampler, allowed.turn, seed, progress)?;
    for remedy in &held_out.remedies {
        let progress = progress.share(REMEDIES_SHARE / held_out.remedies.len() as f32);
        remedy.apply(&sampler, &mut contents, sampler.task.settings.effort, seed, progress)?;
    }
    check::all(&contents)
        .map_err(|cause| Error::Untrainable(format!("these settings give no valid model: {cause}")))?;
    let model = &mut contents.serving;
    warnings.extend(orientation::settle(model, given, &mut held_out.results));
    if sources::are_crops(&sampler.data.sources) {
        // Crops are validated at the unit size or above, so only their own sizes can say whether to enlarge frames.
        let small = quantile(labels.iter().map(|label| label.outline().size()), layout::TOO_SMALL).unwrap_or(0.0);
        model.smallest = model.smallest.max(small.min(layout.unit()));
    } else if !held_out.results.is_empty() {
        calibration::limit_search(model, &mut held_out.results);
    }
    model.calibration = calibration::USUAL;
    let validation = (!held_out.results.is_empty()).then(|| calibration::apply(model, held_out));
    if settings.screen {
        warnings.extend(partial::warning::unboxed_objects(model, &sampler.data.sources, seed.of("unboxed"))?);
    }
    if settings.validate {
        warnings.extend(unreliable_classes(dataset, &labels, validation.as_ref()));
    }
    Ok(Trained { model: Model::from_contents(contents), validation, warnings, drift: None, false_alarms: None })
}

/// The labels that are not to be ignored, if a model can be trained on them.
pub(super) fn objects_of(dataset: &Dataset) -> Result<Vec<Label>> {
    let labels = dataset.images.iter().flat_map(|image| &image.labels);
    let objects = Vec::from_iter(labels.filter(|label| !label.ignore).copied());
    let classes = dataset.classes.len();
    if objects.is_empty() {
        Err(Error::Untrainable("there are no boxes".into()))
    } else if classes > MAX_CLASSES {
        Err(Error::Untrainable(format!("a model holds at most {MAX_CLASSES} classes, not {classes}")))
    } else {
        Ok(objects)
    }
}

/// The fit on all images, and what fits like it find in held-out ones. Validation decides whether it `may_turn`.
fn fit_and_validate(
    sampler: &SceneSampler,
    may_turn: bool,
    seed: Seed,
    progress: ProgressSpan,
) -> Result<(Contents, HeldOut)> {
    let fit = |sampler: &SceneSampler| fit(sampler, sampler.task.settings.effort, seed, progress.part("training", 0.5));
    let validate = |sampler: &SceneSampler, share| {
        validate::held_out(sampler, seed.of("validation"), progress.part("validating", share))
    };
    if !sampler.task.settings.validate {
        let remedies = Remedy::required(sampler.task.settings, sampler.task.layout.blank.classes.len());
        return Ok((fit(sampler)?, HeldOut { remedies, ..HeldOut::default() }));
    }
    // A fit alone has many short steps, between which threads would wait. Two side by side fill each other's gaps.
    if !may_turn || sampler.augmenter.symmetry.turn {
        let (model, results) = rayon::join(|| fit(sampler), || validate(sampler, 0.3));
        return Ok((model?, results?));
    }
    let mut turning = sampler.clone();
    turning.augmenter.symmetry.turn = true;
    let (plain, turned) = rayon::join(|| validate(sampler, 0.15), || validate(&turning, 0.15));
    let plain = plain?;
    let turned = turned?;
    let ap = |held: &HeldOut| eval::score(&sampler.task.layout.blank.classes, &held.results, 0.5).overall.ap;
    Ok(if ap(&turned) > ap(&plain) + WORTH_TURNING { (fit(&turning)?, turned) } else { (fit(sampler)?, plain) })
}
