//! Detections written as labels, beside labels that are already there.

use houghforest::export::{Format, Record, Writer};
use houghforest::{Detection, Rect, Result};
use serde_json::{Value, json};

use crate::support::{Folder, HEIGHT, WIDTH};
use crate::writers::{CAT, ROW};

/// The box of the image `b`, which was labelled before.
const HAND: &str = "b hand 20 10 60 40";

/// Writes one cat as the labels of `image`.
fn write(folder: &Folder, format: Format, output: &str, image: &str, overwrite: bool) -> Result<()> {
    let classes = ["cat".to_owned()];
    let found = Detection { score: 0.9, rect: Rect::new(20.0, 10.0, 60.0, 40.0), ..Detection::default() };
    let mut writer = Writer::new(format, &classes, Some(&folder.path(output)), overwrite)?;
    writer.write(&Record::new(image, 0, (WIDTH, HEIGHT), &[found], &classes), image.as_ref(), image.as_ref())?;
    writer.finish().map(drop)
}

fn labelled(list: &str, names: &str) -> Folder {
    let folder = Folder::with(&["images/a.png", "images/b.png"]);
    folder.write("labels/b.txt", ROW).write(list, names);
    folder
}

#[test]
fn yolo_takes_its_numbers_from_the_list_that_is_there() {
    for (list, names) in [
        ("labels/classes.txt", "hand\r\ncat"),
        ("labels/obj.names", "hand\ncat\n"),
        ("classes.txt", "hand\ncat\n"),
        ("data.yaml", "names: {0: hand, 1: cat}"),
    ] {
        let folder = labelled(list, names);
        write(&folder, Format::Yolo, "labels", "a.png", false).unwrap();
        assert_eq!((folder.clean(""), folder.text(list)), (vec![CAT.into(), HAND.into()], names.into()));
    }
    let folder = labelled("labels/classes.txt", "hand\nCat\n");
    write(&folder, Format::Yolo, "labels", "a.png", true).unwrap();
    assert_eq!(folder.clean(""), ["a Cat 20 10 60 40", HAND]);
}

#[test]
fn yolo_adds_a_class_only_at_the_end_of_the_folders_own_list() {
    let folder = labelled("labels/classes.txt", "hand\r\nfoot");
    let refusal = write(&folder, Format::Yolo, "labels", "a.png", false).unwrap_err().to_string();
    assert!(refusal.contains("classes.txt: has no class \"cat\"") && refusal.contains("--overwrite"), "{refusal}");
    write(&folder, Format::Yolo, "labels", "a.png", true).unwrap();
    assert_eq!(folder.text("labels/classes.txt"), "hand\r\nfoot\r\ncat\r\n");
    assert_eq!(folder.clean(""), [CAT, HAND]);

    for (list, names, cause) in [
        ("data.yaml", "names: [hand]", "has no class"),
        ("labels/data.yaml", "names: [hand]", "has no class"),
        ("labels/classes.txt", "hand\n\ncat", "blank line"),
    ] {
        let folder = labelled(list, names);
        assert!(write(&folder, Format::Yolo, "labels", "a.png", true).unwrap_err().to_string().contains(cause));
        assert_eq!(folder.clean(""), ["a", HAND]);
    }
}

#[test]
fn yolo_leaves_unnamed_classes_their_numbers() {
    let folder = labelled("README.md", "");
    write(&folder, Format::Yolo, "labels", "a.png", false).unwrap();
    assert_eq!(folder.clean(""), [CAT, "b 0 20 10 60 40"]);
}

#[test]
fn yolo_follows_the_list_of_a_subfolder() {
    let folder = Folder::with(&["day/a.png", "day/b.png"]);
    folder.write("day/b.txt", ROW).write("day/classes.txt", "hand\nfoot\ncat\n");
    write(&folder, Format::Yolo, "", "day/a.png", false).unwrap();
    assert_eq!(folder.clean("day"), [CAT, HAND]);
}

#[test]
fn coco_has_every_field_that_cvat_asks_for() {
    let folder = Folder::with(&[]);
    write(&folder, Format::Coco, "found.json", "a.png", false).unwrap();
    let file: Value = serde_json::from_str(&folder.text("found.json")).unwrap();
    let expected = json!({
        "id": 1, "image_id": 1, "category_id": 1, "bbox": [20.0, 10.0, 60.0, 40.0], "area": 2400.0,
        "iscrowd": 0, "score": 0.9, "segmentation": [],
    });
    assert_eq!(file["annotations"], json!([expected]));
}
