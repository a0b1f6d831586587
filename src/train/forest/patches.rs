//! The patches that the forest learns from.

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::Rect;
use crate::dataset::Label;
use crate::features::{Area, Cell, Grid};
use crate::model::split::PatchShape;
use crate::train::augment::features::{SceneFeatures, map_scenes};
use crate::train::augment::sampler::SceneSampler;
use crate::train::random::{Seed, subsample};

/// Patches of each kind, object and background, taken from a scene.
pub(crate) const A_SCENE: usize = 48;
/// Scenes are made in parallel: one for so many of the `patches` setting, which is then passed by about a sixteenth
/// at most, and no more than this many.
const PATCHES_A_SCENE_AT_ONCE: usize = 32 * A_SCENE;
const SCENES_AT_ONCE: usize = 32;
/// An object this many octaves from the unit size is background.
const WRONG_SCALE: f32 = 0.5;
/// The most objects that share a scene's patches. In a crowd, each would get too few to cover it.
const OBJECTS_A_SCENE: usize = 4;
/// Places tried for the patches of each kind. Many fall outside the scene, or on the other kind.
const TRIES: usize = 4 * A_SCENE;

/// Where a patch lies on an object.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub class: u8,
    pub plane: u8,
    /// From the patch's centre to the object's, in level pixels.
    pub offset: [f32; 2],
}

#[derive(Clone, Copy)]
pub(crate) struct Patch<'a> {
    pub shape: PatchShape,
    pub cells: &'a [Cell],
}

impl Patch<'_> {
    /// The cell at `row << 4 | column`.
    #[inline(always)]
    pub fn cell(&self, place: usize) -> &Cell {
        &self.cells[(place >> 4) * self.shape.side + (place & 15)]
    }

    #[inline(always)]
    pub fn value(&self, place: usize) -> u8 {
        self.cell(place >> 4)[place & 15]
    }
}

#[derive(Default)]
pub(crate) struct Patches {
    pub shape: PatchShape,
    cells: Vec<Cell>,
    /// For each patch, its part, or none for background.
    pub parts: Vec<Option<Part>>,
}

impl Patches {
    pub fn new(shape: PatchShape) -> Self {
        Self { shape, ..Self::default() }
    }

    /// Samples about `count` patches, half of them on objects.
    pub fn sample(sampler: &SceneSampler, count: usize, seed: Seed) -> Self {
        let model = &sampler.task.layout.blank;
        let mut all = Self::new(model.spec.patch());
        all.cells.reserve((count + 2 * A_SCENE * SCENES_AT_ONCE) * all.cells_each());
        let at_once = (sampler.task.settings.patches / PATCHES_A_SCENE_AT_ONCE).clamp(1, SCENES_AT_ONCE);
        // A scene may give few patches, or none.
        for first in (0..2 * count.div_ceil(A_SCENE)).step_by(at_once) {
            let numbers = first..first + at_once;
            for some in map_scenes(sampler, model, seed, numbers, |features| from_scene(features, sampler)) {
                all.append(some);
            }
            if all.parts.len() >= count {
                break;
            }
        }
        all
    }

    #[inline(always)]
    fn cells_each(&self) -> usize {
        self.shape.side * self.shape.side * self.shape.banks
    }

    #[inline(always)]
    pub fn get(&self, patch: u32) -> Patch<'_> {
        Patch { shape: self.shape, cells: &self.cells[patch as usize * self.cells_each()..][..self.cells_each()] }
    }

    /// Adds the patch that is centred on the corner of a cell.
    pub fn take(&mut self, grid: &Grid, [x, y]: [i32; 2], part: Option<Part>) {
        let PatchShape { side, banks } = self.shape;
        let rows = grid.from(x - side as i32 / 2, y - side as i32 / 2).chunks(grid.area.w as usize);
        for row in rows.take(side * banks) {
            self.cells.extend(&row[..side]);
        }
        self.parts.push(part);
    }

    pub fn append(&mut self, other: Self) {
        self.cells.extend(other.cells);
        self.parts.extend(other.parts);
    }
}

fn from_scene(features: SceneFeatures, sampler: &SceneSampler) -> Patches {
    let SceneFeatures { scene, tiles, cpu, mut rng } = features;
    let layout = sampler.task.layout;
    let unit = sampler.unit();
    let mut patches = Patches::new(layout.blank.spec.patch());
    let radius = i32::from(layout.blank.spec.radius);
    // Without augmentation, a patch that crossed the edge of a crop would teach that edge.
    let inset = if sampler.augmenter.enabled { radius } else { 2 * radius };
    let centres = |tile: usize| tiles[tile].cells.map(|edge| edge + inset, |edge| edge - inset + 1);
    let tile_of = |size: f32| tiles.iter().position(|tile| tile.level == layout.blank.spec.level_for(size));
    let mut objects: Vec<_> =
        scene.objects().filter_map(|label| Some((label, tile_of(label.outline().size())?))).collect();
    subsample(&mut rng, &mut objects, OBJECTS_A_SCENE);
    let on_objects = objects.iter().cycle().take(TRIES).filter_map(|&(label, tile)| {
        let outline = label.outline();
        let Rect { x, y, w, h } = outline.unturned;
        let cell = 2.0 * tiles[tile].level.shrink();
        let mut point = [x + w * rng.random::<f32>(), y + h * rng.random::<f32>()];
        if label.pose.is_some() {
            point = outline.to_image([0, 1].map(|axis| point[axis] - outline.centre()[axis]));
        }
        let at = point.map(|position| (position / cell).round() as i32);
        let offset = [0, 1].map(|axis| 2.0 * (label.rect.centre()[axis] / cell - at[axis] as f32));
        let covered = Rect::from_edges(
            [at[0] - radius, at[1] - radius, at[0] + radius, at[1] + radius].map(|edge| edge as f32 * cell),
        );
        let part = Part { class: label.class as u8, plane: layout.plane(label)?, offset };
        let usable = centres(tile).contains(at[0], at[1]) && offset.iter().all(|offset| offset.abs() <= 127.0);
        (usable && scene.content(covered) >= sampler.task.settings.papers.content).then_some((tile, at, part))
    });
    for (tile, at, part) in on_objects.take(A_SCENE) {
        patches.take(&cpu.layers[tile].grid, at, Some(part));
    }
    let indices: Vec<usize> = (0..tiles.len()).collect();
    let anywhere = std::iter::from_fn(|| {
        let tile = *indices.choose_weighted(&mut rng, |&tile| centres(tile).len()).ok()?;
        let Area { x, y, w, h } = centres(tile);
        Some((tile, [x + rng.random_range(0..w), y + rng.random_range(0..h)]))
    });
    let background = anywhere.take(TRIES).filter(|&(tile, at)| {
        let shrink = tiles[tile].level.shrink();
        let centre = at.map(|cell| 2.0 * shrink * cell as f32);
        let wrong_scale = |size: f32| sampler.augmenter.enabled && (size / shrink / unit).log2().abs() >= WRONG_SCALE;
        !scene.crowds.iter().any(|crowd| crowd.contains(centre))
            && scene.labels.iter().map(Label::outline).all(|own| !own.contains(centre) || wrong_scale(own.size()))
    });
    for (tile, at) in background.take(A_SCENE) {
        patches.take(&cpu.layers[tile].grid, at, None);
    }
    patches
}
