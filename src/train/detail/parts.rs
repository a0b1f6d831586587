//! Finds the parts of a box in which classes differ, by the Fisher ratio of their channels at each place.

use rayon::prelude::*;

use super::Objects;
use crate::features::{Area, CHANNELS, Grid, descriptor};
use crate::train::augment::warp;
use crate::train::random::{Seed, subsample};

/// Boxes are compared at this many cells a side, three times as fine as the heads' window.
const SIDE: i32 = 36;
/// The most objects of a class that are compared.
const EXAMPLES: usize = 48;
/// A part's side in cells. It holds a mark of an eighth of the box, wherever the box's error and a slight turn put it.
const PART: i32 = 12;
/// The most parts, and the share of the best one's contrast that another needs to be worth its time.
const MOST_PARTS: usize = 3;
const WORTHWHILE: f32 = 0.5;
/// Added to a channel's variance within classes, so that a flat one does not win by being steady.
const NOISE_VARIANCE: f32 = 25.0;

/// One part or more, as the edges of each within the box.
pub(super) fn choose(classes: &[&Objects], seed: Seed) -> Vec<[f32; 4]> {
    let whole = Area::sized([SIDE; 2]);
    let mut contrast = fisher_ratios(classes, seed);
    let mut parts = Vec::new();
    let mut best = 0f32;
    while parts.len() < MOST_PARTS {
        // Cells count more towards the middle of a part, which centres it on a mark.
        let worth = |[x, y]: [i32; 2]| {
            let tent = |from_centre: i32| (PART / 2) as f32 - (from_centre as f32 + 0.5).abs();
            let cells = around([x, y]).within(whole).points();
            cells.map(|[cx, cy]| tent(cx - x) * tent(cy - y) * contrast[whole.index(cx, cy)]).sum::<f32>()
        };
        let scored = whole.points().map(|centre| (centre, worth(centre)));
        let (centre, worth) = scored.max_by(|a, b| a.1.total_cmp(&b.1)).expect("a box has cells");
        best = best.max(worth);
        if !parts.is_empty() && worth <= WORTHWHILE * best {
            break;
        }
        let part = around(centre);
        parts.push([part.x, part.y, part.right(), part.bottom()].map(|edge| edge as f32 / SIDE as f32));
        for [x, y] in part.within(whole).points() {
            contrast[whole.index(x, y)] = 0.0;
        }
    }
    parts
}

fn around([x, y]: [i32; 2]) -> Area {
    Area { x, y, w: 0, h: 0 }.grown(PART / 2)
}

/// For each cell, the variance between the classes over that within them, less what chance gives, summed over channels.
fn fisher_ratios(classes: &[&Objects], seed: Seed) -> Vec<f32> {
    let of_class = |(number, objects): (usize, &&Objects)| {
        let mut objects = objects.to_vec();
        subsample(&mut seed.nth(number).rng(), &mut objects, EXAMPLES);
        let canvases = objects.iter().map(|(source, label)| warp::resized(source, label.rect, [2 * SIDE as u32; 2]));
        Vec::from_iter(canvases.map(|canvas| descriptor::cells(&canvas)))
    };
    let grids: Vec<Vec<Grid>> = classes.par_iter().enumerate().map(of_class).collect();
    let count = grids.iter().map(Vec::len).sum::<usize>() as f32;
    let ratio = |cell: usize, channel: usize| {
        let value = |grid: &Grid| f32::from(grid.cells[cell][channel]);
        let mean = grids.iter().flatten().map(value).sum::<f32>() / count;
        let mut between = 0.0;
        let mut within = 0.0;
        for of_class in &grids {
            let own = of_class.iter().map(value).sum::<f32>() / of_class.len() as f32;
            between += of_class.len() as f32 * (own - mean).powi(2);
            within += of_class.iter().map(|grid| (value(grid) - own).powi(2)).sum::<f32>();
        }
        let within = within / (count - grids.len() as f32).max(1.0);
        (between / (grids.len() - 1) as f32 - within) / (within + NOISE_VARIANCE)
    };
    let cells = 0..(SIDE * SIDE) as usize;
    cells.map(|cell| (0..CHANNELS).map(|channel| ratio(cell, channel)).sum::<f32>().max(0.0)).collect()
}
