//! Turned boxes, read from each format, written back, cut out and drawn.

use std::path::Path;

use houghforest::dataset::{Label, Marks};
use houghforest::export::{Crops, Format, Record, Writer};
use houghforest::render::{class_colour, draw_box};
use houghforest::{Dataset, Detection, OrientedBox, Rect, images};
use image::{Rgb, RgbImage};
use serde_json::json;

use crate::support::{Folder, HEIGHT, WIDTH, boxes};

/// Its corners are whole numbers, and it points down and to the left.
fn bolt() -> OrientedBox {
    OrientedBox::new([100.0, 50.0], [50.0, 20.0], 3f32.atan2(-4.0).to_degrees())
}

const CORNERS: [[f64; 2]; 4] = [[126.0, 43.0], [86.0, 73.0], [74.0, 57.0], [114.0, 27.0]];

fn joined(corners: &[[f64; 2]], within: &str, between: &str) -> String {
    Vec::from_iter(corners.iter().map(|[x, y]| format!("{x}{within}{y}"))).join(between)
}

/// The one label that `text` gives `a.png`.
#[track_caller]
fn label(name: &str, text: &str) -> Label {
    let folder = Folder::with(&["a.png"]);
    let dataset = folder.write("classes.txt", "bolt").write(name, text).open("");
    assert_eq!((&dataset.warnings[..], dataset.classes[0].name.as_str()), (&[][..], "bolt"), "{text}");
    let [label] = dataset.images[0].labels[..] else { panic!("{text}: {:?}", dataset.images) };
    label
}

fn cvat(shape: &str) -> Label {
    label("annotations.xml", &format!("<annotations><image name='a.png'>{shape}</image></annotations>"))
}

fn voc(shape: &str) -> Label {
    label("a.xml", &format!("<annotation><object><name>bolt</name>{shape}</object></annotation>"))
}

fn labelme(kind: &str, points: &[[f64; 2]]) -> Label {
    label("a.json", &json!({"shapes": [{"label": "bolt", "shape_type": kind, "points": points}]}).to_string())
}

fn label_studio(mut value: serde_json::Value) -> Label {
    value["somelabels"] = json!(["bolt"]);
    let result = json!([{"original_width": WIDTH, "original_height": HEIGHT, "value": value}]);
    label("tasks.json", &json!([{"data": {"image": "a.png"}, "annotations": [{"result": result}]}]).to_string())
}

#[track_caller]
fn assert_lies_as(read: OrientedBox, truth: OrientedBox) {
    assert!(read.iou(&truth) > 0.995 && (read.angle - truth.angle).abs() < 0.05, "{read:?} is not {truth:?}");
}

#[test]
fn a_stated_angle_is_a_heading() {
    let degrees = bolt().angle;
    let radians = degrees.to_radians();
    let attribute =
        format!("<attributes><attribute><name>rotation</name><value>{degrees}</value></attribute></attributes>");
    for label in [
        cvat(&format!("<box label='bolt' xtl='75' ytl='40' xbr='125' ybr='60' rotation='{degrees}'/>")),
        cvat(&format!("<ellipse label='bolt' cx='100' cy='50' rx='25' ry='10' rotation='{degrees}'/>")),
        voc(&format!("<robndbox><cx>100</cx><cy>50</cy><w>50</w><h>20</h><angle>{radians}</angle></robndbox>")),
        voc(&format!("<bndbox><xmin>75</xmin><ymin>40</ymin><xmax>125</xmax><ymax>60</ymax></bndbox>{attribute}")),
        labelme("rotation", &CORNERS),
        label_studio(json!({"x": 63, "y": 43, "width": 25, "height": 20, "rotation": degrees})),
    ] {
        assert_eq!(label.pose.unwrap().marks, Marks::Heading);
        assert_lies_as(label.outline(), bolt());
    }
}

#[test]
fn four_corners_are_a_turned_box_in_any_order() {
    for order in [[0, 1, 2, 3], [2, 1, 0, 3], [3, 1, 2, 0]] {
        let corners = order.map(|index| CORNERS[index]);
        let fractions = corners.map(|[x, y]| [x / f64::from(WIDTH), y / f64::from(HEIGHT)]);
        for label in [
            label("a.txt", &format!("0 {}", joined(&fractions, " ", " "))),
            label("a.txt", &format!("0 {} 0.9", joined(&fractions, " ", " "))),
            label("a.txt", &format!("{} bolt 0", joined(&corners, " ", " "))),
            label("a.csv", &format!("file,class,x1,y1,x2,y2,x3,y3,x4,y4\na.png,bolt,{}", joined(&corners, ",", ","))),
            cvat(&format!("<polygon label='bolt' points='{}'/>", joined(&corners, ",", ";"))),
            labelme("polygon", &corners),
            label_studio(json!({"points": fractions.map(|point| point.map(|share| 100.0 * share))})),
        ] {
            assert_eq!((label.pose.unwrap().marks, label.rect.size().round()), (Marks::Corners, 49.0));
            assert_lies_as(label.outline().lengthwise(), bolt());
        }
    }
}

#[test]
fn polygons_and_masks_keep_their_least_rectangle_and_upright_boxes_have_none() {
    let [a, b, c, d] = CORNERS;
    let notched = [a, [102.0, 52.0], b, c, d];
    for label in [
        labelme("polygon", &notched),
        cvat(&format!("<polygon label='bolt' points='{}'/>", joined(&notched, ",", ";"))),
    ] {
        assert_eq!(label.oriented(), None);
        assert_lies_as(label.outline(), bolt());
    }
    let diagonal = cvat("<mask label='bolt' rle='0,1,4,1,4,1,4,1' left='20' top='10' width='4' height='4'/>").outline();
    assert_lies_as(diagonal, OrientedBox::new([22.0, 12.0], [32f32.sqrt(), 2f32.sqrt()], 45.0));

    assert_eq!(cvat("<box label='bolt' xtl='75' ytl='40' xbr='125' ybr='60' rotation='0.00'/>").pose, None);
    assert_eq!(label_studio(json!({"x": 63, "y": 43, "width": 25, "height": 20, "rotation": 0})).pose, None);
    assert_eq!(labelme("rectangle", &[[1.0, 1.0], [9.0, 1.0], [9.0, 5.0], [1.0, 5.0]]).pose, None);
}

#[test]
fn dota_is_read_in_its_own_layout() {
    let folder = Folder::with(&["train/images/a.png", "train/images/b.png", "val/images/a.png"]);
    let rows =
        "imagesource:GoogleEarth\r\ngsd:null\r\n20 10 80 10 80 50 20 50 small vehicle 0\r\n1 1 9 1 9 5 1 5 ship 1\r\n";
    folder.write("train/labelTxt/a.txt", rows).write("train/labelTxt/b.txt", "imagesource:GoogleEarth\n");
    folder.write("val/labelTxt-v1.5/a.txt", "2 2 8 2 8 6 2 6 7 0").write("README.txt", "Aerial images");
    assert_eq!(folder.open("").origin.formats, ["DOTA"]);
    assert_eq!(folder.clean("train/labelTxt"), ["a ship 1 1 8 4 ignored", "a small vehicle 20 10 60 40", "b"]);
    assert_eq!(boxes(&folder.read("", houghforest::dataset::Purpose::Eval).unwrap()), ["a 7 2 2 6 4"]);
    folder.write("train/labelTxt/b.txt", "1 1 9 1 9 5 ship 0").refuses("", &["b.txt", "line 1", "four corners"]);
}

#[test]
fn two_sets_of_labels_disagree_if_their_boxes_cross() {
    let folder = Folder::with(&["a.png"]);
    let mirrored = CORNERS.map(|[x, y]| [200.0 - x, y]);
    folder.write("a.txt", format!("{} bolt", joined(&CORNERS, " ", " ")));
    folder.write("a.json", json!({"shapes": [{"label": "bolt", "points": mirrored}]}).to_string());
    folder.refuses("", &["disagree"]);
}

#[test]
fn what_is_written_is_read_back_the_same() {
    // The second crosses the image's edge, and the third stands across its angle.
    let truth = [
        bolt(),
        OrientedBox::new([8.5, 90.25], [41.5, 12.0], 301.7),
        OrientedBox::new([160.0, 40.0], [18.0, 44.0], 12.0),
    ];
    let classes = ["bolt".to_owned()];
    let record = Record::new("a.png", 0, (WIDTH, HEIGHT), &truth.map(|own| Detection::turned(0, 0.5, own)), &classes);
    for (format, name) in [(Format::Csv, "a.csv"), (Format::Coco, "a.json"), (Format::Yolo, ""), (Format::Voc, "")] {
        let folder = Folder::with(&["a.png"]);
        let mut writer = Writer::new(format, &classes, Some(&folder.path(name)), false).unwrap().with_turns(true, true);
        writer.write(&record, &folder.path("a.png"), Path::new("a.png")).unwrap();
        writer.finish().unwrap();
        let labels = folder.open("").images.remove(0).labels;
        assert_eq!(labels.len(), truth.len(), "{format:?}");
        for (label, truth) in labels.iter().zip(truth) {
            assert_lies_as(label.oriented().unwrap(), truth);
        }
    }
}

#[test]
fn a_turned_box_is_cut_out_upright() {
    // Red grows along the bolt and green across it.
    let shade =
        |own: [f32; 2]| Rgb([128.0 + 2.0 * own[0], 128.0 + 4.0 * own[1], 200.0].map(|level| level.round() as u8));
    let image = RgbImage::from_fn(WIDTH, HEIGHT, |x, y| shade(bolt().to_own([x as f32 + 0.5, y as f32 + 0.5])));
    let found = [bolt(), OrientedBox::new([0.0, 50.0], [20.0, 10.0], 180.0)].map(|own| Detection::turned(0, 0.5, own));
    let record = Record::new("a.png", 0, (WIDTH, HEIGHT), &found, &["bolt".into()]);
    let folder = Folder::with(&["a.png"]);
    let mut crops = Crops::create(&folder.path("cut"), false).unwrap();
    crops.cut(&record, &image, &folder.path("a.png"), Path::new("a.png")).unwrap();

    let [whole, half] =
        [1, 2].map(|number| images::load(folder.path(&format!("cut/bolt/a.crop-{number}.png"))).unwrap());
    assert_eq!([whole.dimensions(), half.dimensions()], [(50, 20), (20, 10)]);
    for (x, y, pixel) in whole.enumerate_pixels() {
        let expected = shade([x as f32 - 24.5, y as f32 - 9.5]);
        assert!(pixel.0.iter().zip(expected.0).all(|(a, b)| a.abs_diff(b) <= 1), "{x}, {y}: {pixel:?}");
    }
    assert_eq!([half[(9, 5)][2], half[(10, 5)][2]], [200, 0]);
    let table = folder.text("cut/crops.csv");
    assert!(table.contains(",height,angle,x1,") && table.contains(",74,27,52,46,143.13,126,43,86,73,"), "{table}");
}

#[test]
fn corners_in_memory_are_a_turned_box() {
    let mut dataset = Dataset::default();
    dataset.add_turned_image("tray", RgbImage::new(WIDTH, HEIGHT), &[("bolt", bolt().corners())]).unwrap();
    assert_lies_as(dataset.images[0].labels[0].oriented().unwrap(), bolt());
    let outside = OrientedBox::from(Rect::new(300.0, 0.0, 9.0, 9.0)).corners();
    for (corners, cause) in [([[1.0, 1.0]; 4], "no area"), ([[f32::NAN, 1.0]; 4], "no area"), (outside, "lies outside")]
    {
        let error = dataset.add_turned_image("other", RgbImage::new(WIDTH, HEIGHT), &[("nut", corners)]).unwrap_err();
        assert!(error.to_string().contains(cause) && dataset.classes.len() == 1, "{error}");
    }
}

#[test]
fn a_turned_box_is_drawn_along_its_own_sides_with_a_tick_where_it_points() {
    let mut image = RgbImage::new(100, 100);
    draw_box(&mut image, OrientedBox::new([50.0, 50.0], [60.0, 28.0], 45.0), 1, "");
    assert_eq!([image[(60, 40)], image[(40, 60)], image[(29, 29)], image[(75, 75)]], [class_colour(1); 4]);
    assert_eq!([image[(50, 50)], image[(25, 25)], image[(80, 19)]], [Rgb([0; 3]); 3]);
}
