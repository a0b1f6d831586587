//! Puts an entry's shapes in the pixels of its upright image.

use std::collections::HashMap;
use std::path::Path;

use image::metadata::Orientation;

use super::outline::Edges;
use super::sheet::{Entry, FRACTIONS, Parsed};
use super::text::quote;
use super::{Attribute, Id, Label, LabelledImage};
use crate::images::{self, Header};
use crate::{Error, Rect, Result};

/// The image at `path` with the boxes of `entry`, and a warning for each shape that gave none.
pub fn image(entry: &Entry, path: &Path, classes: &HashMap<String, usize>) -> Result<(LabelledImage, Vec<String>)> {
    let header = images::header(path)?;
    let (width, height) = header.upright();
    let (scale, orientation) = placement(entry, header).map_err(|cause| Error::file(path, cause))?;
    let (mut labels, mut attributes, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    for shape in &entry.shapes {
        let label = shape.edges.and_then(|edges| {
            let [left, top, right, bottom] = upright(edges, scale, orientation, header.stored);
            let rect = Rect::new(left as f32, top as f32, (right - left) as f32, (bottom - top) as f32);
            if !(rect.area() > 0.0 && rect.area().is_finite()) {
                return Err("a box with no area");
            } else if rect.intersection(&Rect::new(0.0, 0.0, width as f32, height as f32)).area() == 0.0 {
                return Err("a box outside the image");
            }
            let class = *classes.get(&shape.class).ok_or("a box with no class")?;
            Ok(Label { class, rect, ignore: shape.ignore })
        });
        match label {
            Ok(label) => {
                labels.push(label);
                let stated = shape.attributes.iter().filter(|(_, value)| !value.is_empty()).cloned();
                attributes.extend(stated.map(|(name, value)| Attribute { rect: label.rect, name, value }));
            }
            Err(what) => {
                let (source, class) = (entry.source.display(), quote(&shape.class));
                warnings.push(format!("{source}: skipped {what}: {class} in {}", path.display()));
            }
        }
    }
    Ok((LabelledImage { id: Id::Null, path: path.to_owned(), width, height, labels, attributes }, warnings))
}

/// The scale, and then the turn, that take an entry's coordinates to its upright image.
fn placement(entry: &Entry, header: Header) -> Parsed<([f64; 2], Orientation)> {
    let [size, stored] = [header.upright(), header.stored].map(|(width, height)| [width, height].map(f64::from));
    let Some(frame) = entry.frame.filter(|&frame| frame != size && !entry.shapes.is_empty()) else {
        return Ok(([1.0; 2], Orientation::NoTransforms));
    };
    let holds = |[width, height]: [f64; 2]| {
        entry
            .shapes
            .iter()
            .flat_map(|shape| shape.edges)
            .all(|edges| edges[2] <= width + 1.0 && edges[3] <= height + 1.0)
    };
    let scale = [size[0] / frame[0], size[1] / frame[1]];
    if entry.frame == FRACTIONS {
        Ok((scale, Orientation::NoTransforms))
    } else if !holds(frame) && holds(size) {
        // The boxes show that the stated size is wrong.
        Ok(([1.0; 2], Orientation::NoTransforms))
    } else if frame == stored {
        Ok(([1.0; 2], header.orientation))
    } else if (scale[0] / scale[1] - 1.0).abs() < 0.01 {
        Ok((scale, Orientation::NoTransforms))
    } else {
        let ([w, h], [stated_w, stated_h], source) = (size, frame, entry.source.display());
        Err(format!("is {w}x{h}, but {source} labels it as {stated_w}x{stated_h}: correct that size, or set it to 0"))
    }
}

fn upright(edges: Edges, scale: [f64; 2], orientation: Orientation, (width, height): (u32, u32)) -> Edges {
    let [l, t, r, b] = std::array::from_fn(|side| edges[side] * scale[side % 2]);
    let (w, h) = (f64::from(width), f64::from(height));
    match orientation {
        Orientation::Rotate90 => [h - b, l, h - t, r],
        Orientation::Rotate270 => [t, w - r, b, w - l],
        Orientation::Rotate90FlipH => [t, l, b, r],
        Orientation::Rotate270FlipH => [h - b, w - r, h - t, w - l],
        // No other turn changes the size, so nothing shows that the labels ignored it.
        _ => [l, t, r, b],
    }
}
