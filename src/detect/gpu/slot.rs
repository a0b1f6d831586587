//! The device's memory for one frame in flight, and one submission at a time on it.

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use bytemuck::Zeroable;
use wgpu::{BufferAsyncError, BufferUsages, CommandEncoder, ComputePass, MapMode, PollType};

use super::adapters::failed;
use super::job::Job;
use super::kernels::{Binding, KERNELS, Kernel};
use super::memory::Memory;
use super::program::Program;
use crate::detect::stages::Stages;
use crate::{Frame, GpuWork, Result};

const JOB_BYTES: u64 = size_of::<Job>() as u64;
/// Room at the start of the readback for two timestamps a kernel.
const TIMESTAMP_BYTES: u64 = 256;
/// A device that takes longer than this over one submission has hung.
const PATIENCE: Duration = Duration::from_secs(300);

/// A submission as plain data.
#[derive(Default)]
pub(super) struct Recording {
    /// The bytes of frame that wait in the staging buffer.
    pub upload: u64,
    /// Kernels in order, each with its workgroups.
    pub dispatches: Vec<(Kernel, [u32; 2])>,
    /// The bytes of the results that come down.
    pub readback: Range<u64>,
}

/// A submission that the device has been given.
pub(super) struct Submission {
    recording: Recording,
    index: wgpu::SubmissionIndex,
    /// Says when the staging buffer and the readback are mapped. Any thread's poll may be the one that maps them.
    mapped: Receiver<Result<(), BufferAsyncError>>,
    unmapped: usize,
}

pub(super) struct Slot {
    pub program: Arc<Program>,
    pub memory: Memory,
    /// It goes up with every submission.
    pub job: Job,
    /// Since it was last taken.
    work: GpuWork,
    /// By [`Kernel`], each with the generation of the memory that it was made from.
    groups: [Option<(wgpu::BindGroup, u64)>; KERNELS],
    /// Mapped between submissions.
    staging: wgpu::Buffer,
    readback: wgpu::Buffer,
    timestamps: Option<(wgpu::QuerySet, wgpu::Buffer)>,
}

impl Slot {
    pub fn new(program: Arc<Program>) -> Self {
        let mut memory = Memory::new(&program);
        let timestamps = program.profile.then(|| {
            let count = 2 * KERNELS as u32;
            let queries = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
            let resolved = memory.allocate(TIMESTAMP_BYTES, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
            (program.context.device.create_query_set(&queries), resolved)
        });
        Self {
            staging: memory.allocate(JOB_BYTES, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC),
            readback: memory.allocate(TIMESTAMP_BYTES, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            job: Job::zeroed(),
            work: GpuWork::default(),
            groups: Default::default(),
            timestamps,
            memory,
            program,
        }
    }

    /// Returns and forgets the counts so far.
    pub fn take_work(&mut self) -> GpuWork {
        self.work.allocations += std::mem::take(&mut self.memory.allocations);
        std::mem::take(&mut self.work)
    }

    /// Copies rows of a frame, as they are, to where the next submission takes them from. Returns their bytes.
    pub fn stage(&mut self, frame: &Frame, rows: Range<u32>) -> Result<u64> {
        self.job.set_source(frame, &rows);
        let bytes = frame.format().packed_bytes([frame.width() as usize, rows.len()]) as u64;
        let bytes = bytes.next_multiple_of(wgpu::MAP_ALIGNMENT);
        self.memory.reserve(Binding::Frame, bytes);
        if self.staging.size() < JOB_BYTES + bytes {
            self.staging = self.memory.allocate(JOB_BYTES + bytes, self.staging.usage());
        }
        let mut view = self.staging.get_mapped_range_mut(JOB_BYTES..JOB_BYTES + bytes).map_err(failed)?;
        self.program.uploader.copy(frame.runs(rows.start as usize..rows.end as usize), view.slice(..));
        Ok(bytes)
    }

    /// Hands a recording to the device, and does not wait.
    pub fn submit(&mut self, recording: Recording) -> Result<Submission> {
        let length = recording.readback.end - recording.readback.start;
        if self.readback.size() < TIMESTAMP_BYTES + length {
            let most = TIMESTAMP_BYTES + self.memory.bytes(Binding::Results);
            self.readback = self.memory.allocate(most, self.readback.usage());
        }
        let job = bytemuck::bytes_of(&self.job);
        self.staging.get_mapped_range_mut(..JOB_BYTES).map_err(failed)?.copy_from_slice(job);
        self.staging.unmap();

        let mut encoder = self.program.context.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&self.staging, 0, self.memory.buffer(Binding::Job), 0, JOB_BYTES);
        if recording.upload > 0 {
            let frame = self.memory.buffer(Binding::Frame);
            encoder.copy_buffer_to_buffer(&self.staging, JOB_BYTES, frame, 0, recording.upload);
        }
        if !recording.dispatches.is_empty() {
            encoder.clear_buffer(self.memory.buffer(Binding::Results), 0, Some(size_of::<u32>() as u64));
            self.encode(&mut encoder, &recording.dispatches);
        }
        let results = self.memory.buffer(Binding::Results);
        encoder.copy_buffer_to_buffer(results, recording.readback.start, &self.readback, TIMESTAMP_BYTES, length);
        let index = self
            .program
            .context
            .queue
            .submit([encoder.finish()])
            .ok_or_else(|| failed("the device refused its work"))?;
        self.work.submissions += 1;
        self.work.dispatches += recording.dispatches.len() as u32;
        self.work.uploaded_bytes += JOB_BYTES + recording.upload;
        self.work.readback_bytes += length;

        let (sender, mapped) = mpsc::sync_channel(2);
        let maps = [
            (&self.staging, MapMode::Write, self.staging.size()),
            (&self.readback, MapMode::Read, TIMESTAMP_BYTES + length),
        ];
        for (buffer, mode, bytes) in maps {
            let sender = sender.clone();
            buffer.map_async(mode, ..bytes, move |outcome| drop(sender.send(outcome)));
        }
        Ok(Submission { recording, index, mapped, unmapped: maps.len() })
    }

    /// One pass for all, unless they are timed: a timestamp marks only the start or end of a pass.
    fn encode(&mut self, encoder: &mut CommandEncoder, dispatches: &[(Kernel, [u32; 2])]) {
        let Some((query_set, resolved)) = self.timestamps.clone() else {
            return self.dispatch(encoder.begin_compute_pass(&Default::default()), dispatches);
        };
        for (index, alone) in (0..).zip(dispatches.chunks(1)) {
            let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
                query_set: &query_set,
                beginning_of_pass_write_index: Some(2 * index),
                end_of_pass_write_index: Some(2 * index + 1),
            });
            self.dispatch(
                encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes }),
                alone,
            );
        }
        encoder.resolve_query_set(&query_set, 0..2 * dispatches.len() as u32, &resolved, 0);
        encoder.copy_buffer_to_buffer(&resolved, 0, &self.readback, 0, TIMESTAMP_BYTES);
    }

    fn dispatch(&mut self, mut pass: ComputePass, dispatches: &[(Kernel, [u32; 2])]) {
        self.work.passes += 1;
        for &(kernel, [x, y]) in dispatches {
            let pipeline = self.program.pipeline(kernel);
            let cached = &mut self.groups[kernel as usize];
            cached.take_if(|(_, generation)| *generation != self.memory.generation);
            let (group, _) = cached.get_or_insert_with(|| {
                (
                    self.memory.bind(&pipeline.get_bind_group_layout(0), kernel.describe().bindings),
                    self.memory.generation,
                )
            });
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &*group, &[]);
            pass.dispatch_workgroups(x, y, 1);
        }
    }

    /// Whether the device has finished a submission. With `wait`, it will have.
    pub fn has_finished(&self, submission: &mut Submission, wait: bool) -> Result<bool> {
        let until_done = PollType::Wait { submission_index: Some(submission.index.clone()), timeout: Some(PATIENCE) };
        self.program.context.device.poll(if wait { until_done } else { PollType::Poll }).map_err(failed)?;
        while submission.unmapped > 0 {
            match submission.mapped.recv_timeout(if wait { PATIENCE } else { Duration::ZERO }) {
                Err(mpsc::RecvTimeoutError::Timeout) if !wait => return Ok(false),
                outcome => outcome.map_err(failed)?.map_err(failed)?,
            }
            submission.unmapped -= 1;
        }
        Ok(true)
    }

    /// Gives `read` what a finished submission read back, and adds its kernels' times to `stages`.
    pub fn read<T>(&self, submission: Submission, stages: &mut Stages, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let Recording { dispatches, readback, .. } = submission.recording;
        let view = self.readback.get_mapped_range(..TIMESTAMP_BYTES + readback.end - readback.start).map_err(failed)?;
        let (timestamps, contents) = view.split_at(TIMESTAMP_BYTES as usize);
        if self.program.profile {
            let period = f64::from(self.program.context.queue.get_timestamp_period());
            for ((kernel, _), pair) in dispatches.into_iter().zip(timestamps.as_chunks::<16>().0) {
                let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(pair);
                let nanoseconds = end.saturating_sub(start) as f64 * period;
                stages.add(kernel.describe().stage, Duration::from_nanos(nanoseconds as u64));
            }
        }
        let result = stages.time("refine", || read(contents));
        drop(view);
        self.readback.unmap();
        Ok(result)
    }
}
