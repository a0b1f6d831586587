//! Writes the detections of one image as a VOC file.

use std::io;

use quick_xml::Writer;
use quick_xml::events::BytesText;

use crate::OrientedBox;
use crate::dataset::export::{Record, hundredths};
use crate::printable::printable;

/// An annotation with whole-pixel corners, which most readers insist on. A turned box also gets roLabelImg's fields.
pub fn write(record: &Record, file_name: &str) -> Vec<u8> {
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
                xml.create_element("bndbox").write_inner_content(|xml| leaves(xml, corners))?;
                found.oriented().map_or(Ok(()), |oriented| turned(xml, oriented))
            })?;
        }
        Ok(())
    });
    annotation.expect("writing to memory succeeds");
    [xml.into_inner(), b"\n".into()].concat()
}

fn turned(xml: &mut Writer<Vec<u8>>, oriented: OrientedBox) -> io::Result<()> {
    let [x, y] = oriented.centre().map(hundredths);
    let [w, h] = oriented.sides().map(hundredths);
    let fields = [("cx", x), ("cy", y), ("w", w), ("h", h), ("angle", oriented.angle.to_radians())];
    leaves(xml, [("type", "robndbox")])?;
    xml.create_element("robndbox").write_inner_content(|xml| leaves(xml, fields)).map(drop)
}

/// Elements that hold only text. XML has no way to write most control characters, so they are spelled out.
fn leaves<'a>(xml: &mut Writer<Vec<u8>>, leaves: impl IntoIterator<Item = (&'a str, impl ToString)>) -> io::Result<()> {
    for (tag, text) in leaves {
        xml.create_element(tag).write_text_content(BytesText::new(&printable(&text.to_string())))?;
    }
    Ok(())
}
