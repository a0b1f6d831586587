//! Nothing is lost.

use std::fs;

use super::client::{outline, rejected};
use super::*;
use crate::desk::FACE;

const LABELS: &str = "in/labels.json";

#[test]
fn train_reads_what_was_done_and_so_does_a_session_after_a_kill() {
    let desk = Desk::new();
    desk.put("in/zebra.png", &crate::desk::blank());
    let photo = fs::read(desk.path("in/face.jpg")).unwrap();
    let turned = OrientedBox::new([90.0, 60.0], [40.0, 10.0], 30.0);
    let alarm = OrientedBox::new([100.0, 20.0], [30.0, 12.0], 120.0);
    let mut region = shape("region", 0, SMALL.into());
    region["kind"] = "ignore".into();
    let page = Page::open(&desk, "in");
    page.draw(0, FACE);
    page.draw(0, turned);
    page.edit(json!([{"op": "put", "image": 0, "shapes": [region, rejected(&shape("alarm", 0, alarm))]}]));
    page.finish(1);
    let before = page.shapes(0);
    drop(page);

    let dataset = saved(&desk, LABELS);
    let [face, wall] = &dataset.images[..] else { panic!("the untouched image is no part of the labels") };
    assert_eq!((face.unfinished, face.corrections, wall.unfinished, wall.labels.len()), (true, Some(3), false, 0));
    assert_eq!((face.labels[0].rect, face.labels[2].rect, face.labels[2].ignore), (FACE, SMALL, true));
    assert!(face.labels[1].drawn().iou(&turned) > 0.99 && face.false_alarms[0].iou(&alarm) > 0.99);

    let page = Page::open(&desk, "in");
    let after = page.shapes(0);
    assert_eq!(after.len(), 4);
    for (before, after) in before.iter().zip(&after) {
        assert!(before["kind"] == after["kind"] && outline(before).iou(&outline(after)) > 0.99);
    }
    let images = &page.get("status")["images"];
    assert_eq!([&images[0]["corrections"], &images[1]["finished"]], [&json!(3), &json!(true)]);
    assert_eq!(fs::read(desk.path("in/face.jpg")).unwrap(), photo);
}

#[test]
fn classes_keep_their_ids_with_no_boxes_and_a_merge_can_be_undone() {
    let desk = Desk::new();
    let classes = || {
        let file: Value = serde_json::from_str(&desk.read(LABELS)).unwrap();
        Vec::from_iter(
            file["categories"].as_array().unwrap().iter().map(|one| format!("{} {}", one["id"], one["name"])),
        )
    };
    let page = Page::open(&desk, "in");
    page.edit(json!([{"op": "add_class", "name": "nut"}, {"op": "add_class", "name": "bolt"}]));
    page.edit(json!([{"op": "remove_class", "class": 0}]));
    drop(page);

    let page = Page::open(&desk, "in");
    page.draw(0, FACE);
    page.edit(json!([{"op": "rename_class", "class": 1, "name": " screw "}]));
    assert_eq!(classes(), [r#"2 "nut""#, r#"3 "screw""#]);
    let unmerged = desk.read(LABELS);
    let undo = page.edit(json!([{"op": "remove_class", "class": 0, "into": 1}]));
    assert_eq!((classes(), &page.shapes(0)[0]["class"]), (vec![r#"3 "screw""#.into()], &json!(1)));
    page.edit(undo);
    assert_eq!(desk.read(LABELS), unmerged);
}

#[test]
fn a_bad_edit_is_refused_whole() {
    let desk = Desk::new();
    let page = Page::open(&desk, "in");
    page.draw(0, FACE);
    let before = page.shapes(0);
    let put = |image: usize, class, rect: Rect| json!({"op": "put", "image": image, "shapes": [shape("a", class, rect.into())]});
    for (bad, words) in [
        (put(0, 0, Rect::new(500.0, 0.0, 10.0, 10.0)), "outside the image"),
        (put(0, 0, Rect::new(5.0, 5.0, 0.0, 10.0)), "needs a width"),
        (put(0, 7, FACE), "class"),
        (put(2, 0, FACE), "no image 2"),
        (json!({"op": "add_class", "name": "Object"}), "already"),
        (json!({"op": "add_class", "name": " "}), "needs a name"),
        (json!({"op": "remove_class", "class": 0}), "has boxes"),
    ] {
        page.refuses(json!([put(0, 0, SMALL), bad]), words);
        assert_eq!(page.shapes(0), before);
    }
}

fn limit_files(page: &Page, bytes: u64) {
    let limit = libc::rlimit { rlim_cur: bytes, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` outlives the call, and the old limit is not asked for.
    assert_eq!(unsafe { libc::prlimit(page.child.id() as i32, libc::RLIMIT_FSIZE, &limit, std::ptr::null_mut()) }, 0);
}

#[test]
fn a_full_disk_is_reported_keeps_the_old_file_and_loses_nothing_once_there_is_room() {
    let desk = Desk::new();
    let page = Page::open(&desk, "in");
    page.draw(0, FACE);
    let before = desk.read(LABELS);
    limit_files(&page, 100);
    page.draw(0, SMALL);
    assert!(page.get("status")["save_error"].as_str().unwrap().starts_with(LABELS));
    assert_eq!(desk.read(LABELS), before);
    assert_eq!(page.get("labels.json")["annotations"].as_array().unwrap().len(), 2);

    limit_files(&page, libc::RLIM_INFINITY);
    page.wait_until(|status| status["save_error"].is_null());
    assert_eq!(saved(&desk, LABELS).images[0].labels.len(), 2);
}

#[test]
fn no_other_writer_is_overwritten() {
    let desk = Desk::new();
    let page = Page::open(&desk, "in");
    page.draw(0, FACE);
    desk.fails("label in --no-open", "another `houghforest label` has it open");
    fs::write(desk.path(LABELS), "notes").unwrap();
    page.draw(0, SMALL);
    assert!(page.get("status")["save_error"].as_str().unwrap().contains("another program has changed it"));
    assert_eq!(desk.read(LABELS), "notes");
}

#[test]
fn the_labels_of_a_missing_image_are_kept() {
    let desk = Desk::new();
    Page::open(&desk, "in").draw(0, FACE);
    fs::rename(desk.path("in/face.jpg"), desk.path("away")).unwrap();
    let page = Page::open(&desk, "in");
    assert!(page.get("overview")["warnings"][0].as_str().unwrap().contains("its labels are kept"));
    page.draw(1, SMALL);
    fs::rename(desk.path("away"), desk.path("in/face.jpg")).unwrap();
    let boxes = Vec::from_iter(saved(&desk, LABELS).images.iter().map(|image| image.labels[0].rect));
    assert_eq!(boxes, [FACE, SMALL]);
}

#[test]
fn ctrl_c_ends_it_without_an_error() {
    let desk = Desk::new();
    let mut page = Page::open(&desk, "in");
    // SAFETY: the process is this test's own child.
    unsafe { libc::kill(page.child.id() as i32, libc::SIGINT) };
    assert!(page.child.wait().unwrap().success());
}
