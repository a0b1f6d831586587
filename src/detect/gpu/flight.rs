//! A frame in flight. Usually that is one submission; a large frame, or a list that proves too short, takes more.

use std::ops::Range;
use std::sync::Arc;

use super::adapters::failed;
use super::job::{Tally, verified_bytes};
use super::kernels::{Binding, Kernel, folded};
use super::slot::{Recording, Slot, Submission};
use crate::Result;
use crate::detect::Input;
use crate::detect::boxes::refine::Candidate;
use crate::detect::hypothesis::Hypothesis;
use crate::detect::plan::Plan;
use crate::detect::stages::{Stages, WAIT};
use crate::features::{Cell, Channels};

/// Rows of the frame that a workgroup of the pyramid takes.
const PYRAMID_ROWS: u32 = 32;
const TALLY: u64 = size_of::<Tally>() as u64;
const HYPOTHESIS: u64 = size_of::<Hypothesis>() as u64;
/// The count at the start of the list of peaks, with its padding.
pub(super) const PEAK_COUNT: u64 = 16;
/// Bytes of budget for each peak that there is room for at first: 768 by default, which suits a webcam's frame.
const BUDGET_A_PEAK: u64 = 1 << 17;
/// The results take at most one part in so many of the budget.
const BUDGET_PARTS: u64 = 16;

/// What a submission is for.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    /// Rows of a frame that is too large to go up at once, other than the last ones.
    Band,
    /// A batch of the plan.
    Search,
    /// As many of that batch's peaks as the results hold, after more than that had passed.
    Slice,
    /// Results that did not come down with their count.
    Rest,
}

pub(crate) struct Flight {
    pub(super) slot: Slot,
    plan: Arc<Plan>,
    awaited: Option<(Step, Submission)>,
    /// The rows of the frame that have gone up.
    rows_sent: u32,
    /// The batches whose peaks have all been found.
    batches_done: usize,
    /// Of the last such batch: peaks that must be verified again, and results that are still on the device.
    unverified: Range<u32>,
    unread: Range<u64>,
    /// How many results come down with their count.
    expected: u64,
    /// How many it would have been well to expect.
    pub(super) needed: u64,
    pub(super) candidates: Vec<Candidate>,
    pub(super) stages: Stages,
}

impl Flight {
    /// Sends the first submission, if the plan has any work.
    pub(super) fn start(slot: Slot, plan: Arc<Plan>, expected: u64, input: Input) -> Result<Self> {
        let mut flight = Self {
            slot,
            plan,
            awaited: None,
            rows_sent: 0,
            batches_done: 0,
            unverified: 0..0,
            unread: 0..0,
            expected,
            needed: 0,
            candidates: Vec::new(),
            stages: Stages::default(),
        };
        flight.make_room((flight.slot.program.budget / BUDGET_A_PEAK).max(1));
        flight.send_next(input)?;
        Ok(flight)
    }

    /// Takes in what the device has finished, and sends what follows. Says whether the frame is done, as it will be
    /// with `wait`. After an error, the flight must be dropped.
    pub fn advance(&mut self, input: Input, wait: bool) -> Result<bool> {
        if self.awaited.is_none() {
            return Ok(true);
        }
        self.slot.program.clone().context.guarded(|| {
            while let Some((step, mut submission)) = self.awaited.take() {
                if !self.stages.time(WAIT, || self.slot.has_finished(&mut submission, wait))? {
                    self.awaited = Some((step, submission));
                    return Ok(false);
                }
                self.receive(step, submission)?;
                self.send_next(input)?;
            }
            Ok(true)
        })
    }

    fn verified_bytes(&self) -> u64 {
        verified_bytes(self.slot.program.model.serving())
    }

    pub(super) fn room_for_peaks(&self) -> u32 {
        ((self.slot.memory.bytes(Binding::Peaks) - PEAK_COUNT) / HYPOTHESIS) as u32
    }

    fn room_for_results(&self) -> u32 {
        ((self.slot.memory.bytes(Binding::Results) - TALLY) / self.verified_bytes()) as u32
    }

    fn make_room(&mut self, peaks: u64) {
        let results = (self.slot.program.budget / BUDGET_PARTS / self.verified_bytes()).clamp(1, peaks);
        self.slot.memory.reserve(Binding::Peaks, PEAK_COUNT + HYPOTHESIS * peaks);
        self.slot.memory.reserve(Binding::Results, TALLY + self.verified_bytes() * results);
    }

    fn send_next(&mut self, input: Input) -> Result<()> {
        let mut recording = Recording { readback: 0..TALLY, ..Recording::default() };
        let step = if !self.unread.is_empty() {
            recording.readback = std::mem::take(&mut self.unread);
            Step::Rest
        } else if !self.unverified.is_empty() {
            let first = self.unverified.start;
            self.unverified.start += self.room_for_results();
            self.record_verify(first..self.unverified.start, &mut recording);
            Step::Slice
        } else if self.batches_done == self.plan.batches.len() {
            return Ok(());
        } else {
            if self.rows_sent < self.plan.size[1] {
                self.record_pyramid(input, &mut recording)?;
            }
            if self.rows_sent < self.plan.size[1] {
                Step::Band
            } else {
                self.record_search(&mut recording);
                Step::Search
            }
        };
        let submission = self.stages.time("submit", || self.slot.submit(recording))?;
        self.awaited = Some((step, submission));
        Ok(())
    }

    /// The octaves of the next band of rows, and after the last band those that depend on all of them.
    fn record_pyramid(&mut self, input: Input, recording: &mut Recording) -> Result<()> {
        let [width, height] = self.plan.size;
        let groups = |width: u32, height: u32| [width, height].map(|side| side.div_ceil(PYRAMID_ROWS));
        let pixels = self.slot.job.set_frame(&self.plan);
        self.slot.memory.reserve(Binding::Octaves, size_of::<u32>() as u64 * pixels);
        match input {
            Input::Frame(frame) => {
                let strip = frame.format().packed_bytes([width as usize, PYRAMID_ROWS as usize]) as u64;
                let strips = (self.slot.program.budget / strip).clamp(1, height.into()) as u32;
                let rows = self.rows_sent..height.min(self.rows_sent + strips * PYRAMID_ROWS);
                self.rows_sent = rows.end;
                recording.dispatches.push((Kernel::FromFrame, groups(width, rows.len() as u32)));
                recording.upload = self.stages.time("upload", || self.slot.stage(&frame, rows))?;
            }
            Input::Texture(texture) => {
                self.slot.memory.borrow(texture);
                self.rows_sent = height;
                recording.dispatches.push((Kernel::FromTexture, groups(width, height)));
            }
        }
        for (octave, kernel) in [(5, Kernel::FromFifth), (10, Kernel::FromTenth)] {
            if self.rows_sent == height && self.slot.job.last_octave > octave as u32 {
                let [width, height, ..] = self.slot.job.octaves[octave];
                recording.dispatches.push((kernel, groups(width, height)));
            }
        }
        Ok(())
    }

    fn record_search(&mut self, recording: &mut Recording) {
        let Slot { program, memory, job, .. } = &mut self.slot;
        let spec = &program.model.serving().spec;
        let cells = job.set_batch(&self.plan, &self.plan.batches[self.batches_done], spec);
        let [groups, patches, blocks, hough] = job.work;
        memory.reserve(Binding::Cells, size_of::<Cell>() as u64 * cells);
        memory.reserve(Binding::Hough, size_of::<u32>() as u64 * u64::from(hough));
        let kernels = [
            (if spec.channels == Channels::Gall { Kernel::GallChannels } else { Kernel::Channels }, groups),
            (Kernel::Clear, hough.div_ceil(256)),
            (Kernel::Vote, patches.div_ceil(64)),
            (Kernel::Peaks, blocks),
            (Kernel::MeanShift, self.room_for_peaks()),
            (Kernel::Regress, self.room_for_peaks()),
        ];
        recording.dispatches.extend(kernels.map(|(kernel, groups)| (kernel, folded(groups))));
        self.record_verify(0..self.room_for_peaks(), recording);
    }

    fn record_verify(&mut self, peaks: Range<u32>, recording: &mut Recording) {
        let job = &mut self.slot.job;
        job.first_peak = peaks.start;
        job.peak_count = peaks.len() as u32;
        job.stamp = job.stamp.wrapping_add(1);
        recording.dispatches.push((Kernel::Verify, folded(job.peak_count)));
        let results = self.expected.max(self.needed).min(self.room_for_results().into());
        recording.readback = 0..TALLY + self.verified_bytes() * results;
    }

    fn receive(&mut self, step: Step, submission: Submission) -> Result<()> {
        let room_for_peaks = self.room_for_peaks();
        let room_for_results = self.room_for_results();
        let record = self.verified_bytes();
        let stamp = self.slot.job.stamp;
        let model = self.slot.program.model.serving();
        let tiles = &self.plan.batches[self.batches_done - usize::from(matches!(step, Step::Slice | Step::Rest))];
        let mut take = |list: &[u8]| {
            for verified in list.chunks_exact(record as usize) {
                let (hypothesis, sums) = verified.split_at(HYPOTHESIS as usize);
                let hypothesis: Hypothesis = bytemuck::pod_read_unaligned(hypothesis);
                let tile = tiles
                    .get(hypothesis.tile as usize)
                    .filter(|_| (hypothesis.plane as usize) < model.spec.planes.len());
                let level = tile.ok_or_else(|| failed("the device gave a box that cannot exist"))?.level;
                self.candidates.push(Candidate::new(model, level, &hypothesis, bytemuck::cast_slice(sums)));
            }
            Ok(())
        };
        match step {
            Step::Band => return self.slot.read(submission, &mut self.stages, |_| ()),
            Step::Rest => return self.slot.read(submission, &mut self.stages, take)?,
            Step::Search | Step::Slice => {}
        }
        let tally = self.slot.read(submission, &mut self.stages, |bytes| {
            let (tally, list) = bytes.split_at(TALLY as usize);
            let tally: Tally = bytemuck::pod_read_unaligned(tally);
            if tally.stamp != stamp {
                return Err(failed("the device did not finish its work"));
            }
            if tally.peaks <= room_for_peaks && tally.count <= room_for_results {
                let wanted = record * u64::from(tally.count);
                take(&list[..list.len().min(wanted as usize)])?;
                self.unread = bytes.len() as u64..TALLY + wanted;
            }
            Ok(tally)
        })??;
        // Half as much again, so that a scene that grows busier seldom costs a second trip.
        let with_margin = |count: u32| u64::from(count) * 3 / 2;
        self.needed = self.needed.max(with_margin(tally.count));
        if tally.peaks > room_for_peaks {
            self.make_room(with_margin(tally.peaks));
        } else if step == Step::Search {
            self.batches_done += 1;
            if tally.count > room_for_results {
                self.unverified = 0..tally.peaks;
            }
        }
        Ok(())
    }
}
