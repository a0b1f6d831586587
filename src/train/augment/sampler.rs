//! Makes augmented scenes. Their cost doesn't depend on the size or number of the images.

use std::f32::consts::FRAC_1_SQRT_2;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::scene::Scene;
use super::warp::Placement;
use super::{Augmenter, WIDE_STRETCH};
use crate::model::memory::Symmetry;
use crate::train::data::sources::Source;
use crate::train::data::{MAX_ZOOM, MAX_ZOOM_REDUCED, Region, TrainingSet};
use crate::train::random::{Rng, octaves};
use crate::train::task::Task;
use crate::train::thorough::FEW_CLASSES;
use crate::{Error, OrientedBox, Rect, Result};

/// The share of scenes that are not made around an object.
const BACKDROPS: f64 = 0.18;
/// The share of scenes that are made around a look-alike, if there are many. Background is otherwise drawn evenly,
/// and a few small ones would hardly be met. Each adds an equal part up to [`MANY`], so that one odd box can't take over.
const LOOK_ALIKES: f64 = 0.3;
const MANY: usize = 6;
/// A scene's side, in unit sizes.
const SIDE: f32 = 6.0;
/// In octaves, how far an object may exceed the unit size: any object, and one that need not be enlarged for it.
const LEAST_ZOOM: f32 = 0.5;
const ZOOM: f32 = 1.5;
/// The share of an object that a scene's edge may cut off.
const CUT: f32 = 0.1;
/// However few the boxes, they get this share of the usual samples.
const LEAST_SHARE: f32 = 0.5;
/// A source is tiled if it covers less than this share of a scene's side: behind a collage, and as a scene alone.
const COVERS_COLLAGE: f32 = 0.75;
const COVERS_SCENE: f32 = 0.4;

/// Draws scenes from a training set.
#[derive(Clone)]
pub(crate) struct SceneSampler<'a> {
    pub task: Task<'a>,
    pub data: TrainingSet<'a>,
    pub augmenter: Augmenter,
}

impl<'a> SceneSampler<'a> {
    pub fn new(sources: Vec<&'a Source>, task: Task<'a>, symmetry: Symmetry) -> Result<Self> {
        Ok(Self::of(TrainingSet::new(sources, task.layout)?, task, symmetry))
    }

    fn of(data: TrainingSet<'a>, task: Task<'a>, symmetry: Symmetry) -> Self {
        Self { task, augmenter: Augmenter::new(&data, task.settings, symmetry), data }
    }

    /// A sampler like this one that keeps away from some images.
    pub fn without(&self, images: &[usize]) -> Result<Self> {
        Ok(Self::of(self.data.without(images, self.task.layout)?, self.task, self.augmenter.symmetry))
    }

    /// One that augments whatever the settings say. Scenes to measure on need that, since a crop alone hides nothing.
    pub fn augmenting(&self) -> Self {
        Self { augmenter: Augmenter { enabled: true, ..self.augmenter }, ..self.clone() }
    }

    /// One that stretches objects further.
    pub fn distorting(&self) -> Self {
        Self { augmenter: Augmenter { stretch: WIDE_STRETCH, ..self.augmenter }, ..self.clone() }
    }

    /// Refuses sources in which there is no object to learn.
    pub fn check_objects(&self) -> Result<()> {
        let least = (self.unit() / MAX_ZOOM).ceil();
        let none = || Error::Untrainable(format!("no readable image has a box of {least}x{least} pixels or more"));
        self.data.objects.first().map(drop).ok_or_else(none)
    }

    pub fn unit(&self) -> f32 {
        self.task.layout.unit()
    }

    /// Whether objects are shown at every angle.
    pub fn is_oriented(&self) -> bool {
        self.task.layout.blank.spec.is_oriented()
    }

    /// The share that these boxes are worth of the samples that `enough` boxes would get. A few have less to teach,
    /// unless they are shown at every angle, or many classes must be told apart.
    pub fn share_of(&self, enough: f32) -> f32 {
        if self.is_oriented() || self.data.objects.len() > FEW_CLASSES || !self.task.settings.papers.budget {
            return 1.0;
        }
        (self.data.object_count() as f32 / enough).clamp(LEAST_SHARE, 1.0)
    }

    pub fn scene(&self, rng: &mut Rng) -> Scene {
        let mut scene = match self.look_alike(rng) {
            Some(Region { source, outline }) => self.around(rng, source, outline),
            None if self.data.objects.is_empty()
                || rng.random_bool(if self.augmenter.enabled { BACKDROPS } else { 0.5 }) =>
            {
                self.backdrop(rng, false)
            }
            None => {
                let (source, label) = self.data.any_object(rng);
                self.around(rng, source, label.outline())
            }
        };
        self.augmenter.finish(rng, &mut scene);
        scene
    }

    /// A scene that shows an `object` of a source, where it is or pasted. Objects and look-alikes are treated the same, so
    /// that only what they show tells them apart.
    fn around(&self, rng: &mut Rng, source: &Source, object: OrientedBox) -> Scene {
        if !self.augmenter.enabled {
            self.view(rng, source, self.unit() / object.size(), Some(object))
        } else if source.is_tight() || rng.random::<f32>() < self.augmenter.paste {
            self.collage(rng, source, object)
        } else {
            let zoom = self.zoom(rng, object);
            self.view(rng, source, zoom, Some(object))
        }
    }

    /// Now and then, one of the look-alikes.
    fn look_alike(&self, rng: &mut Rng) -> Option<Region<'a>> {
        let own = *self.data.look_alikes.choose(rng)?;
        rng.random_bool(LOOK_ALIKES * self.data.look_alikes.len().min(MANY) as f64 / MANY as f64).then_some(own)
    }

    /// A scene's side: room for a long object at twice the unit size, and its surroundings.
    pub fn side(&self) -> f32 {
        (SIDE * self.unit()).max(3.0 * f32::from(self.task.layout.blank.spec.longest()))
    }

    /// A zoom that puts an object a little above the unit size, without enlarging it more than detection would.
    pub fn zoom(&self, rng: &mut Rng, object: OrientedBox) -> f32 {
        let least = self.unit() / object.size();
        least * octaves(rng, 0.0, (-least.log2()).clamp(LEAST_ZOOM, ZOOM))
    }

    /// Part of a source as it is, around `focus` if there is one.
    fn view(&self, rng: &mut Rng, source: &Source, zoom: f32, focus: Option<OrientedBox>) -> Scene {
        if self.is_oriented() {
            return self.turned_view(rng, source, zoom, focus);
        }
        let mut placement = Placement::upright(self.augmenter.pose(rng, zoom), [0.0; 2], [0.0; 2]);
        let whole = placement.rect(source.bounds());
        let focus = focus.map(|focus| placement.rect(focus.unturned));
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
        scene.draw(scene.bounds().into(), source, &placement, None);
        scene
    }

    /// The same at any angle. Its middle keeps as far inside the source as the focus allows.
    fn turned_view(&self, rng: &mut Rng, source: &Source, zoom: f32, focus: Option<OrientedBox>) -> Scene {
        let bounds = source.bounds();
        let mut scene = Scene::new([self.side().min(zoom * bounds.w.max(bounds.h)); 2]);
        let reach = scene.bounds().w / zoom / 2.0;
        let from = [0, 1].map(|axis| {
            let room = [bounds.w, bounds.h][axis];
            let inset = reach.min(room / 2.0);
            let share = rng.random::<f32>();
            let Some(focus) = focus else { return inset + (room - 2.0 * inset) * share };
            let slack = (reach - focus.unturned.w.max(focus.unturned.h) / 2.0).max(0.0) * FRAC_1_SQRT_2;
            let [least, most] = [-slack, slack].map(|offset| focus.centre()[axis] + offset);
            (least + (most - least) * share).min(room - inset).max(inset).min(most).max(least)
        });
        let angles = [focus.map_or(0.0, |focus| focus.angle), rng.random_range(0.0..360.0)];
        let placement = Placement { scale: self.augmenter.pose(rng, zoom), from, to: scene.bounds().centre(), angles };
        scene.draw(scene.bounds().into(), source, &placement, None);
        scene
    }

    /// Any part of any source, mostly at the finest scale searched. Small sources are tiled if `fill` asks for it.
    pub fn backdrop(&self, rng: &mut Rng, fill: bool) -> Scene {
        let source = self.data.any_backdrop(rng);
        let most = if source.scale < 1.0 { MAX_ZOOM_REDUCED } else { 2.0 };
        let finest = (self.unit() / self.task.layout.blank.smallest / source.scale).min(most);
        let zoom = finest * (-2.0 * rng.random::<f32>().powi(2)).exp2();
        let room = source.bounds().w.min(source.bounds().h) * zoom;
        if !self.augmenter.enabled || room >= self.side() * if fill { COVERS_COLLAGE } else { COVERS_SCENE } {
            return self.view(rng, source, zoom, None);
        }
        let mut scene = Scene::new([self.side(); 2]);
        let mut y = 0.0;
        while y < self.side() {
            let mut x = 0.0;
            let mut lowest = f32::INFINITY;
            while x < self.side() {
                let source = self.data.any_backdrop(rng);
                let mut placement =
                    Placement::upright(self.augmenter.pose(rng, zoom), source.bounds().centre(), [0.0; 2]);
                let Rect { w, h, .. } = placement.rect(source.bounds());
                let area = Rect::new(x, y, w.max(8.0).floor(), h.max(8.0).floor());
                placement.to = area.centre();
                scene.draw(area.into(), source, &placement, None);
                x += area.w;
                lowest = lowest.min(area.h);
            }
            y += lowest;
        }
        scene
    }
}
