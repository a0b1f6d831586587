//! Deals the images into folds, keeping near-duplicates and neighbours together.

use image::imageops;
use rand::RngExt;
use rayon::prelude::*;

use crate::Dataset;
use crate::dataset::LabelledImage;
use crate::train::data::sources::Source;
use crate::train::random::Seed;

/// Each fit then still sees three quarters of the images.
const FOLDS: usize = 4;
/// A thumbnail's side: small enough to overlook a slight shift.
const THUMBNAIL: u32 = 12;
/// Thumbnails that correlate this well may show the same scene.
const ALIKE: f32 = 0.95;
/// Two images have the same boxes if four in five of the first so many have a twin with this IoU.
const BOXES_COMPARED: usize = 10;
const TWIN_IOU: f32 = 0.6;

/// Each fold's images, as indices into the data set. Every fold has boxes; there are none if that leaves under two.
pub(crate) fn deal(dataset: &Dataset, sources: &[&Source], seed: Seed) -> Vec<Vec<usize>> {
    // An image's last source shows the whole of it.
    let wholes: Vec<_> = sources.chunk_by(|a, b| a.image == b.image).filter_map(|of_image| of_image.last()).collect();
    let thumbnails: Vec<_> = wholes.par_iter().map(|source| thumbnail(source)).collect();
    let twin = |index: usize| {
        let alike =
            |&other: &usize| thumbnails[index].iter().zip(&thumbnails[other]).map(|(a, b)| a * b).sum::<f32>() > ALIKE;
        let image = |index: usize| &dataset.images[wholes[index].image];
        (0..index).filter(|&other| same_boxes(image(index), image(other))).find(alike)
    };
    let twins: Vec<_> = (0..wholes.len()).into_par_iter().map(twin).collect();
    let mut groups = Vec::<Vec<usize>>::new();
    let mut group_of = Vec::new();
    for (source, twin) in wholes.iter().zip(twins) {
        let group = twin.map_or(groups.len(), |twin| group_of[twin]);
        groups.resize(groups.len().max(group + 1), Vec::new());
        groups[group].push(source.image);
        group_of.push(group);
    }
    // Sorting by the rarest class in each spreads every class, and the background, over the folds.
    let mut boxes = vec![0; dataset.classes.len()];
    let objects = |image: usize| dataset.images[image].labels.iter().filter(|label| !label.ignore);
    for label in (0..dataset.images.len()).flat_map(objects) {
        boxes[label.class] += 1;
    }
    let rarest = |group: &Vec<usize>| objects(group[0]).map(|label| (boxes[label.class], label.class)).min();
    groups.sort_by_cached_key(rarest);
    // Neighbours in a data set often show one scene, so each fold gets a run of them.
    let mut folds = vec![Vec::new(); FOLDS];
    let mut first = seed.rng().random_range(0..FOLDS);
    for alike in groups.chunk_by(|a, b| rarest(a) == rarest(b)) {
        for (place, group) in alike.iter().enumerate() {
            folds[(first + place * FOLDS / alike.len().max(FOLDS)) % FOLDS].extend(group);
        }
        first += alike.len().min(FOLDS);
    }
    folds.retain(|fold| fold.iter().any(|&image| objects(image).next().is_some()));
    if folds.len() > 1 { folds } else { Vec::new() }
}

/// Luma, with a mean of zero and a length of one.
fn thumbnail(source: &Source) -> Vec<f32> {
    let octave = source
        .octaves
        .iter()
        .rfind(|octave| octave.width().min(octave.height()) >= THUMBNAIL)
        .unwrap_or(&source.octaves[0]);
    let small = imageops::grayscale(&imageops::resize(octave, THUMBNAIL, THUMBNAIL, imageops::FilterType::Triangle));
    let mean = small.iter().map(|&value| f32::from(value)).sum::<f32>() / small.len() as f32;
    let centred = || small.iter().map(move |&value| f32::from(value) - mean);
    let length = centred().map(|value| value * value).sum::<f32>().sqrt().max(1.0);
    centred().map(|value| value / length).collect()
}

/// Whether two images have about the same boxes, at any size. A fixed camera alone makes no duplicate.
fn same_boxes(a: &LabelledImage, b: &LabelledImage) -> bool {
    let across = b.width as f32 / a.width as f32;
    let down = b.height as f32 / a.height as f32;
    let fewer = a.labels.len().min(b.labels.len());
    let more = a.labels.len().max(b.labels.len());
    let has_twin = |label: &&crate::dataset::Label| {
        let crate::Rect { x, y, w, h } = label.rect;
        let rect = crate::Rect::new(x * across, y * down, w * across, h * down);
        b.labels.iter().any(|other| other.class == label.class && other.rect.iou(&rect) > TWIN_IOU)
    };
    5 * fewer >= 4 * more
        && 5 * a.labels.iter().take(BOXES_COMPARED).filter(has_twin).count() >= 4 * a.labels.len().min(BOXES_COMPARED)
}
