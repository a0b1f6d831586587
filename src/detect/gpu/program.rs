//! A model on a device: what all of a detector's frames in flight share.

use std::sync::OnceLock;

use wgpu::util::DeviceExt;

use super::adapters::Context;
use super::kernels::{KERNELS, Kernel};
use super::packed::Packed;
use super::upload::Uploader;
use crate::{Model, Options};

/// The default budget. It also bounds the work of one dispatch, which a driver would reset after seconds.
const BUDGET: u64 = 96 << 20;

pub(super) struct Program {
    pub context: Context,
    pub model: Model,
    /// The model's packed words.
    pub words: wgpu::Buffer,
    /// Bytes of one batch's cells, or of one upload.
    pub budget: u64,
    /// Whether each kernel is timed, which takes a pass for each.
    pub profile: bool,
    pub uploader: Uploader,
    constants: String,
    /// By [`Kernel`].
    pipelines: [OnceLock<wgpu::ComputePipeline>; KERNELS],
}

impl Program {
    pub fn new(context: Context, model: &Model, options: &Options) -> Self {
        let Packed { words, constants } = Packed::new(model.serving());
        let limits = context.device.limits();
        let granted = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size / 2);
        let words = context.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(&words),
            usage: wgpu::BufferUsages::STORAGE,
        });
        Self {
            model: model.clone(),
            words,
            budget: options.memory_budget.map_or(BUDGET, |bytes| bytes as u64).min(granted),
            profile: options.profile && context.device.features().contains(wgpu::Features::TIMESTAMP_QUERY),
            uploader: Uploader::new(options),
            constants,
            pipelines: Default::default(),
            context,
        }
    }

    /// A kernel is compiled when it first runs.
    pub fn pipeline(&self, kernel: Kernel) -> &wgpu::ComputePipeline {
        self.pipelines[kernel as usize].get_or_init(|| {
            kernel.compile(&self.context.device, kernel.source(&self.constants, self.context.adapter.texture_atomics))
        })
    }
}
