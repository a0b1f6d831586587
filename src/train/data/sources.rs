//! The training images, held within a fixed amount of memory.

use image::RgbImage;
use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::dataset::{Label, LabelledImage, Pose, text};
use crate::model::fingerprint::Fingerprint;
use crate::train::augment::warp;
use crate::train::layout::Layout;
use crate::train::progress::ProgressSpan;
use crate::train::random::Seed;
use crate::{Dataset, OrientedBox, Rect, Result, images};

/// Pixels kept of all images together. With their octaves, each takes four bytes.
const BUDGET: usize = 140_000_000;
/// An image is not worth keeping at fewer pixels than this.
const LEAST_SHARE: usize = 50_000;
const MOST_IMAGES: usize = BUDGET / LEAST_SHARE;
/// The side of a piece cut from an image that is too large to keep.
const PIECE: f32 = 640.0;
/// An image is kept whole if that leaves this share of the detail that training could use.
const ENOUGH_DETAIL: f32 = 0.7;
/// Otherwise its reduced whole gets this share of its pixels, and pieces the rest; or less if no object shows in it.
const WHOLE_SHARE: f32 = 0.4;
const BACKDROP_SHARE: f32 = 0.1;
/// A box that covers this share of its image leaves no background to learn from.
const TIGHT: f32 = 0.8;

/// A training image or a piece of one.
pub(crate) struct Source {
    /// An index into the data set's images.
    pub image: usize,
    /// The pixels, then halved again and again.
    pub octaves: Vec<RgbImage>,
    /// In pixels of the first octave.
    pub labels: Vec<Label>,
    /// What a person rejected, in the same pixels.
    pub false_alarms: Vec<OrientedBox>,
    /// Its pixels to one of the original's.
    pub scale: f32,
    /// Its mean red, green and blue over their mean, in octaves.
    pub cast: [f32; 3],
    /// White on its objects. If any image has a mask, every source does.
    pub mask: Option<Box<Source>>,
    /// Of the whole image. A mask has none.
    pub fingerprint: Option<Fingerprint>,
}

impl Source {
    fn new(image: usize, pixels: RgbImage, labels: Vec<Label>, scale: f32) -> Self {
        let mut octaves = vec![pixels];
        while let Some(last) = octaves.last().filter(|last| last.width().min(last.height()) >= 16) {
            octaves.push(halve(last));
        }
        let smallest = &octaves[octaves.len() - 1];
        let sums = [0, 1, 2].map(|colour| smallest.pixels().map(|pixel| f32::from(pixel[colour]) + 1.0).sum::<f32>());
        let cast = sums.map(|sum| (3.0 * sum / sums.iter().sum::<f32>()).log2());
        Self { image, octaves, labels, false_alarms: Vec::new(), scale, cast, mask: None, fingerprint: None }
    }

    pub fn bounds(&self) -> Rect {
        crate::images::bounds(&self.octaves[0])
    }

    /// Whether it is a crop with no background around its object.
    pub fn is_tight(&self) -> bool {
        let bounds = self.bounds();
        self.labels.iter().any(|label| !label.ignore && label.rect.intersection(&bounds).area() > TIGHT * bounds.area())
    }
}

/// Whether most of those that have boxes are tight crops.
pub(crate) fn are_crops(sources: &[&Source]) -> bool {
    let tight = sources.iter().filter(|source| source.is_tight()).count();
    2 * tight > sources.iter().filter(|source| !source.labels.is_empty()).count()
}

fn halve(image: &RgbImage) -> RgbImage {
    let mut half = RgbImage::new(image.width() / 2, image.height() / 2);
    let row = image.width() as usize * 3;
    let half_row = half.width() as usize * 3;
    for (out, two) in half.chunks_exact_mut(half_row).zip(image.chunks_exact(2 * row)) {
        let blocks = two[..row].as_chunks::<6>().0.iter().zip(two[row..].as_chunks::<6>().0);
        for (out, (a, b)) in out.as_chunks_mut::<3>().0.iter_mut().zip(blocks) {
            *out = [0, 1, 2]
                .map(|c| (([a[c], a[c + 3], b[c], b[c + 3]].map(u16::from).iter().sum::<u16>() + 2) / 4) as u8);
        }
    }
    half
}

/// Decodes these images, or a random choice of them if there are more than memory holds, which it warns of.
pub(crate) fn load(
    dataset: &Dataset,
    wanted: Vec<usize>,
    layout: &Layout,
    seed: Seed,
    progress: ProgressSpan,
    warnings: &mut Vec<String>,
) -> Result<Vec<Source>> {
    if wanted.len() > MOST_IMAGES {
        warnings.push(format!(
            "only {MOST_IMAGES} of the {} images fit in memory, chosen at random in favour of rare classes and \
             --background; no split or head learns from the other {}",
            wanted.len(),
            wanted.len() - MOST_IMAGES
        ));
    }
    let chosen = choose(dataset, wanted, seed);
    let area = |&index: &usize| dataset.images[index].width as usize * dataset.images[index].height as usize;
    let share = fair_share(chosen.iter().map(area).collect());
    let read = |&index: &usize| {
        progress.advance(1.0 / chosen.len() as f32)?;
        let image = &dataset.images[index];
        let keep = |pixels| keep(index, image, pixels, share as f32, layout, seed.nth(index));
        Ok(dataset.load(image).and_then(|pixels| {
            let fingerprint = Fingerprint::of(&image.path, &pixels);
            let mut kept = keep(pixels);
            for source in &mut kept {
                source.fingerprint = Some(fingerprint);
            }
            if let Some(mask) = mask_of(dataset, image)? {
                // The same seed cuts the same pieces.
                for (source, mask) in kept.iter_mut().zip(keep(mask)) {
                    source.mask = Some(Box::new(mask));
                }
            }
            Ok(kept)
        }))
    };
    let mut sources = Vec::new();
    for outcome in chosen.par_iter().map(read).collect::<Result<Vec<_>>>()? {
        match outcome {
            Ok(kept) => sources.extend(kept),
            Err(error) => warnings.push(format!("{error}; skipped")),
        }
    }
    Ok(sources)
}

/// Black and white. Where only other images have masks, this one's boxes are taken to be full.
fn mask_of(dataset: &Dataset, image: &LabelledImage) -> Result<Option<RgbImage>> {
    let masks = &dataset.extras.masks;
    let Some(path) = masks.get(&image.path) else {
        return Ok((!masks.is_empty()).then(|| RgbImage::from_pixel(image.width, image.height, [255; 3].into())));
    };
    let mut mask = images::load_over(path, images::Backdrop::Black)?;
    // Masks count objects from 1, or are white with the noise of JPEG around them.
    let least = if text::extension(path).starts_with("jp") { 128 } else { 1 };
    for pixel in mask.pixels_mut() {
        pixel.0 = [255 * u8::from(pixel.0.iter().any(|&value| value >= least)); 3];
    }
    Ok(Some(mask))
}

/// The images to keep. Where some must go, those with the rarest classes stay.
fn choose(dataset: &Dataset, mut order: Vec<usize>, seed: Seed) -> Vec<usize> {
    order.shuffle(&mut seed.rng());
    // An image's turn comes by how many earlier ones showed its rarest class. An image with no boxes counts as a
    // class, and one that was given as background as another.
    let mut seen = vec![0; dataset.classes.len() + 2];
    let mut turn = |index: usize| {
        let image = &dataset.images[index];
        let mut classes: Vec<_> = image.labels.iter().map(|label| label.class + 2).collect();
        classes.sort_unstable();
        classes.dedup();
        classes.resize(classes.len().max(1), usize::from(dataset.extras.background.contains(&image.path)));
        for &class in classes.iter() {
            seen[class] += 1;
        }
        classes.iter().map(|&class| seen[class]).min()
    };
    let mut turns: Vec<_> = order.into_iter().map(|index| (turn(index), index)).collect();
    turns.sort_by_key(|&(turn, _)| turn);
    let mut chosen: Vec<_> = turns.into_iter().take(MOST_IMAGES).map(|(_, index)| index).collect();
    chosen.sort_unstable();
    chosen
}

/// The most pixels that any image may keep, when those that need fewer leave the rest to the others.
fn fair_share(mut areas: Vec<usize>) -> usize {
    areas.sort_unstable();
    let mut left = BUDGET;
    for (done, &area) in areas.iter().enumerate() {
        let even = left / (areas.len() - done);
        if area > even {
            return even;
        }
        left -= area;
    }
    BUDGET
}

/// The whole image, reduced to fit its `share` of pixels; and pieces in full detail if objects get too small that way.
fn keep(index: usize, image: &LabelledImage, pixels: RgbImage, share: f32, layout: &Layout, seed: Seed) -> Vec<Source> {
    let whole = Source::new(index, pixels, image.labels.clone(), 1.0);
    let whole = Source { false_alarms: image.false_alarms.clone(), ..whole };
    let bounds = whole.bounds();
    let useful = (2.0 * layout.unit() / layout.blank.smallest).min(1.0);
    let scale = useful.min((share / bounds.area()).sqrt());
    if scale == 1.0 {
        return vec![whole];
    }
    let small: Vec<_> = image.labels.iter().filter(|label| label.outline().size() * scale < layout.unit()).collect();
    if scale > ENOUGH_DETAIL * useful || (small.is_empty() && !image.labels.is_empty()) {
        return vec![cut(&whole, bounds, scale)];
    }
    let mut rng = seed.rng();
    let reduced = if small.len() == image.labels.len() { BACKDROP_SHARE } else { WHOLE_SHARE };
    let side = PIECE.min((share * (1.0 - reduced)).sqrt());
    let pieces = (0..((share * (1.0 - reduced) / (side * side)) as usize).max(1)).map(|piece| {
        let anywhere = [bounds.w, bounds.h].map(|size| size * rng.random::<f32>());
        let [x, y] = if small.is_empty() || piece % 4 == 3 {
            anywhere
        } else {
            small[rng.random_range(0..small.len())].rect.centre()
        };
        let w = (side / useful).min(bounds.w).floor();
        let h = (side / useful).min(bounds.h).floor();
        let area = Rect::new(
            (x - w / 2.0).clamp(0.0, bounds.w - w).floor(),
            (y - h / 2.0).clamp(0.0, bounds.h - h).floor(),
            w,
            h,
        );
        cut(&whole, area, useful)
    });
    pieces.chain([cut(&whole, bounds, scale * reduced.sqrt())]).collect()
}

fn cut(whole: &Source, area: Rect, scale: f32) -> Source {
    let [w, h] = [area.w, area.h].map(|side| (side * scale).max(1.0) as u32);
    let pixels = warp::resized(whole, area, [w, h]);
    let across = w as f32 / area.w;
    let down = h as f32 / area.h;
    let place = |[x, y]: [f32; 2]| [(x - area.x) * across, (y - area.y) * down];
    let labels = whole.labels.iter().filter(|label| label.rect.intersection(&area).area() > 0.0).map(|label| {
        let Rect { x, y, w, h } = label.rect;
        let [x, y] = place([x, y]);
        let pose = label.pose.map(|pose| Pose { oriented: pose.oriented.mapped(place), ..pose });
        Label { rect: Rect::new(x, y, w * across, h * down), pose, ..*label }
    });
    let inside = whole.false_alarms.iter().filter(|alarm| area.contains(alarm.centre()));
    let false_alarms = inside.map(|alarm| alarm.mapped(place)).collect();
    Source { false_alarms, ..Source::new(whole.image, pixels, labels.collect(), scale) }
}
