//! Small augmented pictures to learn from. Their cost doesn't depend on the size or number of the images.

use std::f32::consts::FRAC_PI_2;

use image::RgbImage;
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
    /// Its pixels to one of the original image's, or a guess.
    pub zoom: f32,
}

impl Scene {
    fn new([w, h]: [f32; 2]) -> Self {
        Self {
            image: RgbImage::new(w.max(1.0) as u32, h.max(1.0) as u32),
            labels: Vec::new(),
            crowds: Vec::new(),
            zoom: 1.0,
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
                let least = if feather.is_some() { 0.7 } else { knob!("visible", 0.55) };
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
        Ok(Self { layout, settings, symmetry, sources, objects, backdrops })
    }

    /// A director like this one for other sources.
    pub fn of(&self, sources: Vec<&'a Source>) -> Result<Self> {
        Self::new(sources, self.layout, self.settings, self.symmetry)
    }

    pub fn scene(&self, rng: &mut Rng) -> Scene {
        let focus = rng.random_bool(1.0 - f64::from(knob!("backdrop", 0.25))).then(|| self.object(rng));
        let mut scene = match focus {
            None => self.backdrop(rng, false),
            Some((source, label)) if source.is_tight() || rng.random::<f32>() < self.settings.paste => {
                self.collage(rng, source, label)
            }
            Some((source, label)) => {
                let zoom = self.zoom(rng, label.rect);
                self.view(rng, source, zoom, Some(label.rect))
            }
        };
        for rect in Vec::from_iter(scene.objects().map(|label| label.rect)) {
            if rng.random::<f32>() < knob!("occlude", 0.0) {
                self.occlude(rng, &mut scene, rect);
            }
        }
        let (tone, tint) = (knob!("tone", 0.4), knob!("tint", 0.06));
        let (gamma, gain) = (octaves(rng, -tone, tone), octaves(rng, -tone, tone / 2.0));
        let gains = [(); 3].map(|()| gain * octaves(rng, -tint, tint));
        warp::tone(&mut scene.image, gamma, gains, rng.random::<f32>() < self.settings.grey);
        scene
    }

    /// A scene's side: room for a long object at twice the unit size, and its surroundings.
    fn side(&self) -> f32 {
        let longest = self.layout.blank.spec.shapes.as_flattened().iter().copied().max().unwrap_or(0);
        (knob!("side", 5.0) * self.layout.unit()).max(3.0 * f32::from(longest))
    }

    /// An object, with rare classes chosen more often than they occur.
    fn object(&self, rng: &mut Rng) -> (&'a Source, Label) {
        let of_class = self.objects.choose_weighted(rng, |of_class| (of_class.len() as f32).sqrt());
        *of_class.ok().and_then(|of_class| of_class.choose(rng)).expect("there is an object")
    }

    /// A zoom that puts an object a little above the unit size, without enlarging it more than detection would.
    fn zoom(&self, rng: &mut Rng, object: Rect) -> f32 {
        let least = self.layout.unit() / object.size();
        least * octaves(rng, 0.0, (-least.log2()).clamp(0.4, knob!("zoom", 1.2)))
    }

    fn pose(&self, rng: &mut Rng, zoom: f32, tilt: f32) -> [[f32; 2]; 2] {
        let stretch = octaves(rng, -knob!("stretch", 0.08), knob!("stretch", 0.08));
        let flip = if self.symmetry.flip && rng.random() { -1.0 } else { 1.0 };
        let quarters = if self.symmetry.turn { rng.random_range(0..4) } else { 0 };
        let (sin, cos) = (quarters as f32 * FRAC_PI_2 + tilt * (rng.random::<f32>() - rng.random::<f32>())).sin_cos();
        let (x, y) = (flip * zoom * stretch, zoom / stretch);
        [[cos * x, -sin * y], [sin * x, cos * y]]
    }

    /// Part of a source as it is, around `focus` if there is one.
    fn view(&self, rng: &mut Rng, source: &Source, zoom: f32, focus: Option<Rect>) -> Scene {
        let mut placement =
            Placement { matrix: self.pose(rng, zoom, knob!("tilt", 0.15)), from: [0.0; 2], to: [0.0; 2] };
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
        scene.zoom = zoom * source.scale * octaves(rng, -0.1, 0.1);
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
        let mut scene = Scene { zoom: zoom * source.scale, ..Scene::new([self.side(); 2]) };
        let mut y = 0.0;
        while y < self.side() {
            let (mut x, mut lowest) = (0.0, f32::INFINITY);
            while x < self.side() {
                let source = pick(rng);
                let mut placement =
                    Placement { matrix: self.pose(rng, zoom, 0.0), from: source.bounds().centre(), to: [0.0; 2] };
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
        scene.zoom = size / label.rect.size() * source.scale * octaves(rng, -1.5, 1.5);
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

    /// Hides a small part of an object behind a piece of some other picture.
    fn occlude(&self, rng: &mut Rng, scene: &mut Scene, object: Rect) {
        let source = *self.backdrops.choose(rng).expect("there is a backdrop");
        let (share, tall) = (rng.random_range(0.05..0.25f32), rng.random::<f32>().powi(2));
        let (w, h) = (object.w * share.powf(1.0 - 0.6 * tall), 1.2 * object.h * share.powf(0.6 * tall));
        let to = [object.x + object.w * rng.random::<f32>(), object.y + object.h * rng.random_range(0.3..0.9)];
        let (from, zoom) =
            ([source.bounds().w, source.bounds().h].map(|side| side * rng.random::<f32>()), octaves(rng, 0.0, 2.0));
        let (area, feather) =
            (Rect::new(to[0] - w / 2.0, to[1] - h / 2.0, w, h), Feather { fade: 0.15, roundness: 0.0 });
        warp::draw(
            &mut scene.image,
            area,
            source,
            &Placement { matrix: self.pose(rng, zoom, 0.0), from, to },
            Some(feather),
        );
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
        let matrix = self.pose(rng, size / rect.size(), knob!("tilt", 0.15) / 2.0);
        let mut placement = Placement { matrix, from: rect.centre(), to: [0.0; 2] };
        let (Rect { w, h, .. }, bounds) = (placement.rect(rect), scene.bounds());
        placement.to = match beside.map(|other| (other.centre(), other.w)) {
            Some(([x, y], width)) => {
                let side = if rng.random() { 0.5 } else { -0.5 };
                [x + side * (width + w) * rng.random_range(0.35..1.1), y + h * rng.random_range(-0.2..0.2)]
            }
            None => [(bounds.w, w), (bounds.h, h)]
                .map(|(room, side)| 0.4 * side + (room - 0.8 * side) * rng.random::<f32>()),
        };
        let margin = rng.random_range(0.0..knob!("margin", 0.2)) + 0.03;
        let around = Rect::new(
            rect.x - margin * rect.w,
            rect.y - margin * rect.h,
            rect.w * (1.0 + 2.0 * margin),
            rect.h * (1.0 + 2.0 * margin),
        );
        let feather = Feather {
            fade: rng.random_range(0.1..knob!("fade", 0.35)),
            roundness: rng.random_range(0.0..knob!("round", 0.6)),
        };
        scene.draw(placement.rect(around.intersection(&source.bounds())), source, &placement, Some(feather));
        placement.rect(rect)
    }
}
