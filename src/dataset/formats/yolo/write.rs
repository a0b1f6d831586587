//! Writes the detections of one image as a YOLO label file.

use crate::dataset::export::Record;

/// A row for each box: the number of its class, then its centre and size as shares of the image's. A turned box has
/// its four corners instead, as in YOLO-OBB. Those are not cut to the image, which would change its angle.
///
/// `numbers` has the number of each of `classes`. A box of any other class is left out.
pub fn write(record: &Record, classes: &[String], numbers: &[usize]) -> Vec<u8> {
    let width = record.width as f32;
    let height = record.height as f32;
    let mut rows = String::new();
    for found in &record.detections {
        let Some(class) = classes.iter().position(|name| *name == found.class) else { continue };
        if let Some(corners) = found.corners {
            let shares = corners.as_chunks().0.iter().map(|[x, y]| format!(" {:.6} {:.6}", x / width, y / height));
            rows += &format!("{}{}\n", numbers[class], String::from_iter(shares));
            continue;
        }
        let [left, top, right, bottom] = record.edges_inside(found);
        let x = left.midpoint(right) / width;
        let y = top.midpoint(bottom) / height;
        let w = (right - left) / width;
        let h = (bottom - top) / height;
        rows += &format!("{} {x:.6} {y:.6} {w:.6} {h:.6}\n", numbers[class]);
    }
    rows.into()
}
