//! The training boxes that share the most votes with a finding.

use std::collections::BTreeMap;

use image::{RgbImage, imageops};

use super::{Finding, is_detailed};
use crate::dataset::{Label, LabelledImage};
use crate::detect::boxes::support::{self, Support, Target};
use crate::detect::cpu::Cpu;
use crate::detect::plan::Plan;
use crate::eval::{Batch, Detect};
use crate::images::bounds;
use crate::model::ServingModel;
use crate::{Backend, Dataset, Error, Model, Options, OrientedBox, Rect, Result};

/// The most examples kept for a finding.
const NEAREST: usize = 6;
/// The most training boxes that are compared, shared equally among the classes found.
const MOST_BOXES: usize = 3000;

/// A training box that resembles a finding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Example<'a> {
    /// The image that it is in.
    pub image: &'a LabelledImage,
    /// Where it is.
    pub rect: Rect,
    /// Its turned box, if its label has one and the model is oriented. Otherwise it is `rect`.
    pub outline: OrientedBox,
    /// The share of the finding's votes, by weight, that support this box too.
    pub similarity: f32,
}

/// Gives the detailed findings their examples. Returns how many boxes it compared, and how many it could have.
pub(super) fn find<'a>(
    model: &Model,
    options: &Options,
    data: &'a Dataset,
    findings: &mut [Finding<'a>],
    warnings: &mut Vec<String>,
) -> Result<[usize; 2]> {
    if !data.classes.iter().any(|class| model.classes().contains(&class.name)) {
        let classes = model.classes().join(", ");
        return Err(Error::Invalid(format!("the training data has none of the model's classes: {classes}")));
    }
    let count = findings.len();
    let mut queries = Vec::new();
    let mut nearest = Vec::new();
    for (_, finding) in findings.iter_mut().enumerate().filter(|&(index, _)| is_detailed(index, count)) {
        let class = data.classes.iter().position(|class| class.name == model.classes()[finding.detection.class]);
        queries.push((class, &finding.support));
        nearest.push(&mut finding.examples);
    }
    let wanted = |class| queries.iter().any(|query| query.0 == Some(class));
    let (jobs, available) = sample(data, wanted, MOST_BOXES);

    // Every patch of an example is tried, so that it does not matter how the box lies on the grid of patches.
    let mut dense = ServingModel::clone(model.serving());
    dense.spec.stride = 1;
    let compare = |(image, labels): (&'a LabelledImage, Vec<Label>), _: Detect| {
        let pixels = data.load(image)?;
        let mut cpu = Cpu::default();
        let compare = |label @ &Label { class, rect, .. }: &Label| {
            let outline = if dense.spec.is_oriented() { label.outline() } else { rect.into() };
            let support = support_of(&dense, &mut cpu, &pixels, outline);
            let similarity =
                |&(own, query): &(_, &Support)| if own == Some(class) { query.similarity(&support) } else { 0.0 };
            Vec::from_iter(queries.iter().map(|query| Example { image, rect, outline, similarity: similarity(query) }))
        };
        Ok(Vec::from_iter(labels.iter().map(compare)))
    };
    let mut compared = 0;
    let workers = Batch::new(model, &Options { backend: Backend::Cpu, adapter: None, ..options.clone() }, None)?;
    workers.run(jobs.into_iter(), compare, |outcome: Result<Vec<Vec<Example>>>| {
        for examples in
            outcome.map_err(|error| warnings.push(format!("{error}; skipped the image"))).unwrap_or_default()
        {
            compared += 1;
            for (best, example) in nearest.iter_mut().zip(examples).filter(|(_, example)| example.similarity > 0.0) {
                best.insert(best.partition_point(|other| other.similarity >= example.similarity), example);
                best.truncate(NEAREST);
            }
        }
        Ok(())
    })?;
    Ok([compared, available])
}

/// About `most` boxes of the wanted classes at even steps through `data`, by image; and how many there are in all.
fn sample(data: &Dataset, wanted: impl Fn(usize) -> bool, most: usize) -> (Vec<(&LabelledImage, Vec<Label>)>, usize) {
    let usable = |label: &&Label| !label.ignore && wanted(label.class);
    let mut totals = vec![0; data.classes.len()];
    for label in data.images.iter().flat_map(|image| &image.labels).filter(usable) {
        totals[label.class] += 1;
    }
    let quota = most / totals.iter().filter(|&&total| total > 0).count().max(1);
    let mut seen = vec![0; totals.len()];
    let mut is_taken = |label: &&Label| {
        seen[label.class] += 1;
        seen[label.class] * quota % totals[label.class] < quota
    };
    let chosen = data
        .images
        .iter()
        .map(|image| (image, Vec::from_iter(image.labels.iter().filter(usable).filter(&mut is_taken).copied())));
    (chosen.filter(|(_, labels)| !labels.is_empty()).collect(), totals.iter().sum())
}

/// The votes for a labelled box, at the level where it has the model's unit size.
fn support_of(model: &ServingModel, cpu: &mut Cpu, image: &RgbImage, outline: OrientedBox) -> Support {
    let rect = outline.bounds();
    let margin = outline.size() / 2.0;
    let around = Rect::new(rect.x - margin, rect.y - margin, rect.w + 2.0 * margin, rect.h + 2.0 * margin);
    let [left, top, right, bottom] = around.intersection(&bounds(image)).edges().map(|edge| edge as u32);
    let crop = imageops::crop_imm(image, left, top, right - left, bottom - top).to_image();
    let size = [crop.width(), crop.height()];
    let plan = Plan::new(model, size, outline.size()..=outline.size(), usize::MAX);
    let [x, y] = rect.centre();
    let mut found = None;
    cpu.revisit(model, &(&crop).into(), &plan, |cpu, tiles| {
        let centre = [x - left as f32, y - top as f32].map(|place| (place / tiles[0].level.shrink()).round() as i32);
        let target = Target { centre, plane: None, list_votes: true };
        found = support::gather(model, size, tiles[0].level, &cpu.layers[0], &[target]).pop();
    });
    found.unwrap_or_default()
}

/// Lets the examples vote on each of their attributes, by similarity.
pub(super) fn attributes<'a>(examples: &[Example<'a>]) -> Vec<(&'a str, &'a str, f32)> {
    let mut votes = BTreeMap::<&str, BTreeMap<&str, f32>>::new();
    for example in examples {
        for attribute in example.image.attributes.iter().filter(|attribute| attribute.rect == example.rect) {
            *votes.entry(&attribute.name).or_default().entry(&attribute.value).or_default() += example.similarity;
        }
    }
    let winner = |(name, values): (&'a str, BTreeMap<&'a str, f32>)| {
        let (value, weight) = values.iter().max_by(|a, b| a.1.total_cmp(b.1))?;
        Some((name, *value, weight / values.values().sum::<f32>()))
    };
    votes.into_iter().filter_map(winner).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::{Class, Id};

    #[test]
    fn a_large_set_is_thinned_evenly_and_keeps_its_rare_class() {
        let image = |index: usize| {
            let label = |class| Label::new(class, Rect::new(index as f32, 0.0, 1.0, 1.0));
            let labels = [0, 2].into_iter().chain((index < 3).then_some(1)).map(label).collect();
            LabelledImage { labels, ..LabelledImage::default() }
        };
        let classes = vec![Class { id: Id::Null, name: String::new() }; 3];
        let data = Dataset { classes, images: (0..100).map(image).collect(), ..Dataset::default() };
        let (chosen, available) = sample(&data, |class| class < 2, 8);
        let taken =
            Vec::from_iter(chosen.iter().flat_map(|(_, labels)| labels).map(|label| (label.class, label.rect.x as u8)));
        assert_eq!((&taken[..], available), (&[(1, 0), (1, 1), (1, 2), (0, 24), (0, 49), (0, 74), (0, 99)][..], 103));
    }
}
