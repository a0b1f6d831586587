//! Finding adapters and opening one.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::Serialize;
use wgpu::{Backends, DeviceType, Features};

use crate::{Error, Result};

/// An adapter that can run the shaders.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Adapter {
    /// What its driver calls it.
    pub name: String,
    /// `vulkan`, `metal`, `dx12` or `gl`.
    pub api: &'static str,
    /// The driver's name and version.
    pub driver: String,
    /// Whether it is a CPU that acts as a GPU.
    pub software: bool,
    /// Whether votes go into an atomic texture. If not, they go into a storage buffer.
    pub texture_atomics: bool,
}

/// Whether one dispatch's atomic writes to a texture are complete before the next dispatch reads them.
///
/// wgpu 31 emits no barrier after `TextureUses::STORAGE_ATOMIC` on DX12 or GL, though it does for a storage buffer.
fn orders_texture_atomics(backend: wgpu::Backend) -> bool {
    matches!(backend, wgpu::Backend::Vulkan | wgpu::Backend::Metal)
}

/// Whether it is desktop GL before 4.3, whose shading language has no compute shaders.
///
/// wgpu 31 asks for GL 3.3. Mesa answers with its latest, but NVIDIA with just that, and with extensions that pass
/// wgpu's own test for compute shaders.
fn is_old_gl(info: &wgpu::AdapterInfo) -> bool {
    let numbers = info.driver_info.split(['.', ' ']).take(2).map(str::parse::<u32>);
    let version: Result<Vec<_>, _> = numbers.collect();
    info.backend == wgpu::Backend::Gl && version.is_ok_and(|version| version[..] < [4, 3][..])
}

impl Adapter {
    fn new(info: &wgpu::AdapterInfo, features: Features) -> Self {
        Self {
            name: info.name.clone(),
            api: info.backend.to_str(),
            driver: format!("{} {}", info.driver, info.driver_info).trim().into(),
            software: info.device_type == DeviceType::Cpu,
            texture_atomics: features.contains(Features::TEXTURE_ATOMIC) && orders_texture_atomics(info.backend),
        }
    }
}

impl fmt::Display for Adapter {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let kind = if self.software { "software" } else { "hardware" };
        let votes = if self.texture_atomics { "texture" } else { "buffer" };
        write!(out, "{} [{}, {kind}, {votes} votes]", self.name, self.api)
    }
}

/// The adapters that can run the shaders, the most promising first.
pub fn adapters() -> Vec<Adapter> {
    ranked().iter().map(|(listed, _)| listed.clone()).collect()
}

/// The place in [`adapters`] of the one that [`Options::adapter`](crate::Options::adapter) would name with this text.
pub fn adapter_number(name: &str) -> Result<usize> {
    find(Some(name), true)
}

/// The best adapter that `wanted` names, by number or by part of its description.
fn find(wanted: Option<&str>, allow_software: bool) -> Result<usize> {
    if drivers_are_inherited() {
        return Err(failed(
            "the drivers were loaded before this process forked, and cannot work in it; spawn it instead",
        ));
    }
    let part = wanted.unwrap_or_default().trim().to_lowercase();
    let number = part.parse::<usize>().ok().filter(|&number| number < ranked().len());
    let fits = |index: &usize| {
        let (adapter, _) = &ranked()[*index];
        let named =
            number.map_or_else(|| adapter.to_string().to_lowercase().contains(&part), |number| number == *index);
        named && (allow_software || !adapter.software)
    };
    (0..ranked().len()).find(fits).ok_or_else(|| {
        let kind = if allow_software { "adapter" } else { "hardware adapter" };
        Error::Gpu(match wanted {
            Some(wanted) => format!("no {kind} matches {wanted:?}; `houghforest devices` lists them"),
            None => format!("no {kind} was found; install a Vulkan driver, or use the CPU back end"),
        })
    })
}

/// Whether another process began to load the drivers, and this one is a fork of it. Their threads are missing here, so
/// any call might wait for ever.
fn drivers_are_inherited() -> bool {
    static LOADED_BY: AtomicU32 = AtomicU32::new(0);
    let own = std::process::id();
    LOADED_BY.compare_exchange(0, own, Ordering::SeqCst, Ordering::SeqCst).is_err_and(|loader| loader != own)
}

/// Drivers are loaded once and stay: some don't survive being loaded from two threads, or again.
fn ranked() -> &'static [(Adapter, wgpu::Adapter)] {
    static RANKED: OnceLock<Vec<(Adapter, wgpu::Adapter)>> = OnceLock::new();
    if drivers_are_inherited() {
        return &[];
    }
    RANKED.get_or_init(|| {
        let descriptor = wgpu::InstanceDescriptor {
            flags: wgpu::InstanceFlags::empty(),
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        };
        let mut found =
            pollster::block_on(wgpu::Instance::new(descriptor.with_env()).enumerate_adapters(Backends::all()));
        found.retain(|adapter| {
            let computes = adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS);
            computes && !is_old_gl(&adapter.get_info())
        });
        found.sort_by_cached_key(|adapter| {
            let info = adapter.get_info();
            let kinds = [DeviceType::DiscreteGpu, DeviceType::IntegratedGpu, DeviceType::VirtualGpu, DeviceType::Other];
            (
                info.device_type == DeviceType::Cpu,
                info.backend == wgpu::Backend::Gl,
                kinds.iter().position(|&kind| kind == info.device_type),
            )
        });
        found.into_iter().map(|adapter| (Adapter::new(&adapter.get_info(), adapter.features()), adapter)).collect()
    })
}

/// An open device. Clones share it.
#[derive(Clone, Debug)]
pub(crate) struct Context {
    pub adapter: Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// Why the device was lost.
    lost: Arc<OnceLock<String>>,
    /// GL has one context, and a thread that waits long for it panics. So on GL, frames take turns.
    turn: Arc<Mutex<()>>,
}

impl Context {
    /// Opens the best adapter that `wanted` names.
    pub fn open(wanted: Option<&str>, allow_software: bool) -> Result<Self> {
        let index = find(wanted, allow_software)?;
        let (_, adapter) = &ranked()[index];
        // Detectors share a device, since opening one is slow.
        static OPEN: Mutex<BTreeMap<usize, Context>> = Mutex::new(BTreeMap::new());
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(context) = open.get(&index).filter(|context| context.lost.get().is_none()) {
            return Ok(context.clone());
        }
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & (Features::TEXTURE_ATOMIC | Features::TIMESTAMP_QUERY),
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).map_err(failed)?;
        let context = Self::on(device, queue);
        let lost = context.lost.clone();
        context
            .device
            .set_device_lost_callback(move |reason, message| drop(lost.set(format!("{reason:?}: {message}"))));
        open.insert(index, context.clone());
        Ok(context)
    }

    /// Uses a device that is open already, and leaves its callbacks alone.
    pub fn on(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self {
            adapter: Adapter::new(&device.adapter_info(), device.features()),
            device,
            queue,
            lost: Arc::default(),
            turn: Arc::default(),
        }
    }

    /// Runs `work`, and turns whatever goes wrong on the device meanwhile into an error.
    pub fn guarded<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let _turn = (self.adapter.api == "gl").then(|| self.turn.lock().unwrap_or_else(PoisonError::into_inner));
        let scopes = [Validation, Internal, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        let outcome = work();
        let errors = scopes.into_iter().rev().map(|scope| pollster::block_on(scope.pop()));
        let error = errors.fold(None, Option::or);
        match (self.lost.get(), error) {
            (Some(cause), _) => Err(failed(format_args!("the device was lost ({cause})"))),
            (None, Some(error)) => Err(failed(error)),
            (None, None) => outcome,
        }
    }
}

/// A one-line [`Error::Gpu`].
pub(super) fn failed(cause: impl fmt::Display) -> Error {
    Error::Gpu(cause.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gl_without_compute_shaders_is_left_out() {
        let info = ranked()[0].1.get_info();
        let is_old =
            |backend, text: &str| is_old_gl(&wgpu::AdapterInfo { backend, driver_info: text.into(), ..info.clone() });
        let drivers = ["3.3.0 NVIDIA 580.178.04", "4.5 (Core Profile) Mesa 22.3.6", "OpenGL ES 3.2 Mesa 24.0"];
        assert_eq!(drivers.map(|driver| is_old(wgpu::Backend::Gl, driver)), [true, false, false]);
        assert!(!is_old(wgpu::Backend::Vulkan, "2.0.301"));
    }

    #[test]
    fn votes_go_into_a_texture_only_where_barriers_cover_it() {
        use wgpu::Backend::{Dx12, Gl, Metal, Vulkan};
        let info = ranked()[0].1.get_info();
        let votes_into_texture = |backend| {
            Adapter::new(&wgpu::AdapterInfo { backend, ..info.clone() }, Features::TEXTURE_ATOMIC).texture_atomics
        };
        assert_eq!([Vulkan, Metal, Dx12, Gl].map(votes_into_texture), [true, true, false, false]);
    }
}
