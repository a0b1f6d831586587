//! What is skipped, what is refused, and the limits.

use houghforest::dataset::{MAX_BOXES, MAX_CLASSES};
use image::codecs::png::PngEncoder;
use image::{GrayImage, ImageEncoder};

use crate::support::{Folder, HEIGHT, WIDTH, boxes, png, zip};
use crate::writers::{CAT, WRITERS, cat, coco, csv, voc, write_all};

const TITLES: &str = "filename,class,xmin,ymin,xmax,ymax\n";

#[test]
fn every_format_skips_and_counts_flat_and_outside_boxes() {
    let objects = [[20, 10, 60, 40], [5, 5, 0, 9], [210, 10, 20, 20]].map(|rect| ("cat".into(), rect));
    for writer in WRITERS {
        let folder = Folder::with(&["a.png"]);
        write_all(&folder, "", &writer("a.png", &objects));
        let dataset = folder.open("");
        assert_eq!((boxes(&dataset), dataset.origin.skipped_boxes), (vec![CAT.into()], 2));
        assert!(dataset.warnings[0].contains("no area") && dataset.warnings[1].contains("outside"));
        assert!(dataset.warnings.iter().all(|warning| warning.contains("a.png")));
    }
}

#[test]
fn missing_unreadable_and_damaged_images_are_skipped_by_name() {
    let names = ["missing.png", "text.png", "cut.png"];
    let rows: String = names.iter().map(|name| format!("{name},cat,1,1,9,9\n")).collect();
    let folder = Folder::with(&["a.png"]);
    let whole = png(WIDTH, HEIGHT);
    folder.write("text.png", "<html>").write("cut.png", &whole[..whole.len() - 40]);
    let mut dataset = folder.write("boxes.csv", format!("{TITLES}a.png,cat,20,10,80,50\n{rows}")).open("");
    dataset.skip_damaged();
    assert_eq!(boxes(&dataset), [CAT]);
    assert_eq!((dataset.origin.skipped_images, dataset.origin.skipped_boxes), (3, 3));
    assert!(dataset.warnings.iter().zip(names).all(|(warning, name)| warning.contains(name)));
}

#[test]
fn boxes_follow_an_image_that_was_resized_or_turned_after_labelling() {
    let folder = Folder::with(&[]);
    write_all(&folder, "", &voc("a.png", &cat()));
    assert_eq!(folder.write("a.png", png(WIDTH / 2, HEIGHT / 2)).clean(""), ["a cat 10 5 30 20"]);
    folder.write("a.png", png(HEIGHT, WIDTH)).refuses("", &["a.png", "100x200", "200x100"]);

    // A bright box is drawn where the labels say, and must be found where they end up.
    let stored =
        GrayImage::from_fn(WIDTH, HEIGHT, |x, y| [u8::from((20..80).contains(&x) && (10..50).contains(&y))].into());
    for orientation in 5..=8 {
        let mut bytes = Vec::new();
        let mut encoder = PngEncoder::new(&mut bytes);
        encoder
            .set_exif_metadata([b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0", &[orientation, 0, 0, 0][..]].concat())
            .unwrap();
        stored.write_with_encoder(encoder).unwrap();
        let image = &folder.write("a.png", bytes).open("").images[0];
        let pixels = houghforest::images::load(&image.path).unwrap();
        let [left, top, right, bottom] = image.labels[0].rect.edges();
        assert_eq!((image.width, image.height, image.labels[0].rect.w), (HEIGHT, WIDTH, 40.0));
        assert_eq!([pixels[(left as u32, top as u32)][0], pixels[(right as u32 - 1, bottom as u32 - 1)][0]], [1, 1]);
    }
}

#[test]
fn what_is_ambiguous_or_damaged_is_refused_by_name_and_cause() {
    let coco = &coco("a.png", &cat())[0].1;
    for (name, text, cause) in [
        ("a.txt", "0 50 30 60 40".into(), "not a fraction"),
        ("a.txt", "0 .5 .5 .1 .1\n0 .5 .5 .1".into(), "line 2"),
        ("a.txt", "cat .5 .5 .1 .1".into(), "\"cat\" is not a number"),
        ("a.txt", "1 .5 .5 .1 .1".into(), "class 1 has no name"),
        ("a.csv", format!("{TITLES}a.png,cat,1,1,\"1,234\",9"), "line 2: 1,234"),
        ("a.csv", format!("{TITLES}a.png,cat,1,5,1,5,9,5,9,5"), "line 2: 10 fields"),
        ("a.csv", format!("{TITLES}a.png,cat,1,NaN,9,9"), "\"NaN\" is not a number"),
        ("a.csv", "a.png,cat,1,1,9,9".into(), "filename, class, xmin"),
        ("a.csv", "file,species,xmin,ymin,xmax,ymax\na.png,cat,1,1,9,9".into(), "rename \"species\""),
        ("a.xml", "<annotation name='&\napos;'/>".into(), "unrecognized entity"),
        ("a.xml", "<annotation><object>".into(), "ends inside <object>"),
        ("a.json", coco[..coco.len() - 9].into(), "EOF"),
        ("a.json", coco.replace("\"category_id\": 0", "\"category_id\": 3"), "category_id \"3\""),
    ] {
        Folder::with(&["a.png"]).write("obj.names", "cat").write(name, text).refuses(name, &[name, cause]);
    }
    Folder::with(&["a.png"]).write("a.csv", b"caf\xE9").refuses("", &["a.csv", "UTF-8"]);
    Folder::with(&["a.png"]).refuses("", &["set", "no labels"]);
    Folder::with(&[]).refuses("absent.json", &["absent.json"]);
}

#[test]
fn input_past_a_limit_is_refused() {
    let folder = Folder::with(&["a.png"]);
    let classes: Vec<_> = (0..=MAX_CLASSES).map(|class| (class.to_string(), [1, 1, 9, 9])).collect();
    write_all(&folder, "", &csv("a.png", &classes[1..]));
    assert_eq!(folder.open("").classes.len(), MAX_CLASSES);
    write_all(&folder, "", &csv("a.png", &classes));
    folder.refuses("", &["limit of 1000"]);
    folder.write("many.csv", TITLES.to_owned() + &"a\n".repeat(MAX_BOXES + 1)).refuses("many.csv", &["limit", "boxes"]);
    folder.write("deep.xml", "<a>".repeat(100_000)).refuses("deep.xml", &["nested"]);
    folder.write("deep.json", "[".repeat(100_000)).refuses("deep.json", &["recursion limit"]);
    folder.write("deep.yaml", "names: ".to_owned() + &"[".repeat(100_000)).refuses("deep.yaml", &["deep.yaml"]);
    std::fs::File::create(folder.path("huge.json")).unwrap().set_len(2 << 30).unwrap();
    folder.refuses("huge.json", &["1 GiB"]);

    // The size that the central directory states for the one file becomes 2 GiB.
    let mut bomb = zip(&[("a.json", b"{}")]);
    let record = bomb.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap();
    bomb[record + 27] = 0x80;
    folder.write("bomb.zip", bomb).refuses("bomb.zip", &["bomb.zip", "limit"]);
}

#[test]
fn eighty_thousand_objects_in_a_large_image_are_all_read() {
    let rows: String = (0..80_000)
        .map(|n| (n % 400 * 20, n / 400 * 40))
        .map(|(x, y)| format!("a,cell,{x},{y},{},{}\n", x + 9, y + 9))
        .collect();
    // Only the header is read, so the pixels can be left out.
    let dataset =
        Folder::with(&[]).write("a.pgm", "P5 8192 8192 255\n").write("a.csv", TITLES.to_owned() + &rows).open("");
    assert_eq!((dataset.images[0].labels.len(), dataset.warnings.len()), (80_000, 0));
}
