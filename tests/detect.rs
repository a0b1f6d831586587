//! The detector's API, on the built-in models.

use houghforest::{Backend, Detection, Detector, Error, Frame, Model, Options, PixelFormat, Rect, images};
use image::{DynamicImage, RgbImage, imageops};
use proptest::prelude::*;

const FACE: Rect = Rect::new(175.0, 50.0, 100.0, 130.0);

fn photo() -> RgbImage {
    images::load(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/astronaut.jpg")).unwrap()
}

fn find<'a>(options: Options, frame: impl Into<Frame<'a>>) -> Vec<Detection> {
    Detector::new(&Model::open("face").unwrap(), &options).unwrap().detect(frame).unwrap()
}

fn is_the_face(found: &[Detection]) -> bool {
    found.len() == 1 && found[0].rect.iou(&FACE) > 0.7
}

#[test]
fn the_built_in_model_finds_the_one_face_with_any_number_of_threads() {
    let found = find(Options::default(), &photo());
    assert!(is_the_face(&found) && found[0].score > 0.9, "{found:?}");
    for threads in [1, 3] {
        assert_eq!(find(Options { threads: Some(threads), ..Options::default() }, &photo()), found);
    }
}

#[test]
fn built_in_models_are_small() {
    for name in ["face", "person"] {
        let model = Model::open(name).unwrap();
        assert!(model.classes() == [name] && model.to_bytes().len() <= 2_000_000);
    }
}

#[test]
fn every_pixel_format_and_stride_finds_it() {
    let photo = imageops::crop_imm(&photo(), 0, 0, 401, 301).to_image();
    let expected = find(Options::default(), &photo);
    assert_eq!(find(Options::default(), &DynamicImage::from(photo.clone()).into_rgba8()), expected);
    assert!(is_the_face(&find(Options::default(), &DynamicImage::from(photo.clone()).into_luma8())));

    let bgr: Vec<u8> =
        photo.rows().flat_map(|row| row.flat_map(|pixel| [pixel[2], pixel[1], pixel[0]]).chain([7; 5])).collect();
    let frame =
        Frame::new(&bgr[..bgr.len() - 5], 401, 301, PixelFormat::Bgr).unwrap().with_stride(401 * 3 + 5).unwrap();
    assert_eq!(find(Options::default(), frame), expected);

    // BT.601, limited range.
    let yuv = |x: u32, y: u32| {
        let [r, g, b] = photo[(x.min(400), y)].0.map(f32::from);
        [
            16.5 + 0.257 * r + 0.504 * g + 0.098 * b,
            128.5 - 0.148 * r - 0.291 * g + 0.439 * b,
            128.5 + 0.439 * r - 0.368 * g - 0.071 * b,
        ]
        .map(|value| value as u8)
    };
    let pairs = |rows: std::iter::StepBy<std::ops::Range<u32>>| {
        rows.flat_map(|y| (0..402).step_by(2).map(move |x| [yuv(x, y), yuv(x + 1, y)]))
    };
    let yuyv: Vec<_> = pairs((0..301).step_by(1)).flat_map(|[a, b]| [a[0], a[1], b[0], a[2]]).collect();
    let luma = pairs((0..301).step_by(1)).flat_map(|[a, b]| [a[0], b[0]]);
    let nv12: Vec<_> = luma.chain(pairs((0..301).step_by(2)).flat_map(|[a, _]| [a[1], a[2]])).collect();
    for (bytes, format) in [(yuyv, PixelFormat::Yuyv), (nv12, PixelFormat::Nv12)] {
        let frame = Frame::new(&bytes, 401, 301, format).unwrap();
        let error: u32 = frame.to_image().iter().zip(photo.iter()).map(|(a, b)| u32::from(a.abs_diff(*b))).sum();
        assert!(error < 2 * photo.len() as u32 && is_the_face(&find(Options::default(), frame)), "{format:?}");
    }
}

#[test]
fn sizes_classes_and_the_threshold_limit_what_is_reported() {
    let sized = |min_size, max_size| find(Options { min_size, max_size, ..Options::default() }, &photo());
    assert!(is_the_face(&sized(Some(100.0), Some(160.0))));
    assert_eq!((sized(Some(170.0), None), sized(None, Some(90.0))), (vec![], vec![]));
    assert!(is_the_face(&find(Options { classes: vec!["Face".into()], ..Options::default() }, &photo())));
    let all = find(Options { threshold: Some(0.0), ..Options::default() }, &photo());
    assert!(all.len() > 1 && all.is_sorted_by(|a, b| a.score >= b.score) && is_the_face(&all[..1]));
}

#[test]
fn a_twelve_megapixel_photo_is_searched_in_tiles_and_nothing_is_lost_at_their_seams() {
    let photo = photo();
    let crowd = RgbImage::from_fn(4000, 3000, |x, y| photo[(125 + x % 200, 15 + y % 200)]);
    let options = Options { min_size: Some(80.0), ..Options::default() };
    let found = find(Options { memory_budget: Some(8 << 20), ..options.clone() }, &crowd);
    assert_eq!(found.iter().filter(|found| (125.0..180.0).contains(&found.rect.h)).count(), 20 * 15);
    assert!(found == find(Options { memory_budget: Some(1 << 30), ..options }, &crowd));
}

#[test]
fn the_hough_map_is_brightest_at_the_face() {
    let map = Detector::new(&Model::open("face").unwrap(), &Options::default()).unwrap().hough_map(&photo()).unwrap();
    let (x, y, _) = map.enumerate_pixels().max_by_key(|(_, _, shade)| shade[0]).unwrap();
    assert!((x as f32 - FACE.centre()[0]).hypot(y as f32 - FACE.centre()[1]) < 25.0, "{x}, {y}");
}

#[test]
fn bad_options_and_frames_are_refused() {
    let model = Model::open("face").unwrap();
    let default = Options::default;
    let bad = [
        Options { threads: Some(0), ..default() },
        Options { threshold: Some(f32::NAN), ..default() },
        Options { min_size: Some(90.0), max_size: Some(50.0), ..default() },
        Options { classes: vec!["cat".into()], ..default() },
    ];
    for options in bad.iter() {
        assert!(matches!(Detector::new(&model, options), Err(Error::Invalid(_))), "{options:?}");
    }
    let unknown = Options { backend: Backend::Gpu, adapter: Some("no such card".into()), ..default() };
    assert!(matches!(Detector::new(&model, &unknown), Err(Error::Gpu(_))));
    assert!(Frame::new(&[0; 11], 2, 2, PixelFormat::Rgb).is_err());
    assert!(Frame::new(&[0; 12], 2, 2, PixelFormat::Rgb).unwrap().with_stride(5).is_err());
    assert!(Detector::new(&model, &default()).unwrap().detect(&RgbImage::new(32769, 1)).is_err());
}

#[test]
fn a_detector_moves_between_threads_and_frame_sizes() {
    let mut detector = Detector::new(&Model::open("face").unwrap(), &Options::default()).unwrap();
    let run = move || {
        let first = detector.detect(&photo()).unwrap();
        for (width, height) in [(0, 0), (0, 9), (1, 1), (3000, 2), (5, 700), (640, 480)] {
            assert_eq!(detector.detect(&RgbImage::new(width, height)).unwrap(), []);
        }
        assert_eq!(detector.detect(&photo()).unwrap(), first);
    };
    std::thread::spawn(run).join().unwrap();
}

fn rects() -> impl Strategy<Value = Rect> {
    (-50..50, -50..50, 0..80, 0..80).prop_map(|(x, y, w, h)| Rect::new(x as f32, y as f32, w as f32, h as f32))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn overlap_is_what_counting_pixels_gives(a in rects(), b in rects()) {
        let holds = |rect: Rect, x: i32, y: i32| (rect.x..rect.x + rect.w).contains(&(x as f32)) && (rect.y..rect.y + rect.h).contains(&(y as f32));
        let count = |keep: fn(bool, bool) -> bool| (-50..130).flat_map(|y| (-50..130).filter(move |&x| keep(holds(a, x, y), holds(b, x, y)))).count() as f32;
        let both = count(|a, b| a && b);
let either = count(|a, b| a || b);
        prop_assert_eq!(a.intersection(&b).area(), both);
        prop_assert_eq!((a.iou(&b), b.iou(&a)), (both / either.max(1.0), both / either.max(1.0)));
        prop_assert_eq!(Rect::from_edges(a.edges()), a);
    }
}

#[test]
fn the_built_in_person_model_finds_a_drawn_walker_and_nothing_in_the_empty_street() {
    let street = RgbImage::from_fn(320, 240, |x, y| [(150 + y / 4 + (x * 7 + y * 13) % 9) as u8; 3].into());
    // The head, trunk, arms and legs, each as the points within a radius of a line.
    let limbs = [
        ([160.0, 56.0], [160.0, 60.0], 9.0, [90, 65, 50]),
        ([160.0, 82.0], [160.0, 116.0], 14.0, [40, 50, 80]),
        ([146.0, 78.0], [140.0, 122.0], 5.0, [35, 45, 70]),
        ([174.0, 78.0], [180.0, 122.0], 5.0, [35, 45, 70]),
        ([154.0, 124.0], [142.0, 190.0], 7.0, [30, 30, 35]),
        ([166.0, 124.0], [176.0, 190.0], 7.0, [30, 30, 35]),
    ];
    let mut scene = street.clone();
    for (x, y, pixel) in scene.enumerate_pixels_mut() {
        for ([x0, y0], [x1, y1], radius, colour) in limbs {
            let along = ((y as f32 - y0) / (y1 - y0)).clamp(0.0, 1.0);
            if (x as f32 - x0 - along * (x1 - x0)).hypot(y as f32 - y0 - along * (y1 - y0)) <= radius {
                pixel.0 = colour;
            }
        }
    }
    let mut detector = Detector::new(&Model::open("person").unwrap(), &Options::default()).unwrap();
    let found = detector.detect(&scene).unwrap();
    assert!(found.len() == 1 && found[0].rect.iou(&Rect::new(132.0, 46.0, 56.0, 152.0)) > 0.6, "{found:?}");
    assert_eq!(detector.detect(&street).unwrap(), []);
}

#[test]
fn a_models_least_size_given_as_the_limit_changes_nothing() {
    for name in ["face", "person"] {
        let model = Model::open(name).unwrap();
        let found = |min_size| {
            let options = Options { min_size, threshold: Some(0.02), ..Options::default() };
            Detector::new(&model, &options).unwrap().detect(&photo()).unwrap()
        };
        let least = model.summary().min_size;
        // A faint box that the frame's edge cuts may be smaller.
        let mut usual = found(None);
        usual.retain(|found| found.score > 0.1 || found.rect.w.max(found.rect.h) >= least);
        assert!(!usual.is_empty());
        assert_eq!(found(Some(least)), usual, "{name}");
    }
}

#[test]
fn a_class_past_the_names_is_recorded_by_its_number() {
    let found = [Detection { class: 7, ..Detection::default() }];
    assert_eq!(houghforest::export::Record::new("", 0, (9, 9), &found, &[]).detections[0].class, "7");
}
