//! One submission: the job and the frame go up, kernels run, and a little comes down.

use std::ops::Range;
use std::sync::mpsc;
use std::time::Duration;

use wgpu::{Buffer, BufferUsages, CommandEncoder, MapMode};

use super::adapters::{Context, failed};
use super::job::Job;
use super::kernels::{Binding, KERNELS, Kernel};
use super::memory::{Memory, buffer};
use super::packed::Packed;
use crate::detect::stages::Stages;
use crate::model::Parts;
use crate::{Frame, Result};

const JOB_BYTES: u64 = size_of::<Job>() as u64;
/// Room at the start of the readback for two timestamps a kernel.
const STAMP_BYTES: u64 = 256;
/// A device that takes longer than this over one submission has hung.
const PATIENCE: Duration = Duration::from_secs(300);

struct Pipeline {
    pipeline: wgpu::ComputePipeline,
    /// With the generation of the memory that it was made from.
    group: Option<(wgpu::BindGroup, u64)>,
}

pub(super) struct Submitter {
    pub context: Context,
    pub memory: Memory,
    constants: String,
    /// By [`Kernel`]; each is compiled when it first runs.
    pipelines: [Option<Pipeline>; KERNELS],
    /// Mapped between submissions.
    staging: Buffer,
    readback: Buffer,
    timestamps: Option<(wgpu::QuerySet, Buffer)>,
    /// The bytes of frame that wait in `staging`.
    staged: u64,
    /// The kernels of the next submission, and their workgroups.
    queued: Vec<(Kernel, [u32; 2])>,
}

impl Submitter {
    pub fn new(context: Context, model: &Parts, profile: bool) -> Self {
        let (device, Packed { words, constants }) = (&context.device, Packed::new(model));
        let timestamps = (profile && device.features().contains(wgpu::Features::TIMESTAMP_QUERY)).then(|| {
            let queries =
                wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 * KERNELS as u32 };
            (
                device.create_query_set(&queries),
                buffer(device, STAMP_BYTES, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            )
        });
        Self {
            memory: Memory::new(device, context.adapter.texture_atomics, &words),
            constants,
            pipelines: Default::default(),
            staging: buffer(device, JOB_BYTES, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC),
            readback: buffer(device, STAMP_BYTES, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            timestamps,
            staged: 0,
            queued: Vec::new(),
            context,
        }
    }

    /// Makes rows of a frame go up with the next submission, as packed RGB.
    pub fn stage(&mut self, frame: &Frame, rows: Range<u32>, scratch: &mut Vec<[u8; 3]>) -> Result<()> {
        let row_bytes = frame.width() as usize * 3;
        // The shader reads a word past the last pixel.
        self.staged = (row_bytes * rows.len() + 4).next_multiple_of(8) as u64;
        self.memory.reserve(Binding::Frame, self.staged);
        if self.staging.size() < JOB_BYTES + self.staged {
            self.staging = buffer(&self.context.device, JOB_BYTES + self.staged, self.staging.usage());
        }
        let mut view = self.staging.get_mapped_range_mut(JOB_BYTES..JOB_BYTES + self.staged).map_err(failed)?;
        for (index, y) in rows.enumerate() {
            view.slice(index * row_bytes..(index + 1) * row_bytes)
                .copy_from_slice(frame.rgb_row(y as usize, scratch).as_flattened());
        }
        Ok(())
    }

    pub fn queue(&mut self, kernel: Kernel, groups: [u32; 2]) {
        self.queued.push((kernel, groups));
    }

    /// Runs what is queued, waits for it, and gives `read` these bytes of a buffer.
    pub fn submit<T>(
        &mut self,
        job: &Job,
        (from, bytes): (Binding, Range<u64>),
        stages: &mut Stages,
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        let (device, length) = (self.context.device.clone(), bytes.end - bytes.start);
        if self.readback.size() < STAMP_BYTES + length {
            self.readback = buffer(&device, STAMP_BYTES + length.next_power_of_two(), self.readback.usage());
        }
        self.staging.get_mapped_range_mut(..JOB_BYTES).map_err(failed)?.copy_from_slice(bytemuck::bytes_of(job));
        self.staging.unmap();
        let mut encoder = device.create_command_encoder(&Default::default());
        self.encode(&mut encoder);
        encoder.copy_buffer_to_buffer(self.memory.buffer(from), bytes.start, &self.readback, STAMP_BYTES, length);
        let submission_index = self.context.queue.submit([encoder.finish()]);

        // Another thread's poll may be the one that calls these.
        let (sender, mapped) = mpsc::sync_channel(2);
        for (buffer, mode) in [(&self.staging, MapMode::Write), (&self.readback, MapMode::Read)] {
            let sender = sender.clone();
            let size = if mode == MapMode::Read { STAMP_BYTES + length } else { buffer.size() };
            buffer.map_async(mode, ..size, move |outcome| drop(sender.send(outcome)));
        }
        device.poll(wgpu::PollType::Wait { submission_index, timeout: Some(PATIENCE) }).map_err(failed)?;
        for _ in 0..2 {
            mapped.recv_timeout(PATIENCE).map_err(failed)?.map_err(failed)?;
        }
        let view = self.readback.get_mapped_range(..STAMP_BYTES + length).map_err(failed)?;
        let (stamps, contents) = view.split_at(STAMP_BYTES as usize);
        for ((kernel, _), stamps) in
            self.queued.drain(..).zip(stamps.as_chunks::<16>().0).filter(|_| self.timestamps.is_some())
        {
            let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(stamps);
            let nanoseconds = end.saturating_sub(start) as f64 * f64::from(self.context.queue.get_timestamp_period());
            stages.add(kernel.describe().stage, Duration::from_nanos(nanoseconds as u64));
        }
        let result = read(contents);
        drop(view);
        self.readback.unmap();
        Ok(result)
    }

    fn encode(&mut self, encoder: &mut CommandEncoder) {
        let (device, memory) = (&self.context.device, &self.memory);
        encoder.copy_buffer_to_buffer(&self.staging, 0, memory.buffer(Binding::Job), 0, JOB_BYTES);
        if self.staged > 0 {
            encoder.copy_buffer_to_buffer(
                &self.staging,
                JOB_BYTES,
                memory.buffer(Binding::Frame),
                0,
                std::mem::take(&mut self.staged),
            );
        }
        for (index, &(kernel, [x, y])) in (0..).zip(&self.queued) {
            let Pipeline { pipeline, group } = self.pipelines[kernel as usize].get_or_insert_with(|| {
                let source = kernel.source(&self.constants, self.context.adapter.texture_atomics);
                Pipeline { pipeline: kernel.compile(device, source), group: None }
            });
            group.take_if(|(_, generation)| *generation != memory.generation);
            let (group, _) = group.get_or_insert_with(|| {
                let entry = |&binding: &Binding| wgpu::BindGroupEntry {
                    binding: binding as u32,
                    resource: memory.resource(binding),
                };
                let (layout, entries) =
                    (pipeline.get_bind_group_layout(0), Vec::from_iter(kernel.describe().bindings.iter().map(entry)));
                (
                    device.create_bind_group(&wgpu::BindGroupDescriptor {
                        label: None,
                        layout: &layout,
                        entries: &entries,
                    }),
                    memory.generation,
                )
            });
            if kernel == Kernel::Verify {
                encoder.clear_buffer(memory.buffer(Binding::Results), 0, Some(4));
            }
            let timestamp_writes = self.timestamps.as_ref().map(|(query_set, _)| wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(2 * index),
                end_of_pass_write_index: Some(2 * index + 1),
            });
            let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &*group, &[]);
            pass.dispatch_workgroups(x, y, 1);
        }
        if let Some((queries, resolved)) = self.timestamps.as_ref().filter(|_| !self.queued.is_empty()) {
            encoder.resolve_query_set(queries, 0..2 * self.queued.len() as u32, resolved, 0);
            encoder.copy_buffer_to_buffer(resolved, 0, &self.readback, 0, STAMP_BYTES);
        }
    }
}
