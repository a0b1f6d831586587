//! What can be labelled, and which labels it starts with.

use std::fs;
use std::io::Write;

use image::codecs::jpeg::JpegEncoder;
use image::{ImageBuffer, ImageEncoder, Luma};

use super::client::outline;
use super::*;
use crate::desk::{FACE, portrait};

#[test]
fn another_programs_labels_are_loaded_and_never_written() {
    for (arguments, output) in [
        ("truth.json", "truth.labels.json"),
        ("in -o truth.json", "truth.labels.json"),
        ("truth.json -o mine.json", "mine.json"),
    ] {
        let desk = Desk::new();
        desk.label("face");
        let original = desk.read("truth.json");
        let page = Page::open(&desk, arguments);
        assert_eq!(outline(&page.shapes(0)[0]), FACE.into());
        page.draw(0, SMALL);
        let dataset = saved(&desk, output);
        assert_eq!((&dataset.classes[1].id, &dataset.images[0].id), (&json!(17), &json!(900)));
        assert_eq!((dataset.images[0].labels.len(), dataset.images[0].unfinished), (2, false));
        assert_eq!(desk.read("truth.json"), original);
        drop(page);
        assert_eq!(Page::open(&desk, arguments).shapes(0).len(), 2);
    }
}

#[test]
fn a_half_labelled_yolo_folder_is_left_as_train_reads_it() {
    let desk = Desk::new();
    fs::write(desk.path("in/face.txt"), "0 0.5 0.5 0.25 0.5\n").unwrap();
    fs::write(desk.path("in/classes.txt"), "face\n").unwrap();
    let page = Page::open(&desk, "in");
    assert_eq!(outline(&page.shapes(0)[0]), Rect::new(48.0, 28.0, 32.0, 56.0).into());
    assert_eq!(page.get("images/1/labels")["finished"], false);
    page.draw(0, SMALL);
    assert_eq!(["in", "in.labels.json"].map(|name| saved(&desk, name).images[0].labels.len()), [1, 2]);
}

#[test]
fn the_images_of_a_zip_outlast_the_session() {
    let desk = Desk::new();
    desk.label("face");
    let mut zip = zip::ZipWriter::new(fs::File::create(desk.path("export.zip")).unwrap());
    for name in ["truth.json", "in/face.jpg", "in/wall.png"] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&fs::read(desk.path(name)).unwrap()).unwrap();
    }
    zip.finish().unwrap();
    fs::remove_dir_all(desk.path("in")).unwrap();
    Page::open(&desk, "export.zip").draw(0, SMALL);
    let dataset = saved(&desk, "export.labels.json");
    assert!(dataset.images.len() == 2 && dataset.images.iter().all(|image| image.path.starts_with(desk.path(""))));
}

#[test]
fn a_video_gives_one_frame_of_each_of_its_scenes() {
    let desk = Desk::new();
    let scenes = "color=s=64x48:r=10:d=6,format=gray,geq=lum='30+90*floor(T/2)'";
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-v", "error", "-f", "lavfi", "-i", scenes, "-c:v", "ffv1"]).arg(desk.path("clip.mkv"));
    assert!(ffmpeg.status().unwrap().success());
    let page = Page::open(&desk, "clip.mkv");
    let names: Vec<String> = serde_json::from_value(page.get("overview")["names"].clone()).unwrap();
    let scene = |name: &String| name["clip_".len()..][..6].parse::<usize>().unwrap() / 20;
    assert_eq!(Vec::from_iter(names.iter().map(scene)), [0, 1, 2]);
    page.draw(1, SMALL);
    assert!(saved(&desk, "clip.labels.json").images[0].path.ends_with(&names[1]));
}

#[test]
fn the_page_gets_the_pixels_that_training_reads() {
    let desk = Desk::new();
    // EXIF with one tag, which turns the picture by a quarter.
    let mut encoder = JpegEncoder::new(fs::File::create(desk.path("in/a.jpg")).unwrap());
    encoder.set_exif_metadata(b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0".into()).unwrap();
    portrait().write_with_encoder(encoder).unwrap();
    let dim = ImageBuffer::from_fn(80, 60, |x, y| Luma([(x * 20 + y * 5) as u16]));
    dim.save(desk.path("in/b.tif")).unwrap();

    let page = Page::open(&desk, "in");
    for (index, size) in [(112, 128), (80, 60)].into_iter().enumerate() {
        page.draw(index, SMALL);
        let dataset = saved(&desk, "in/labels.json");
        let learned = dataset.load(&dataset.images[index]).unwrap();
        let shown = page.request(&format!("images/{index}/picture"), None).unwrap();
        let shown = image::load_from_memory(&shown).unwrap().into_rgb8();
        assert_eq!((shown.dimensions(), dataset.images[index].labels[0].rect), (size, SMALL));
        let error: usize = shown.iter().zip(learned.iter()).map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
        assert!(error < 3 * shown.len(), "{error}");
    }
}

#[test]
fn what_cannot_be_labelled_is_refused_in_one_line() {
    let desk = Desk::new();
    fs::create_dir(desk.path("empty")).unwrap();
    fs::write(desk.path("notes.json"), "{}").unwrap();
    desk.fails("label gone --no-open", "gone: No such file");
    desk.fails("label empty --no-open", "empty: holds no images");
    desk.fails("label in --no-open -o notes.json", "notes.json: found no labels");
    desk.fails("label in --no-open -o gone/labels.json", "choose a file with -o");
    desk.fails("label in --no-open -m notes.json", "notes.json");
    assert_eq!(desk.read("notes.json"), "{}");
}
