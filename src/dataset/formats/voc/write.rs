//! Writes the detections of one image as a VOC file.

use std::io;

use quick_xml::Writer;
use quick_xml::events::BytesText;

use crate::dataset::export::Record;
use crate::printable::printable;

/// An annotation with whole-pixel corners, which most readers insist on.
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
    for (tag, text) in leaves {
        xml.create_element(tag).write_text_content(BytesText::new(&printable(&text.to_string())))?;
    }
    Ok(())
}
