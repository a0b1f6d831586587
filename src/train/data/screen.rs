//! Looks through the images that have no boxes, for objects that nobody labelled and for look-alikes.
//!
//! The first would teach that objects are background. The second are the most valuable background there is.

use std::collections::BTreeMap;

use super::Region;
use super::sources::Source;
use super::two_sample;
use crate::eval::{self, ImageResult, Outcome};
use crate::train::augment::sampler::SceneSampler;
use crate::train::fit;
use crate::train::progress::ProgressSpan;
use crate::train::quantile::quantile;
use crate::train::random::{Seed, subsample};
use crate::train::settings::{Settings, Trees};
use crate::train::task::Task;
use crate::train::validate;
use crate::{Dataset, Error, Result};

/// The effort of the fit that looks for them.
const EFFORT: f32 = 0.1;
/// Its verifier's trees. It only has to count.
const VERIFY_TREES: usize = 192;
/// Labelled images that show what a full one looks like.
const REFERENCES: usize = 40;
/// A detection is sure if it scores more than this share of the hits in those do.
const SURE: f32 = 0.3;
/// An image is full if it has this share of a labelled image's sure detections.
const FULL: f32 = 0.3;
/// Unseen objects score lower than learned ones, so a detection with this share of a sure score counts a third.
const UNSURE: f32 = 0.4;
/// The most contrasts that are drawn between suspects and objects. Each further one is another chance to err.
const CONTRASTS: usize = 2;

#[derive(Default)]
pub(crate) struct Screening<'a> {
    /// Images that are full of things that cannot be told from the boxed objects.
    pub unlabelled: Vec<usize>,
    /// Images that are full of things that can.
    pub imitations: Vec<usize>,
    /// The false alarms that were given, and what a quick fit takes for objects in images that are known or found to
    /// hold none.
    pub look_alikes: Vec<Region<'a>>,
}

impl Screening<'_> {
    pub fn warnings(&self, dataset: &Dataset) -> Vec<String> {
        let path = |image: usize| dataset.images[image].path.display();
        let mut warnings = Vec::from_iter(self.unlabelled.iter().map(|&image| {
            format!(
                "{}: has no boxes but looks full of objects; left out. If it holds none, give it as --background",
                path(image)
            )
        }));
        if let Some(&first) = self.imitations.first() {
            warnings.push(format!(
                "{} images with no boxes, such as {}, hold look-alikes of the objects; learned as background",
                self.imitations.len(),
                path(first)
            ));
        }
        warnings
    }
}

/// A detection of the quick fit, and how many objects it counts as.
type Counted<'a> = (Region<'a>, f32);

pub(crate) fn screen<'a>(sampler: &SceneSampler<'a>, seed: Seed, progress: ProgressSpan) -> Result<Screening<'a>> {
    let dataset = sampler.task.dataset;
    let is_empty = |source: &Source| dataset.images[source.image].labels.is_empty();
    let is_background = |image: usize| dataset.extras.background.contains(&dataset.images[image].path);
    let searched = search(sampler, seed, progress)?;
    let hits = searched.iter().flat_map(|(source, result)| {
        let outcomes = result.detections.iter().zip(eval::matches(result, 0.5));
        outcomes.filter(|(_, outcome)| *outcome == Outcome::Hit).map(|(found, _)| (*source, *found))
    });
    let mut look_alikes = sampler.data.look_alikes.clone();
    let Some(sure) = quantile(hits.clone().map(|(_, found)| found.score), SURE) else {
        return Ok(Screening { look_alikes, ..Screening::default() });
    };
    let mut counts = BTreeMap::<usize, f32>::new();
    let mut unboxed: Vec<Counted> = Vec::new();
    for &(source, ref result) in &searched {
        let count = counts.entry(source.image).or_default();
        for found in result.detections.iter().filter(|found| found.score >= UNSURE * sure) {
            let share = if found.score >= sure { 1.0 } else { 1.0 / 3.0 };
            *count += share;
            unboxed.extend(is_empty(source).then_some((Region { source, outline: found.outline() }, share)));
        }
    }
    let labelled = counts.iter().filter(|(image, _)| !dataset.images[**image].labels.is_empty());
    let full = (FULL * quantile(labelled.map(|(_, &count)| count), 0.5).unwrap_or(0.0)).max(1.0);

    let (given, mut suspects): (Vec<_>, Vec<_>) =
        unboxed.into_iter().partition(|(region, _)| is_background(region.source.image));
    suspects.retain(|(region, _)| counts[&region.source.image] >= full);
    let objects = hits.filter(|(_, found)| found.score >= UNSURE * sure);
    let objects = Vec::from_iter(objects.map(|(source, found)| Region { source, outline: found.outline() }));
    let told = tell_apart(sampler, &objects, suspects.clone(), full, seed.of("contrast"), progress.share(0.0))?;
    let mut unlabelled = images_of(&suspects);
    let imitations = images_of(&told);
    unlabelled.retain(|image| !imitations.contains(image));
    look_alikes.extend(given.into_iter().chain(told).map(|(region, _)| region));
    Ok(Screening { unlabelled, imitations, look_alikes })
}

fn images_of(counted: &[Counted]) -> Vec<usize> {
    let mut images = Vec::from_iter(counted.iter().map(|(region, _)| region.source.image));
    images.dedup();
    images
}

/// The `suspects` of those images that are no longer `full`, without what can be told from `objects`.
///
/// Unlabelled objects among the suspects blur the contrast, so it is drawn again without their images. Only a clear
/// one counts: to learn objects as background does more harm than to leave look-alikes out.
fn tell_apart<'a>(
    sampler: &SceneSampler,
    objects: &[Region],
    mut suspects: Vec<Counted<'a>>,
    full: f32,
    seed: Seed,
    progress: ProgressSpan,
) -> Result<Vec<Counted<'a>>> {
    for round in 0..CONTRASTS {
        if suspects.is_empty() {
            break;
        }
        let regions = Vec::from_iter(suspects.iter().map(|&(region, _)| region));
        let contrast = two_sample::test(sampler, objects, &regions, seed.nth(round), progress)?;
        let mut counts = BTreeMap::<usize, [f32; 2]>::new();
        for (&(region, share), different) in suspects.iter().zip(contrast.different) {
            counts.entry(region.source.image).or_default()[usize::from(different)] += share;
        }
        suspects.retain(|(region, _)| {
            let [alike, different] = counts[&region.source.image];
            alike < full.min(different)
        });
        if contrast.is_clear {
            return Ok(suspects);
        }
    }
    Ok(Vec::new())
}

/// What a quick fit on the labelled images finds in some of them, and in all those with no boxes.
fn search<'a>(
    sampler: &SceneSampler<'a>,
    seed: Seed,
    progress: ProgressSpan,
) -> Result<Vec<(&'a Source, ImageResult)>> {
    let Task { dataset, settings, .. } = sampler.task;
    let (empty, labelled): (Vec<_>, Vec<_>) =
        sampler.data.sources.iter().copied().partition(|source| dataset.images[source.image].labels.is_empty());
    let mut references: Vec<_> =
        labelled.chunk_by(|a, b| a.image == b.image).filter(|image| !image[0].is_tight()).collect();
    if !settings.screen || empty.is_empty() || references.is_empty() {
        return progress.advance(1.0).map(|()| Vec::new());
    }
    let none = Trees::Exactly(0);
    let settings = Settings { verify_trees: VERIFY_TREES, refine_trees: none, name_trees: none, ..Settings::default() };
    let quick =
        SceneSampler::new(labelled.clone(), Task { settings: &settings, ..sampler.task }, sampler.augmenter.symmetry);
    let mut model = match quick.and_then(|quick| fit::fit(&quick, EFFORT, seed, progress)) {
        Err(Error::Untrainable(_)) => return Ok(Vec::new()),
        outcome => outcome?.serving,
    };
    model.smallest = model.smallest.max(model.spec.unit.into());
    subsample(&mut seed.rng(), &mut references, REFERENCES);
    let sources = [references.concat(), empty].concat();
    let picture = |index: usize| Some((sources[index].octaves[0].clone(), sources[index].labels.clone()));
    let results = validate::search(model, sources.len(), picture)?;
    Ok(sources.into_iter().zip(results).collect())
}
