//! Patches with no labels that steer the forest's splits: pairs that belong together, and those of unlabelled images.

use image::RgbImage;
use rand::RngExt;
use rayon::prelude::*;

use crate::dataset::LabelledImage;
use crate::features::pyramid::Pyramid;
use crate::features::{Area, Grid, Level, channels};
use crate::model::Spec;
use crate::parallel::Threads;
use crate::train::augment::sampler::SceneSampler;
use crate::train::augment::warp;
use crate::train::data::sources;
use crate::train::forest::patches::Patches;
use crate::train::progress::ProgressSpan;
use crate::train::random::{Rng, Seed, subsample};
use crate::{Dataset, Result, images};

/// Unlabelled patches, and the most images that they come from.
const UNLABELLED: usize = 20_000;
const UNLABELLED_IMAGES: usize = 200;
/// Pairs from transforms, and from video.
const PAIRS: usize = 6000;
const TRANSFORMED_SCENES: usize = 150;
/// A transform turns a scene by at most this many degrees.
const TURN: f32 = 5.0;
/// A patch is looked for this many cells from where it was.
const SEARCH: i32 = 4;

#[derive(Default)]
pub(crate) struct Auxiliary {
    pub unlabelled: Patches,
    /// A patch, then the same thing transformed or a moment later, and so on.
    pub pairs: Patches,
}

impl Auxiliary {
    pub fn gather(
        sampler: &SceneSampler,
        seed: Seed,
        progress: ProgressSpan,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let task = sampler.task;
        let spec = &sampler.task.layout.blank.spec;
        let moments = &task.dataset.extras.moments;
        let mut all = Self::default();
        let transformed =
            (0..if task.settings.papers.transforms { TRANSFORMED_SCENES } else { 0 }).into_par_iter().map(|number| {
                let rng = &mut seed.of("transforms").nth(number).rng();
                let image = sampler.scene(rng).image;
                let mut changed = warp::rotated(&image, rng.random_range(-TURN..TURN));
                sampler.augmenter.photometric.retone(rng, &mut changed);
                track(spec, &[image, changed], PAIRS / TRANSFORMED_SCENES, rng)
            });
        let filmed = moments.par_iter().enumerate().map(|(number, frames)| {
            track(spec, frames, PAIRS.div_ceil(moments.len()), &mut seed.of("video").nth(number).rng())
        });
        all.pairs = Patches::new(spec.patch());
        for some in transformed.chain(filmed).collect::<Vec<_>>() {
            all.pairs.append(some);
        }

        let mut paths = task.dataset.extras.unlabelled.clone();
        let mut others = Dataset::default();
        if paths.len() > UNLABELLED_IMAGES {
            warnings.push(format!("{UNLABELLED_IMAGES} of the {} unlabelled images are used, at random", paths.len()));
        }
        subsample(&mut seed.rng(), &mut paths, UNLABELLED_IMAGES);
        for path in paths {
            match images::dimensions(&path) {
                Ok((width, height)) => others.images.push(LabelledImage { path, width, height, ..Default::default() }),
                Err(error) => warnings.push(format!("{error}; skipped")),
            }
        }
        let sources =
            sources::load(&others, (0..others.images.len()).collect(), task.layout, seed, progress, warnings)?;
        if !sources.is_empty() {
            let sampler = SceneSampler::new(sources.iter().collect(), task, sampler.augmenter.symmetry)?;
            all.unlabelled = Patches::sample(&sampler, UNLABELLED, seed.of("unlabelled"));
        }
        Ok(all)
    }
}

/// Takes `count` patches of the first picture, each followed by the most like it nearby in the second.
fn track(spec: &Spec, pictures: &[RgbImage; 2], count: usize, rng: &mut Rng) -> Patches {
    let [before, after] = pictures.each_ref().map(|picture| {
        let mut pyramid = Pyramid::default();
        let mut grid = Grid::default();
        let level = Level(0);
        pyramid.build(&picture.into(), &(level..=level), Threads::One);
        channels::compute(
            &pyramid,
            spec.channels,
            level,
            Area::sized(level.cells(pyramid.size)),
            &mut grid,
            Threads::One,
        );
        grid
    });
    let radius = i32::from(spec.radius);
    let mut pairs = Patches::new(spec.patch());
    let centres = before.area.within(after.area).grown(-radius - SEARCH);
    for _ in (0..count).filter(|_| centres.len() > 0) {
        let [x, y] = [rng.random_range(centres.x..centres.right()), rng.random_range(centres.y..centres.bottom())];
        let distance = |&[other_x, other_y]: &[i32; 2]| {
            let row = |dy: i32| {
                let own = before.from(x - radius, y + dy)[..2 * radius as usize].as_flattened();
                let other = after.from(other_x - radius, other_y + dy).as_flattened();
                own.iter().zip(other).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>()
            };
            (-radius..radius).map(row).sum::<u32>()
        };
        let found = Area { x, y, w: 1, h: 1 }.grown(SEARCH).points().min_by_key(distance).expect("the area has points");
        pairs.take(&before, [x, y], None);
        pairs.take(&after, found, None);
    }
    pairs
}

#[cfg(test)]
mod tests {
    use image::imageops;

    use super::*;
    use crate::model::random;
    use crate::scenes::Scenes;

    #[test]
    fn patches_are_followed_through_a_shift() {
        let image = Scenes::default().draw(3).0;
        let spec = &random::model(0).serving().spec.clone();
        let pictures = [[6, 0], [0, 4]].map(|[x, y]| imageops::crop_imm(&image, x, y, 300, 200).to_image());
        let pairs = track(spec, &pictures, 50, &mut Seed(0).rng());
        let same = (0..50).filter(|pair| pairs.get(2 * pair).cells == pairs.get(2 * pair + 1).cells).count();
        assert!(same >= 45, "{same}");
    }
}
