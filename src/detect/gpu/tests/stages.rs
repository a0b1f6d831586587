//! Every stage, bit for bit, between the CPU and each adapter.

use image::{Rgb, RgbImage};
use rand::{RngExt, SeedableRng};

use super::{contexts, scene};
use crate::detect::boxes::refine::Candidate;
use crate::detect::cpu::{Cpu, gate, mean_shift, regress};
use crate::detect::gpu::flight::PEAK_COUNT;
use crate::detect::gpu::job::PAGE_SIDE;
use crate::detect::gpu::kernels::{Binding, Kernel, folded};
use crate::detect::gpu::slot::{Recording, Slot};
use crate::detect::gpu::{Context, Gpu};
use crate::detect::hypothesis::{Hypothesis, STOPPED, UNLIKELY};
use crate::detect::{Input, stages::Stages};
use crate::features::{Cell, Channels, window::BLANK};
use crate::model::{MAX_CLASSES, ServingModel, random};
use crate::parallel::{Threads, vectorised};
use crate::{AsFrame, Frame, Model, Options, PixelFormat, YuvColours, YuvMatrix};

/// The contents of a buffer, or of a texture's layers.
fn download<T: bytemuck::Pod>(slot: &Slot, binding: Binding, skip: usize, count: usize) -> Vec<T> {
    let Context { device, queue, .. } = &slot.program.context;
    let mut encoder = device.create_command_encoder(&Default::default());
    let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
    let target =
        |size| device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
    let target = match slot.memory.resource(binding) {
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
            let source = slot.memory.buffer(binding);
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

fn same<T: PartialEq + std::fmt::Debug>(stage: &str, slot: &Slot, found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len(), "{stage} on {}", slot.program.context.adapter);
    if let Some(index) = (0..found.len()).find(|&index| found[index] != expected[index]) {
        panic!(
            "{stage} on {}: item {index} is {:?}, not {:?}",
            slot.program.context.adapter, found[index], expected[index]
        );
    }
}

fn compare_octaves(slot: &Slot, cpu: &Cpu) {
    for number in slot.job.first_octave as usize..=slot.job.last_octave as usize {
        let octave = &cpu.pyramid.octaves[number];
        let start = slot.job.octaves[number][2] as usize;
        let sample = |plane, index: usize| {
            if number == 0 && plane > 0 { 0 } else { octave.row(plane, index / octave.width)[index % octave.width] }
        };
        let expected: Vec<_> = (0..octave.width * octave.height)
            .map(|index| [sample(0, index), sample(1, index), sample(2, index), 0])
            .collect();
        let found = download(slot, Binding::Octaves, 4 * start, expected.len());
        same("pyramid", slot, &found, &expected);
    }
}

/// Runs kernels, and compares the list of peaks with `expected` in any order.
fn compare_peaks(slot: &mut Slot, kernels: &[(Kernel, u32)], expected: &[Hypothesis]) {
    let dispatches = kernels.iter().map(|&(kernel, groups)| (kernel, folded(groups))).collect();
    let mut submission = slot.submit(Recording { upload: 0, dispatches, readback: 0..16 }).unwrap();
    assert!(slot.has_finished(&mut submission, true).unwrap());
    slot.read(submission, &mut Stages::default(), |_| ()).unwrap();
    let count: Vec<u32> = download(slot, Binding::Peaks, 0, 1);
    let mut found: Vec<Hypothesis> = download(slot, Binding::Peaks, PEAK_COUNT as usize, count[0] as usize);
    let mut expected = expected.to_vec();
    found.sort();
    expected.sort();
    same(kernels[kernels.len() - 1].0.describe().entry, slot, &found, &expected);
}

/// Compares each stage on a frame that fits one batch. Returns how many peaks there were, and those that passed.
fn compare_stages(context: &Context, model: &ServingModel, frame: impl AsFrame) -> (usize, Vec<Candidate>) {
    let frame = frame.as_frame();
    let input = Input::Frame(frame);
    let mut gpu = Gpu::new(context.clone(), &Model::new(model.clone()), &Options::default()).unwrap();
    let plan = gpu.planner.plan(model, input.size()).unwrap().clone();
    let [tiles] = &plan.batches[..] else { panic!("the frame takes {} batches", plan.batches.len()) };
    let mut flight = gpu.submit(input).unwrap();
    assert!(flight.advance(input, true).unwrap());
    let room = flight.room_for_peaks();
    let slot = &mut flight.slot;
    let mut cpu = Cpu::new(Threads::Pool);
    let mut expected = Vec::new();
    cpu.run(model, &frame, &plan, &mut expected, &mut Stages::default());

    compare_octaves(slot, &cpu);
    let cells: Vec<Cell> = cpu.layers.iter().flat_map(|layer| layer.grid.cells.clone()).collect();
    same("channels", slot, &download(slot, Binding::Cells, 0, cells.len()), &cells);
    let hough: Vec<u32> = cpu.layers.iter().flat_map(|layer| layer.hough.clone()).collect();
    same("vote", slot, &download(slot, Binding::Hough, 0, hough.len()), &hough);

    let mut peaks: Vec<_> = cpu.layers.iter().flat_map(|layer| layer.peaks.clone()).collect();
    let [_, patches, blocks, votes] = slot.job.work;
    let kernels = [(Kernel::Clear, votes.div_ceil(256)), (Kernel::Vote, patches.div_ceil(64)), (Kernel::Peaks, blocks)];
    compare_peaks(slot, &kernels, &peaks);
    for peak in &mut peaks {
        vectorised!(simd => mean_shift::shift(simd, &model.spec, tiles, &cpu.layers, peak));
    }
    compare_peaks(slot, &[(Kernel::MeanShift, room)], &peaks);
    let mut window = BLANK;
    for peak in &mut peaks {
        let tile = &tiles[peak.tile as usize];
        let grid = &cpu.layers[peak.tile as usize].grid;
        if vectorised!(simd => gate::passes(simd, model, tile, grid, peak, &mut window)) {
            vectorised!(simd => regress::describe(simd, &model.spec, grid, peak, &mut window));
            regress::regress(&model.heads.regress, tile, &window, peak);
        } else {
            peak.logit = STOPPED;
        }
    }
    compare_peaks(slot, &[(Kernel::Regress, room)], &peaks);

    Candidate::sort(&mut expected);
    Candidate::sort(&mut flight.candidates);
    same("verify", slot, &flight.candidates, &expected);
    (peaks.len(), expected)
}

#[test]
fn the_last_heads_agree_for_any_number_of_classes() {
    for context in contexts().iter() {
        for classes in [1, 10, MAX_CLASSES] {
            let (_, verified) = compare_stages(context, random::with_classes(1, classes).serving(), scene(120, 90, 1));
            let unlikely = verified.iter().filter(|candidate| candidate.hypothesis.logit <= UNLIKELY).count();
            assert!(0 < unlikely && unlikely < verified.len(), "{unlikely} of {} are unlikely", verified.len());
        }
    }
}

/// Random bytes reach every clamp of the conversion, and an odd size every edge.
#[test]
fn the_pyramid_agrees_on_every_pixel_format_stride_and_kind_of_yuv() {
    let model = random::model(2);
    let mut bytes = vec![0; 20_000];
    rand_pcg::Pcg64Mcg::seed_from_u64(0).fill(&mut bytes[..]);
    let kinds = [(YuvMatrix::Bt601, false), (YuvMatrix::Bt709, true), (YuvMatrix::Bt2020, false)];
    for context in contexts().iter() {
        let mut gpu = Gpu::new(context.clone(), &model, &Options::default()).unwrap();
        for format in PixelFormat::ALL {
            for (gap, (matrix, full_range)) in kinds.into_iter().enumerate() {
                let frame = Frame::new(&bytes, 67, 45, format).unwrap().with_colours(YuvColours { matrix, full_range });
                let frame = frame.with_stride(format.row_bytes(67) + 3 * gap).unwrap();
                let flight = gpu.submit(Input::Frame(frame)).unwrap();
                gpu.collect(flight, Input::Frame(frame)).unwrap();
                let mut cpu = Cpu::default();
                cpu.pyramid.build(&frame, &gpu.planner.plan(model.serving(), [67, 45]).unwrap().levels, Threads::One);
                compare_octaves(&gpu.idle[0], &cpu);
            }
        }
    }
}

#[test]
fn every_stage_agrees_on_random_models_and_odd_sizes() {
    for context in contexts().iter() {
        for (seed, [width, height]) in (0..).zip([[161, 123], [331, 67], [45, 258]]) {
            let (peaks, verified) = compare_stages(context, random::model(seed).serving(), scene(width, height, seed));
            let verified = verified.len();
            assert!(0 < verified && verified < peaks, "{verified} of {peaks} passed, which shows too little");
        }
    }
}

#[test]
fn every_stage_agrees_on_every_set_of_channels_and_kind_of_split() {
    let variants =
        [(Channels::Gall, false), (Channels::Gall, true), (Channels::Standard, true), (Channels::Dominant, true)];
    let mut image = image::load_from_memory(include_bytes!("../../../../assets/astronaut.jpg"))
        .unwrap()
        .crop_imm(90, 250, 131, 97)
        .into_rgb8();
    // The corners of the colour cube, and the strongest gradients.
    for (x, y, pixel) in image.enumerate_pixels_mut().filter(|&(x, ..)| x < 24) {
        *pixel = Rgb([0, 1, 2].map(|bit| ((x / 3 + y / 5) >> bit & 1) as u8 * 255));
    }
    for context in contexts().iter() {
        for (seed, (channels, tests)) in (0..).zip(variants) {
            assert!(compare_stages(context, random::variant(seed, channels, tests).serving(), &image).0 > 10);
        }
    }
}

#[test]
fn every_stage_agrees_on_turned_boxes() {
    for context in contexts().iter() {
        let mut angles = std::collections::HashSet::new();
        for (seed, channels) in [(2, Channels::Standard), (5, Channels::Standard), (1, Channels::Gall)] {
            let mut model = ServingModel::clone(random::oriented(seed, channels).serving());
            model.heads.keep_above.fill(i32::MIN);
            let (_, verified) = compare_stages(context, &model, scene(131, 97, seed));
            angles.extend(verified.iter().map(|one| one.hypothesis.angle));
        }
        assert!(angles.len() > 20, "{} angles show too little", angles.len());
    }
}

#[test]
fn every_stage_agrees_on_blank_frames_ties_and_the_strongest_gradients() {
    let mut model = ServingModel::clone(random::model(4).serving());
    model.forest.floors.fill(1);
    model.forest.exit_below = i32::MIN;
    let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(0);
    let frames = [
        RgbImage::from_pixel(120, 90, Rgb([255; 3])),
        RgbImage::from_fn(120, 90, |x, y| Rgb([((x + y) / 2 % 2 * 255) as u8; 3])),
        RgbImage::from_fn(120, 90, |_, _| Rgb(rng.random::<[bool; 3]>().map(|on| u8::from(on) * 255))),
    ];
    for context in contexts().iter() {
        for frame in frames.iter() {
            assert!(compare_stages(context, &model, frame).0 > 0);
        }
    }
}

#[test]
fn every_stage_agrees_on_a_frame_smaller_than_a_patch() {
    let mut model = ServingModel::clone(random::model(5).serving());
    model.smallest = 1.0;
    model.spec.radius = 8;
    model.forest.floors.fill(1);
    for context in contexts().iter() {
        for (width, height) in [(1, 1), (2, 7), (13, 9)] {
            compare_stages(context, &model, scene(width, height, 1));
        }
    }
}

#[test]
fn every_stage_agrees_on_the_built_in_model() {
    let photo = image::load_from_memory(include_bytes!("../../../../assets/astronaut.jpg"))
        .unwrap()
        .crop_imm(120, 10, 230, 220);
    for context in contexts().iter() {
        assert!(compare_stages(context, Model::open("face").unwrap().serving(), photo.to_rgb8()).1.len() > 5);
    }
}

/// Octaves past the tenth, on more than one page.
#[test]
fn a_large_frame_agrees_at_its_coarsest_levels() {
    let mut model = ServingModel::clone(random::model(3).serving());
    model.spec.unit = 2;
    model.smallest = 40.0;
    model.forest.floors.fill(1);
    let image = RgbImage::from_fn(4500, 3001, |x, y| Rgb([(x / 7 + y / 3) as u8, (x * y / 9000) as u8, (y / 5) as u8]));
    for context in contexts().iter() {
        compare_stages(context, &model, &image);
    }
}
