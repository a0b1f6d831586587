//! The turned boxes of COCO's polygons and masks.

use houghforest::OrientedBox;
use houghforest::dataset::{Label, Marks};
use serde_json::{Value, json};

use crate::support::Folder;

/// The labels of annotations that have these further fields.
fn read(annotations: &[Value]) -> (Folder, Vec<Label>) {
    let complete = |(index, fields): (usize, &Value)| {
        let mut annotation = json!({"image_id": 1, "category_id": 1, "bbox": [10 + index, 10, 60, 60]});
        annotation.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        annotation
    };
    let file = json!({
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": 1, "name": "bolt"}],
        "annotations": Vec::from_iter(annotations.iter().enumerate().map(complete)),
    });
    let folder = Folder::with(&["a.png"]);
    folder.write("labels.json", file.to_string());
    let labels = folder.open("labels.json").images[0].labels.clone();
    (folder, labels)
}

#[test]
fn four_corners_are_a_turned_box_that_an_export_keeps() {
    let own = OrientedBox::new([40.0, 40.0], [50.0, 10.0], 210.0);
    let (folder, labels) = read(&[json!({"segmentation": [own.corners().as_flattened()]})]);
    folder.open("labels.json").export_coco(folder.path("copy.json")).unwrap();
    for label in [labels[0], folder.open("copy.json").images[0].labels[0]] {
        assert_eq!(label.pose.unwrap().marks, Marks::Corners);
        assert!(label.outline().iou(&own) > 0.995 && (label.outline().angle - 210.0).abs() < 0.1, "{label:?}");
    }
}

#[test]
fn polygons_and_masks_give_their_least_rectangle_and_a_rotation_its_heading() {
    // The mask is a diagonal of 40 pixels, in columns of 100.
    let runs = Vec::from_iter([1010].into_iter().chain([1, 100].repeat(40)));
    let (_folder, labels) = read(&[
        json!({"segmentation": [[10, 20, 20, 10, 50, 40, 45, 45, 40, 50, 25, 30]]}),
        json!({"segmentation": {"size": [100, 200], "counts": runs}}),
        json!({"bbox": [20, 30, 40, 10], "attributes": {"rotation": 225}}),
        json!({"segmentation": [[1, 2, 3]]}),
    ]);
    let expected = [
        (OrientedBox::new([30.0; 2], [42.43, 14.14], 45.0), Marks::Outline),
        (OrientedBox::new([30.0; 2], [56.57, 1.414], 45.0), Marks::Outline),
        (OrientedBox::new([40.0, 35.0], [40.0, 10.0], 225.0), Marks::Heading),
    ];
    for (label, (own, marks)) in labels.iter().zip(expected) {
        let pose = label.pose.unwrap();
        assert!(pose.oriented.iou(&own) > 0.99 && (pose.oriented.angle - own.angle).abs() < 0.1, "{label:?}");
        assert_eq!(pose.marks, marks);
    }
    assert_eq!(labels[3].pose, None);
}

#[test]
fn a_truncated_box_is_ignored_only_among_turned_ones() {
    let cut = json!({"truncated": 1, "segmentation": [[0, 0, 30, 0, 30, 10, 0, 10]]});
    let turned = json!({"segmentation": [[10, 20, 20, 10, 50, 40, 40, 50]]});
    assert!(!read(std::slice::from_ref(&cut)).1[0].ignore);
    assert_eq!(Vec::from_iter(read(&[cut, turned]).1.iter().map(|label| label.ignore)), [true, false]);
}
