//! The device's buffers and textures. They grow when a frame needs more, and are otherwise used again.

use wgpu::util::DeviceExt;
use wgpu::{BindingResource, Buffer, BufferUsages, Device, TextureUsages, TextureView};

use super::job::{Job, PAGE_SIDE};
use super::kernels::Binding;

enum Resource {
    Buffer(Buffer),
    Texture(TextureView),
}

pub(super) struct Memory {
    device: Device,
    texture_atomics: bool,
    /// By [`Binding`], each with its size in bytes.
    resources: [Option<(Resource, u64)>; Binding::FrameTexture as usize + 1],
    /// Counts changes to the resources. A bind group holds while it stays the same.
    pub generation: u64,
}

pub(super) fn buffer(device: &Device, size: u64, usage: BufferUsages) -> Buffer {
    let mapped_at_creation = usage.contains(BufferUsages::MAP_WRITE);
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: size.next_multiple_of(16),
        usage,
        mapped_at_creation,
    })
}

impl Memory {
    pub fn new(device: &Device, texture_atomics: bool, model: &[u32]) -> Self {
        let mut memory = Self { device: device.clone(), texture_atomics, resources: Default::default(), generation: 0 };
        let contents = bytemuck::cast_slice(model);
        let model = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage: BufferUsages::STORAGE,
        });
        memory.set(Binding::Model, Resource::Buffer(model), contents.len() as u64);
        memory.reserve(Binding::Job, size_of::<Job>() as u64);
        memory
    }

    fn set(&mut self, binding: Binding, resource: Resource, bytes: u64) {
        self.resources[binding as usize] = Some((resource, bytes));
        self.generation += 1;
    }

    pub fn bytes(&self, binding: Binding) -> u64 {
        self.resources[binding as usize].as_ref().map_or(0, |&(_, bytes)| bytes)
    }

    /// Makes a resource at least this large. If it has to grow, its contents are lost.
    pub fn reserve(&mut self, binding: Binding, bytes: u64) {
        if self.bytes(binding) >= bytes {
            return;
        }
        let rows = bytes.div_ceil(4 * u64::from(PAGE_SIDE)) as u32;
        let copied = BufferUsages::COPY_DST | BufferUsages::COPY_SRC;
        let resource = match binding {
            Binding::Octaves => {
                self.texture(rows.min(PAGE_SIDE), layers(rows.div_ceil(PAGE_SIDE)), TextureUsages::empty())
            }
            Binding::Hough if self.texture_atomics => self.texture(rows, 1, TextureUsages::STORAGE_ATOMIC),
            Binding::Job => Resource::Buffer(buffer(&self.device, bytes, BufferUsages::UNIFORM | copied)),
            _ => Resource::Buffer(buffer(&self.device, bytes, BufferUsages::STORAGE | copied)),
        };
        self.set(binding, resource, bytes);
    }

    fn texture(&self, height: u32, layers: u32, usage: TextureUsages) -> Resource {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: PAGE_SIDE, height, depth_or_array_layers: layers },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::R32Uint,
            usage: usage | TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        Resource::Texture(texture.create_view(&Default::default()))
    }

    /// Binds an application's texture as the frame.
    pub fn borrow(&mut self, view: &TextureView) {
        if !matches!(&self.resources[Binding::FrameTexture as usize], Some((Resource::Texture(bound), _)) if bound == view)
        {
            self.set(Binding::FrameTexture, Resource::Texture(view.clone()), 0);
        }
    }

    pub fn resource(&self, binding: Binding) -> BindingResource<'_> {
        match &self.resources[binding as usize].as_ref().expect("it was reserved before use").0 {
            Resource::Buffer(buffer) => buffer.as_entire_binding(),
            Resource::Texture(view) => BindingResource::TextureView(view),
        }
    }

    pub fn buffer(&self, binding: Binding) -> &Buffer {
        match self.resource(binding) {
            BindingResource::Buffer(bound) => bound.buffer,
            _ => unreachable!("only buffers are copied"),
        }
    }
}

/// The layers that hold so many pages. GL takes one layer for a plain texture, and a multiple of six for a cube.
fn layers(pages: u32) -> u32 {
    pages + u32::from(pages == 1 || pages.is_multiple_of(6))
}
