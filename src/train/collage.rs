//! Scenes of objects pasted over background and each other.

use rand::RngExt;

use super::director::Director;
use super::random::{Rng, octaves};
use super::scene::Scene;
use super::sources::Source;
use super::warp::{Feather, Placement};
use crate::Rect;

/// Pieces of background in a collage, and the most objects beside the first.
const DECOYS: usize = 2;
const MORE_OBJECTS: usize = 3;
/// The share of those that overlap the one before.
const BESIDE: f64 = 0.6;

impl Director<'_> {
    /// A few objects pasted over a backdrop and each other, with pieces of background pasted alike so that
    /// a seam proves nothing.
    pub fn collage(&self, rng: &mut Rng, source: &Source, first: Rect) -> Scene {
        let mut scene = self.backdrop(rng, true);
        let size = self.zoom(rng, first) * first.size();
        for _ in 0..DECOYS {
            let decoy = self.any_backdrop(rng);
            let bounds = decoy.bounds();
            let fit = (bounds.w / first.w).min(bounds.h / first.h).min(1.0);
            let (w, h) = (first.w * fit, first.h * fit);
            let rect = Rect::new((bounds.w - w) * rng.random::<f32>(), (bounds.h - h) * rng.random::<f32>(), w, h);
            self.paste(rng, &mut scene, decoy, rect, size, None);
        }
        let mut last = self.paste(rng, &mut scene, source, first, size, None);
        for _ in 0..rng.random_range(0..=MORE_OBJECTS) {
            let (source, label) = self.object(rng);
            let (size, beside) = (size * octaves(rng, -0.2, 0.2), rng.random_bool(BESIDE).then_some(last));
            last = self.paste(rng, &mut scene, source, label.rect, size, beside);
        }
        scene
    }

    /// Pastes `rect` of a source at `size`, anywhere or else overlapping `beside`, and returns where it landed.
    fn paste(
        &self,
        rng: &mut Rng,
        scene: &mut Scene,
        source: &Source,
        rect: Rect,
        size: f32,
        beside: Option<Rect>,
    ) -> Rect {
        let mut placement = Placement { scale: self.pose(rng, size / rect.size()), from: rect.centre(), to: [0.0; 2] };
        let (Rect { w, h, .. }, bounds) = (placement.rect(rect), scene.bounds());
        placement.to = match beside.map(|other| (other.centre(), other.w)) {
            Some(([x, y], width)) => {
                let side = if rng.random() { 0.5 } else { -0.5 };
                [x + side * (width + w) * rng.random_range(0.35..1.1), y + h * rng.random_range(-0.2..0.2)]
            }
            None => [(bounds.w, w), (bounds.h, h)]
                .map(|(room, side)| 0.4 * side + (room - 0.8 * side) * rng.random::<f32>()),
        };
        let margin = rng.random_range(0.03..0.15);
        let around = Rect::new(
            rect.x - margin * rect.w,
            rect.y - margin * rect.h,
            rect.w * (1.0 + 2.0 * margin),
            rect.h * (1.0 + 2.0 * margin),
        );
        let feather = Feather { fade: rng.random_range(0.1..0.35), roundness: rng.random_range(0.0..0.8) };
        scene.draw(placement.rect(around.intersection(&source.bounds())), source, &placement, Some(feather));
        placement.rect(rect)
    }
}
