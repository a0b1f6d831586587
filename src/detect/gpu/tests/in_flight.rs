//! Several frames on one detector, and what each of them costs.

use std::sync::Barrier;

use super::{contexts, cpu, on, scene};
use crate::detect::gpu::job::Job;
use crate::eval::{Batch, Detect};
use crate::model::random;
use crate::{Detector, Error, GpuWork, Model, Options, Picture, PixelFormat, bench};

#[test]
fn frames_in_flight_keep_their_own_boxes_in_any_order() {
    let model = random::model(8);
    let frames = [scene(120, 90, 1), scene(260, 150, 2), scene(120, 90, 3), scene(0, 0, 4)];
    let mut reference = Detector::new(&model, &cpu()).unwrap();
    let expected = frames.each_ref().map(|frame| reference.detect(frame).unwrap());
    assert!(!expected[0].is_empty() && expected[0] != expected[2]);
    for options in contexts().iter().map(on).chain([cpu()]) {
        let mut detector = Detector::new(&model, &options).unwrap();
        let abandoned = detector.submit(&frames[1]);
        let [a, mut b, c, d] = frames.clone().map(|frame| detector.submit(frame));
        assert_eq!(a.is_on_gpu(), options.device.is_some());
        drop(abandoned);
        while !b.is_ready() {
            std::thread::yield_now();
        }
        assert_eq!(detector.detect(&frames[2]).unwrap(), expected[2]);
        for (index, pending) in [(2, c), (0, a), (3, d), (1, b)] {
            assert!(detector.collect(pending).unwrap() == (frames[index].clone(), expected[index].clone()));
        }
        assert!(matches!(reference.collect(detector.submit(&frames[0])), Err(Error::Invalid(_))));
    }
}

#[test]
fn results_past_those_expected_come_down_on_a_second_trip_once() {
    let model = random::with_classes(1, 200);
    let image = scene(160, 120, 1);
    let threshold = Some(0.0);
    let expected = Detector::new(&model, &Options { threshold, ..cpu() }).unwrap().detect(&image).unwrap();
    assert!(expected.len() > 10);
    let contexts = contexts();
    let mut detector = Detector::new(&model, &Options { threshold, ..on(&contexts[0]) }).unwrap();
    for submissions in [2, 1] {
        assert_eq!(detector.detect(&image).unwrap(), expected);
        assert_eq!(detector.gpu_work().unwrap().submissions, submissions);
    }
}

#[test]
fn a_warm_frame_takes_one_submission_one_pass_no_allocation_and_few_bytes() {
    let model = Model::open("face").unwrap();
    let picture = Picture::encode(&bench::portrait(640, 480), PixelFormat::Nv12, Default::default());
    let contexts = contexts();
    let mut detector = Detector::new(&model, &Options { min_size: Some(40.0), ..on(&contexts[0]) }).unwrap();
    detector.detect(&picture).unwrap();
    assert!(detector.gpu_work().unwrap().allocations > 10);
    // The list of peaks grew in that frame, after the pyramid's resources were bound.
    detector.detect(&picture).unwrap();
    assert_eq!(detector.detect(&picture).unwrap().len(), 1);
    let GpuWork { submissions, passes, allocations, uploaded_bytes, readback_bytes, .. } = detector.gpu_work().unwrap();
    assert_eq!([submissions, passes, allocations], [1, 1, 0]);
    assert_eq!(uploaded_bytes as usize, 640 * 480 * 3 / 2 + size_of::<Job>());
    assert!(readback_bytes <= 32_000, "{readback_bytes}");
}

#[test]
fn timing_the_kernels_takes_a_pass_for_each() {
    let contexts = contexts();
    let mut detector = Detector::new(&random::model(8), &Options { profile: true, ..on(&contexts[0]) }).unwrap();
    detector.detect(&scene(120, 90, 1)).unwrap();
    let work = detector.gpu_work().unwrap();
    assert_eq!(work.passes, work.dispatches);
    for stage in ["pyramid", "channels", "vote", "peaks", "mean shift", "regress", "verify"] {
        assert!(detector.stages().iter().any(|(name, time)| *name == stage && !time.is_zero()), "{stage}");
    }
}

#[test]
fn the_workers_of_a_batch_share_one_gpu_and_keep_their_order() {
    const WORKERS: usize = 4;
    let model = random::model(8);
    let frames = Vec::from_iter((0..2 * WORKERS as u32).map(|seed| scene(90 + 7 * seed, 70, seed.into())));
    let mut reference = Detector::new(&model, &cpu()).unwrap();
    let expected = Vec::from_iter(frames.iter().map(|frame| reference.detect(frame).unwrap()));
    for context in contexts().iter() {
        let batch = Batch::new(&model, &Options { threads: Some(WORKERS), ..on(context) }, None).unwrap();
        let together = Barrier::new(WORKERS);
        let work = |frame: &image::RgbImage, detect: Detect| {
            together.wait();
            detect(frame)
        };
        let mut found = Vec::new();
        batch.run(frames.iter(), work, |boxes| boxes.map(|boxes| found.push(boxes))).unwrap();
        assert_eq!(found, expected);
        assert_eq!(batch.adapter(), context.adapter.to_string());
    }
}
