//! Puts an entry's shapes in the pixels of its upright image.

use std::path::Path;

use image::metadata::Orientation;

use super::annotations::{Entry, FRACTIONS, Parsed, Shape};
use super::classes::Catalogue;
use super::outline::{self, Edges, Flaw};
use super::text::quote;
use super::{Attribute, Id, Label, LabelledImage, Pose};
use crate::images::{self, Header};
use crate::{Error, Rect, Result};

/// How far apart, in pixels, the edges of one box may be when it is written twice, once of them rounded.
const REPEAT_SLACK: f32 = 0.51;
/// The least overlap of a box and its repeat, which keeps neighbours of a pixel or two apart.
const REPEAT_IOU: f32 = 0.8;
/// How far the proportions of a resized image may be from those that its labels state, since sides are rounded.
const PROPORTION_SLACK: f64 = 0.01;

/// A shape in the pixels of its image.
struct Placed<'a> {
    shape: &'a Shape,
    source: &'a Path,
    /// Its box, or the extent of its points.
    rect: Rect,
    pose: Option<Pose>,
    flaw: Option<Flaw>,
}

/// The image at `path` with the boxes of `entries`, and a warning for each shape that gave none.
///
/// It fails if an object that they mark would be left without a box, and so become background.
pub fn image(entries: &[Entry], path: &Path, classes: &Catalogue) -> Result<(LabelledImage, Vec<String>)> {
    with_header(entries, path, images::header(path)?, classes)
}

/// The same for an image whose header is known.
pub fn with_header(
    entries: &[Entry],
    path: &Path,
    header: Header,
    classes: &Catalogue,
) -> Result<(LabelledImage, Vec<String>)> {
    let (width, height) = header.upright();
    let mut image = LabelledImage { id: Id::Null, path: path.to_owned(), width, height, ..LabelledImage::default() };
    let mut placed = Vec::new();
    for entry in entries {
        let place = |listed| shapes(entry, listed, header).map_err(|cause| Error::file(path, cause));
        placed.extend(place(&entry.shapes)?);
        let false_alarms = place(&entry.false_alarms)?.filter(|one| one.flaw.is_none());
        image.false_alarms.extend(false_alarms.map(|one| one.pose.map_or(one.rect.into(), |pose| pose.oriented)));
        image.unfinished |= entry.finished == Some(false);
        image.corrections = image.corrections.or(entry.corrections);
    }
    mark_repeats(&mut placed);

    let boxes: Vec<_> = placed.iter().filter(|one| one.flaw.is_none()).map(|one| one.rect).collect();
    let mut warnings = Vec::new();
    for Placed { shape, source, rect, pose, flaw } in placed {
        let subject = || format!("{} in {}", quote(&shape.class), path.display());
        if let Some(flaw) = flaw {
            let loses_object = match flaw {
                Flaw::Void(_) => false,
                // Points on a box are its object's keypoints.
                Flaw::Sizeless(_) => {
                    classes.may_be_boxed(&shape.class) && !boxes.iter().any(|own| own.contains(rect.centre()))
                }
                Flaw::Unread(_) => true,
            };
            if loses_object || boxes.is_empty() {
                return Err(Error::file(source, format!("{} is {}", subject(), flaw.describe())));
            }
            warnings.push(format!("{}: skipped {}: {}", source.display(), flaw.describe(), subject()));
        } else if let Some(&class) = classes.index.get(&shape.class) {
            image.labels.push(Label { class, rect, ignore: shape.ignore, pose });
            let stated = shape.attributes.iter().filter(|(_, value)| !value.is_empty()).cloned();
            image.attributes.extend(stated.map(|(name, value)| Attribute { rect, name, value }));
        } else if classes.boxed.is_empty() {
            return Err(Error::file(source, format!("no box in {} has a class", path.display())));
        } else {
            image.labels.extend(classes.boxed.iter().map(|&class| Label { class, rect, ignore: true, pose }));
            if !shape.ignore {
                warnings.push(format!("{}: ignored a box with no class in {}", source.display(), path.display()));
            }
        }
    }
    Ok((image, warnings))
}

fn shapes<'a>(entry: &'a Entry, listed: &'a [Shape], header: Header) -> Parsed<impl Iterator<Item = Placed<'a>>> {
    let (scale, orientation) = placement(entry, header)?;
    let (width, height) = header.upright();
    let bounds = Rect::new(0.0, 0.0, width as f32, height as f32);
    Ok(listed.iter().map(move |shape| {
        let edges = match shape.edges {
            Ok(edges) | Err(Flaw::Sizeless(edges)) => edges,
            Err(_) => Edges::default(),
        };
        let [left, top, right, bottom] = upright(edges, scale, orientation, header.stored);
        let rect = Rect::new(left as f32, top as f32, (right - left) as f32, (bottom - top) as f32);
        let flaw = match shape.edges {
            Err(flaw) => Some(flaw),
            Ok(_) if !(rect.area() > 0.0 && rect.area().is_finite()) => Some(outline::FLAT),
            Ok(_) if rect.intersection(&bounds).area() == 0.0 => Some(Flaw::Void("a box outside the image")),
            Ok(_) => None,
        };
        let place = |[x, y]: [f64; 2]| {
            let [x, y, ..] = upright([x, y, x, y], scale, orientation, header.stored);
            [x, y]
        };
        let pose = shape.figure.as_ref().and_then(|figure| figure.pose(place));
        Placed { shape, source: &entry.source, rect, pose, flaw }
    }))
}

/// Flaws each box that another of its class already gives.
fn mark_repeats(placed: &mut [Placed]) {
    let mut order: Vec<_> = (0..placed.len()).filter(|&at| placed[at].flaw.is_none()).collect();
    order.sort_by(|&a, &b| placed[a].rect.x.total_cmp(&placed[b].rect.x));
    let mut kept = Vec::<usize>::new();
    for at in order {
        let own = &placed[at];
        let is_same = |other: &Placed| {
            own.rect.edges().iter().zip(other.rect.edges()).all(|(a, b)| (a - b).abs() < REPEAT_SLACK)
                && own.rect.iou(&other.rect) > REPEAT_IOU
                && own.pose.zip(other.pose).is_none_or(|(a, b)| a.oriented.iou(&b.oriented) > REPEAT_IOU)
                && (&own.shape.class, own.shape.ignore) == (&other.shape.class, other.shape.ignore)
        };
        let earlier = kept.iter().rev().map(|&other| &placed[other]);
        if earlier.take_while(|other| own.rect.x - other.rect.x < REPEAT_SLACK).any(is_same) {
            placed[at].flaw = Some(Flaw::Void("a box that repeats another"));
        } else {
            kept.push(at);
        }
    }
}

/// The scale, and then the turn, that take an entry's coordinates to its upright image.
fn placement(entry: &Entry, header: Header) -> Parsed<([f64; 2], Orientation)> {
    let [size, stored] = [header.upright(), header.stored].map(|(width, height)| [width, height].map(f64::from));
    let has_shapes = !entry.shapes.is_empty() || !entry.false_alarms.is_empty();
    let Some(frame) = entry.frame.filter(|&frame| frame != size && has_shapes) else {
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
    } else if (scale[0] / scale[1] - 1.0).abs() < PROPORTION_SLACK {
        Ok((scale, Orientation::NoTransforms))
    } else {
        let [w, h] = size;
        let [stated_w, stated_h] = frame;
        let source = entry.source.display();
        Err(format!("is {w}x{h}, but {source} labels it as {stated_w}x{stated_h}: correct that size, or set it to 0"))
    }
}

fn upright(edges: Edges, scale: [f64; 2], orientation: Orientation, (width, height): (u32, u32)) -> Edges {
    let [l, t, r, b] = std::array::from_fn(|side| edges[side] * scale[side % 2]);
    let [w, h] = [width, height].map(f64::from);
    match orientation {
        Orientation::Rotate90 => [h - b, l, h - t, r],
        Orientation::Rotate270 => [t, w - r, b, w - l],
        Orientation::Rotate90FlipH => [t, l, b, r],
        Orientation::Rotate270FlipH => [h - b, w - r, h - t, w - l],
        // No other turn changes the size, so nothing shows that the labels ignored it.
        _ => [l, t, r, b],
    }
}
