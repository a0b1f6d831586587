//! Teaches a trained model new examples and classes, without its old images.
//!
//! Every split stays. The heads' values are refitted, and the forest's leaves only where the heads can't make up
//! for them.

mod alarms;
mod drift;
mod forest;
mod heads;
mod recalibrate;
mod refit;
mod unlearn;
mod widen;

pub use self::alarms::FalseAlarms;
pub use self::drift::Drift;
use self::heads::HeadRefits;
use crate::model::memory::Memory;
use crate::model::{Contents, ServingModel, TrainingState, check};
use crate::train::Trained;
use crate::train::augment::sampler::SceneSampler;
use crate::train::data::sources;
use crate::train::layout::Layout;
use crate::train::papers::auxiliary::Auxiliary;
use crate::train::progress::ProgressSpan;
use crate::train::random::Seed;
use crate::train::settings::Settings;
use crate::train::task::Task;
use crate::train::{orientation, partial};
use crate::{Dataset, Error, Model, Result};

/// The share of a fit's samples that an update takes.
const EFFORT: f32 = 0.3;
/// The same for one that adds a class, and the least that its data counts for: nothing else speaks for that class.
const NEW_CLASS_EFFORT: f32 = 0.8;
const NEW_CLASS_WEIGHT: f32 = 0.5;
/// A few images count for more than their share, since they were chosen for what the model gets wrong: as this power
/// of it, for background alone and with boxes. Boxes teach more than the mistakes, and so disturb more.
const EMPHASIS: [f32; 2] = [0.5, 0.75];

struct Update<'a> {
    sampler: &'a SceneSampler<'a>,
    seed: Seed,
    effort: f32,
    /// What the new data counts for, beside that of training.
    weight: f32,
    model: ServingModel,
    memory: Memory,
    sharing: &'a [Vec<f32>],
    warnings: Vec<String>,
}

impl Model {
    /// Says why it cannot be updated, if it cannot.
    pub(crate) fn check_updatable(&self) -> Result<()> {
        let cause = if !self.serving().templates.is_empty() {
            "a model of templates cannot be updated: `train` it with all its templates"
        } else if self.training().memory.is_none() {
            "the model keeps nothing to update from"
        } else if self.serving().spec.angles() > 1 {
            "a format-1 model with angles cannot be updated: `train` it afresh"
        } else {
            return Ok(());
        };
        Err(Error::Invalid(cause.into()))
    }
}

pub(super) fn run(model: &Model, dataset: &Dataset, progress: ProgressSpan) -> Result<Trained> {
    model.check_updatable()?;
    dataset.check()?;
    let completed;
    let (dataset, progress) = if partial::applies(dataset) {
        completed =
            partial::complete_for(model, dataset, partial::ROUNDS, progress.part("finding objects with no box", 0.5))?;
        (&completed, progress.share(0.5))
    } else {
        (dataset, progress)
    };
    let has_turned_boxes = dataset.images.iter().flat_map(|image| &image.labels).any(|label| label.pose.is_some());
    let dataset = &*orientation::conform(dataset, model.orientation());
    let contents = Contents { serving: model.serving().clone(), training: model.training().clone() };
    let (Contents { serving: old, training: state }, dataset) = widen::to_fit(contents, dataset)?;
    let old = &old;
    let memory = state.memory.as_ref().expect("it has one");
    let added = &old.classes[model.classes().len()..];
    let settings = Settings::of(&state.settings)?;
    let layout = Layout::of(old);
    let seed = Seed(settings.seed).nth(memory.fingerprints.len());
    let mut warnings =
        Vec::from_iter(added.iter().map(|name| format!("the class {name:?} is new to the model, and is added")));
    let has_boxes = dataset.images.iter().flat_map(|image| &image.labels).any(|label| !label.ignore);
    if old.spec.is_oriented() && has_boxes && !has_turned_boxes {
        warnings
            .push("the model is oriented and these boxes are upright, so their objects are taken to be upright".into());
    }
    let all = (0..dataset.images.len()).collect();
    let sources = sources::load(&dataset, all, &layout, seed, progress.part("reading images", 0.1), &mut warnings)?;
    let task = Task { dataset: &dataset, layout: &layout, settings: &settings, auxiliary: &Auxiliary::default() };
    let sampler = SceneSampler::new(sources.iter().collect(), task, memory.symmetry)?;
    if has_boxes {
        sampler.check_objects()?;
    }
    let images = Vec::from_iter(sampler.data.images().map(|image| &dataset.images[image]));
    let ratio = images.len() as f32 / memory.images.max(1) as f32;
    let weight = ratio.max(ratio.powf(EMPHASIS[usize::from(!sampler.data.objects.is_empty())]));
    let (effort, weight) =
        if added.is_empty() { (EFFORT, weight) } else { (NEW_CLASS_EFFORT, weight.max(NEW_CLASS_WEIGHT)) };
    let mut update = Update {
        sampler: &sampler,
        seed,
        effort,
        weight,
        model: old.clone(),
        memory: memory.clone(),
        sharing: &state.sharing,
        warnings,
    };

    let before = alarms::search(old, &dataset, &images, progress.part("finding false alarms", 0.1))?;
    if added.is_empty() {
        update.recalibrate(&before.results);
    }
    update.forest(progress.part("updating leaves", 0.1))?;
    let mut refits = HeadRefits::learn(&mut update, progress.part("updating heads", 0.5))?;
    let after =
        update.unlearn(old, before.ceilings, &mut refits, &images, progress.part("unlearning false alarms", 0.2))?;
    refits.remember(&mut update);
    update.memory.add_fingerprints(sources.iter().filter_map(|source| source.fingerprint));

    let training = TrainingState { memory: Some(update.memory), ..state.clone() };
    let contents = Contents { serving: update.model, training };
    check::all(&contents).map_err(|cause| Error::Untrainable(format!("the update gives no valid model: {cause}")))?;
    Ok(Trained {
        drift: Drift::measure(memory, old.calibration, &old.heads.verify, &contents.serving.heads.verify),
        false_alarms: Some(FalseAlarms { before: before.false_alarms, after }),
        model: Model::from_contents(contents),
        validation: None,
        warnings: update.warnings,
    })
}
