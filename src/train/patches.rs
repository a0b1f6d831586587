//! The patches that the forest learns from.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::layout::Layout;
use super::random::{Seed, thin};
use super::scene::Director;
use super::survey::{Sight, survey};
use crate::Rect;
use crate::features::{Area, Cell, Level};

/// Patches of each kind, object and background, taken from a scene.
const A_SCENE: usize = 48;

/// Where a patch lies on an object.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub plane: u8,
    /// From the patch's centre to the object's, in level pixels.
    pub offset: [f32; 2],
}

#[derive(Default)]
pub(super) struct Patches {
    /// In cells.
    pub side: usize,
    cells: Vec<Cell>,
    /// For each patch, its part, or none for background.
    pub parts: Vec<Option<Part>>,
}

impl Patches {
    /// Samples about `count` patches, half of them on objects.
    pub fn sample(director: &Director, count: usize, seed: Seed) -> Self {
        let model = &director.layout.blank;
        let mut all = Self { side: 2 * usize::from(model.spec.radius), ..Self::default() };
        let scenes = count.div_ceil(2 * A_SCENE);
        all.cells.reserve(scenes * 2 * A_SCENE * all.side * all.side);
        for first in (0..scenes).step_by(64) {
            for some in
                survey(director, model, seed, first..scenes.min(first + 64), |sight| from_scene(sight, director.layout))
            {
                all.cells.extend(some.cells);
                all.parts.extend(some.parts);
            }
        }
        all
    }

    /// The cell at `row << 4 | column` of a patch.
    #[inline(always)]
    pub fn cell(&self, patch: u32, place: usize) -> &Cell {
        &self.cells[(patch as usize * self.side + (place >> 4)) * self.side + (place & 15)]
    }
}

fn from_scene(sight: Sight, layout: &Layout) -> Patches {
    let Sight { scene, tiles, cpu, mut rng } = sight;
    let (unit, radius) = (layout.unit(), i32::from(layout.blank.spec.radius));
    let mut patches = Patches::default();
    let centres = |tile: usize| tiles[tile].cells.map(|edge| edge + radius, |edge| edge - radius + 1);
    let mut take = |tile: usize, [x, y]: [i32; 2], part| {
        for row in y - radius..y + radius {
            patches.cells.extend(&cpu.layers[tile].grid.from(x - radius, row)[..2 * radius as usize]);
        }
        patches.parts.push(part);
    };
    let tile_of = |size: f32| tiles.iter().position(|tile| tile.level == Level::nearest(size, unit));
    let mut objects: Vec<_> = scene.objects().filter_map(|label| Some((label, tile_of(label.rect.size())?))).collect();
    thin(&mut rng, &mut objects, 4);
    for &(label, tile) in objects.iter().cycle().take(A_SCENE) {
        let (Rect { x, y, w, h }, cell) = (label.rect, 2.0 * tiles[tile].level.shrink());
        let at =
            [x + w * rng.random::<f32>(), y + h * rng.random::<f32>()].map(|position| (position / cell).round() as i32);
        let offset = [0, 1].map(|axis| 2.0 * (label.rect.centre()[axis] / cell - at[axis] as f32));
        if centres(tile).contains(at[0], at[1]) && offset.iter().all(|offset| offset.abs() <= 127.0) {
            take(tile, at, Some(Part { plane: layout.plane(label) as u8, offset }));
        }
    }
    // An object at the wrong scale is background too.
    let indices: Vec<usize> = (0..tiles.len()).collect();
    let anywhere = std::iter::repeat_with(|| {
        let tile = *indices.choose_weighted(&mut rng, |&tile| centres(tile).len()).expect("a tile has patches");
        let Area { x, y, w, h } = centres(tile);
        (tile, [x + rng.random_range(0..w), y + rng.random_range(0..h)])
    });
    let background = anywhere.take(4 * A_SCENE).filter(|&(tile, at)| {
        let shrink = tiles[tile].level.shrink();
        let [x, y] = at.map(|cell| 2.0 * shrink * cell as f32);
        let holds = |rect: &Rect| (rect.x..rect.x + rect.w).contains(&x) && (rect.y..rect.y + rect.h).contains(&y);
        let near_unit = |rect: &Rect| (rect.size() / shrink / unit).log2().abs() < knob!("wrong", 0.5);
        !scene.crowds.iter().any(holds)
            && !scene.labels.iter().any(|label| holds(&label.rect) && near_unit(&label.rect))
    });
    for (tile, at) in background.take(A_SCENE) {
        take(tile, at, None);
    }
    patches
}
