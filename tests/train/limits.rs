//! The largest input that the documented limits promise.

use houghforest::scenes::{Scenes, Shape};
use houghforest::{Backend, Detector, Options};
use image::{RgbImage, imageops};

use crate::support::{drawn, quick};

#[test]
fn eighty_thousand_objects_in_8192_by_8192_are_all_found() {
    // A tiny model and one level keep it short.
    let discs = Scenes { size: [200, 160], shapes: vec![Shape::Disc], count: [1, 25], sizes: [20.0, 20.0] };
    let tiny = quick("unit=20 stride=4 trees=2 depth=8 regress_trees=0 verify_trees=64 refine_trees=0 name_trees=0");
    let model = houghforest::train(&drawn(&discs, 20).1, &tiny).unwrap().model;
    let (cell, _) = Scenes { size: [28, 28], count: [1, 1], ..discs }.draw(0);
    let mut image = RgbImage::from_pixel(8192, 8192, cell[(0, 0)]);
    for index in 0..80_000 {
        imageops::replace(&mut image, &cell, 8 + index % 291 * 28, 8 + index / 291 * 28);
    }

    let find = |backend, image: &RgbImage| {
        let adapter = (backend == Backend::Gpu).then(|| "vulkan, software".into());
        let options = Options { backend, adapter, max_size: Some(22.5), ..Options::default() };
        Detector::new(&model, &options).unwrap().detect(image).unwrap()
    };
    assert_eq!(find(Backend::Cpu, &image).len(), 80_000);
    // A software adapter needs minutes for the whole, so it gets the first two rows.
    let strip = imageops::crop_imm(&image, 0, 0, 8192, 64).to_image();
    let found = find(Backend::Gpu, &strip);
    assert!(found.len() == 2 * 291 && found == find(Backend::Cpu, &strip), "{}", found.len());
}
