//! Scenes of objects pasted over background and each other.

use std::ops::Range;

use rand::RngExt;

use super::sampler::SceneSampler;
use super::scene::Scene;
use super::warp::{Feather, Placement};
use crate::train::data::sources::Source;
use crate::train::random::{Rng, octaves};
use crate::{OrientedBox, Rect};

/// Pieces of background in a collage, and the most objects beside the first.
const DECOYS: usize = 2;
const MORE_OBJECTS: usize = 3;
/// The share of those that overlap the one before.
const BESIDE: f64 = 0.6;
/// The distance between two such centres, where 1 is touching, and how far one stands above the other, in heights.
/// That gives the rows and crowds of real scenes.
const SPACING: Range<f32> = 0.35..1.1;
const STAGGER: Range<f32> = -0.2..0.2;
/// The share of turned objects beside another that lie parallel to it, as in a car park, and to within how many degrees.
/// The rest may cross it.
const PARALLEL: f64 = 0.5;
const ASKEW: f32 = 10.0;
/// The distance between two such centres across their length, where 1 is touching.
const ABREAST: Range<f32> = 0.9..1.5;
/// In octaves, how far the sizes in a collage differ. They stay within a level, so all are learned from.
const SIZE_SPREAD: f32 = 0.2;
/// The share of its side that lies between a pasted object's centre and the scene's edge, so that most of it shows.
const INSET: f32 = 0.4;
/// The surroundings that are pasted along, as a share of the box, and how they fade out. All three vary, so that no
/// one kind of seam marks an object.
const MARGIN: Range<f32> = 0.03..0.15;
const FADE: Range<f32> = 0.1..0.35;
const ROUNDNESS: Range<f32> = 0.0..0.8;

impl SceneSampler<'_> {
    /// A few objects pasted over a backdrop and each other, with pieces of background pasted alike so that
    /// a seam proves nothing.
    pub fn collage(&self, rng: &mut Rng, source: &Source, object: OrientedBox) -> Scene {
        let first = object.unturned;
        let mut scene = self.backdrop(rng, true);
        let size = self.zoom(rng, object) * first.size();
        for _ in 0..DECOYS {
            let decoy = self.data.any_backdrop(rng);
            let bounds = decoy.bounds();
            let fit = (bounds.w / first.w).min(bounds.h / first.h).min(1.0);
            let w = first.w * fit;
            let h = first.h * fit;
            let rect = Rect::new((bounds.w - w) * rng.random::<f32>(), (bounds.h - h) * rng.random::<f32>(), w, h);
            self.paste(rng, &mut scene, decoy, rect.into(), size, None);
        }
        let mut last = self.paste(rng, &mut scene, source, object, size, None);
        for _ in 0..rng.random_range(0..=MORE_OBJECTS) {
            let (source, label) = self.data.any_object(rng);
            let size = size * octaves(rng, -SIZE_SPREAD, SIZE_SPREAD);
            let beside = rng.random_bool(BESIDE).then_some(last);
            last = self.paste(rng, &mut scene, source, label.outline(), size, beside);
        }
        scene
    }

    /// Pastes an `object` of a source at `size`, anywhere or else overlapping `beside`, and returns where it landed.
    fn paste(
        &self,
        rng: &mut Rng,
        scene: &mut Scene,
        source: &Source,
        object: OrientedBox,
        size: f32,
        beside: Option<OrientedBox>,
    ) -> OrientedBox {
        let object = if self.is_oriented() { object.lengthwise() } else { object };
        let rect = object.unturned;
        let mut placement = Placement::upright(self.augmenter.pose(rng, size / rect.size()), rect.centre(), [0.0; 2]);
        let Rect { w, h, .. } = placement.rect(rect);
        let bounds = scene.bounds();
        if self.is_oriented() {
            let parallel = beside.filter(|_| rng.random_bool(PARALLEL));
            let angle = match parallel {
                Some(other) => other.angle + rng.random_range(-ASKEW..ASKEW) + 180.0 * f32::from(rng.random::<bool>()),
                None => rng.random_range(0.0..360.0),
            };
            placement.angles = [object.angle, angle];
        }
        placement.to = match beside {
            Some(other) if self.is_oriented() => {
                let side = if rng.random() { 0.5 } else { -0.5 };
                let across = side * (other.unturned.h + h) * rng.random_range(ABREAST);
                other.to_image([other.unturned.w * rng.random_range(STAGGER), across])
            }
            Some(other) => {
                let [x, y] = other.centre();
                let side = if rng.random() { 0.5 } else { -0.5 };
                [x + side * (other.unturned.w + w) * rng.random_range(SPACING), y + h * rng.random_range(STAGGER)]
            }
            None => [(bounds.w, w), (bounds.h, h)]
                .map(|(room, side)| INSET * side + (room - 2.0 * INSET * side) * rng.random::<f32>()),
        };
        let margin = rng.random_range(MARGIN);
        let around = Rect::new(
            rect.x - margin * rect.w,
            rect.y - margin * rect.h,
            rect.w * (1.0 + 2.0 * margin),
            rect.h * (1.0 + 2.0 * margin),
        );
        let feather = Feather { fade: rng.random_range(FADE), roundness: rng.random_range(ROUNDNESS) };
        let unturned = if object.angle == 0.0 { around.intersection(&source.bounds()) } else { around };
        scene.draw(placement.outline(OrientedBox { unturned, ..object }), source, &placement, Some(feather));
        placement.outline(object)
    }
}
