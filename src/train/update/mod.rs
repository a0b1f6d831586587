//! Teaches a trained model new examples, without its old images.
//!
//! Every split stays. The heads' values are refitted, and the forest's leaves only where the heads can't make up
//! for them.

mod alarms;
mod drift;
mod forest;
mod heads;
mod refit;
mod unlearn;

pub use self::alarms::FalseAlarms;
pub use self::drift::Drift;
use self::heads::Lesson;
use super::companions::Companions;
use super::director::{Brief, Director};
use super::layout::Layout;
use super::progress::Meter;
use super::random::Seed;
use super::settings::Settings;
use super::{Trained, sources};
use crate::dataset::{Class, Label, same_class};
use crate::model::memory::Memory;
use crate::model::{Parts, check};
use crate::{Dataset, Error, Model, Result};

/// The share of a fit's samples that an update takes.
const EFFORT: f32 = 0.3;
/// A few images count for more than their share, since they were chosen for what the model gets wrong: as this power
/// of it, for background alone and with boxes. Boxes teach more than the mistakes, and so disturb more.
const EMPHASIS: [f32; 2] = [0.5, 0.75];

struct Update<'a> {
    director: &'a Director<'a>,
    seed: Seed,
    /// What the new data counts for, beside that of training.
    weight: f32,
    model: Parts,
    memory: Memory,
    warnings: Vec<String>,
}

pub(super) fn run(old: &Parts, dataset: &Dataset, meter: Meter) -> Result<Trained> {
    let memory = old.memory.as_ref().ok_or_else(|| Error::Invalid("the model keeps nothing to update from".into()))?;
    dataset.check()?;
    let settings = Settings::of(&old.settings)?;
    let layout = Layout::of(old);
    let dataset = in_classes_of(old, dataset)?;
    let seed = Seed(settings.seed).nth(memory.fingerprints.len());
    let mut warnings = Vec::new();
    let all = (0..dataset.images.len()).collect();
    let sources = sources::load(&dataset, all, &layout, seed, meter.part("reading images", 0.1), &mut warnings)?;
    let brief = Brief { dataset: &dataset, layout: &layout, settings: &settings, companions: &Companions::default() };
    let director = Director::new(sources.iter().collect(), brief, memory.symmetry)?;
    if dataset.images.iter().flat_map(|image| &image.labels).any(|label| !label.ignore) {
        director.check_objects()?;
    }
    let images = Vec::from_iter(sources.chunk_by(|a, b| a.image == b.image).map(|of| &dataset.images[of[0].image]));
    let ratio = images.len() as f32 / memory.images.max(1) as f32;
    let weight = ratio.max(ratio.powf(EMPHASIS[usize::from(!director.objects.is_empty())]));
    let mut update = Update { director: &director, seed, weight, model: old.clone(), memory: memory.clone(), warnings };

    let before = alarms::search(old, &dataset, &images, meter.part("finding false alarms", 0.1))?;
    update.forest(meter.part("updating leaves", 0.1))?;
    let mut lesson = Lesson::learn(&mut update, meter.part("updating heads", 0.5))?;
    let after =
        update.unlearn(old, before.ceilings, &mut lesson, &images, meter.part("unlearning false alarms", 0.2))?;
    lesson.remember(&mut update);
    update.memory.add_fingerprints(sources.iter().filter_map(|source| source.fingerprint));

    let model = Parts { memory: Some(update.memory), ..update.model };
    check::all(&model).map_err(|cause| Error::Untrainable(format!("the update gives no valid model: {cause}")))?;
    Ok(Trained {
        drift: Drift::measure(memory, old.calibration, &old.heads.verify, &model.heads.verify),
        false_alarms: Some(FalseAlarms { before: before.false_alarms, after }),
        model: Model::new(model),
        validation: None,
        warnings: update.warnings,
    })
}

/// The data with its classes numbered as the model's.
fn in_classes_of(model: &Parts, dataset: &Dataset) -> Result<Dataset> {
    let places = Vec::from_iter(dataset.classes.iter().map(|class| same_class(&model.classes, &class.name)));
    let mut renumbered = dataset.clone();
    for label in renumbered.images.iter_mut().flat_map(|image| &mut image.labels) {
        let name = &dataset.classes[label.class].name;
        let unknown = || Error::Untrainable(format!("the model has no class {name:?}, and only `train` adds classes"));
        *label = match places[label.class] {
            None if label.ignore => Label { class: 0, ..*label },
            class => Label { class: class.ok_or_else(unknown)?, ..*label },
        };
    }
    renumbered.classes =
        model.classes.iter().map(|name| Class { id: name.as_str().into(), name: name.clone() }).collect();
    Ok(renumbered)
}
