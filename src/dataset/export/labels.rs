//! The formats with a label file an image: YOLO and Pascal VOC.

use std::io;

use quick_xml::Writer;
use quick_xml::events::BytesText;

use super::Record;
use crate::printable::printable;

/// A row for each box: the number of its class, then its centre and size as shares of the image's.
pub(super) fn yolo(record: &Record, classes: &[String], numbers: &[usize]) -> Vec<u8> {
    let (width, height) = (record.width as f32, record.height as f32);
    let row = |found: &super::RecordedBox| {
        let class = numbers[classes.iter().position(|name| *name == found.class)?];
        let [left, top, right, bottom] = record.edges_inside(found);
        let (x, y) = (left.midpoint(right) / width, top.midpoint(bottom) / height);
        Some(format!("{class} {x:.6} {y:.6} {:.6} {:.6}\n", (right - left) / width, (bottom - top) / height))
    };
    record.detections.iter().filter_map(row).collect::<String>().into()
}

/// An annotation with whole-pixel corners, which most readers insist on.
pub(super) fn voc(record: &Record, file_name: &str) -> Vec<u8> {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    let annotation = xml.create_element("annotation").write_inner_content(|xml| {
        leaves(xml, [("filename", file_name)])?;
        let size = [("width", record.width), ("height", record.height), ("depth", 3)];
        xml.create_element("size").write_inner_content(|xml| leaves(xml, size))?;
        for found in &record.detections {
            xml.create_element("object").write_inner_content(|xml| {
                let score = found.score.to_string();
                leaves(xml, [("name", &*found.class), ("pose", "Unspecified"), ("truncated", "0")])?;
                leaves(xml, [("difficult", "0"), ("confidence", &score)])?;
                let corners =
                    ["xmin", "ymin", "xmax", "ymax"].into_iter().zip(record.edges_inside(found).map(f32::round));
                xml.create_element("bndbox").write_inner_content(|xml| leaves(xml, corners)).map(drop)
            })?;
        }
        Ok(())
    });
    annotation.expect("writing to memory succeeds");
    [xml.into_inner(), b"\n".into()].concat()
}

/// Elements that hold only text. XML has no way to write most control characters, so they are spelled out.
fn leaves<'a>(xml: &mut Writer<Vec<u8>>, leaves: impl IntoIterator<Item = (&'a str, impl ToString)>) -> io::Result<()> {
    leaves.into_iter().try_for_each(|(tag, text)| {
        xml.create_element(tag).write_text_content(BytesText::new(&printable(&text.to_string()))).map(drop)
    })
}
