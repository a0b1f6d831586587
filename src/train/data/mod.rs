//! What a fit learns from: images in memory, their objects, and their look-alikes.

pub(crate) mod screen;
pub(crate) mod sources;
mod two_sample;

use rand::seq::IndexedRandom;

use self::sources::Source;
use super::layout::Layout;
use super::random::Rng;
use crate::dataset::Label;
use crate::{Error, OrientedBox, Result};

/// An object is learned from only if it reaches the unit size when enlarged this much, or a reduced source this much.
/// Beyond that it is a blur, which detection would never show.
pub(crate) const MAX_ZOOM: f32 = 2.4;
pub(crate) const MAX_ZOOM_REDUCED: f32 = 1.5;
/// A scene is made around an object only if this share of it is inside its source.
const MOSTLY_INSIDE: f32 = 0.6;
/// Enough objects to measure a share to within a few percent.
const CROWDING_SAMPLE: usize = 1000;

/// Something in a source that has no label.
#[derive(Clone, Copy)]
pub(crate) struct Region<'a> {
    pub source: &'a Source,
    pub outline: OrientedBox,
}

#[derive(Clone)]
pub(crate) struct TrainingSet<'a> {
    /// Those of one image follow each other.
    pub sources: Vec<&'a Source>,
    /// The objects of each class that has any, with their sources.
    pub objects: Vec<Vec<(&'a Source, Label)>>,
    /// Background that is easily taken for an object.
    pub look_alikes: Vec<Region<'a>>,
    /// Images of the data set that must not be learned from.
    pub left_out: Vec<usize>,
    /// The sources that show any background. There is at least one.
    backdrops: Vec<&'a Source>,
}

/// Those of a source's false alarms that can be shown at the unit size. An upright model takes the boxes around them.
fn false_alarms<'a>(source: &'a Source, layout: &Layout) -> impl Iterator<Item = Region<'a>> {
    let is_oriented = layout.blank.spec.is_oriented();
    let visible = source.false_alarms.iter().filter(|alarm| alarm.size() * MAX_ZOOM >= layout.unit());
    visible.map(move |&alarm| Region { source, outline: if is_oriented { alarm } else { alarm.bounds().into() } })
}

impl<'a> TrainingSet<'a> {
    pub fn new(sources: Vec<&'a Source>, layout: &Layout) -> Result<Self> {
        let mut objects = vec![Vec::new(); layout.blank.classes.len()];
        for &source in &sources {
            let zoom = if source.scale < 1.0 { MAX_ZOOM_REDUCED } else { MAX_ZOOM };
            for label in source.labels.iter().filter(|label| !label.ignore) {
                let is_inside = label.rect.intersection(&source.bounds()).area() > MOSTLY_INSIDE * label.rect.area();
                if is_inside && label.outline().size() * zoom >= layout.unit() {
                    objects[label.class].push((source, *label));
                }
            }
        }
        objects.retain(|of_class| !of_class.is_empty());
        let backdrops: Vec<_> = sources.iter().copied().filter(|source| !source.is_tight()).collect();
        if sources.is_empty() {
            return Err(Error::Untrainable("no image could be read".into()));
        } else if backdrops.is_empty() {
            return Err(Error::Untrainable(
                "every box fills its image, so nothing shows what is not an object; \
                 add a folder of pictures without the object with --background"
                    .into(),
            ));
        }
        let look_alikes = sources.iter().flat_map(|source| false_alarms(source, layout)).collect();
        Ok(Self { sources, objects, look_alikes, left_out: Vec::new(), backdrops })
    }

    /// The same without some images.
    pub fn without(&self, images: &[usize], layout: &Layout) -> Result<Self> {
        let sources = self.sources.iter().copied().filter(|source| !images.contains(&source.image)).collect();
        let look_alikes = self.look_alikes.iter().copied().filter(|own| !images.contains(&own.source.image)).collect();
        let left_out = [&self.left_out, images].concat();
        Ok(Self { left_out, look_alikes, ..Self::new(sources, layout)? })
    }

    /// Its images, as indices into the data set.
    pub fn images(&self) -> impl Iterator<Item = usize> {
        self.sources.chunk_by(|a, b| a.image == b.image).map(|of_image| of_image[0].image)
    }

    pub fn object_count(&self) -> usize {
        self.objects.iter().map(Vec::len).sum()
    }

    /// The share of objects whose box touches another.
    pub fn crowding(&self) -> f32 {
        let step = self.object_count().div_ceil(CROWDING_SAMPLE).max(1);
        let sample: Vec<_> = self.objects.iter().flatten().step_by(step).collect();
        let touching = sample.iter().filter(|(source, label)| {
            source.labels.iter().any(|other| other != label && other.outline().iou(&label.outline()) > 0.0)
        });
        touching.count() as f32 / sample.len().max(1) as f32
    }

    pub fn any_backdrop(&self, rng: &mut Rng) -> &'a Source {
        self.backdrops.choose(rng).expect("there is a backdrop")
    }

    /// An object, with rare classes chosen more often than they occur.
    pub fn any_object(&self, rng: &mut Rng) -> (&'a Source, Label) {
        let of_class = self.objects.choose_weighted(rng, |of_class| (of_class.len() as f32).sqrt());
        *of_class.ok().and_then(|of_class| of_class.choose(rng)).expect("there is an object")
    }
}
