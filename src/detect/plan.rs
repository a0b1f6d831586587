//! Cuts a frame's levels into tiles and batches them to a memory budget. Any budget gives the same boxes.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::hypothesis::{BLOCK, KERNEL_RADIUS, TRAVEL};
use crate::features::{Area, Level, window};
use crate::images::{MAX_PIXELS, MAX_SIDE};
use crate::model::{ServingModel, Spec};
use crate::{Error, Options, Result};

/// A region is not cut below this many cells a side: its halo would be most of the work.
const LEAST_SIDE: i64 = 64;

/// The part of one level that a batch works on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tile {
    pub level: Level,
    /// The level's size in 1/16 of its pixels. Boxes are clipped to it.
    pub extent: [i32; 2],
    pub cells: Area,
    /// Patch (x, y) is centred on the corner of cell (x, y) × stride.
    pub patches: Area,
    /// Hough cells, each of 4×4 level pixels.
    pub hough: Area,
    /// The blocks of Hough cells whose peaks belong to this batch. There are none in a level that is only
    /// there for its neighbour's mean shift.
    pub blocks: Area,
}

impl Tile {
    /// The Hough cells of its blocks.
    #[inline(always)]
    pub fn own_hough(&self) -> Area {
        self.blocks.map(|edge| edge * BLOCK, |edge| edge * BLOCK).within(self.hough)
    }
}

/// Tiles of consecutive levels, finest first, that are worked on together.
pub(crate) type Batch = Vec<Tile>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Plan {
    pub size: [u32; 2],
    pub levels: RangeInclusive<Level>,
    pub batches: Vec<Batch>,
}

impl Plan {
    /// Plans the search of a frame for objects whose size (the root of their area) lies in `sizes`.
    /// A batch holds at most `budget` cells, unless it cannot be cut further.
    pub fn new(model: &ServingModel, size: [u32; 2], sizes: RangeInclusive<f32>, budget: usize) -> Self {
        let whole = (size[0] as f32 * size[1] as f32).sqrt();
        let levels = model.spec.level_for(*sizes.start())..=model.spec.level_for(sizes.end().min(whole));
        let mut plan = Self { size, levels: levels.clone(), batches: Vec::new() };
        if whole > 0.0 && !levels.is_empty() {
            let cutter = Cutter { model, size, searched: levels.clone(), halo: halo(model), budget };
            cutter.cut(Area::sized(size.map(|side| side as i32)), levels.start().0, levels.end().0, &mut plan.batches);
        }
        plan
    }
}

/// Keeps the last plan, which the next frame most likely shares.
pub(crate) struct Planner {
    sizes: RangeInclusive<f32>,
    /// The most cells in a batch.
    budget: usize,
    last: Option<Arc<Plan>>,
}

impl Planner {
    pub fn new(model: &ServingModel, options: &Options, budget: usize) -> Self {
        // A box's size is at most its longer side, and less than that by its elongation.
        let [_, longest] = model.elongations();
        let most = options.max_size.unwrap_or(f32::INFINITY);
        let least = match options.min_size {
            None => model.smallest.min(most / longest),
            // A limit that the default search reaches only takes boxes away.
            Some(side) if side >= model.min_size() => (side / longest / size_margin(&model.spec)).max(model.smallest),
            Some(side) => side / longest,
        };
        Self { sizes: least..=most, budget, last: None }
    }

    pub fn plan(&mut self, model: &ServingModel, size: [u32; 2]) -> Result<&Arc<Plan>> {
        if size.iter().any(|&side| side > MAX_SIDE) || u64::from(size[0]) * u64::from(size[1]) > MAX_PIXELS {
            return Err(Error::Invalid(format!("a frame is at most {MAX_SIDE} pixels a side and {MAX_PIXELS} in all")));
        }
        self.last.take_if(|plan| plan.size != size);
        Ok(self.last.get_or_insert_with(|| Plan::new(model, size, self.sizes.clone(), self.budget).into()))
    }
}

/// An object is often found best a level below its own, so the search starts this much under a least size. Without it,
/// a tenth of the boxes just above the limit are lost. A model with fewer levels has learned to bear more.
fn size_margin(spec: &Spec) -> f32 {
    if spec.levels == 4 { 1.19 } else { 1.09 }
}

/// A length at one level, in the pixels of the next finer one that is searched. It is never too little.
fn at_finer_level(spec: &Spec, length: i32) -> i32 {
    length * (4 + spec.level_spacing()) / 4
}

/// Hough cells kept around a region. They cover a block that starts inside it at the next coarser level,
/// mean shift's travel and kernel, and rounding.
fn hough_halo(spec: &Spec) -> i32 {
    at_finer_level(spec, BLOCK + TRAVEL / 16) + KERNEL_RADIUS + 3
}

/// Cells needed around a tile's Hough cells, by the patches that vote for them and by the windows of their peaks.
fn halo(model: &ServingModel) -> i32 {
    let spec = &model.spec;
    let votes = model.forest.reach() / 2 + i32::from(spec.radius) + i32::from(spec.stride) + 1;
    // Mean shift grows a box by at most a level, and the regressor at most doubles it. A turned one reaches along
    // an axis no further than both its sides together.
    let turned = || spec.planes.iter().map(|plane| plane.shape[0] + plane.shape[1]).max().unwrap_or(0);
    let longest = at_finer_level(spec, 2 * i32::from(if spec.is_oriented() { turned() } else { spec.longest() }));
    votes.max(longest * window::CONTEXT / 32 / 4 + 2)
}

struct Cutter<'a> {
    model: &'a ServingModel,
    size: [u32; 2],
    searched: RangeInclusive<Level>,
    halo: i32,
    budget: usize,
}

impl Cutter<'_> {
    /// Adds batches that find the peaks of levels `first..=last` in `region` of the frame.
    fn cut(&self, region: Area, first: i32, last: i32, batches: &mut Vec<Batch>) {
        let spacing = self.model.spec.level_spacing();
        let beside = (first - spacing..=last + spacing).step_by(spacing as usize);
        let levels = beside.map(Level).filter(|level| self.searched.contains(level));
        let batch: Batch = levels.map(|level| self.tile(region, level, (first..=last).contains(&level.0))).collect();
        let fits = batch.iter().map(|tile| tile.cells.len()).sum::<usize>() <= self.budget;
        let side = i64::from(region.w.max(region.h)) * 128 / Level(first).pitch();
        if !fits && last - first >= 4 {
            self.cut(region, first, first + 4 - spacing, batches);
            self.cut(region, first + 4, last, batches);
        } else if !fits && side >= 2 * LEAST_SIDE {
            let Area { x, y, w, h } = region;
            let halves = if w >= h {
                [Area { w: w / 2, ..region }, Area { x: x + w / 2, w: w - w / 2, ..region }]
            } else {
                [Area { h: h / 2, ..region }, Area { y: y + h / 2, h: h - h / 2, ..region }]
            };
            for half in halves {
                self.cut(half, first, last, batches);
            }
        } else {
            batches.push(batch);
        }
    }

    fn tile(&self, region: Area, level: Level, has_peaks: bool) -> Tile {
        let radius = i32::from(self.model.spec.radius);
        let stride = i32::from(self.model.spec.stride);
        // The region in units of so many level pixels. Both edges round up, so neighbouring regions share none.
        let in_units = |pixels: i64| {
            let convert = |edge: i32| (edge as u64 * 256).div_ceil((level.pitch() * pixels) as u64) as i32;
            region.map(convert, convert)
        };
        let inside = Area::sized(level.cells(self.size));
        let hough = in_units(4).grown(hough_halo(&self.model.spec)).within(inside.map(|_| 0, |edge| (edge + 1) / 2));
        let cells = hough.map(|edge| 2 * edge, |edge| 2 * edge).grown(self.halo).within(inside.grown(radius));
        Tile {
            level,
            extent: self.size.map(|side| (i64::from(side) * 256 * 16 / level.pitch()) as i32),
            cells,
            patches: cells.map(|edge| (edge + radius + stride - 1) / stride, |edge| (edge - radius) / stride + 1),
            hough,
            blocks: if has_peaks { in_units(4 * i64::from(BLOCK)) } else { Area::default() },
        }
    }
}
