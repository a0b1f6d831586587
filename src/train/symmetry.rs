//! Finds out from the boxes whether objects may be flipped and turned.
//!
//! Each test holds one image out at a time, and asks what the nearest other example of an object is.

use image::imageops;
use rayon::prelude::*;

use super::director::Director;
use super::methods::Choice;
use super::random::{Seed, thin};
use super::sources::Source;
use super::{look, warp};
use crate::Rect;
use crate::features::window::GRIDS;
use crate::model::memory::Symmetry;

const EXAMPLES: usize = 400;

#[derive(Clone, Copy)]
enum Pose {
    AsIs,
    Flipped,
    Turned,
}

struct Example {
    image: usize,
    class: usize,
    /// By [`Pose`].
    looks: [Vec<u8>; 3],
}

pub(super) fn find(director: &Director, seed: Seed) -> Symmetry {
    let settings = director.brief.settings;
    if !settings.augment {
        return Symmetry::default();
    }
    let (mut rng, each) = (seed.rng(), (EXAMPLES / director.objects.len()).max(8));
    let mut objects = director.objects.clone();
    objects.iter_mut().for_each(|of_class| _ = thin(&mut rng, of_class, each));
    let example = |(source, label): (&Source, crate::dataset::Label)| Example {
        image: source.image,
        class: label.class,
        looks: looks(source, label.rect),
    };
    let examples: Vec<_> = objects.concat().into_par_iter().map(example).collect();
    let decide = |choice, test: &dyn Fn() -> bool| choice == Choice::Always || (choice == Choice::Auto && test());
    let flip = decide(settings.flip, &|| !Neighbours::find(&examples, Pose::Flipped).confuse_classes());
    let turn = settings.angles == 1
        && decide(settings.turn, &|| {
            let neighbours = Neighbours::find(&examples, Pose::Turned);
            flip && neighbours.ignore_pose() && !neighbours.confuse_classes()
        });

    Symmetry { flip, turn }
}

fn looks(source: &Source, rect: Rect) -> [Vec<u8>; 3] {
    let canvas = warp::resized(source, rect, [look::SIDE; 2]);
    let poses = [canvas.clone(), imageops::flip_horizontal(&canvas), imageops::rotate90(&canvas)];
    poses.map(|posed| look::of(&posed)[GRIDS[1].0..GRIDS[2].0].as_flattened().to_vec())
}

/// A distance and a class.
type Neighbour = (u32, usize);

/// Each example's class, and its nearest neighbour as it is and in the other pose.
struct Neighbours(Vec<(usize, [Neighbour; 2])>);

impl Neighbours {
    fn find(examples: &[Example], pose: Pose) -> Self {
        // With one image, its other objects must serve.
        let one_image = examples.iter().all(|example| example.image == examples[0].image);
        let nearest = |own: &Example, pose: Pose| {
            let others =
                examples.iter().filter(|&other| other.image != own.image || (one_image && !std::ptr::eq(other, own)));
            let distance = |other: &Example| {
                let pairs = own.looks[Pose::AsIs as usize].iter().zip(&other.looks[pose as usize]);
                pairs.map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>()
            };
            others.map(|other| (distance(other), other.class)).min()
        };
        Self(
            examples
                .par_iter()
                .filter_map(|own| Some((own.class, [nearest(own, Pose::AsIs)?, nearest(own, pose)?])))
                .collect(),
        )
    }

    /// Whether some class that was easy to tell gets mistaken once the posed examples are there too.
    fn confuse_classes(&self) -> bool {
        self.0.chunk_by(|a, b| a.0 == b.0).any(|of_class| {
            let right = |pick: fn(&[Neighbour; 2]) -> Neighbour| {
                of_class.iter().filter(|(class, two)| pick(two).1 == *class).count() as f32
            };
            let (before, after) = (right(|two| two[0]), right(|two| two[0].min(two[1])));
            let posed = right(|two| two[1]);
            before >= 0.6 * of_class.len() as f32 && before >= 3.0 && after <= 0.8 * before && posed <= 0.4 * before
        })
    }

    /// Whether a posed example is about as often the nearest as one that is not.
    fn ignore_pose(&self) -> bool {
        let posed = self.0.iter().filter(|(_, [as_is, posed])| posed.0 <= as_is.0).count();

        self.0.len() >= 20 && 4 * posed > self.0.len()
    }
}
