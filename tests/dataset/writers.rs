//! The same boxes, written in each format.

use quick_xml::escape::escape;
use serde_json::{Value, json};

use crate::support::{Folder, HEIGHT, WIDTH};

/// A class and its box as x, y, width and height.
pub type Object = (String, [u32; 4]);
/// Files, as names and contents, that give one image its objects.
pub type Writer = fn(&str, &[Object]) -> Vec<(String, String)>;

pub const WRITERS: [Writer; 9] = [coco, voc, yolo, cvat, labelme, label_studio, dlib, csv, open_images];

/// The box that most tests use, as [`crate::support::boxes`] shows it for the image `a`.
pub const CAT: &str = "a cat 20 10 60 40";

/// That box as a row of YOLO.
pub const ROW: &str = "0 0.25 0.3 0.3 0.4";

pub fn cat() -> [Object; 1] {
    [("cat".into(), [20, 10, 60, 40])]
}

pub fn write_all(folder: &Folder, within: &str, files: &[(String, String)]) {
    for (name, text) in files {
        folder.write(&format!("{within}{name}"), text);
    }
}

fn sidecar(image: &str, extension: &str) -> String {
    let name = image.rsplit(['/', '\\']).next().unwrap();
    format!("{}.{extension}", name.rsplit_once('.').map_or(name, |(stem, _)| stem))
}

fn fractions([x, y, w, h]: [u32; 4]) -> [f64; 4] {
    [(x, WIDTH), (y, HEIGHT), (w, WIDTH), (h, HEIGHT)].map(|(value, side)| f64::from(value) / f64::from(side))
}

fn each(objects: &[Object], line: impl Fn(&str, [u32; 4]) -> String) -> String {
    objects.iter().map(|(class, rect)| line(class, *rect) + "\n").collect()
}

fn pretty(name: &str, value: &Value) -> Vec<(String, String)> {
    vec![(name.into(), format!("{value:#}\n"))]
}

pub fn coco(image: &str, objects: &[Object]) -> Vec<(String, String)> {
    let id = |class: &String| objects.iter().position(|other| other.0 == *class);
    let categories = objects.iter().map(|(class, _)| json!({"id": id(class), "name": class}));
    let boxes = objects.iter().map(|(class, rect)| json!({"image_id": 5, "category_id": id(class), "bbox": rect}));
    let file = json!({
        "images": [{"id": 5, "file_name": image, "width": WIDTH, "height": HEIGHT}],
        "categories": categories.collect::<Value>(),
        "annotations": boxes.collect::<Value>(),
    });
    pretty("coco.json", &file)
}

pub fn voc(image: &str, objects: &[Object]) -> Vec<(String, String)> {
    let objects = each(objects, |class, [x, y, w, h]| {
        let corners = format!("<xmin>{x}</xmin><ymin>{y}</ymin><xmax>{}</xmax><ymax>{}</ymax>", x + w, y + h);
        format!("<object><name>{}</name>\n<bndbox>{corners}</bndbox></object>", escape(class))
    });
    let size = format!("<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>");
    let text = format!("<annotation>\n<filename>{}</filename>\n{size}\n{objects}</annotation>\n", escape(image));
    vec![(sidecar(image, "xml"), text)]
}

pub fn yolo(image: &str, objects: &[Object]) -> Vec<(String, String)> {
    let rows = each(objects, |class, rect| {
        let [x, y, w, h] = fractions(rect);
        let index = objects.iter().position(|other| other.0 == class).unwrap();
        format!("{index} {} {} {w} {h}", x + w / 2.0, y + h / 2.0)
    });
    vec![(sidecar(image, "txt"), rows), ("classes.txt".into(), each(objects, |class, _| class.into()))]
}

pub fn cvat(image: &str, objects: &[Object]) -> Vec<(String, String)> {
    let boxes = each(objects, |class, [x, y, w, h]| {
        format!(r#"<box label="{}" xtl="{x}.00" ytl="{y}.00" xbr="{}" ybr="{}"/>"#, escape(class), x + w, y + h)
    });
    let image = format!(r#"<image name="{}" width="{WIDTH}" height="{HEIGHT}">"#, escape(image));
    vec![("annotations.xml".into(), format!("<annotations>\n{image}\n{boxes}</image></annotations>\n"))]
}

pub fn labelme(image: &str, objects: &[Object]) -> Vec<(String, String)> {
    let points = |[x, y, w, h]: [u32; 4]| [[x, y], [x + w, y + h]];
    let shape = |(class, rect): &Object| json!({"label": class, "shape_type": "rectangle", "points": points(*rect)});
    let shapes: Value = objects.iter().map(shape).collect();
    let file = json!({"imagePath": image, "imageWidth": WIDTH, "imageHeight": HEIGHT, "shapes": shapes});
    pretty(&sidecar(image, "json"), &file)
}

pub fn label_studio(image: &str, objects: &[Object]) -> Vec<(String, String)> {
    let result = objects.iter().map(|(class, rect)| {
        let [x, y, w, h] = fractions(*rect).map(|fraction| fraction * 100.0);
        json!({"value": {"x": x, "y": y, "width": w, "height": h, "rectanglelabels": [class]}})
    });
    pretty("tasks.json", &json!([{"data": {"image": image}, "annotations": [{"result": result.collect::<Value>()}]}]))
}

pub fn dlib(image: &str, objects: &[Object]) -> Vec<(String, String)> {
    let boxes = each(objects, |class, [x, y, w, h]| {
        format!("<box top='{y}' left='{x}' width='{w}' height='{h}'><label>{}</label></box>", escape(class))
    });
    let text = format!("<dataset><images>\n<image file='{}'>\n{boxes}</image></images></dataset>\n", escape(image));
    vec![("dlib.xml".into(), text)]
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

pub fn csv(image: &str, objects: &[Object]) -> Vec<(String, String)> {
    let rows = each(objects, |class, [x, y, w, h]| format!("{image},{},{x},{y},{},{}", quoted(class), x + w, y + h));
    vec![("boxes.csv".into(), format!("filename,class,xmin,ymin,xmax,ymax\n{rows}"))]
}

pub fn open_images(image: &str, objects: &[Object]) -> Vec<(String, String)> {
    let rows = each(objects, |class, rect| {
        let [x, y, w, h] = fractions(rect);
        format!("{image},xclick,{},{x},{},{y},{},-1", quoted(class), x + w, y + h)
    });
    vec![("open.csv".into(), format!("ImageID,Source,LabelName,XMin,XMax,YMin,YMax,IsGroupOf\n{rows}"))]
}
