//! Each format, as people really save it.

use serde_json::json;

use crate::support::{Folder, png};
use crate::writers::{CAT, ROW, WRITERS, cat, write_all};

#[test]
fn every_format_survives_encodings_and_line_endings() {
    let saves: [fn(&str) -> Vec<u8>; 6] = [
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| text.replace('\n', "\r\n\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.replace(' ', "\t").into(),
    ];
    for (writer, save) in WRITERS.iter().flat_map(|writer| saves.map(|save| (writer, save))) {
        let folder = Folder::with(&["é猫.png"]);
        for (name, text) in writer("é猫.png", &[("Kätzchen".into(), [20, 10, 60, 40])]) {
            folder.write(&name, save(&text));
        }
        assert_eq!(folder.clean(""), ["é猫 Kätzchen 20 10 60 40"]);
    }
}

#[test]
fn every_format_finds_its_image_by_a_stale_name() {
    for name in [r"images\a.JPG", r"C:\Users\me\set\a.JPG", "/home/other/set/images/a.JPG", "a", "a.jpg", "a.png"] {
        for writer in WRITERS {
            let folder = Folder::with(&["images/a.JPG", "__MACOSX/images/a.JPG", "images/._a.JPG"]);
            folder.write("images/Thumbs.db", [0xD0]).write("__MACOSX/._a.xml", [0, 5]).write("._a.json", [0]);
            write_all(&folder, "", &writer(name, &cat()));
            assert_eq!(folder.clean(""), [CAT], "{name}");
        }
    }
}

#[test]
fn voc_takes_floats_any_order_swapped_corners_parts_and_several_boxes() {
    let folder = Folder::with(&["a.png", "old.png"]);
    let text = "<annotation><object>
        <part><name>paw</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>5</xmax><ymax>5</ymax></bndbox></part>
        <bndbox><ymax>10</ymax><xmax>20.0</xmax><xmin>80,5</xmin><ymin> 50 </ymin></bndbox><name>cat & dog</name>
      </object><size><width>0</width><height>0</height></size><filename>old.png</filename>
      <object><name><![CDATA[<b>]]></name><Difficult>1</Difficult>
        <bndbox><xmin>1</xmin><ymin>2</ymin><xmax>3</xmax><ymax>4</ymax></bndbox>
        <bndbox><xmin>5</xmin><ymin>6</ymin><xmax>7</xmax><ymax>8</ymax></bndbox>
      </object></annotation>";
    folder.write("a.xml", text);
    assert_eq!(folder.clean("a.xml"), ["a <b> 1 2 2 2 ignored", "a <b> 5 6 2 2 ignored", "a cat & dog 20 10 60.5 40"]);
}

#[test]
fn coco_keeps_string_sparse_and_huge_ids_and_marks_crowds() {
    let folder = Folder::with(&["a.png", "b.png", "c.png"]);
    let file = json!({
        "images": [
            {"id": "first", "file_name": "a.png", "width": -1, "height": -1},
            {"id": u64::MAX, "file_name": "b.png"},
            {"id": u64::MAX - 1, "file_name": "c.png"},
        ],
        "categories": [{"id": 0, "name": "cat"}, {"id": 90, "name": "cat"}],
        "annotations": [
            {"image_id": "first", "category_id": "90", "bbox": ["20", 10, "60,0", 40]},
            {"image_id": u64::MAX, "category_id": 90.0, "bbox": [-5, 90, 20, 20], "iscrowd": 1},
        ],
    });
    folder.write("labels.json", file.to_string());
    assert_eq!(folder.clean(""), [CAT, "b cat -5 90 20 20 ignored", "c"]);
    let dataset = folder.open("");
    assert_eq!([&dataset.images[0].id, &dataset.images[1].id], [&json!("first"), &json!(u64::MAX)]);
    assert_eq!(dataset.classes.iter().map(|class| &class.id).collect::<Vec<_>>(), [&json!(90)]);
}

#[test]
fn yolo_takes_polygons_commas_and_empty_or_missing_files() {
    for row in ["1 0.1 0.1 0.4 0.1 0.3 0.5", "1;0,25;0,3;0,3;0,4", "1,0.25,0.3,0.3,0.4", "1.0 .25 .3 .3 .4 0.97"] {
        for names in ["names: [no, cat]", "names:\n  1: cat\n  0: no\n"] {
            let folder = Folder::with(&["images/a.png", "images/empty.png", "images/missing.png"]);
            folder.write("labels/a.txt", row).write("labels/empty.txt", "").write("data.yaml", names);
            assert_eq!(folder.write("README.txt", "Cats.").clean(""), [CAT, "empty", "missing"], "{row}");
            assert_eq!(folder.open("").classes[0].name, "no");
        }
    }
}

#[test]
fn yolo_reads_keypoint_rows_only_when_told_of_them() {
    let folder = Folder::with(&["a.png"]);
    folder.write("a.txt", "0 0.25 0.3 0.3 0.4 0.2 0.2 2").refuses("", &["a.txt", "line 1", "kpt_shape"]);
    assert_eq!(folder.write("data.yaml", "names: [cat]\nkpt_shape: [1, 3]").clean(""), [CAT]);
}

#[test]
fn yolo_classes_without_names_go_by_number() {
    let folder = Folder::with(&["a.png"]);
    assert_eq!(folder.write("a.txt", "7 0.25 0.3 0.3 0.4").clean(""), ["a 7 20 10 60 40"]);
}

#[test]
fn csv_takes_semicolons_titles_and_columns_in_any_order() {
    for text in [
        "My cats;;\n\nClass;File name;X min (px);Y min;X max;Y max\ncat;a.png;20,0;10;80;50\n;;;;;\n;b.png;;;;\n",
        "filename,width,height,class,xmin,ymin,xmax,ymax\na.png,200,100,cat,80,50,20,10\nb.png\n",
        "label_name\tbbox_x\tbbox_y\tbbox_width\tbbox_height\timage_name\ncat\t20\t10\t60\t40\ta.png\n\t\t\t\t\tb.png",
    ] {
        assert_eq!(Folder::with(&["a.png", "b.png"]).write("boxes.csv", text).clean(""), [CAT, "b"], "{text}");
    }
}

#[test]
fn csv_rows_that_spell_one_image_differently_add_up() {
    let text = "filename,class,xmin,ymin,xmax,ymax\na.png,cat,20,10,80,50\n./a.png,'=dog,1,2,3,4\n";
    assert_eq!(Folder::with(&["a.png"]).write("boxes.csv", text).clean(""), ["a =dog 1 2 2 2", CAT]);
}

#[test]
fn open_images_takes_decimal_commas_groups_and_class_codes() {
    let folder = Folder::with(&["a.jpg"]);
    folder.write("boxes.csv", "ImageID,LabelName,XMin,XMax,YMin,YMax,IsGroupOf\na,/m/01,\"0,1\",1,0,\"0,5\",1\n");
    assert_eq!(folder.write("class-descriptions.csv", "/m/01,Cat\n").clean(""), ["a Cat 20 0 180 50 ignored"]);
}

#[test]
fn dlib_boxes_need_no_label_and_may_be_ignored() {
    let text = "<?xml version='1.0' encoding='ISO-8859-1'?><dataset><images><image file='a.png'>
        <box top='1' left='2' width='3' height='4' ignore='1'><part name='eye' x='1' y='1'/></box>
        </image></images></dataset>";
    assert_eq!(Folder::with(&["a.png"]).write("faces.xml", text).clean(""), ["a object 2 1 3 4 ignored"]);
}

#[test]
fn labelme_uses_its_embedded_image_if_the_file_is_gone() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let shapes = json!([{"label": "cat", "points": [[1, 2], [9, 8]]}]);
    let file = json!({"imagePath": "a.png", "imageData": BASE64_STANDARD.encode(png(30, 20)), "shapes": shapes});
    let dataset = Folder::with(&[]).write("a.json", file.to_string()).open("");
    assert_eq!(houghforest::images::load(&dataset.images[0].path).unwrap().dimensions(), (30, 20));
    assert_eq!(dataset.images[0].labels.len(), 1);
}

#[test]
fn label_studio_finds_uploads_and_reads_only_finished_annotations() {
    let region = json!({"x": 10, "y": 10, "width": 30, "height": 40});
    let named = json!({"x": 10, "y": 10, "width": 30, "height": 40, "labels": ["cat"]});
    let result = json!([{"id": "r", "value": region}, {"id": "r", "value": named}, {"value": {"choices": ["day"]}}]);
    let tasks = json!([
        {"data": {"image": "/data/upload/3/0a1b2c3d-a.png"},
         "annotations": [{"result": [], "was_cancelled": true}, {"result": result}]},
        {"data": {"photo": "/data/local-files/?d=set/b%20%C3%A9.png"}, "annotations": [{"result": []}]},
        {"data": {"image": "c.png"}, "annotations": [], "predictions": [{"result": result}]},
    ]);
    let folder = Folder::with(&["a.png", "b é.png", "c.png"]);
    let dataset = folder.write("tasks.json", tasks.to_string()).open("");
    assert_eq!(crate::support::boxes(&dataset), [CAT, "b é"]);
    assert!(dataset.warnings[0].contains("c.png"));

    let minimal = json!([{"image": "a.png", "label": [named], "annotator": 1, "annotation_id": 1}]);
    assert_eq!(folder.write("tasks.json", minimal.to_string()).clean(""), [CAT]);
    let rivals = json!([{"data": {"image": "a.png"}, "annotations": [{"result": []}, {"result": result}]}]);
    folder.write("tasks.json", rivals.to_string()).refuses("", &["tasks.json", "a.png", "disagree"]);
}

#[test]
fn spellings_of_one_class_are_merged_but_letters_keep_their_case() {
    let folder = Folder::with(&["a.png"]);
    let names = ["Red cat", "red\u{a0}cat", " red  cat.", "ｒｅｄ cat", "b", "B"];
    let objects: Vec<_> = names.into_iter().zip(1..).map(|(class, x)| (class.into(), [x, 1, 9, 9])).collect();
    write_all(&folder, "", &crate::writers::csv("a.png", &objects));
    let counts: Vec<_> = folder.open("").summarise().into_iter().map(|class| (class.name, class.boxes)).collect();
    assert_eq!(counts, [("B".into(), 1), ("b".into(), 1), ("red cat".into(), 4)]);
}

#[test]
fn names_match_in_either_unicode_form() {
    let joined = "\u{e9}";
    let apart = "e\u{301}";
    for write in WRITERS {
        for (stored, written) in [(joined, apart), (apart, joined)] {
            let folder = Folder::with(&[&format!("caf{stored}.png")]);
            let objects = [joined, apart].map(|class| (class.into(), [20, 10, 60, 40 + class.len() as u32]));
            write_all(&folder, "", &write(&format!("caf{written}.png"), &objects));
            assert_eq!(folder.clean(""), [42, 43].map(|height| format!("caf{stored} {joined} 20 10 60 {height}")));
        }
    }
}

#[test]
fn attributes_stay_with_their_boxes_and_survive_an_export() {
    let corners = "<bndbox><xmin>20</xmin><ymin>10</ymin><xmax>80</xmax><ymax>50</ymax></bndbox>";
    let object = |pose| format!("<object><name>cat</name><pose>{pose}</pose>{corners}</object>");
    let voc = format!("<annotation>{}{}</annotation>", object("Left"), object("Unspecified"));
    let cvat = r#"<annotations><image name="a.png"><box label="cat" xtl="20" ytl="10" xbr="80" ybr="50">
        <attribute name="pose">Left</attribute><attribute name="note"></attribute></box></image></annotations>"#;
    for text in [&voc[..], cvat] {
        let folder = Folder::with(&["a.png"]);
        let dataset = folder.write("a.xml", text).open("a.xml");
        dataset.export_coco(folder.path("coco.json")).unwrap();
        for image in [&dataset.images[0], &folder.open("coco.json").images[0]] {
            let own = &image.attributes[0];
            assert_eq!((own.rect, &own.name[..], &own.value[..]), (image.labels[0].rect, "pose", "Left"));
            assert!(image.attributes.iter().all(|other| other == own));
        }
    }
}

#[test]
fn a_yaml_may_only_count_its_classes_or_quote_its_keys() {
    for (yaml, classes) in [
        ("train: images\nnc: 2", ["0", "1"]),
        ("train: images\nnc: '2'\nnames:", ["0", "1"]),
        ("names:\n  '0': cat\n  \"1\": dog", ["cat", "dog"]),
        ("'train': images\n'names': {'1': dog, '0': cat}", ["cat", "dog"]),
        (r#"{"train": "images", "nc": 2, "names": {"0": "cat", "1": "dog"}}"#, ["cat", "dog"]),
        ("names:\u{a0}[cat,\u{a0}dog]", ["cat", "dog"]),
    ] {
        let folder = Folder::with(&["images/a.png"]);
        folder.write("labels/a.txt", ROW).write("data.yaml", yaml).write("network.yaml", "nc: 80\nbackbone: []");
        for name in ["", "data.yaml"] {
            assert_eq!(folder.clean(name), [format!("a {} 20 10 60 40", classes[0])], "{yaml}");
            assert!(folder.open(name).classes.iter().map(|class| &class.name).eq(classes), "{yaml}");
        }
    }
}

#[test]
fn a_list_of_names_serves_a_yaml_that_counts_classes_and_keypoints() {
    let folder = Folder::with(&["images/a.png"]);
    folder.write("labels/a.txt", format!("{ROW} 0.9 0.9")).write("labels/classes.txt", "cat");
    folder.write("data.yaml", "train: images\nnc: 1\nkpt_shape: [1, 2]");
    for name in ["", "data.yaml"] {
        assert_eq!(folder.clean(name), [CAT]);
    }
    folder.write("data.yaml", "nc: many").refuses("", &["data.yaml", "`nc` must be"]);
}

#[test]
fn csv_takes_thousands_marks_that_can_be_nothing_else() {
    for rows in [
        "px;;;;;\n;a.pgm;20,5;10;1.280;1.050,25",
        ";a.pgm;20.5;10;1,280;1,050.25",
        ";a.pgm;20,5;10;1\u{a0}280;1 050,25",
        ";a.pgm;20.5;10;1'280;1’050.25",
        ";a.pgm;２０．５;10;1280;1050.25",
    ] {
        let folder = Folder::with(&[]);
        folder.write("a.pgm", "P5 2000 2000 255\n").write("a.csv", format!(";file;xmin;ymin;xmax;ymax\n{rows}"));
        let rect = folder.open("").images[0].labels[0].rect;
        assert_eq!(rect.edges(), [20.5, 10.0, 1280.0, 1050.25], "{rows}");
    }
}

#[test]
fn every_format_counts_a_repeated_box_once() {
    let objects =
        [("cat", 20), ("dog", 20), ("cat", 22), ("cat", 20)].map(|(class, x)| (class.into(), [x, 10, 60, 40]));
    for writer in WRITERS {
        let folder = Folder::with(&["a.png"]);
        write_all(&folder, "", &writer("a.png", &objects));
        assert_eq!(crate::support::boxes(&folder.open("")), [CAT, "a cat 22 10 60 40", "a dog 20 10 60 40"]);
    }
    let folder = Folder::with(&["a.png"]);
    let dataset = folder.write("a.txt", format!("{ROW}\n0 0.2501 0.2999 0.3001 0.4")).open("");
    assert_eq!((dataset.images[0].labels.len(), dataset.origin.skipped_boxes), (1, 1));
    assert!(dataset.warnings[0].contains("repeats"));
}

#[test]
fn every_tools_flag_marks_a_box_as_ignored() {
    let labelme =
        |field: &str, value| json!({"shapes": [{"label": "cat", "points": [[20, 10], [80, 50]], field: value}]});
    let coco =
        crate::writers::coco("a.png", &cat())[0].1.replace("\"bbox\"", r#""attributes": {"difficult": true}, "bbox""#);
    let listed = "<attributes><attribute><name>ignore</name><value>True</value></attribute></attributes></object>";
    for (name, text) in [
        ("a.json", labelme("difficult", json!(true)).to_string()),
        ("a.json", labelme("flags", json!({"difficult": true})).to_string()),
        ("a.json", labelme("attributes", json!({"ignore": "yes"})).to_string()),
        ("coco.json", coco),
        ("a.xml", crate::writers::voc("a.png", &cat())[0].1.replace("</object>", listed)),
    ] {
        assert_eq!(Folder::with(&["a.png"]).write(name, &text).clean(""), [format!("{CAT} ignored")], "{text}");
    }
    assert_eq!(
        Folder::with(&["a.png"]).write("a.json", labelme("difficult", json!(false)).to_string()).clean(""),
        [CAT]
    );
}
