//! TIFFs as instruments write them. Those in `tiffs/` were saved by tifffile, and hold a ramp of 16×8 pixels.

use houghforest::images::{self, Stack};
use houghforest::{Detector, Model, Options};
use tiff::encoder::{TiffEncoder, colortype};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/images/tiffs");

#[test]
fn every_kind_of_sample_and_layout_shows_the_ramp() {
    let mut paths = images::list(FOLDER).unwrap();
    paths.retain(|path| !path.ends_with("stack.tif"));
    assert_eq!(paths.len(), 13);
    for path in paths {
        let image = images::load(&path).unwrap();
        assert_eq!((image.dimensions(), images::dimensions(&path).unwrap()), ((16, 8), (16, 8)));
        let name = path.file_name().unwrap().to_string_lossy();
        // Stretched values keep their order and fill the range, and the rest are as they were written.
        if name.contains("signed") || name.contains("32-bit") {
            let row = Vec::from_iter((0..16).map(|x| image[(x, 5)][0]));
            assert!(row.is_sorted() && row[0] < 10 && row[15] > 245 && (90..165).contains(&row[7]), "{name}: {row:?}");
            continue;
        }
        for (x, _, pixel) in image.enumerate_pixels() {
            let level = 17 * x as u8;
            let wanted = if name.starts_with("grey") { [level; 3] } else { [level, 255 - level, 90] };
            assert!(
                pixel.0.iter().zip(wanted).all(|(own, wanted)| own.abs_diff(wanted) <= 3),
                "{name}: {pixel:?} at {x}"
            );
        }
    }
}

#[test]
fn a_stack_gives_each_page_and_no_thumbnail() {
    let path = format!("{FOLDER}/stack.tif");
    let pages = Stack::open(&path).unwrap().unwrap().map(Result::unwrap);
    assert_eq!(Vec::from_iter(pages.map(|page| page[(15, 7)][0])), [10, 20, 30]);
    assert_eq!(images::load(&path).unwrap()[(15, 7)][0], 10);
    assert!(Stack::open(format!("{FOLDER}/grey-signed.tif")).unwrap().is_none());
}

#[test]
fn the_face_is_found_in_floats_of_any_range_beside_hot_and_missing_pixels() {
    let photo = image::DynamicImage::from(houghforest::bench::portrait(256, 256)).into_luma8();
    let mut detector = Detector::new(&Model::open("face").unwrap(), &Options::default()).unwrap();
    let expected = detector.detect(&photo).unwrap()[0].rect;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("deep.tif");
    for (gain, offset) in [(1.0 / 255.0, 0.0), (15.0, 0.0), (0.02, 293.0), (1e-9, 0.0), (4.0, -1000.0)] {
        let mut values = Vec::from_iter(photo.iter().map(|&level| f32::from(level) * gain + offset));
        values[..3].copy_from_slice(&[1e30, f32::NAN, f32::NEG_INFINITY]);
        let mut encoder = TiffEncoder::new(std::fs::File::create(&path).unwrap()).unwrap();
        encoder.write_image::<colortype::Gray32Float>(256, 256, &values).unwrap();
        let found = detector.detect(&images::load(&path).unwrap()).unwrap();
        assert!(found.len() == 1 && found[0].rect.iou(&expected) > 0.85, "gain {gain}: {found:?}");
    }
}
