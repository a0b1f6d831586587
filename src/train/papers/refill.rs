//! Refills a grown forest's leaves from more images than memory holds.

use crate::Result;
use crate::model::fingerprint::Fingerprint;
use crate::model::forest::Tree;
use crate::train::augment::sampler::SceneSampler;
use crate::train::data::sources;
use crate::train::forest::leaves::LeafSamples;
use crate::train::forest::pass;
use crate::train::forest::patches::A_SCENE;
use crate::train::progress::ProgressSpan;
use crate::train::random::Seed;

/// The images, and the patches, that are in memory at a time.
const IMAGES_AT_ONCE: usize = 256;
const PATCHES_AT_ONCE: usize = 100_000;

/// Adds patches from all the images, even if memory cannot hold them at once: a scene for every box and image.
/// Returns the images' fingerprints.
pub(crate) fn refill(
    sampler: &SceneSampler,
    trees: &mut [Tree],
    samples: &mut [Vec<LeafSamples>],
    seed: Seed,
    progress: ProgressSpan,
) -> Result<Vec<Fingerprint>> {
    let mut fingerprints = Vec::new();
    let task = sampler.task;
    let images = &sampler.task.dataset.images;
    let usable: Vec<_> = (0..images.len()).filter(|image| !sampler.data.left_out.contains(image)).collect();
    let lots = usable.len().div_ceil(IMAGES_AT_ONCE);
    for lot in 0..lots {
        let wanted = Vec::from_iter(usable.iter().copied().skip(lot).step_by(lots));
        let seed = seed.nth(lot);
        let count = 2 * A_SCENE * wanted.iter().map(|&image| images[image].labels.len() + 1).sum::<usize>();
        let sources = sources::load(task.dataset, wanted, task.layout, seed, progress, &mut Vec::new())?;
        let Ok(sampler) = SceneSampler::new(sources.iter().collect(), task, sampler.augmenter.symmetry) else {
            continue;
        };
        fingerprints.extend(sources.iter().filter_map(|source| source.fingerprint));
        let rounds = count.div_ceil(PATCHES_AT_ONCE);
        for round in 0..rounds {
            let more = pass(&sampler, count / rounds, trees, 0, seed.nth(round), progress)?;
            for (own, more) in samples.iter_mut().flatten().zip(more.into_iter().flatten()) {
                own.absorb(more, 1.0);
            }
        }
    }
    Ok(fingerprints)
}
