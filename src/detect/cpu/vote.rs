//! Runs every patch through the trees and adds its leaves' votes to the Hough planes.

use crate::detect::plan::Tile;
use crate::features::{Area, CHANNELS, Grid};
use crate::model::ServingModel;
use crate::model::forest::{Leaf, Tree};
use crate::model::split::PatchShape;

/// Patches walked side by side, so that their loads overlap.
const ABREAST: usize = 8;
/// Patches that go through one tree before the next, so that its nodes stay in cache.
pub(super) const PATCHES_A_TASK: usize = 1024;

/// A patch that ended in a leaf with votes.
#[derive(Clone, Copy)]
pub(crate) struct Hit {
    /// The patch's centre, in level pixels.
    pub centre: [i32; 2],
    pub leaf: Leaf,
}

/// A patch that is still being walked.
#[derive(Clone, Copy, Default)]
struct Walker {
    /// The place of its first byte in the grid.
    corner: u32,
    evidence: i32,
}

/// Walks the patches of run `task`, counted row by row, and lists their hits.
pub(crate) fn walk(model: &ServingModel, patches: Area, grid: &Grid, task: usize, hits: &mut Vec<Hit>) {
    let radius = i32::from(model.spec.radius);
    let stride = i32::from(model.spec.stride);
    let first = task * PATCHES_A_TASK;
    let mut alive = PATCHES_A_TASK.min(patches.len() - first);
    let mut walkers = [Walker::default(); PATCHES_A_TASK];
    let mut x = (first % patches.w as usize) as i32;
    let mut y = (first / patches.w as usize) as i32;
    for walker in &mut walkers[..alive] {
        let corner = grid.index((patches.x + x) * stride - radius, (patches.y + y) * stride - radius);
        walker.corner = (corner * CHANNELS) as u32;
        (x, y) = if x + 1 == patches.w { (0, y + 1) } else { (x + 1, y) };
    }
    let mut voters = [(0, Leaf::default()); PATCHES_A_TASK];
    let shape = model.spec.patch();
    hits.clear();
    for tree in &model.forest.trees {
        let mut kept = 0;
        let mut voting = 0;
        let find_leaves = if tree.tests.is_empty() { find_leaves::<false> } else { find_leaves::<true> };
        for start in (0..alive).step_by(ABREAST) {
            // Lanes past the last patch walk a stale one, which is in bounds too.
            let group: [Walker; ABREAST] = std::array::from_fn(|lane| walkers[start + lane]);
            let reached = find_leaves(tree, shape, grid, group.map(|walker| walker.corner));
            for (walker, node) in group.into_iter().zip(reached).take(alive - start) {
                let leaf = tree.leaves[node];
                let evidence = walker.evidence + i32::from(leaf.evidence);
                voters[voting] = (walker.corner, leaf);
                voting += usize::from(leaf.votes > 0);
                walkers[kept] = Walker { evidence, ..walker };
                kept += usize::from(evidence >= model.forest.exit_below);
            }
        }
        alive = kept;
        hits.extend(voters[..voting].iter().map(|&(corner, leaf)| {
            let cell = (corner / CHANNELS as u32) as i32;
            let pitch = grid.pitch() as i32;
            Hit { centre: [grid.area.x + cell % pitch, grid.area.y + cell / pitch].map(|at| 2 * (at + radius)), leaf }
        }));
    }
}

/// The leaf that each patch reaches. It is kept out of line, where it has the registers to itself.
#[inline(never)]
fn find_leaves<const TESTS: bool>(
    tree: &Tree,
    shape: PatchShape,
    grid: &Grid,
    corners: [u32; ABREAST],
) -> [usize; ABREAST] {
    let bytes = grid.cells.as_flattened();
    let row = grid.area.w as usize * CHANNELS;
    let extent = (shape.side * shape.banks - 1) * row + shape.side * CHANNELS;
    let patches: [_; ABREAST] = std::array::from_fn(|lane| &bytes[corners[lane] as usize..][..extent]);
    let tests = if TESTS { &tree.tests[..] } else { &[] };
    let mut at = [0; ABREAST];
    for _ in 0..tree.depth {
        for (at, patch) in at.iter_mut().zip(patches) {
            // SAFETY: a node's children are in its tree, and it reads inside a patch. Training makes it so, and
            // `check` refuses a file otherwise.
            let node = unsafe { tree.nodes.get_unchecked(*at) };
            let value = |place: usize| unsafe { *patch.get_unchecked((place >> 8) * row + (place & 255)) };
            *at = usize::from(node.left) + usize::from(node.split.sends_right(tests, shape, value));
        }
    }
    at
}

/// Fills `hough` with the tile's planes, one after another.
pub(super) fn cast(model: &ServingModel, tile: &Tile, hits: &[Vec<Hit>], hough: &mut Vec<u32>) {
    let area = tile.hough;
    hough.clear();
    hough.resize(area.len() * model.spec.planes.len(), 0);
    for hit in hits.iter().flatten() {
        for vote in model.forest.votes_of(hit.leaf) {
            let [x, y] = [0, 1].map(|axis| (hit.centre[axis] + i32::from(vote.offset[axis])) >> 2);
            if area.contains(x, y) {
                hough[usize::from(vote.plane) * area.len() + area.index(x, y)] += u32::from(vote.weight);
            }
        }
    }
}
