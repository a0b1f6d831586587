//! Makes augmented scenes. Their cost doesn't depend on the size or number of the images.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::camera::Camera;
use super::companions::Companions;
use super::layout::Layout;
use super::random::{Rng, octaves};
use super::scene::Scene;
use super::settings::Settings;
use super::sources::Source;
use super::warp::Placement;
use crate::dataset::Label;
use crate::model::memory::Symmetry;
use crate::{Dataset, Error, Rect, Result};

/// An object is learned from only if it reaches the unit size when enlarged this much, or a reduced source this much.
const MAX_ZOOM: f32 = 2.4;
const MAX_ZOOM_REDUCED: f32 = 1.5;
/// The share of scenes that are not made around an object.
const BACKDROPS: f64 = 0.18;
/// The share of scenes that are made around a look-alike, if there are many. Background is otherwise drawn evenly,
/// and a few small ones would hardly be met. Each adds an equal part up to [`MANY`], so that one odd box can't take over.
const LOOK_ALIKES: f64 = 0.3;
const MANY: usize = 6;
/// A scene's side, in unit sizes.
const SIDE: f32 = 6.0;
/// In octaves: how far an object may exceed the unit size, and how far it is stretched.
const ZOOM: f32 = 1.4;
const STRETCH: f32 = 0.05;
/// The share of an object that a scene's edge may cut off.
const CUT: f32 = 0.1;

/// What every fit of one training run works from.
#[derive(Clone, Copy)]
pub(super) struct Brief<'a> {
    pub dataset: &'a Dataset,
    pub layout: &'a Layout,
    pub settings: &'a Settings,
    pub companions: &'a Companions,
}

/// Something in a source that has no label.
#[derive(Clone, Copy)]
pub(super) struct Sighting<'a> {
    pub source: &'a Source,
    pub rect: Rect,
}

/// Makes scenes from a set of sources.
#[derive(Clone)]
pub(super) struct Director<'a> {
    pub brief: Brief<'a>,
    pub symmetry: Symmetry,
    /// Without it, a scene is part of one image as it is.
    pub augment: bool,
    pub sources: Vec<&'a Source>,
    /// Images of the data set that must not be learned from.
    pub left_out: Vec<usize>,
    /// The objects of each class that has any, with their sources.
    pub objects: Vec<Vec<(&'a Source, Label)>>,
    /// Background that is easily taken for an object.
    pub look_alikes: Vec<Sighting<'a>>,
    backdrops: Vec<&'a Source>,
    /// The share of objects that are pasted rather than shown where they are.
    paste: f32,
    pub camera: Camera,
}

impl<'a> Director<'a> {
    pub fn new(sources: Vec<&'a Source>, brief: Brief<'a>, symmetry: Symmetry) -> Result<Self> {
        let Brief { layout, settings, .. } = brief;
        let mut objects = vec![Vec::new(); layout.blank.classes.len()];
        for &source in &sources {
            let zoom = if source.scale < 1.0 { MAX_ZOOM_REDUCED } else { MAX_ZOOM };
            for label in source.labels.iter().filter(|label| !label.ignore && label.rect.size() * zoom >= layout.unit())
            {
                if label.rect.intersection(&source.bounds()).area() > 0.6 * label.rect.area() {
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
        // Pasting supplies crowds. Where the images have their own, it only takes context away.
        let step = objects.iter().map(Vec::len).sum::<usize>().div_ceil(1000).max(1);
        let sample: Vec<_> = objects.iter().flatten().step_by(step).collect();
        let touching = |(source, label): &&&(&Source, Label)| {
            source.labels.iter().any(|other| other != label && other.rect.iou(&label.rect) > 0.0)
        };
        let crowded = sample.iter().filter(touching).count() as f32 / sample.len().max(1) as f32;
        let paste = settings.paste * (1.0 - 2.0 * crowded).max(0.15);
        let camera = Camera::like(&sources, settings.grey);
        Ok(Self {
            camera,
            brief,
            symmetry,
            augment: settings.augment,
            sources,
            left_out: Vec::new(),
            objects,
            look_alikes: Vec::new(),
            backdrops,
            paste,
        })
    }

    /// A director like this one that keeps away from some images.
    pub fn without(&self, images: &[usize]) -> Result<Self> {
        let sources = self.sources.iter().copied().filter(|source| !images.contains(&source.image)).collect();
        let look_alikes = self.look_alikes.iter().copied().filter(|own| !images.contains(&own.source.image)).collect();
        let left_out = [&self.left_out, images].concat();
        Ok(Self { left_out, look_alikes, ..Self::new(sources, self.brief, self.symmetry)? })
    }

    /// One that augments whatever the settings say. Scenes to measure on need that, since a crop alone hides nothing.
    pub fn augmenting(&self) -> Self {
        Self { augment: true, ..self.clone() }
    }

    /// Refuses sources in which there is no object to learn.
    pub fn check_objects(&self) -> Result<()> {
        let least = (self.unit() / MAX_ZOOM).ceil();
        let none = || Error::Untrainable(format!("no readable image has a box of {least}x{least} pixels or more"));
        self.objects.first().map(drop).ok_or_else(none)
    }

    pub fn unit(&self) -> f32 {
        self.brief.layout.unit()
    }

    /// How many samples a fit takes, as a multiple of the usual. A few boxes have less to teach.
    pub fn effort(&self) -> f32 {
        let (settings, boxes) = (self.brief.settings, self.objects.iter().map(Vec::len).sum::<usize>());
        settings.effort * if settings.budget { (boxes as f32 / 600.0).sqrt().clamp(0.8, 1.0) } else { 1.0 }
    }

    pub fn scene(&self, rng: &mut Rng) -> Scene {
        let mut scene = match self.look_alike(rng) {
            Some(Sighting { source, rect }) => self.around(rng, source, rect),
            None if self.objects.is_empty() || rng.random_bool(if self.augment { BACKDROPS } else { 0.5 }) => {
                self.backdrop(rng, false)
            }
            None => {
                let (source, label) = self.object(rng);
                self.around(rng, source, label.rect)
            }
        };
        let planes = &self.brief.layout.blank.spec.planes;
        if let Some(angle) = planes.choose(rng).and_then(|plane| plane.angle) {
            let step = 360.0 / f32::from(self.brief.settings.angles);
            scene.rotate(f32::from(angle) + step * rng.random_range(-0.5..0.5));
            scene.angle = Some(angle);
        }
        if self.augment {
            for _ in 0..if self.symmetry.turn { rng.random_range(0..4) } else { 0 } {
                scene.turn();
            }
            self.camera.retone(rng, &mut scene.image);
            self.camera.degrade(rng, &mut scene.image);
        }
        scene
    }

    /// A scene that shows `rect` of a source, where it is or pasted. Objects and look-alikes are treated the same, so
    /// that only what they show tells them apart.
    fn around(&self, rng: &mut Rng, source: &Source, rect: Rect) -> Scene {
        if !self.augment {
            self.view(rng, source, self.unit() / rect.size(), Some(rect))
        } else if source.is_tight() || rng.random::<f32>() < self.paste {
            self.collage(rng, source, rect)
        } else {
            let zoom = self.zoom(rng, rect);
            self.view(rng, source, zoom, Some(rect))
        }
    }

    /// Now and then, one of the look-alikes.
    fn look_alike(&self, rng: &mut Rng) -> Option<Sighting<'a>> {
        let own = *self.look_alikes.choose(rng)?;
        rng.random_bool(LOOK_ALIKES * self.look_alikes.len().min(MANY) as f64 / MANY as f64).then_some(own)
    }

    pub fn any_backdrop(&self, rng: &mut Rng) -> &'a Source {
        self.backdrops.choose(rng).expect("there is a backdrop")
    }

    /// A scene's side: room for a long object at twice the unit size, and its surroundings.
    pub fn side(&self) -> f32 {
        (SIDE * self.unit()).max(3.0 * f32::from(self.brief.layout.blank.spec.longest()))
    }

    /// An object, with rare classes chosen more often than they occur.
    pub fn object(&self, rng: &mut Rng) -> (&'a Source, Label) {
        let of_class = self.objects.choose_weighted(rng, |of_class| (of_class.len() as f32).sqrt());
        *of_class.ok().and_then(|of_class| of_class.choose(rng)).expect("there is an object")
    }

    /// A zoom that puts an object a little above the unit size, without enlarging it more than detection would.
    pub fn zoom(&self, rng: &mut Rng, object: Rect) -> f32 {
        let least = self.unit() / object.size();
        least * octaves(rng, 0.0, (-least.log2()).clamp(0.4, ZOOM))
    }

    /// A scale along x and y: `zoom`, a little stretched and perhaps flipped.
    pub fn pose(&self, rng: &mut Rng, zoom: f32) -> [f32; 2] {
        if !self.augment {
            return [zoom; 2];
        }
        let stretch = octaves(rng, -STRETCH, STRETCH);
        [if self.symmetry.flip && rng.random() { -zoom * stretch } else { zoom * stretch }, zoom / stretch]
    }

    /// Part of a source as it is, around `focus` if there is one.
    fn view(&self, rng: &mut Rng, source: &Source, zoom: f32, focus: Option<Rect>) -> Scene {
        let mut placement = Placement { scale: self.pose(rng, zoom), from: [0.0; 2], to: [0.0; 2] };
        let whole = placement.rect(source.bounds());
        let focus = focus.map(|rect| placement.rect(rect));
        let size = [whole.w, whole.h].map(|room| self.side().min(room));
        for (axis, side) in size.into_iter().enumerate() {
            let span = |rect: Rect| (rect.edges()[axis], rect.edges()[axis + 2]);
            let (near, far) = span(whole);
            // The focus may be cut a little by the edge.
            let (least, most) = focus.map(span).map_or((near, far - side), |(start, end)| {
                let slack = CUT * (end - start);
                (end - slack - side, start + slack)
            });
            placement.to[axis] = -(least + (most - least) * rng.random::<f32>()).min(far - side).max(near);
        }
        let mut scene = Scene::new(size);
        scene.draw(scene.bounds(), source, &placement, None);
        scene
    }

    /// Any part of any source, mostly at the finest scale searched. Small sources are tiled if `fill` asks for it.
    pub fn backdrop(&self, rng: &mut Rng, fill: bool) -> Scene {
        let source = self.any_backdrop(rng);
        let most = if source.scale < 1.0 { MAX_ZOOM_REDUCED } else { 2.0 };
        let finest = (self.unit() / self.brief.layout.blank.smallest / source.scale).min(most);
        let zoom = finest * (-2.0 * rng.random::<f32>().powi(2)).exp2();
        let room = source.bounds().w.min(source.bounds().h) * zoom;
        if !self.augment || room >= self.side() * if fill { 0.75 } else { 0.4 } {
            return self.view(rng, source, zoom, None);
        }
        let mut scene = Scene::new([self.side(); 2]);
        let mut y = 0.0;
        while y < self.side() {
            let (mut x, mut lowest) = (0.0, f32::INFINITY);
            while x < self.side() {
                let source = self.any_backdrop(rng);
                let mut placement =
                    Placement { scale: self.pose(rng, zoom), from: source.bounds().centre(), to: [0.0; 2] };
                let Rect { w, h, .. } = placement.rect(source.bounds());
                let area = Rect::new(x, y, w.max(8.0).floor(), h.max(8.0).floor());
                placement.to = area.centre();
                scene.draw(area, source, &placement, None);
                (x, lowest) = (x + area.w, lowest.min(area.h));
            }
            y += lowest;
        }
        scene
    }
}
