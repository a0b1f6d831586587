//! Finds out from the boxes whether objects may be flipped and turned.
//!
//! Each test holds one image out at a time, and asks what the nearest other example of an object is.

use image::imageops;
use rayon::prelude::*;

use super::sampler::SceneSampler;
use super::warp;
use crate::OrientedBox;
use crate::features::descriptor;
use crate::features::window::GRIDS;
use crate::model::memory::Symmetry;
use crate::train::data::sources::Source;
use crate::train::random::{Seed, subsample};
use crate::train::settings::Choice;

/// The objects that are compared, each with all the others; and the least that each class gets of them.
const EXAMPLES: usize = 400;
const LEAST_OF_A_CLASS: usize = 8;
/// A class is easy to tell if this share of its examples, and this many, have their nearest neighbour in it.
const EASY_SHARE: f32 = 0.6;
const EASY_COUNT: f32 = 3.0;
/// A pose confuses it if at most this share of those stay right with the posed examples added, and this share with
/// those alone. The first could be chance; the second shows that the pose turns the class into another.
const KEPT_AMONG_BOTH: f32 = 0.8;
const KEPT_AMONG_POSED: f32 = 0.4;
/// Objects have no upright if a posed example is the nearest for this share of them. With none at all, it is a half.
const POSED_NEAREST: f32 = 0.25;
/// Fewer examples cannot show that.
const LEAST_EXAMPLES: usize = 20;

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
    descriptors: [Vec<u8>; 3],
}

pub(crate) fn find(sampler: &SceneSampler, seed: Seed) -> Symmetry {
    let settings = sampler.task.settings;
    if !settings.augment {
        return Symmetry::default();
    }
    let mut rng = seed.rng();
    let each = (EXAMPLES / sampler.data.objects.len()).max(LEAST_OF_A_CLASS);
    let mut objects = sampler.data.objects.clone();
    for of_class in &mut objects {
        subsample(&mut rng, of_class, each);
    }
    let example = |(source, label): (&Source, crate::dataset::Label)| Example {
        image: source.image,
        class: label.class,
        descriptors: descriptors(source, label.outline()),
    };
    let examples: Vec<_> = objects.concat().into_par_iter().map(example).collect();
    let decide = |choice, test: &dyn Fn() -> bool| choice == Choice::Always || (choice == Choice::Auto && test());
    let flip = decide(settings.flip, &|| !Neighbours::find(&examples, Pose::Flipped).confuse_classes());
    let turn = decide(settings.turn, &|| {
        let neighbours = Neighbours::find(&examples, Pose::Turned);
        flip && neighbours.ignore_pose() && !neighbours.confuse_classes()
    });

    Symmetry { flip, turn }
}

fn descriptors(source: &Source, outline: OrientedBox) -> [Vec<u8>; 3] {
    let canvas = warp::resized(source, outline, [descriptor::SIDE; 2]);
    let poses = [canvas.clone(), imageops::flip_horizontal(&canvas), imageops::rotate90(&canvas)];
    poses.map(|posed| descriptor::of(&posed)[GRIDS[1].0..GRIDS[2].0].as_flattened().to_vec())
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
                let pairs = own.descriptors[Pose::AsIs as usize].iter().zip(&other.descriptors[pose as usize]);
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
            let before = right(|two| two[0]);
            let after = right(|two| two[0].min(two[1]));
            let posed = right(|two| two[1]);
            let is_easy = before >= EASY_SHARE * of_class.len() as f32 && before >= EASY_COUNT;
            is_easy && after <= KEPT_AMONG_BOTH * before && posed <= KEPT_AMONG_POSED * before
        })
    }

    /// Whether a posed example is about as often the nearest as one that is not.
    fn ignore_pose(&self) -> bool {
        let posed = self.0.iter().filter(|(_, [as_is, posed])| posed.0 <= as_is.0).count();
        self.0.len() >= LEAST_EXAMPLES && posed as f32 > POSED_NEAREST * self.0.len() as f32
    }
}
