//! Chooses the least score of a Hough peak.

use crate::dataset::Label;
use crate::detect::hypothesis::Hypothesis;
use crate::model::ServingModel;
use crate::train::augment::features::map_scenes;
use crate::train::augment::sampler::SceneSampler;
use crate::train::quantile::quantile;
use crate::train::random::Seed;

/// The floor is this fraction of the votes that all but a few objects get, since new images get fewer.
const MARGIN: f32 = 0.5;
const FEW: f32 = 0.02;
/// The least and the most peaks that it lets through, on a level's area of one object. The most grows with the root of
/// the classes that share a floor: the more they are, the less the votes single them out.
const LEAST_DENSITY: f32 = 0.48;
const MOST_DENSITY: f32 = 1.28;
/// The scenes that it is measured in, at an effort of one and at least. They hold a few objects each.
const SCENES: f32 = 120.0;
const LEAST_SCENES: usize = 40;

/// The peaks of some scenes, and the best of those on each object, as planes and votes.
#[derive(Default)]
struct Peaks {
    all: Vec<(u32, f32)>,
    best: Vec<(u32, f32)>,
    /// What was searched, in areas of one object.
    area: f32,
}

/// A floor for each plane. It keeps nearly every object's best proposal, within bounds on the number of peaks.
///
/// Planes of shapes stand in for each other, and share one floor. A class's planes have their own, as a forest for
/// that class alone would: classes get very different numbers of votes.
pub(crate) fn choose(sampler: &SceneSampler, model: &ServingModel, effort: f32, seed: Seed) -> Vec<u32> {
    let planes = &model.spec.planes;
    let class_of = |plane: u32| planes[plane as usize].class;
    let classes = if class_of(0).is_some() { model.classes.len() } else { 1 };
    let scenes = ((SCENES * effort * (classes as f32).sqrt()) as usize).max(LEAST_SCENES);
    let peaks = survey(sampler, model, scenes, seed);
    let densities = [LEAST_DENSITY, MOST_DENSITY * (model.classes.len() as f32 / classes as f32).sqrt()];
    let floor = |plane: u32| {
        let of_class = |peaks: &[(u32, f32)]| {
            Vec::from_iter(peaks.iter().filter(|(own, _)| class_of(*own) == class_of(plane)).map(|&(_, votes)| votes))
        };
        let all = of_class(&peaks.all);
        let [highest, lowest] = densities.map(|density| {
            quantile(all.iter().copied(), (1.0 - density * peaks.area / all.len() as f32).max(0.0)).unwrap_or(0.0)
        });
        let wanted = MARGIN * quantile(of_class(&peaks.best), FEW).unwrap_or(0.0);
        (wanted.clamp(lowest, highest) as u32).max(1)
    };
    (0..planes.len() as u32).map(floor).collect()
}

fn survey(sampler: &SceneSampler, model: &ServingModel, scenes: usize, seed: Seed) -> Peaks {
    let found = map_scenes(&sampler.augmenting(), model, seed, 0..scenes, |mut features| {
        let proposals = features.proposals(model);
        let entry = |proposal: &Hypothesis| (proposal.plane, proposal.votes as f32);
        let best = |label: &Label| {
            let fits = |proposal: &&Hypothesis| {
                let class = model.spec.planes[proposal.plane as usize].class;
                class.is_none_or(|class| usize::from(class) == label.class)
                    && features.outline(proposal).iou(&label.outline()) > 0.5
            };
            proposals.iter().filter(fits).max_by_key(|proposal| proposal.votes).map(entry)
        };
        let objects = features.scene.objects().filter(|label| label.outline().size() >= sampler.unit());
        let patches: usize = features.tiles.iter().map(|tile| tile.patches.len()).sum();
        let area = patches as f32 * (2.0 * f32::from(model.spec.stride) / sampler.unit()).powi(2);
        Peaks { best: objects.filter_map(best).collect(), all: proposals.iter().map(entry).collect(), area }
    });
    let mut peaks = Peaks::default();
    for scene in found {
        peaks.all.extend(scene.all);
        peaks.best.extend(scene.best);
        peaks.area += scene.area;
    }
    peaks
}
