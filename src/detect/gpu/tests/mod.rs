//! The GPU back end against the CPU, on three software adapters.

mod budgets;
mod devices;
mod in_flight;
mod shaders;
mod stages;

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use image::RgbImage;

use super::Context;
use crate::detect::boxes::refine::Candidate;
use crate::scenes::Scenes;
use crate::{AsFrame, Backend, Detector, Model, Options, adapters};

/// Each adapter's name, its API, and whether it votes into a texture.
const ADAPTERS: [(&str, &str, bool); 3] =
    [("llvmpipe", "vulkan", true), ("llvmpipe", "gl", false), ("SwiftShader", "vulkan", true)];

/// Every adapter, for one test at a time: GL has a single context, and gives up waiting for it.
fn contexts() -> MutexGuard<'static, [Context; 3]> {
    static CONTEXTS: LazyLock<Mutex<[Context; 3]>> = LazyLock::new(|| {
        Mutex::new(ADAPTERS.map(|(name, api, texture_atomics)| {
            let number = adapters().iter().position(|adapter| adapter.name.contains(name) && adapter.api == api);
            let number = number.unwrap_or_else(|| panic!("{name} on {api} is missing; `.ci/run` installs it"));
            let context = Context::open(Some(&number.to_string()), true).unwrap();
            assert_eq!((context.adapter.api, context.adapter.texture_atomics), (api, texture_atomics));
            context
        }))
    });
    CONTEXTS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn scene(width: u32, height: u32, seed: u64) -> RgbImage {
    Scenes { size: [width, height], ..Scenes::default() }.draw(seed).0
}

fn on(context: &Context) -> Options {
    Options {
        backend: Backend::Gpu,
        device: Some((context.device.clone(), context.queue.clone())),
        ..Options::default()
    }
}

fn candidates(model: &Model, options: &Options, frame: impl AsFrame) -> Vec<Candidate> {
    let mut detector = Detector::new(model, options).unwrap();
    detector.detect(frame.as_frame()).unwrap();
    assert_eq!(detector.adapter() == "CPU", options.backend == Backend::Cpu);
    detector.engine.last.candidates
}

fn cpu() -> Options {
    Options { backend: Backend::Cpu, ..Options::default() }
}
