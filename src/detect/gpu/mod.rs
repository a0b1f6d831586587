//! The GPU back end: it runs the kernels in `shaders/` over a plan's batches.

mod adapters;
mod job;
mod kernels;
mod memory;
mod packed;
#[cfg(test)]
mod parity;
mod submit;

use std::ops::Range;

use bytemuck::Zeroable;

pub(crate) use self::adapters::Context;
use self::adapters::failed;
pub use self::adapters::{Adapter, adapters};
use self::job::{Job, PAGE_SIDE, Tally, Verified};
use self::kernels::{Binding, Kernel, folded};
use self::submit::Submitter;
use super::Input;
use super::hypothesis::Hypothesis;
use super::plan::{Plan, Tile};
use super::refine::Candidate;
use super::stages::Stages;
use crate::Result;
use crate::features::{Cell, Channels};
use crate::model::Parts;
use crate::parallel::Threads;

/// The default budget. It also bounds the work of one dispatch, which a driver would reset after seconds.
const BUDGET: u64 = 96 << 20;
/// Rows of the frame that a workgroup of the pyramid takes.
const PYRAMID_ROWS: u32 = 32;
const TALLY: u64 = size_of::<Tally>() as u64;
const VERIFIED: u64 = size_of::<Verified>() as u64;
const HYPOTHESIS: u64 = size_of::<Hypothesis>() as u64;

pub(crate) struct Gpu {
    submitter: Submitter,
    job: Job,
    /// Bytes of one batch's cells, or of one upload.
    budget: u64,
    /// Verified boxes to read back with their count, going by the last batch.
    expected: u64,
    converted: Vec<[u8; 3]>,
}

impl Gpu {
    pub fn new(context: Context, model: &Parts, budget: Option<usize>, profile: bool) -> Result<Self> {
        let limits = context.device.limits();
        let granted = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size / 2);
        let budget = budget.map_or(BUDGET, |bytes| bytes as u64).min(granted);
        let submitter = context.guarded(|| {
            let mut submitter = Submitter::new(context.clone(), model, profile);
            submitter.memory.reserve(Binding::Results, TALLY + VERIFIED * (budget / 16 / VERIFIED).max(1));
            submitter.memory.reserve(Binding::Peaks, 16 + HYPOTHESIS * (budget >> 17).max(1));
            Ok(submitter)
        })?;
        Ok(Self { submitter, job: Job::zeroed(), budget, expected: 16, converted: Vec::new() })
    }

    pub fn adapter(&self) -> &Adapter {
        &self.submitter.context.adapter
    }

    /// The most cells in a batch.
    pub fn cell_budget(&self, model: &Parts) -> usize {
        // A plane has a Hough cell of four bytes for every four cells.
        let planes = model.spec.planes.len() as u64;
        let texels = u64::from(PAGE_SIDE) * u64::from(self.submitter.context.device.limits().max_texture_dimension_2d);
        (self.budget / model.bytes_a_cell() as u64).min(3 * texels / planes) as usize
    }

    /// Adds the verified and refined boxes of a frame to `candidates`. After an error, it cannot be used again.
    pub fn run(
        &mut self,
        model: &Parts,
        input: Input,
        plan: &Plan,
        threads: Threads,
        candidates: &mut Vec<Candidate>,
        stages: &mut Stages,
    ) -> Result<()> {
        self.submitter.context.clone().guarded(|| {
            self.pyramid(input, plan, stages)?;
            for tiles in &plan.batches {
                self.batch(model, plan, tiles, stages, &mut |verified: &[Verified]| {
                    let first = candidates.len();
                    candidates.resize(first + verified.len(), Candidate::default());
                    let threads = if verified.len() > 64 { threads } else { Threads::One };
                    threads.chunks(&mut candidates[first..], 16, |run, candidates| {
                        for (candidate, Verified { hypothesis, window }) in
                            candidates.iter_mut().zip(&verified[16 * run..])
                        {
                            *candidate =
                                Candidate::new(model, tiles[hypothesis.tile as usize].level, hypothesis, window);
                        }
                    });
                })?;
            }
            Ok(())
        })
    }

    /// Queues the octaves. A frame past the budget goes up in bands, all but the last of them at once.
    fn pyramid(&mut self, input: Input, plan: &Plan, stages: &mut Stages) -> Result<()> {
        let (submitter, job, [width, height]) = (&mut self.submitter, &mut self.job, plan.size);
        submitter.memory.reserve(Binding::Octaves, 4 * job.set_frame(plan));
        let groups = |width: u32, height: u32| [width, height].map(|side| side.div_ceil(PYRAMID_ROWS));
        match input {
            Input::Frame(frame) => {
                let band = ((self.budget.saturating_sub(16) / (3 * u64::from(width))) as u32 / PYRAMID_ROWS).max(1)
                    * PYRAMID_ROWS;
                for first in (0..height).step_by(band as usize) {
                    if first > 0 {
                        submitter.submit(job, (Binding::Results, 0..TALLY), stages, |_| ())?;
                    }
                    let rows = first..height.min(first + band);
                    job.first_row = first;
                    submitter.queue(Kernel::FromFrame, groups(width, rows.len() as u32));
                    stages.time("upload", || submitter.stage(&frame, rows, &mut self.converted))?;
                }
            }
            Input::Texture(view) => {
                submitter.memory.borrow(view);
                submitter.queue(Kernel::FromTexture, groups(width, height));
            }
        }
        for (octave, kernel) in [(5, Kernel::FromFifth), (10, Kernel::FromTenth)] {
            if job.last_octave > octave as u32 {
                submitter.queue(kernel, groups(job.octaves[octave][0], job.octaves[octave][1]));
            }
        }
        Ok(())
    }

    /// Hands every verified box of a batch to `take`. Usually that is one submission.
    fn batch(
        &mut self,
        model: &Parts,
        plan: &Plan,
        tiles: &[Tile],
        stages: &mut Stages,
        take: &mut impl FnMut(&[Verified]),
    ) -> Result<()> {
        let cells = self.job.set_batch(plan, tiles, &model.spec);
        let [groups, patches, blocks, hough] = self.job.work;
        self.submitter.memory.reserve(Binding::Cells, cells * size_of::<Cell>() as u64);
        self.submitter.memory.reserve(Binding::Hough, 4 * u64::from(hough));
        let kernel = if model.spec.channels == Channels::Gall { Kernel::GallChannels } else { Kernel::Channels };
        self.submitter.queue(kernel, folded(groups));
        let tally = loop {
            let room = (self.submitter.memory.bytes(Binding::Peaks) / HYPOTHESIS) as u32;
            let kernels = [
                (Kernel::Clear, hough.div_ceil(256)),
                (Kernel::Vote, patches.div_ceil(64)),
                (Kernel::Peaks, blocks),
                (Kernel::MeanShift, room),
                (Kernel::Regress, room),
            ];
            kernels.into_iter().for_each(|(kernel, groups)| self.submitter.queue(kernel, folded(groups)));
            let tally = self.verify(0..room, stages, take)?;
            if tally.peaks <= room {
                break tally;
            }
            self.submitter.memory.reserve(Binding::Peaks, 16 + HYPOTHESIS * u64::from(tally.peaks + tally.peaks / 2));
        };
        // If more passed than the results hold, they are verified again in slices that must fit.
        let room = self.room_for_results() as u32;
        for first in (0..tally.peaks).step_by(room as usize).filter(|_| tally.count > room) {
            self.verify(first..first + room, stages, take)?;
        }
        Ok(())
    }

    fn room_for_results(&self) -> u64 {
        self.submitter.memory.bytes(Binding::Results) / VERIFIED
    }

    /// Submits what is queued, and the verifier on `peaks`. The boxes go to `take` unless a list was too short.
    fn verify(&mut self, peaks: Range<u32>, stages: &mut Stages, take: &mut impl FnMut(&[Verified])) -> Result<Tally> {
        let (room, peak_room) = (self.room_for_results(), self.submitter.memory.bytes(Binding::Peaks) / HYPOTHESIS);
        let (submitter, job) = (&mut self.submitter, &mut self.job);
        (job.first_peak, job.peak_count, job.stamp) = (peaks.start, peaks.len() as u32, job.stamp.wrapping_add(1));
        submitter.queue(Kernel::Verify, folded(job.peak_count));
        let (fetched, mut refining) = (self.expected.min(room), Stages::default());
        let mut take = |bytes: &[u8]| refining.time("refine", || take(bytemuck::cast_slice(bytes)));
        let (tally, whole) =
            submitter.submit(job, (Binding::Results, 0..TALLY + VERIFIED * fetched), stages, |bytes| {
                let (tally, list) = bytes.split_at(TALLY as usize);
                let tally: Tally = bytemuck::pod_read_unaligned(tally);
                let whole =
                    tally.stamp == job.stamp && u64::from(tally.peaks) <= peak_room && u64::from(tally.count) <= room;
                if whole {
                    take(&list[..(VERIFIED * fetched.min(tally.count.into())) as usize]);
                }
                (tally, whole)
            })?;
        if tally.stamp != job.stamp {
            return Err(failed("the device did not finish its work"));
        }
        let count = u64::from(tally.count);
        if whole && count > fetched {
            submitter.submit(
                job,
                (Binding::Results, TALLY + VERIFIED * fetched..TALLY + VERIFIED * count),
                stages,
                &mut take,
            )?;
        }
        self.expected = (count + count / 2 + 8).max(self.expected * 7 / 8);
        refining.0.into_iter().for_each(|(stage, time)| stages.add(stage, time));
        Ok(tally)
    }
}
