//! What the shaders are told and what they answer, laid out as in `common.wgsl`.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Frame;
use crate::detect::hypothesis::Hypothesis;
use crate::detect::plan::{self, Plan};
use crate::features::pyramid::octave_size;
use crate::features::{Area, Level, channels};
use crate::model::{ServingModel, Spec};

pub(super) const MAX_OCTAVES: usize = 16;
pub(super) const MAX_TILES: usize = (Level::COARSEST.0 - Level::FINEST.0 + 1) as usize;
/// The width of the Hough texture, and the side of a page of octaves. Every device allows it.
pub(super) const PAGE_SIDE: u32 = 2048;
/// Cells along the side of what one workgroup of `channels` finishes.
const FINISHED: u32 = 16 - 2 * channels::HALO as u32;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Tile {
    pub cells: Area,
    pub patches: Area,
    pub hough: Area,
    pub blocks: Area,
    pub work_before: [u32; 4],
    pub extent: [i32; 2],
    pub size: [i32; 2],
    pub step: i32,
    pub octave: u32,
    pub first_cell: u32,
    pub first_vote: u32,
}

/// An entry for each of a pixel's three samples, and one of padding.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Source {
    pub start: [u32; 4],
    pub row_step: [u32; 4],
    pub column_step: [u32; 4],
    pub row_shift: [u32; 4],
    pub column_shift: [u32; 4],
    pub gains: [[i32; 4]; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Job {
    pub work: [u32; 4],
    pub tile_count: u32,
    pub first_row: u32,
    pub first_octave: u32,
    pub last_octave: u32,
    pub first_peak: u32,
    pub peak_count: u32,
    pub stamp: u32,
    pub padding: u32,
    pub source: Source,
    pub octaves: [[u32; 4]; MAX_OCTAVES],
    pub tiles: [Tile; MAX_TILES],
}

/// The start of the results.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Tally {
    pub count: u32,
    pub peaks: u32,
    pub stamp: u32,
    pub padding: u32,
}

/// The naming head's outputs, in runs of four.
pub(super) fn name_quads(model: &ServingModel) -> usize {
    model.heads.name.outputs.div_ceil(4)
}

/// The size of one result: a hypothesis, the refining head's sums, and the naming head's.
pub(super) fn verified_bytes(model: &ServingModel) -> u64 {
    (size_of::<Hypothesis>() + size_of::<i32>() * (model.heads.move_sums() + 4 * name_quads(model))) as u64
}

impl Job {
    /// Describes these rows of a frame, as they lie once they are packed.
    pub fn set_source(&mut self, frame: &Frame, rows: &Range<u32>) {
        let format = frame.format();
        let planes = Vec::from_iter(format.packed_planes([frame.width() as usize, rows.len()]));
        self.first_row = rows.start;
        for (index, component) in format.components().into_iter().enumerate() {
            let plane = planes[component.plane];
            self.source.start[index] = (plane.start + component.offset) as u32;
            self.source.row_step[index] = plane.stride as u32;
            self.source.column_step[index] = component.step as u32;
            self.source.row_shift[index] = plane.subsampling.ilog2();
            self.source.column_shift[index] = u32::from(format.is_yuv() && index > 0);
        }
        let gains = frame.colours().gains();
        self.source.gains = if format.is_yuv() {
            [
                [gains.luma, gains.luma, gains.luma, gains.black],
                [0, gains.green_of_u, gains.blue_of_u, 128],
                [gains.red_of_v, gains.green_of_v, 0, 128],
            ]
        } else {
            [[256, 0, 0, 0], [0, 256, 0, 0], [0, 0, 256, 0]]
        };
    }

    /// Lays out the octaves of a plan's frame, and returns how many pixels they hold.
    pub fn set_frame(&mut self, plan: &Plan) -> u64 {
        self.first_octave = plan.levels.start().octave().min(1) as u32;
        self.last_octave = plan.levels.end().octave() as u32 + 1;
        let mut pixels = 0;
        for (octave, entry) in self.octaves.iter_mut().enumerate() {
            let [width, height] = octave_size(plan.size, octave).map(|side| side as u32);
            *entry = [width, height, pixels, 0];
            pixels += if octave as u32 >= self.first_octave { width * height } else { 0 };
        }
        pixels.into()
    }

    /// Packs a batch's tiles one after another, and returns how many cells they hold.
    pub fn set_batch(&mut self, plan: &Plan, tiles: &[plan::Tile], spec: &Spec) -> u64 {
        let planes = spec.planes.len() as u32;
        self.work = [0; 4];
        self.tile_count = tiles.len() as u32;
        let mut first_cell = 0;
        for (&plan::Tile { level, extent, cells, patches, hough, blocks }, packed) in tiles.iter().zip(&mut self.tiles)
        {
            *packed = Tile {
                cells,
                patches,
                hough,
                blocks,
                work_before: self.work,
                extent,
                size: level.cells(plan.size),
                step: level.step(),
                octave: level.octave() as u32,
                first_cell,
                first_vote: self.work[3],
            };
            let groups = (cells.w as u32).div_ceil(FINISHED) * (cells.h as u32).div_ceil(FINISHED);
            let work = [groups, patches.len() as u32, planes * blocks.len() as u32, planes * hough.len() as u32];
            self.work = std::array::from_fn(|kind| self.work[kind] + work[kind]);
            first_cell += (cells.len() * spec.channels.banks()) as u32;
        }
        first_cell.into()
    }
}
