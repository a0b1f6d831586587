//! An application's own device and textures, and devices that fail or are wrong.

use std::time::Duration;

use wgpu::util::DeviceExt;
use wgpu::{TextureFormat, TextureUsages};

use super::{contexts, cpu, on, scene};
use crate::detect::gpu::{Context, Gpu};
use crate::model::{ServingModel, random};
use crate::{Backend, Detector, Error, Model, Options};

fn own_device(limits: wgpu::Limits) -> Context {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::VULKAN,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let descriptor = wgpu::DeviceDescriptor { required_limits: limits, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    Context::on(device, queue)
}

/// A detector under `auto` that has worked long enough to try its GPU.
fn on_trial(model: &Model, context: &Context) -> Detector {
    let detector = Detector::new(model, &Options { backend: Backend::Auto, ..on(context) }).unwrap();
    detector.engine.device.selector.with(|selector| selector.record_cpu(Duration::from_secs(100)));
    detector
}

#[test]
fn a_texture_works_under_the_lowest_limits_and_a_bad_one_fails_only_its_own_call() {
    let _turn = contexts();
    let model = random::model(8);
    let image = image::DynamicImage::from(scene(203, 141, 2)).into_rgba8();
    let expected = Detector::new(&model, &cpu()).unwrap().detect(&image).unwrap();
    assert!(!expected.is_empty());
    let context = own_device(wgpu::Limits::downlevel_defaults());
    let plain = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: 203, height: 141, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: TextureFormat::Rgba8Unorm,
        usage: TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    let view = |context: &Context, descriptor: wgpu::TextureDescriptor| {
        let texture = context.device.create_texture_with_data(&context.queue, &descriptor, Default::default(), &image);
        texture.create_view(&Default::default())
    };
    let srgb = wgpu::TextureDescriptor { format: TextureFormat::Rgba8UnormSrgb, ..plain };
    let good = [plain.clone(), wgpu::TextureDescriptor { view_formats: &[TextureFormat::Rgba8Unorm], ..srgb }];
    let good = good.map(|descriptor| view(&context, descriptor));
    let destroyed = view(&context, plain.clone());
    destroyed.texture().destroy();
    let bad = [
        (view(&context, wgpu::TextureDescriptor { format: TextureFormat::Rgba8Uint, ..plain }), "Rgba8Uint"),
        (
            view(&context, wgpu::TextureDescriptor { usage: TextureUsages::RENDER_ATTACHMENT, ..plain }),
            "TEXTURE_BINDING",
        ),
        (view(&context, srgb), "plain format"),
        (view(&own_device(wgpu::Limits::default()), plain), "Device"),
        (destroyed, "destroyed"),
    ];
    for backend in [Backend::Gpu, Backend::Auto] {
        let mut detector = Detector::new(&model, &Options { backend, ..on(&context) }).unwrap();
        assert_eq!(detector.detect(&image).unwrap(), expected);
        for (index, (view, cause)) in bad.iter().enumerate() {
            let message = detector.detect_texture(view).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
            assert_eq!(detector.detect_texture(&good[index % 2]).unwrap(), expected);
        }
        assert!(detector.take_warnings().is_empty());
    }
}

#[test]
fn a_lost_device_is_an_error_and_auto_moves_its_frames_to_the_cpu() {
    let _turn = contexts();
    let model = random::model(8);
    let image = scene(120, 90, 2);
    let context = own_device(wgpu::Limits::default());
    let mut strict = Detector::new(&model, &on(&context)).unwrap();
    let mut auto = on_trial(&model, &context);
    for _ in 0..5 {
        let [cpu, gpu] = [9, 1].map(Duration::from_millis);
        auto.engine.device.selector.with(|selector| selector.record_trial([120, 90], cpu, gpu));
    }
    let expected = strict.detect(&image).unwrap();
    assert!(!expected.is_empty());
    assert_eq!(auto.detect(&image).unwrap(), expected);
    assert_ne!(auto.adapter(), "CPU");

    context.device.destroy();
    for pending in [auto.submit(&image), auto.submit(&image)] {
        assert!(pending.is_on_gpu());
        assert!(matches!(strict.detect(&image), Err(Error::Gpu(_))));
        assert_eq!(auto.collect(pending).unwrap().1, expected);
    }
    assert!(!auto.submit(&image).is_on_gpu());
    assert_eq!((auto.adapter().as_str(), auto.take_warnings().len()), ("CPU", 1));
}

#[test]
fn auto_leaves_a_gpu_that_finds_other_boxes_and_keeps_one_that_agrees() {
    let contexts = contexts();
    let model = random::model(8);
    let image = scene(120, 90, 2);
    let expected = Detector::new(&model, &cpu()).unwrap().detect(&image).unwrap();
    let mut detector = on_trial(&model, &contexts[0]);
    assert_eq!(detector.detect(&image).unwrap(), expected);
    assert!(detector.engine.device.is_open() && detector.take_warnings().is_empty());

    // A driver that gets the last bit of a sum wrong.
    let mut wrong = ServingModel::clone(model.serving());
    for value in &mut wrong.heads.refine.values {
        *value ^= 1;
    }
    *detector.engine.device.gpu().unwrap() =
        Gpu::new(contexts[0].clone(), &Model::new(wrong), &Options::default()).unwrap();
    for _ in 0..2 {
        assert_eq!(detector.detect(&image).unwrap(), expected);
    }
    let warnings = detector.take_warnings();
    assert!(warnings.len() == 1 && warnings[0].contains("finds other boxes than the CPU"), "{warnings:?}");
    assert!(!detector.engine.device.is_open());
}
