//! Patches with no labels that steer the forest's splits: pairs that belong together, and those of unlabelled images.

use image::RgbImage;
use rand::RngExt;
use rayon::prelude::*;

use super::director::Director;
use super::patches::Patches;
use super::progress::Meter;
use super::random::{Rng, Seed, thin};
use super::{sources, warp};
use crate::dataset::LabelledImage;
use crate::features::pyramid::Pyramid;
use crate::features::{Area, Grid, Level, channels};
use crate::model::Spec;
use crate::parallel::Threads;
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
pub(super) struct Companions {
    pub unlabelled: Patches,
    /// A patch, then the same thing transformed or a moment later, and so on.
    pub pairs: Patches,
}

impl Companions {
    pub fn gather(director: &Director, seed: Seed, meter: Meter, warnings: &mut Vec<String>) -> Result<Self> {
        let (brief, spec) = (director.brief, &director.brief.layout.blank.spec);
        let (moments, mut all) = (&brief.dataset.extras.moments, Self::default());
        let transformed =
            (0..if brief.settings.transforms { TRANSFORMED_SCENES } else { 0 }).into_par_iter().map(|number| {
                let rng = &mut seed.of("transforms").nth(number).rng();
                let image = director.scene(rng).image;
                let mut changed = warp::rotated(&image, rng.random_range(-TURN..TURN));
                director.camera.retone(rng, &mut changed);
                track(spec, &[image, changed], PAIRS / TRANSFORMED_SCENES, rng)
            });
        let filmed = moments.par_iter().enumerate().map(|(number, frames)| {
            track(spec, frames, PAIRS.div_ceil(moments.len()), &mut seed.of("video").nth(number).rng())
        });
        all.pairs = Patches::new(spec.patch());
        transformed.chain(filmed).collect::<Vec<_>>().into_iter().for_each(|some| all.pairs.append(some));

        let (mut paths, mut others) = (brief.dataset.extras.unlabelled.clone(), Dataset::default());
        if paths.len() > UNLABELLED_IMAGES {
            warnings.push(format!("{UNLABELLED_IMAGES} of the {} unlabelled images are used, at random", paths.len()));
        }
        thin(&mut seed.rng(), &mut paths, UNLABELLED_IMAGES);
        for path in paths {
            match images::dimensions(&path) {
                Ok((width, height)) => others.images.push(LabelledImage { path, width, height, ..Default::default() }),
                Err(error) => warnings.push(format!("{error}; skipped")),
            }
        }
        let sources = sources::load(&others, (0..others.images.len()).collect(), brief.layout, seed, meter, warnings)?;
        if !sources.is_empty() {
            let director = Director::new(sources.iter().collect(), brief, director.symmetry)?;
            all.unlabelled = Patches::sample(&director, UNLABELLED, seed.of("unlabelled"));
        }
        Ok(all)
    }
}

/// Takes `count` patches of the first picture, each followed by the most like it nearby in the second.
fn track(spec: &Spec, pictures: &[RgbImage; 2], count: usize, rng: &mut Rng) -> Patches {
    let [before, after] = pictures.each_ref().map(|picture| {
        let (mut pyramid, mut grid, level) = (Pyramid::default(), Grid::default(), Level(0));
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
    let (radius, mut pairs) = (i32::from(spec.radius), Patches::new(spec.patch()));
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
        let (image, spec) = (Scenes::default().draw(3).0, &random::model(0).0.spec);
        let pictures = [[6, 0], [0, 4]].map(|[x, y]| imageops::crop_imm(&image, x, y, 300, 200).to_image());
        let pairs = track(spec, &pictures, 50, &mut Seed(0).rng());
        let same = (0..50).filter(|pair| pairs.get(2 * pair).cells == pairs.get(2 * pair + 1).cells).count();
        assert!(same >= 45, "{same}");
    }
}
