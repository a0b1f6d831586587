//! What the labelling page adds to COCO: unfinished images and false alarms.

use houghforest::Rect;
use houghforest::dataset::Purpose;

use crate::support::{Folder, boxes};

/// `a` is labelled at half its size.
const LABELS: &str = r#"{
    "categories": [{"id": 1, "name": "nut"}],
    "images": [
        {"id": 1, "file_name": "a.png", "width": 100, "height": 50, "finished": false, "corrections": 2,
         "false_alarms": [{"bbox": [10, 5, 20, 10]}]},
        {"id": 2, "file_name": "b.png", "finished": true},
        {"id": 3, "file_name": "c.png"}
    ],
    "annotations": [{"id": 1, "image_id": 3, "category_id": 1, "bbox": [1, 2, 30, 40]}]
}"#;

fn folder() -> Folder {
    let folder = Folder::with(&["a.png", "b.png", "c.png"]);
    folder.write("labels.json", LABELS);
    folder
}

#[test]
fn they_are_read_and_an_export_keeps_them() {
    let folder = folder();
    let dataset = folder.open("labels.json");
    assert_eq!(Vec::from_iter(dataset.images.iter().map(|image| image.unfinished)), [true, false, false]);
    assert_eq!(dataset.images[0].false_alarms, [Rect::new(20.0, 10.0, 40.0, 20.0).into()]);
    assert_eq!(dataset.images[0].corrections, Some(2));
    dataset.export_coco(folder.path("export.json")).unwrap();
    assert_eq!(folder.open("export.json").images, dataset.images);
    assert_eq!(folder.text("export.json").matches(r#""finished":true"#).count(), 1);
}

#[test]
fn an_unfinished_image_is_not_scored() {
    let dataset = folder().read("labels.json", Purpose::Eval).unwrap();
    assert_eq!(boxes(&dataset), ["b", "c nut 1 2 30 40"]);
    assert!(dataset.warnings[0].contains("left out 1 unfinished"));
}

#[test]
fn a_false_alarm_with_no_box_is_refused() {
    folder().write("labels.json", LABELS.replace("20, 10]", "20]")).refuses("labels.json", &["\"1\"", "false alarm"]);
}
