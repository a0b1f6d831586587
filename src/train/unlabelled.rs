//! Finds images that have no boxes because nobody labelled them, which would teach that objects are background.

use std::collections::BTreeMap;

use super::director::{Brief, Director};
use super::layout::quantile;
use super::progress::Meter;
use super::random::{Seed, thin};
use super::settings::Settings;
use super::{fit, validate};
use crate::eval::{self, Outcome};
use crate::{Error, Result};

/// The effort of the fit that looks for them.
const EFFORT: f32 = 0.1;
/// Labelled images that show what a full one looks like.
const REFERENCES: usize = 40;
/// An image is full if it has this share of a labelled image's sure detections.
const FULL: f32 = 0.3;
/// Unseen objects score lower than learned ones, so a detection with this share of a sure score counts a third.
const UNSURE: f32 = 0.4;

/// The images with no boxes in which a quick fit on the others is sure of about as many objects as in those.
pub(super) fn find(director: &Director, seed: Seed, meter: Meter) -> Result<Vec<usize>> {
    let Brief { dataset, settings, .. } = director.brief;
    let (empty, labelled): (Vec<_>, Vec<_>) =
        director.sources.iter().copied().partition(|source| dataset.images[source.image].labels.is_empty());
    let mut references: Vec<_> =
        labelled.chunk_by(|a, b| a.image == b.image).filter(|image| !image[0].is_tight()).collect();
    if !settings.screen || empty.is_empty() || references.is_empty() {
        return meter.advance(1.0).map(|()| Vec::new());
    }
    // It only has to count.
    let settings =
        Settings { angles: settings.angles, verify_trees: 192, refine_trees: 0, name_trees: 0, ..Settings::default() };
    let mut model =
        match Director::new(labelled.clone(), Brief { settings: &settings, ..director.brief }, director.symmetry)
            .and_then(|director| fit::fit(&director, EFFORT, seed, meter))
        {
            Err(Error::Untrainable(_)) => return Ok(Vec::new()),
            outcome => outcome?,
        };
    model.smallest = model.smallest.max(model.spec.unit.into());
    thin(&mut seed.rng(), &mut references, REFERENCES);
    let sources = [references.concat(), empty].concat();
    let results = validate::search(model, sources.len(), |index| {
        Some((sources[index].octaves[0].clone(), sources[index].labels.clone()))
    })?;
    let hits = results.iter().flat_map(|image| image.detections.iter().zip(eval::matches(image, 0.5)));
    let Some(sure) = quantile(hits.filter(|(_, outcome)| *outcome == Outcome::Hit).map(|(found, _)| found.score), 0.3)
    else {
        return Ok(Vec::new());
    };
    let mut counts = BTreeMap::<usize, f32>::new();
    for (source, result) in sources.iter().zip(&results) {
        let above = |score: f32| result.detections.iter().filter(|found| found.score >= score).count() as f32;
        *counts.entry(source.image).or_default() += (2.0 * above(sure) + above(UNSURE * sure)) / 3.0;
    }
    let (empty, labelled): (Vec<_>, Vec<_>) =
        counts.into_iter().partition(|&(image, _)| dataset.images[image].labels.is_empty());
    let full = (FULL * quantile(labelled.iter().map(|&(_, count)| count), 0.5).unwrap_or(0.0)).max(1.0);
    Ok(empty.into_iter().filter(|&(_, count)| count >= full).map(|(image, _)| image).collect())
}
