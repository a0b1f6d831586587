//! Label Studio's tasks, annotations and controls, in both of its exports.

use serde_json::{Value, json};

use crate::support::{Folder, boxes};
use crate::writers::CAT;

/// A rectangle `x` percent from the left, with `more` fields.
fn rectangle(x: f64, more: Value) -> Value {
    let mut value = json!({"x": x, "y": 10, "width": 30, "height": 40, "rotation": 0});
    value.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    value
}

fn cat(x: f64) -> Value {
    rectangle(x, json!({"rectanglelabels": ["cat"]}))
}

/// A record of JSON-MIN.
fn minimal(image: &str, annotation: Value, regions: Value) -> Value {
    json!({"image": image, "label": regions, "annotator": annotation, "annotation_id": annotation})
}

fn export(tasks: Value) -> Folder {
    let folder = Folder::with(&["a.png", "b.png", "c.png"]);
    folder.write("tasks.json", tasks.to_string());
    folder
}

#[test]
fn json_min_tells_an_unlabelled_task_from_an_empty_annotation() {
    let empty = json!({"image": "b.png", "tags": [{"type": "day"}], "annotator": 1, "annotation_id": 2});
    let unlabelled = json!({"image": "c.png", "annotator": null, "annotation_id": null});
    let dataset = export(json!([minimal("a.png", json!(1), json!([cat(10.0)])), empty, unlabelled])).open("");
    assert_eq!(boxes(&dataset), [CAT, "b"]);
    assert!(dataset.warnings[0].contains("c.png") && dataset.warnings[0].contains("not labelled"));
}

#[test]
fn two_annotators_count_once_if_they_agree_and_are_refused_otherwise() {
    let first = minimal("a.png", json!(1), json!([cat(60.1), cat(10.0)]));
    let second = minimal("a.png", json!(2), json!([cat(10.0), cat(60.0)]));
    assert_eq!(export(json!([first, second])).clean(""), ["a cat 120 10 60 40", CAT]);
    for regions in [json!([cat(13.0), cat(60.0)]), json!([cat(10.0)]), json!([])] {
        export(json!([first, minimal("a.png", json!(2), regions)])).refuses("", &["a.png", "disagree"]);
    }
}

#[test]
fn a_rectangle_and_its_separate_labels_are_one_object() {
    let bare = [10.0, 60.0].map(|x| rectangle(x, json!({})));
    let named = [(10.0, "cat"), (60.0, "dog")].map(|(x, class)| rectangle(x, json!({"labels": [class]})));
    let short = json!([{"image": "a.png", "box": bare, "label": named, "annotator": 1, "annotation_id": 1}]);
    let result = json!([
        {"id": "p", "value": bare[0]},
        {"id": "q", "value": bare[1]},
        {"id": "q", "value": {"labels": ["dog"]}},
        {"id": "p", "value": rectangle(10.0, json!({"choices": ["asleep"]}))},
        {"id": "p", "value": named[0]},
        {"from_id": "p", "to_id": "q", "type": "relation"},
    ]);
    for tasks in [short, json!([{"data": {"image": "a.png"}, "annotations": [{"result": result}]}])] {
        assert_eq!(export(tasks).clean(""), [CAT, "a dog 120 10 60 40"]);
    }
}

#[test]
fn a_region_with_no_label_is_an_object_only_in_a_project_without_classes() {
    let bare = rectangle(60.0, json!({}));
    assert_eq!(export(json!([minimal("a.png", json!(1), json!([bare]))])).clean(""), ["a object 120 10 60 40"]);
    let dataset = export(json!([minimal("a.png", json!(1), json!([cat(10.0), bare]))])).open("");
    assert_eq!(boxes(&dataset), ["a cat 120 10 60 40 ignored", CAT]);
}

#[test]
fn a_region_of_an_unknown_kind_takes_its_image_out() {
    let unknown = json!({"spline": [1, 2], "original_width": 200, "original_height": 100});
    export(json!([minimal("a.png", json!(1), json!([cat(10.0), unknown]))])).refuses("", &["a.png", "unknown kind"]);
}

#[test]
fn regions_go_to_the_image_that_they_were_drawn_on() {
    let on = |target: &str| json!({"to_name": target, "original_width": 200, "value": cat(10.0)});
    let task = |result| json!([{"data": {"left": "b.png", "right": "a.png"}, "annotations": [{"result": result}]}]);
    assert_eq!(export(task(json!([on("right")]))).clean(""), [CAT]);
    export(task(json!([on("left"), on("right")]))).refuses("", &["several images"]);
}
