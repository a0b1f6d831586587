//! The device's buffers and textures. They grow when a frame needs more, and are otherwise used again.

use wgpu::{BindingResource, Buffer, BufferUsages, Device, TextureFormat, TextureUsages, TextureView};

use super::job::{Job, PAGE_SIDE};
use super::kernels::Binding;
use super::program::Program;
use crate::{Error, Result};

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
    /// Counts what it has made.
    pub allocations: u32,
}

/// Refuses a texture that the pyramid would misread, or could not bind.
pub(crate) fn check_texture(texture: &wgpu::Texture) -> Result<()> {
    let format = texture.format();
    let fault = if !matches!(format.remove_srgb_suffix(), TextureFormat::Rgba8Unorm | TextureFormat::Bgra8Unorm) {
        format!("has the format {format:?}, not Rgba8Unorm or Bgra8Unorm")
    } else if !texture.usage().contains(TextureUsages::TEXTURE_BINDING) {
        "lacks the usage TEXTURE_BINDING".into()
    } else if texture.dimension() != wgpu::TextureDimension::D2
        || texture.depth_or_array_layers() > 1
        || texture.sample_count() > 1
    {
        "must have two dimensions, one layer and one sample a pixel".into()
    } else {
        return Ok(());
    };
    Err(Error::Invalid(format!("the texture {fault}")))
}

impl Memory {
    pub fn new(program: &Program) -> Self {
        let mut memory = Self {
            device: program.context.device.clone(),
            texture_atomics: program.context.adapter.texture_atomics,
            resources: Default::default(),
            generation: 0,
            allocations: 0,
        };
        memory.set(Binding::Model, Resource::Buffer(program.words.clone()), program.words.size());
        memory.reserve(Binding::Job, size_of::<Job>() as u64);
        memory
    }

    /// A new buffer. One for uploads starts out mapped.
    pub fn allocate(&mut self, bytes: u64, usage: BufferUsages) -> Buffer {
        self.allocations += 1;
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: bytes.next_multiple_of(16),
            usage,
            mapped_at_creation: usage.contains(BufferUsages::MAP_WRITE),
        })
    }

    /// A new bind group of these resources.
    pub fn bind(&mut self, layout: &wgpu::BindGroupLayout, bindings: &[Binding]) -> wgpu::BindGroup {
        self.allocations += 1;
        let entry =
            |&binding: &Binding| wgpu::BindGroupEntry { binding: binding as u32, resource: self.resource(binding) };
        let entries = Vec::from_iter(bindings.iter().map(entry));
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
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
                self.texture(rows.min(PAGE_SIDE), layers(rows.div_ceil(PAGE_SIDE)), TextureUsages::TEXTURE_BINDING)
            }
            Binding::Hough if self.texture_atomics => self.texture(rows, 1, TextureUsages::STORAGE_ATOMIC),
            Binding::Job => Resource::Buffer(self.allocate(bytes, BufferUsages::UNIFORM | copied)),
            _ => Resource::Buffer(self.allocate(bytes, BufferUsages::STORAGE | copied)),
        };
        self.set(binding, resource, bytes);
    }

    fn texture(&mut self, height: u32, layers: u32, usage: TextureUsages) -> Resource {
        self.allocations += 1;
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: PAGE_SIDE, height, depth_or_array_layers: layers },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: TextureFormat::R32Uint,
            usage: usage | TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        Resource::Texture(texture.create_view(&Default::default()))
    }

    /// Binds an application's texture as the frame. The view is our own, since nothing tells whether theirs would
    /// turn the stored bytes into linear light.
    pub fn borrow(&mut self, texture: &wgpu::Texture) {
        if let Some((Resource::Texture(bound), _)) = &self.resources[Binding::FrameTexture as usize]
            && bound.texture() == texture
        {
            return;
        }
        self.allocations += 1;
        let view = texture.create_view(&wgpu::TextureViewDescriptor {
            label: Some("the frame, viewed as its plain format"),
            format: Some(texture.format().remove_srgb_suffix()),
            usage: Some(TextureUsages::TEXTURE_BINDING),
            ..Default::default()
        });
        self.set(Binding::FrameTexture, Resource::Texture(view), 0);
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
