//! Other shapes become their enclosing boxes.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{ImageFormat, RgbaImage};
use serde_json::{Value, json};

use crate::support::{Folder, boxes, png};
use crate::writers::{CAT, cat, coco, csv, voc, write_all};

fn cvat(shape: &str) -> Folder {
    let folder = Folder::with(&["a.png"]);
    folder.write("annotations.xml", format!("<annotations><image name='a.png'>{shape}</image></annotations>"));
    folder
}

fn label_studio(mut value: Value) -> Folder {
    value["somelabels"] = json!(["cat"]);
    let result = json!([{"original_width": 200, "original_height": 100, "value": value}]);
    let folder = Folder::with(&["a.png"]);
    folder.write("tasks.json", json!([{"data": {"image": "a.png"}, "annotations": [{"result": result}]}]).to_string());
    folder
}

fn labelme(shapes: Value) -> Folder {
    let folder = Folder::with(&["a.png"]);
    folder.write("a.json", json!({"shapes": shapes}).to_string());
    folder
}

#[test]
fn cvat_shapes() {
    for shape in [
        "<box label='cat' xtl='30' ytl='0' xbr='70' ybr='60' rotation='90'/>",
        "<ellipse label='cat' cx='50' cy='30' rx='20' ry='30' rotation='270'/>",
        "<polygon label='cat' points='20.0,30;50,10;80,50'/><tag label='day'/>",
        "<mask label='cat' rle='0, 1, 2398, 1' left='20' top='10' width='60' height='40'/>",
    ] {
        assert_eq!(cvat(shape).clean(""), [CAT], "{shape}");
    }
}

#[test]
fn cvat_tracks_label_their_frames() {
    let folder = Folder::with(&["images/frame_000000.PNG", "images/frame_000001.PNG"]);
    let text = "<annotations><track label='cat'><box frame='0' outside='0' xtl='1' ytl='2' xbr='4' ybr='6'/>
        <box frame='1' outside='1' xtl='1' ytl='2' xbr='4' ybr='6'/></track></annotations>";
    for name in ["", "annotations.xml"] {
        assert_eq!(folder.write("annotations.xml", text).clean(name), ["frame_000000 cat 1 2 3 4", "frame_000001"]);
    }
}

#[test]
fn coco_outlines_stand_in_for_a_missing_box() {
    // The packed runs are what pycocotools makes of a mask with this box.
    let packed = json!({"size": [100, 200], "counts": r"jn1X1l1000RY5mNQhJ000\f;"});
    let plain = json!({"size": [100, 200], "counts": [2010, 1, 5938, 1, 12050]});
    for segmentation in [packed, plain, json!([[20, 10, 30, 10, 30, 20], [70, 40, 80, 40, 80, 50]])] {
        let file = json!({
            "images": [{"id": 1, "file_name": "a.png"}],
            "categories": [{"id": 1, "name": "cat"}],
            "annotations": [{"image_id": 1, "category_id": 1, "bbox": [], "segmentation": segmentation}],
        });
        assert_eq!(Folder::with(&["a.png"]).write("coco.json", file.to_string()).clean(""), [CAT]);
    }
}

#[test]
fn voc_shapes() {
    for shape in [
        "<robndbox><cx>50</cx><cy>30</cy><w>40</w><h>60</h><angle>1.570796</angle></robndbox>",
        "<polygon><x1>20</x1><y1>30</y1><x2>50</x2><y2>10</y2><x3>80</x3><y3>50</y3></polygon>",
        "<polygon><pt><x>20</x><y>10</y></pt><pt><x>80</x><y>50</y></pt></polygon>",
    ] {
        let text = format!("<annotation><object><name>cat</name>{shape}</object></annotation>");
        assert_eq!(Folder::with(&["a.png"]).write("a.xml", text).clean(""), [CAT], "{shape}");
    }
}

#[test]
fn labelme_shapes() {
    let piece = |points| json!({"label": "cat", "shape_type": "polygon", "group_id": 1, "points": points});
    let pieces = json!([piece([[20, 10], [30, 10], [30, 20]]), piece([[70, 40], [80, 40], [80, 50]])]);
    assert_eq!(labelme(pieces).clean(""), [CAT]);
    assert_eq!(
        labelme(json!([{"label": "cat", "shape_type": "mask", "points": [[20, 10], [79, 49]]}])).clean(""),
        [CAT]
    );
    let circle = json!([{"label": "cat", "shape_type": "circle", "points": [[50, 30], [53, 34]]}]);
    assert_eq!(
        labelme(json!([{"label": "cat", "shape_type": "Rectangle.", "points": [[20, 10], [80, 50]]}])).clean(""),
        [CAT]
    );
    assert_eq!(labelme(circle).clean(""), ["a cat 45 25 10 10"]);
}

#[test]
fn label_studio_shapes() {
    for value in [
        json!({"x": 40, "y": 10, "width": 20, "height": 60, "rotation": 90}),
        json!({"x": 25, "y": 30, "radiusX": 10, "radiusY": 30, "rotation": 90}),
        json!({"points": [[10, 30], [25, 10], [40, 50]]}),
    ] {
        assert_eq!(label_studio(value).clean(""), [CAT]);
    }
}

#[test]
fn label_studio_brush() {
    // 80,000 values of 8 bits, with run lengths of 16 bits; the pixels at (20, 10) and (79, 49) are set.
    let mut bits = format!("{:032b}{:05b}{:016b}", 80_000, 7, 0xFFFF);
    for (pixels, value) in [(2020, 0), (1, 255), (7858, 0), (1, 255), (10_120, 0)] {
        bits += &format!("100{:016b}{value:08b}", pixels * 4 - 1);
    }
    let bytes = bits.as_bytes().chunks(8).map(|bits| format!("{:0<8}", str::from_utf8(bits).unwrap()));
    let bytes: Vec<_> = bytes.map(|bits| u8::from_str_radix(&bits, 2).unwrap()).collect();
    assert_eq!(label_studio(json!({"format": "rle", "rle": bytes})).clean(""), [CAT]);
}

#[test]
fn cvats_rotation_turns_a_box_in_its_other_exports_and_only_once() {
    let upright = [("cat".into(), [30, 0, 40, 60])];
    let turned = |more: &str| {
        coco("a.png", &upright)[0]
            .1
            .replace("\"bbox\"", &format!(r#"{more} "attributes": {{"rotation": 90.0}}, "bbox""#))
    };
    let listed = "<attributes><attribute><name>rotation</name><value>270.0</value></attribute></attributes></object>";
    for (name, text) in [
        ("coco.json", turned(r#""segmentation": [],"#)),
        // An ellipse is exported as a mask, whose box is already turned.
        ("coco.json", turned(r#""segmentation": {"size": [100, 200], "counts": [2010, 1, 5938, 1, 12050]},"#)),
        ("a.xml", voc("a.png", &upright)[0].1.replace("</object>", listed)),
    ] {
        let folder = Folder::with(&["a.png"]);
        assert_eq!(folder.write(name, &text).clean(""), [CAT], "{text}");
        folder.open("").export_coco(folder.path("export.json")).unwrap();
        assert_eq!(folder.clean("export.json"), [CAT]);
    }
}

#[test]
fn label_studio_bitmask() {
    let mask = RgbaImage::from_fn(200, 100, |x, y| {
        [0, 0, 0, 255 * u8::from((20..80).contains(&x) && (10..50).contains(&y))].into()
    });
    let mut bytes = Cursor::new(Vec::new());
    mask.write_to(&mut bytes, ImageFormat::Png).unwrap();
    let url = format!("data:image/png;base64,{}", BASE64_STANDARD.encode(bytes.into_inner()));
    assert_eq!(label_studio(json!({"imageDataURL": url})).clean(""), [CAT]);
}

#[test]
fn label_studio_vector() {
    let corners = json!([{"id": "p", "x": 10, "y": 10}, {"id": "q", "x": 40, "y": 50, "prevPointId": "p"}]);
    assert_eq!(label_studio(json!({"vertices": corners, "closed": false})).clean(""), [CAT]);
    // An arch reaches three quarters of the way to its two handles.
    let arch = json!([
        {"id": "p", "x": 10, "y": 50, "isBezier": true, "controlPoint1": {"x": 10, "y": 90}, "controlPoint2": {"x": 10, "y": 10}},
        {"id": "q", "x": 40, "y": 50, "isBezier": true, "controlPoint1": {"x": 40, "y": 10}, "controlPoint2": {"x": 40, "y": 90}, "prevPointId": "p"},
    ]);
    assert_eq!(label_studio(json!({"vertices": arch, "closed": false})).clean(""), ["a cat 20 20 60 30"]);
    assert_eq!(label_studio(json!({"vertices": arch, "closed": true})).clean(""), ["a cat 20 20 60 60"]);
}

#[test]
fn an_image_whose_only_shapes_give_no_box_is_not_background() {
    for (folder, cause) in [
        (cvat("<points label='cat' points='1,2;30,40'/>"), "bare point"),
        (cvat("<skeleton label='cat'><points points='1,2'/><points points='8,9'/></skeleton>"), "bare point"),
        (cvat("<box label='cat' xtl='300' ytl='0' xbr='400' ybr='60'/>"), "outside"),
        (labelme(json!([{"label": "cat", "shape_type": "point", "points": [[1, 2]]}])), "bare point"),
        (label_studio(json!({"x": 1, "y": 2, "width": 0.5})), "bare point"),
        (label_studio(json!({"blob": [1, 2]})), "unknown kind"),
        (label_studio(json!({"imageDataURL": "data:image/png;base64,AAAA"})), "bitmask"),
        (label_studio(json!({"rle": [0, 1]})), "cut short"),
    ] {
        write_all(&folder, "other/", &csv("b.png", &cat()));
        let dataset = folder.write("other/b.png", png(200, 100)).open("");
        assert_eq!((boxes(&dataset), dataset.origin.skipped_images), (vec!["b cat 20 10 60 40".into()], 1));
        assert!(dataset.warnings[0].contains(cause) && dataset.warnings[0].contains("a.png"), "{:?}", dataset.warnings);
    }
}

#[test]
fn an_object_that_has_no_box_takes_its_image_out() {
    let boxed = "<box label='cat' xtl='20' ytl='10' xbr='80' ybr='50'/>";
    let rectangle = json!({"label": "cat", "shape_type": "rectangle", "points": [[20, 10], [80, 50]]});
    let bare = Folder::with(&["a.png"]);
    bare.write("a.xml", voc("a.png", &cat())[0].1.replace("</object>", "</object><object><name>cat</name></object>"));
    for (folder, cause) in [
        (cvat(&format!("{boxed}<spline label='dog'/>")), "unknown kind"),
        (cvat(&format!("{boxed}<points label='Cat' points='150,80'/>")), "bare point"),
        (cvat(&format!("{boxed}<polyline label='cat' points='150,10;150,80'/>")), "line"),
        (
            labelme(json!([rectangle, {"label": "cat", "shape_type": "oval", "points": [[1, 2], [8, 9]]}])),
            "unknown kind",
        ),
        (bare, "no box"),
    ] {
        folder.refuses("", &["a.png", cause, "skipped the image"]);
    }
    for keypoint in ["<points label='cat' points='30,20'/>", "<points label='horizon' points='150,80'/>"] {
        let dataset = cvat(&format!("{boxed}{keypoint}")).open("");
        assert_eq!((boxes(&dataset), dataset.origin.skipped_boxes), (vec![CAT.into()], 1));
    }
}

#[test]
fn a_box_with_no_class_is_ignored_in_every_class() {
    for (label, warnings) in [(Value::Null, 1), (json!("__ignore__"), 0)] {
        let shape = |label: Value, x: u32| json!({"label": label, "points": [[x, 1], [x + 5, 6]]});
        let dataset = labelme(json!([shape(json!("cat"), 1), shape(json!("dog"), 2), shape(label, 3)])).open("");
        assert_eq!(
            boxes(&dataset),
            ["a cat 1 1 5 5", "a cat 3 1 5 5 ignored", "a dog 2 1 5 5", "a dog 3 1 5 5 ignored"]
        );
        assert_eq!(dataset.warnings.len(), warnings);
    }
}
