//! Augmentation. Training never sees a whole image, only small scenes: changed views of one, or collages of several.

mod collage;
pub(crate) mod features;
mod photometric;
pub(crate) mod sampler;
pub(crate) mod scene;
pub(crate) mod symmetry;
pub(crate) mod warp;

use rand::RngExt;

use self::photometric::Photometric;
use self::scene::Scene;
use super::data::TrainingSet;
use super::random::{Rng, octaves};
use super::settings::Settings;
use crate::model::memory::Symmetry;

/// How far an object is stretched, in octaves. More would blur the shapes that tell classes apart.
const STRETCH: f32 = 0.05;
/// The same for classes that vary more widely than their examples show.
const WIDE_STRETCH: f32 = 0.15;
/// The share of the pasting that is left where objects are crowded already, so that they still meet new backgrounds.
const LEAST_PASTING: f32 = 0.15;

/// The changes that a scene may get.
#[derive(Clone, Copy)]
pub(crate) struct Augmenter {
    /// Without it, a scene is part of one image as it is.
    pub enabled: bool,
    pub symmetry: Symmetry,
    pub photometric: Photometric,
    /// The share of objects that are pasted rather than shown where they are.
    paste: f32,
    /// In octaves.
    stretch: f32,
}

impl Augmenter {
    pub fn new(data: &TrainingSet, settings: &Settings, symmetry: Symmetry) -> Self {
        Self {
            enabled: settings.augment,
            symmetry,
            photometric: Photometric::like(&data.sources, settings.grey),
            // Pasting supplies crowds. Where the images have their own, it only takes context away.
            paste: settings.paste * (1.0 - 2.0 * data.crowding()).max(LEAST_PASTING),
            stretch: STRETCH,
        }
    }

    /// A scale along x and y: `zoom`, a little stretched and perhaps flipped.
    fn pose(&self, rng: &mut Rng, zoom: f32) -> [f32; 2] {
        if !self.enabled {
            return [zoom; 2];
        }
        let stretch = octaves(rng, -self.stretch, self.stretch);
        [if self.symmetry.flip && rng.random() { -zoom * stretch } else { zoom * stretch }, zoom / stretch]
    }

    /// Turns a scene that has been drawn, and changes its light.
    fn finish(&self, rng: &mut Rng, scene: &mut Scene) {
        if !self.enabled {
            return;
        }
        let quarter_turns = if self.symmetry.turn { rng.random_range(0..4) } else { 0 };
        for _ in 0..quarter_turns {
            scene.turn();
        }
        self.photometric.retone(rng, &mut scene.image);
        self.photometric.degrade(rng, &mut scene.image);
    }
}
