//! Small augmented pictures to learn from. Their cost doesn't depend on the size or number of the images.



use image::{RgbImage, imageops};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::layout::Layout;
use super::random::{Rng, octaves};
use super::settings::Settings;
use super::sources::Source;
use super::warp::{self, Feather, Placement};
use crate::dataset::Label;
use crate::{Error, Rect, Result};

/// An object is learned from only if it reaches the unit size when enlarged this much.
const MAX_ZOOM: f32 = 2.4;

pub(super) struct Scene {
    pub image: RgbImage,
    /// Clipped to the image. Objects that are mostly hidden or outside are to be ignored.
    pub labels: Vec<Label>,
    /// Regions that the labels said to ignore, with whatever is in them.
    pub crowds: Vec<Rect>,
}

impl Scene {
    fn new([w, h]: [f32; 2]) -> Self {
        Self {
            image: RgbImage::new(w.max(1.0) as u32, h.max(1.0) as u32),
            labels: Vec::new(),
            crowds: Vec::new(),
        }
    }

    fn bounds(&self) -> Rect {
        Rect::new(0.0, 0.0, self.image.width() as f32, self.image.height() as f32)
    }

    pub fn objects(&self) -> impl Iterator<Item = &Label> {
        self.labels.iter().filter(|label| !label.ignore)
    }

    /// Whether a box that matches no object may still not be called background.
    pub fn is_doubtful(&self, rect: Rect) -> bool {
        self.crowds.iter().any(|crowd| crowd.intersection(&rect).area() > 0.5 * rect.area())
            || self.labels.iter().any(|label| label.ignore && label.rect.iou(&rect) > 0.3)
    }

    /// A quarter turn clockwise.
    fn turn(&mut self) {
        let height = self.bounds().h;
        self.image = imageops::rotate90(&self.image);
        for rect in self.labels.iter_mut().map(|label| &mut label.rect).chain(&mut self.crowds) {
            *rect = Rect::new(height - rect.y - rect.h, rect.x, rect.h, rect.w);
        }
    }

    fn draw(&mut self, area: Rect, source: &Source, placement: &Placement, feather: Option<Feather>) {
        warp::draw(&mut self.image, area, source, placement, feather);
        let shown = area.intersection(&self.bounds());
        for label in &mut self.labels {
            label.ignore |= label.rect.intersection(&shown).area() > knob!("hidden", 0.75) * label.rect.area();
        }
        for label in &source.labels {
            let whole = placement.rect(label.rect);
            let rect = whole.intersection(&shown);
            if label.ignore && rect.area() > 0.0 {
                self.crowds.push(rect);
            } else if rect.area() > 0.15 * whole.area() {
                let least = if feather.is_some() { 0.7 } else { knob!("visible", 0.65) };
                self.labels.push(Label { rect, ignore: rect.area() < least * whole.area(), ..*label });
            }
        }
    }
}

/// The changes of pose that leave an object what it is.
#[derive(Clone, Copy, Default)]
pub(super) struct Symmetry {
    pub flip: bool,
    pub turn: bool,
}

/// Makes scenes from a set of sources.
pub(super) struct Director<'a> {
    pub layout: &'a Layout,
    pub settings: &'a Settings,
    pub symmetry: Symmetry,
    pub sources: Vec<&'a Source>,
    /// The objects of each class that has any, with their sources.
    pub objects: Vec<Vec<(&'a Source, Label)>>,
    backdrops: Vec<&'a Source>,
    /// The share of objects that are pasted rather than shown where they are.
    paste: f32,
}

impl<'a> Director<'a> {
    pub fn new(
        sources: Vec<&'a Source>,
        layout: &'a Layout,
        settings: &'a Settings,
        symmetry: Symmetry,
    ) -> Result<Self> {
        let mut objects = vec![Vec::new(); layout.blank.classes.len()];
        for &source in &sources {
            let zoom = if source.scale < 1.0 { 1.5 } else { MAX_ZOOM };
            for label in source.labels.iter().filter(|label| !label.ignore && label.rect.size() * zoom >= layout.unit())
            {
                if label.rect.intersection(&source.bounds()).area() > 0.6 * label.rect.area() {
                    objects[label.class].push((source, *label));
                }
            }
        }
        objects.retain(|of_class| !of_class.is_empty());
        let backdrops: Vec<_> = sources.iter().copied().filter(|source| !source.is_tight()).collect();
        if objects.is_empty() {
            let least = (layout.unit() / MAX_ZOOM).ceil();
            return Err(Error::Untrainable(format!("no readable image has a box of {least}x{least} pixels or more")));
        }
        if backdrops.is_empty() {
            return Err(Error::Untrainable(
                "every box fills its image, so nothing shows what is not an object; \
                 add a folder of pictures without the object with --background"
                    .into(),
            ));
        }
        // Pasting supplies crowds. Where the images have their own, it only takes context away.
        let sample: Vec<_> = objects.iter().flatten().step_by(objects.iter().map(Vec::len).sum::<usize>().div_ceil(1000)).collect();
        let touching = |(source, label): &&&(&Source, Label)| source.labels.iter().any(|other| other != label && other.rect.iou(&label.rect) > 0.0);
        let crowded = sample.iter().filter(touching).count() as f32 / sample.len() as f32;
        let paste = settings.paste * (1.0 - 2.0 * crowded).max(knob!("minpaste", 0.15));
        trace!("crowded {crowded} paste {paste}");
        Ok(Self { layout, settings, symmetry, sources, objects, backdrops, paste })
    }

    /// A director like this one for other sources.
    pub fn of(&self, sources: Vec<&'a Source>) -> Result<Self> {
        Self::new(sources, self.layout, self.settings, self.symmetry)
    }

    /// How many samples a fit takes, as a multiple of the usual. More boxes have more to teach.
    pub fn effort(&self) -> f32 {
        let boxes: usize = self.objects.iter().map(Vec::len).sum();
        self.settings.effort * (boxes as f32 / 600.0).sqrt().clamp(0.8, knob!("maxeffort", 1.0))
    }

    pub fn scene(&self, rng: &mut Rng) -> Scene {
        let focus = rng.random_bool(1.0 - f64::from(knob!("backdrop", 0.18))).then(|| self.object(rng));
        let mut scene = match focus {
            None => self.backdrop(rng, false),
            Some((source, label)) if source.is_tight() || rng.random::<f32>() < self.paste => {
                self.collage(rng, source, label)
            }
            Some((source, label)) => {
                let zoom = self.zoom(rng, label.rect);
                self.view(rng, source, zoom, Some(label.rect))
            }
        };
        for _ in 0..if self.symmetry.turn { rng.random_range(0..4) } else { 0 } {
            scene.turn();
        }
        let (tone, tint) = (knob!("tone", 0.35), knob!("tint", 0.06));
        let (gamma, gain) = (octaves(rng, -tone, tone), octaves(rng, -tone, tone / 2.0));
        let gains = [(); 3].map(|()| gain * octaves(rng, -tint, tint));
        warp::tone(&mut scene.image, gamma, gains, rng.random::<f32>() < self.settings.grey);
        scene
    }

    /// A scene's side: room for a long object at twice the unit size, and its surroundings.
    fn side(&self) -> f32 {
        let longest = self.layout.blank.spec.shapes.as_flattened().iter().copied().max().unwrap_or(0);
        (knob!("side", 6.0) * self.layout.unit()).max(3.0 * f32::from(longest))
    }

    /// An object, with rare classes chosen more often than they occur.
    fn object(&self, rng: &mut Rng) -> (&'a Source, Label) {
        let of_class = self.objects.choose_weighted(rng, |of_class| (of_class.len() as f32).sqrt());
        *of_class.ok().and_then(|of_class| of_class.choose(rng)).expect("there is an object")
    }

    /// A zoom that puts an object a little above the unit size, without enlarging it more than detection would.
    fn zoom(&self, rng: &mut Rng, object: Rect) -> f32 {
        let least = self.layout.unit() / object.size();
        least * octaves(rng, 0.0, (-least.log2()).clamp(0.4, knob!("zoom", 1.4)))
    }

    /// A scale along x and y: `zoom`, a little stretched and perhaps flipped.
    fn pose(&self, rng: &mut Rng, zoom: f32) -> [f32; 2] {
        let stretch = octaves(rng, -knob!("stretch", 0.05), knob!("stretch", 0.05));
        [if self.symmetry.flip && rng.random() { -zoom * stretch } else { zoom * stretch }, zoom / stretch]
    }

    /// Part of a source as it is, around `focus` if there is one.
    fn view(&self, rng: &mut Rng, source: &Source, zoom: f32, focus: Option<Rect>) -> Scene {
        let mut placement =
            Placement { scale: self.pose(rng, zoom), from: [0.0; 2], to: [0.0; 2] };
        let whole = placement.rect(source.bounds());
        let focus = focus.map(|rect| placement.rect(rect));
        let mut size = [0.0; 2];
        for axis in 0..2 {
            let span = |rect: Rect| (rect.edges()[axis], rect.edges()[axis + 2]);
            let (near, far) = span(whole);
            size[axis] = self.side().min(far - near);
            // The focus may be cut a little by the edge.
            let (least, most) = focus.map(span).map_or((near, far - size[axis]), |(start, end)| {
                let slack = knob!("cut", 0.1) * (end - start);
                (end - slack - size[axis], start + slack)
            });
            placement.to[axis] = -(least + (most - least) * rng.random::<f32>()).min(far - size[axis]).max(near);
        }
        let mut scene = Scene::new(size);
        scene.draw(scene.bounds(), source, &placement, None);
        scene
    }

    /// Any part of any source, mostly at the finest scale searched. Small sources are tiled if `fill` asks for it.
    fn backdrop(&self, rng: &mut Rng, fill: bool) -> Scene {
        let pick = |rng: &mut Rng| *self.backdrops.choose(rng).expect("there is a backdrop");
        let source = pick(rng);
        let finest = (self.layout.unit() / self.layout.blank.smallest / source.scale).min(if source.scale < 1.0 {
            1.5
        } else {
            2.0
        });
        let zoom = finest * (-knob!("bgzoom", 2.0) * rng.random::<f32>().powi(2)).exp2();
        let room = source.bounds().w.min(source.bounds().h) * zoom;
        if room >= self.side() * if fill { 0.75 } else { 0.4 } {
            return self.view(rng, source, zoom, None);
        }
        let mut scene = Scene::new([self.side(); 2]);
        let mut y = 0.0;
        while y < self.side() {
            let (mut x, mut lowest) = (0.0, f32::INFINITY);
            while x < self.side() {
                let source = pick(rng);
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

    /// A few objects pasted over a backdrop and each other, with pieces of background pasted alike so that
    /// a seam proves nothing.
    fn collage(&self, rng: &mut Rng, source: &Source, label: Label) -> Scene {
        let mut scene = self.backdrop(rng, true);
        let size = self.zoom(rng, label.rect) * label.rect.size();
        for _ in 0..knob!("decoys", 2.0) as usize {
            let decoy = *self.backdrops.choose(rng).expect("there is a backdrop");
            let bounds = decoy.bounds();
            let fit = (bounds.w / label.rect.w).min(bounds.h / label.rect.h).min(1.0);
            let (w, h) = (label.rect.w * fit, label.rect.h * fit);
            let rect = Rect::new((bounds.w - w) * rng.random::<f32>(), (bounds.h - h) * rng.random::<f32>(), w, h);
            self.paste(rng, &mut scene, decoy, rect, size, None);
        }
        let mut last = self.paste(rng, &mut scene, source, label.rect, size, None);
        for _ in 0..rng.random_range(0..=knob!("pastes", 3.0) as usize) {
            let (source, label) = self.object(rng);
            let (size, beside) =
                (size * octaves(rng, -0.2, 0.2), rng.random_bool(knob!("beside", 0.6).into()).then_some(last));
            last = self.paste(rng, &mut scene, source, label.rect, size, beside);
        }
        scene
    }

    /// Pastes `rect` of a source at `size`, anywhere or else overlapping `beside`, and returns where it landed.
    fn paste(
        &self,
        rng: &mut Rng,
        scene: &mut Scene,
        source: &Source,
        rect: Rect,
        size: f32,
        beside: Option<Rect>,
    ) -> Rect {
        let mut placement = Placement { scale: self.pose(rng, size / rect.size()), from: rect.centre(), to: [0.0; 2] };
        let (Rect { w, h, .. }, bounds) = (placement.rect(rect), scene.bounds());
        placement.to = match beside.map(|other| (other.centre(), other.w)) {
            Some(([x, y], width)) => {
                let side = if rng.random() { 0.5 } else { -0.5 };
                [x + side * (width + w) * rng.random_range(0.35..1.1), y + h * rng.random_range(-0.2..0.2)]
            }
            None => [(bounds.w, w), (bounds.h, h)]
                .map(|(room, side)| 0.4 * side + (room - 0.8 * side) * rng.random::<f32>()),
        };
        let margin = rng.random_range(0.0..knob!("margin", 0.12)) + 0.03;
        let around = Rect::new(
            rect.x - margin * rect.w,
            rect.y - margin * rect.h,
            rect.w * (1.0 + 2.0 * margin),
            rect.h * (1.0 + 2.0 * margin),
        );
        let feather = Feather {
            fade: rng.random_range(0.1..knob!("fade", 0.35)),
            roundness: rng.random_range(0.0..knob!("round", 0.8)),
        };
        scene.draw(placement.rect(around.intersection(&source.bounds())), source, &placement, Some(feather));
        placement.rect(rect)
    }
}
