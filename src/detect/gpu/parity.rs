//! Every stage, bit for bit, between the CPU and two software adapters: Vulkan votes into a texture, GL into a buffer.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use image::{Rgb, RgbImage};
use rand::{RngExt, SeedableRng};
use wgpu::naga;

use super::job::{self, Job, PAGE_SIDE, Verified};
use super::kernels::{Binding, Kernel, folded};
use super::{Context, Gpu, HYPOTHESIS, packed::Packed};
use crate::detect::cpu::{self, Cpu, mean_shift, regress};
use crate::detect::hypothesis::Hypothesis;
use crate::detect::plan::Plan;
use crate::detect::refine::Candidate;
use crate::detect::{Input, stages::Stages};
use crate::features::{Cell, Channels, window::BLANK};
use crate::model::spec::{Boxes, Selection};
use crate::model::{Parts, random};
use crate::parallel::{Threads, vectorised};
use crate::scenes::Scenes;
use crate::{Backend, Detector, Error, Model, Options};

const ADAPTERS: [&str; 2] = ["vulkan, software, texture votes", "gl, software, buffer votes"];

/// Both adapters, for one test at a time: GL has a single context, and gives up waiting for it.
fn contexts() -> MutexGuard<'static, [Context; 2]> {
    static CONTEXTS: LazyLock<Mutex<[Context; 2]>> = LazyLock::new(|| {
        Mutex::new(ADAPTERS.map(|name| Context::open(Some(name), true).expect("`.ci/run` installs the adapters")))
    });
    CONTEXTS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn scene(width: u32, height: u32, seed: u64) -> RgbImage {
    Scenes { size: [width, height], ..Scenes::default() }.draw(seed).0
}

/// The contents of a buffer, or of a texture's layers.
fn download<T: bytemuck::Pod>(gpu: &mut Gpu, binding: Binding, skip: usize, count: usize) -> Vec<T> {
    gpu.submitter.submit(&gpu.job, (Binding::Results, 0..16), &mut Stages::default(), |_| ()).unwrap();
    let Context { device, queue, .. } = &gpu.submitter.context;
    let mut encoder = device.create_command_encoder(&Default::default());
    let target =
        |bytes| super::memory::buffer(device, bytes, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
    let target = match gpu.submitter.memory.resource(binding) {
        wgpu::BindingResource::TextureView(view) => {
            let size = view.texture().size();
            let buffer = target(u64::from(4 * size.width * size.height * size.depth_or_array_layers));
            let layout = wgpu::TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some(4 * PAGE_SIDE),
                rows_per_image: Some(size.height),
            };
            encoder.copy_texture_to_buffer(
                view.texture().as_image_copy(),
                wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
                size,
            );
            buffer
        }
        _ => {
            let source = gpu.submitter.memory.buffer(binding);
            let buffer = target(source.size());
            encoder.copy_buffer_to_buffer(source, 0, &buffer, 0, source.size());
            buffer
        }
    };
    queue.submit([encoder.finish()]);
    target.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    bytemuck::pod_collect_to_vec(&target.get_mapped_range(..).unwrap()[skip..][..count * size_of::<T>()])
}

fn same<T: PartialEq + std::fmt::Debug>(stage: &str, gpu: &Gpu, found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len(), "{stage} on {}", gpu.adapter());
    if let Some(index) = (0..found.len()).find(|&index| found[index] != expected[index]) {
        panic!("{stage} on {}: item {index} is {:?}, not {:?}", gpu.adapter(), found[index], expected[index]);
    }
}

fn compare_octaves(gpu: &mut Gpu, cpu: &Cpu) {
    for number in gpu.job.first_octave as usize..=gpu.job.last_octave as usize {
        let (octave, start) = (&cpu.pyramid.octaves[number], gpu.job.octaves[number][2] as usize);
        let sample = |plane, index: usize| {
            if number == 0 && plane > 0 { 0 } else { octave.row(plane, index / octave.width)[index % octave.width] }
        };
        let expected: Vec<_> = (0..octave.width * octave.height)
            .map(|index| [sample(0, index), sample(1, index), sample(2, index), 0])
            .collect();
        let found = download(gpu, Binding::Octaves, 4 * start, expected.len());
        same("pyramid", gpu, &found, &expected);
    }
}

/// Runs a kernel on the peaks, and compares them with `expected` in any order.
fn compare_peaks(gpu: &mut Gpu, kernel: Kernel, groups: u32, expected: &[Hypothesis]) {
    gpu.submitter.queue(kernel, folded(groups));
    let count: Vec<u32> = download(gpu, Binding::Peaks, 0, 1);
    let (mut found, mut expected) =
        (download::<Hypothesis>(gpu, Binding::Peaks, 16, count[0] as usize), expected.to_vec());
    found.sort();
    expected.sort();
    same(kernel.describe().entry, gpu, &found, &expected);
}

/// Compares each stage on a frame that fits one batch, and returns how many peaks there were and how many passed.
fn compare_stages(context: &Context, model: &Parts, image: &RgbImage) -> (usize, usize) {
    let plan = Plan::new(model, image.dimensions().into(), model.smallest..=f32::INFINITY, usize::MAX);
    let (tiles, stages) = (&plan.batches[0], &mut Stages::default());
    let (gpu, mut cpu) = (&mut Gpu::new(context.clone(), model, None, false).unwrap(), Cpu::new(Threads::Pool));
    cpu.pyramid.build(&image.into(), &plan.levels, Threads::Pool);
    gpu.pyramid(Input::Frame(image.into()), &plan, stages).unwrap();
    compare_octaves(gpu, &cpu);

    cpu.channels(model, tiles);
    cpu.vote(model, tiles);
    cpu.peaks(model, tiles);
    let mut verified = Vec::new();
    gpu.batch(model, &plan, tiles, stages, &mut |some: &[Verified]| {
        verified.extend(some.iter().map(|one| (one.hypothesis, one.window)))
    })
    .unwrap();
    let cells: Vec<Cell> = cpu.layers.iter().flat_map(|layer| layer.grid.cells.clone()).collect();
    let found = download(gpu, Binding::Cells, 0, cells.len());
    same("channels", gpu, &found, &cells);
    let hough: Vec<u32> = cpu.layers.iter().flat_map(|layer| layer.hough.clone()).collect();
    let found = download(gpu, Binding::Hough, 0, hough.len());
    same("vote", gpu, &found, &hough);

    let peaks: Vec<_> = cpu.layers.iter().flat_map(|layer| layer.peaks.clone()).collect();
    let ([_, patches, blocks, votes], room) =
        (gpu.job.work, (gpu.submitter.memory.bytes(Binding::Peaks) / HYPOTHESIS) as u32);
    gpu.submitter.queue(Kernel::Clear, folded(votes.div_ceil(256)));
    gpu.submitter.queue(Kernel::Vote, folded(patches.div_ceil(64)));
    compare_peaks(gpu, Kernel::Peaks, blocks, &peaks);
    let (mut moved, mut window) = (peaks.clone(), BLANK);
    moved
        .iter_mut()
        .for_each(|peak| vectorised!(simd => mean_shift::shift(simd, &model.spec, tiles, &cpu.layers, peak)));
    compare_peaks(gpu, Kernel::MeanShift, room, &moved);
    for peak in &mut moved {
        vectorised!(simd => regress::describe(simd, &cpu.layers[peak.tile as usize].grid, peak, &mut window));
        regress::regress(&model.heads.regress, &tiles[peak.tile as usize], &window, peak);
    }
    compare_peaks(gpu, Kernel::Regress, room, &moved);
    let judge = |&(mut peak): &Hypothesis| {
        vectorised!(simd => cpu::judge(simd, model, tiles, &cpu.layers, &mut peak, &mut window))
            .then_some((peak, window))
    };
    let mut expected: Vec<_> = peaks.iter().filter_map(judge).collect();
    expected.sort();
    verified.sort();
    same("verify", gpu, &verified, &expected);
    (peaks.len(), verified.len())
}

#[test]
fn every_stage_agrees_on_random_models_and_odd_sizes() {
    for context in contexts().iter() {
        for (seed, [width, height]) in (0..).zip([[161, 123], [331, 67], [45, 258]]) {
            let (peaks, verified) = compare_stages(context, &random::model(seed).0, &scene(width, height, seed));
            assert!(0 < verified && verified < peaks, "{verified} of {peaks} passed, which shows too little");
        }
    }
}

#[test]
fn every_stage_agrees_on_every_set_of_channels_and_kind_of_split() {
    let variants =
        [(Channels::Gall, false), (Channels::Gall, true), (Channels::Standard, true), (Channels::Dominant, true)];
    let mut image = image::load_from_memory(include_bytes!("../../../assets/astronaut.jpg"))
        .unwrap()
        .crop_imm(90, 250, 131, 97)
        .into_rgb8();
    // The corners of the colour cube, and the strongest gradients.
    for (x, y, pixel) in image.enumerate_pixels_mut().filter(|&(x, ..)| x < 24) {
        *pixel = Rgb([0, 1, 2].map(|bit| ((x / 3 + y / 5) >> bit & 1) as u8 * 255));
    }
    for context in contexts().iter() {
        for (seed, (channels, tests)) in (0..).zip(variants) {
            assert!(compare_stages(context, &random::variant(seed, channels, tests).0, &image).0 > 10);
        }
    }
}

#[test]
fn selection_and_backprojected_boxes_agree_at_any_budget() {
    let (mut model, image) = (Parts::clone(&random::model(7).0), scene(500, 120, 3));
    (model.smallest, model.forest.floor) = (model.spec.unit.into(), 4000);
    let mut seen = vec![candidates(&Model::new(model.clone()), &cpu(), &image)];
    for variant in
        [(Boxes::Backprojection, Selection::Merge), (Boxes::Mean, Selection::Greedy), (Boxes::Mean, Selection::Joint)]
    {
        (model.spec.boxes, model.spec.selection) = variant;
        let model = Model::new(model.clone());
        let expected = candidates(&model, &cpu(), &image);
        assert!(!expected.is_empty() && !seen.contains(&expected));
        assert_eq!(candidates(&model, &Options { memory_budget: Some(1), ..cpu() }, &image), expected);
        contexts().iter().for_each(|context| assert_eq!(candidates(&model, &on(context), &image), expected));
        seen.push(expected);
    }
}

#[test]
fn every_stage_agrees_on_blank_frames_ties_and_the_strongest_gradients() {
    let mut model = Parts::clone(&random::model(4).0);
    (model.forest.floor, model.forest.exit_below) = (1, i32::MIN);
    let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(0);
    let frames = [
        RgbImage::from_pixel(120, 90, Rgb([255; 3])),
        RgbImage::from_fn(120, 90, |x, y| Rgb([((x + y) / 2 % 2 * 255) as u8; 3])),
        RgbImage::from_fn(120, 90, |_, _| Rgb(rng.random::<[bool; 3]>().map(|on| u8::from(on) * 255))),
    ];
    for context in contexts().iter() {
        frames.iter().for_each(|frame| assert!(compare_stages(context, &model, frame).0 > 0));
    }
}

#[test]
fn every_stage_agrees_on_a_frame_smaller_than_a_patch() {
    let mut model = Parts::clone(&random::model(5).0);
    (model.smallest, model.spec.radius, model.forest.floor) = (1.0, 8, 1);
    for context in contexts().iter() {
        for (width, height) in [(1, 1), (2, 7), (13, 9)] {
            compare_stages(context, &model, &scene(width, height, 1));
        }
    }
}

#[test]
fn every_stage_agrees_on_the_built_in_model() {
    let photo =
        image::load_from_memory(include_bytes!("../../../assets/astronaut.jpg")).unwrap().crop_imm(120, 10, 230, 220);
    for context in contexts().iter() {
        assert!(compare_stages(context, &Model::open("face").unwrap().0, &photo.to_rgb8()).1 > 0);
    }
}

fn on(context: &Context) -> Options {
    Options {
        backend: Backend::Gpu,
        device: Some((context.device.clone(), context.queue.clone())),
        ..Options::default()
    }
}

fn candidates(model: &Model, options: &Options, image: &RgbImage) -> Vec<Candidate> {
    let mut detector = Detector::new(model, options).unwrap();
    detector.detect(image).unwrap();
    assert_eq!(detector.adapter() == "CPU", options.backend == Backend::Cpu);
    detector.engine.candidates
}

fn cpu() -> Options {
    Options { backend: Backend::Cpu, ..Options::default() }
}

/// So little memory means tiles, bands of the frame, and lists of peaks and results that fill up.
#[test]
fn a_tiny_budget_changes_nothing() {
    let (mut model, image) = (Parts::clone(&random::model(7).0), scene(700, 150, 3));
    (model.smallest, model.forest.floor) = (model.spec.unit.into(), 4000);
    assert!(Plan::new(&model, [700, 150], model.smallest..=1e9, 10_000).batches.len() > 3);
    let (model, memory_budget) = (Model::new(model), Some(200_000));
    let expected = candidates(&model, &cpu(), &image);
    assert!(expected.len() > 20);
    assert_eq!(candidates(&model, &Options { memory_budget, ..cpu() }, &image), expected);
    for context in contexts().iter() {
        assert_eq!(candidates(&model, &Options { memory_budget, ..on(context) }, &image), expected);
    }
}

#[test]
fn any_budget_gives_the_same_boxes_on_the_cpu() {
    for seed in 0..12 {
        let (model, image) = (random::model(seed), scene(300 + 61 * seed as u32, 700 - 37 * seed as u32, seed));
        let expected = candidates(&model, &cpu(), &image);
        assert!(!expected.is_empty());
        assert!(
            candidates(&model, &Options { memory_budget: Some(1 << (10 + seed)), ..cpu() }, &image) == expected,
            "seed {seed}"
        );
    }
}

/// Octaves past the tenth, on more than one page.
#[test]
fn a_large_frame_agrees_at_its_coarsest_levels() {
    let mut model = Parts::clone(&random::model(3).0);
    (model.spec.unit, model.smallest, model.forest.floor) = (2, 40.0, 1);
    let image = RgbImage::from_fn(4500, 3001, |x, y| Rgb([(x / 7 + y / 3) as u8, (x * y / 9000) as u8, (y / 5) as u8]));
    for context in contexts().iter() {
        compare_stages(context, &model, &image);
    }
}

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

#[test]
fn an_applications_device_and_texture_work_under_the_lowest_limits() {
    use wgpu::util::DeviceExt;
    let (_turn, model, image) = (contexts(), random::model(8), scene(203, 141, 2));
    let context = own_device(wgpu::Limits::downlevel_defaults());
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: 203, height: 141, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    let rgba = image::DynamicImage::from(image.clone()).into_rgba8();
    let texture = context.device.create_texture_with_data(&context.queue, &descriptor, Default::default(), &rgba);
    let expected = Detector::new(&model, &cpu()).unwrap().detect(&image).unwrap();
    assert!(!expected.is_empty());
    let mut detector = Detector::new(&model, &on(&context)).unwrap();
    assert_eq!(detector.detect(&rgba).unwrap(), expected);
    assert_eq!(detector.detect_texture(&texture.create_view(&Default::default())).unwrap(), expected);
}

#[test]
fn a_lost_device_is_an_error_and_auto_moves_to_the_cpu() {
    let (_turn, model, image) = (contexts(), random::model(8), scene(120, 90, 2));
    let context = own_device(wgpu::Limits::default());
    let mut strict = Detector::new(&model, &on(&context)).unwrap();
    let mut auto = Detector::new(&model, &Options { backend: Backend::Auto, ..on(&context) }).unwrap();
    auto.engine.device.record(false, std::time::Duration::from_secs(100), 1);
    let expected = strict.detect(&image).unwrap();
    assert!(!expected.is_empty());
    assert_eq!(auto.detect(&image).unwrap(), expected);
    assert_ne!(auto.adapter(), "CPU");

    context.device.destroy();
    for _ in 0..2 {
        assert!(matches!(strict.detect(&image), Err(Error::Gpu(_))));
        assert_eq!(auto.detect(&image).unwrap(), expected);
    }
    assert_eq!((auto.adapter().as_str(), auto.take_warnings().len()), ("CPU", 1));
}

#[test]
fn host_structs_have_the_shaders_layout() {
    let source = Kernel::Verify.source(&Packed::new(&random::model(0).0).constants, true);
    let module = naga::front::wgsl::parse_str(&source).unwrap();
    let layout =
        |name: &str| match &module.types.iter().find(|(_, kind)| kind.name.as_deref() == Some(name)).unwrap().1.inner {
            naga::TypeInner::Struct { members, span } => (
                Vec::from_iter(members.iter().map(|member| (member.name.clone().unwrap(), member.offset as usize))),
                *span as usize,
            ),
            other => panic!("{name} is {other:?}"),
        };
    macro_rules! host {
        ($kind:ty: $($field:ident),+) => {
            (vec![$((stringify!($field).to_string(), std::mem::offset_of!($kind, $field))),+], size_of::<$kind>())
        };
    }
    assert_eq!(layout("Area"), host!(crate::features::Area: x, y, w, h));
    assert_eq!(
        layout("Tile"),
        host!(job::Tile: cells, patches, hough, blocks, work_before, extent, size, step, octave, first_cell, first_vote)
    );
    let job = host!(Job: work, tile_count, first_row, first_octave, last_octave, first_peak, peak_count, stamp, padding, octaves, tiles);
    assert_eq!(layout("Job"), job);
    assert_eq!(layout("Hypothesis"), host!(Hypothesis: edges, peak, tile, plane, votes, verdict, padding));
    assert_eq!(layout("Verified"), host!(Verified: hypothesis, window));
    let (mut results, size) = host!(job::Tally: count, peaks, stamp);
    results.push(("list".into(), size));
    assert_eq!(layout("Results").0, results);
}
