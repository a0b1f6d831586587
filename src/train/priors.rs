//! What the boxes of training rule out: objects far larger than any of them, or inside one another.

use super::quantile::quantile;
use crate::OrientedBox;
use crate::dataset::LabelledImage;
use crate::detect::boxes::priors::is_nested;
use crate::model::scoring::Largest;

/// The largest boxes are those that all but a stray few stay under.
const LARGE: f32 = 0.99;
/// Objects never nest if at least this many boxes share an image with another, and under this share of those lie
/// inside one. A few are slips of the hand.
const LEAST_IN_COMPANY: usize = 30;
const RARELY: f32 = 0.01;
/// Boxes of an image that are compared with the rest. A crowded one needs no more to tell.
const MOST_COMPARED: usize = 100;

fn boxes(image: &LabelledImage) -> impl Iterator<Item = OrientedBox> {
    image.labels.iter().filter(|label| !label.ignore).map(|label| label.outline())
}

pub(super) fn largest(images: &[&LabelledImage]) -> Option<Largest> {
    let sizes = images.iter().flat_map(|image| boxes(image)).map(|own| own.size());
    let shares = images.iter().flat_map(|image| {
        let whole = (image.width as f32 * image.height as f32).sqrt();
        boxes(image).map(move |own| own.size() / whole)
    });
    Some(Largest { size: quantile(sizes, LARGE)?.max(1.0), share: quantile(shares, LARGE)? })
}

pub(super) fn never_nested(images: &[&LabelledImage]) -> bool {
    let nesting = count_nested(images);
    nesting.in_company >= LEAST_IN_COMPANY && !nesting.is_usual()
}

/// Whether more than a stray box lies inside another.
pub(super) fn nest(images: &[&LabelledImage]) -> bool {
    count_nested(images).is_usual()
}

/// How many boxes share an image with another, and how many of those lie inside one.
struct Nesting {
    in_company: usize,
    nested: usize,
}

impl Nesting {
    fn is_usual(&self) -> bool {
        self.nested as f32 > RARELY * self.in_company as f32
    }
}

fn count_nested(images: &[&LabelledImage]) -> Nesting {
    let mut in_company = 0;
    let mut nested = 0;
    for image in images.iter().filter(|image| boxes(image).count() > 1) {
        for guest in boxes(image).take(MOST_COMPARED) {
            in_company += 1;
            nested += usize::from(boxes(image).any(|host| is_nested(guest, host)));
        }
    }
    Nesting { in_company, nested }
}
