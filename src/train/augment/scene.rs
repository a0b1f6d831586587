//! A small labelled picture to learn from.

use image::{RgbImage, imageops};

use super::warp::{self, Feather, Placement};
use crate::Rect;
use crate::dataset::Label;
use crate::train::data::sources::Source;
use crate::train::layout::turned;

/// An object that shows less of itself than this is to be ignored, and one that shows less than a trace is not there.
const VISIBLE: f32 = 0.65;
const TRACE: f32 = 0.15;
/// The same for a pasted one, whose rim fades.
const VISIBLE_PASTED: f32 = 0.7;
/// An object is ignored once this share of it is painted over.
const HIDDEN: f32 = 0.75;
/// A box may show an ignored object if this share of it lies in a crowd, or if its IoU with the object is above this.
const IN_CROWD: f32 = 0.5;
const NEAR_IGNORED: f32 = 0.3;

#[derive(Default)]
pub(crate) struct Scene {
    pub image: RgbImage,
    /// White on objects, if the sources have masks.
    pub mask: Option<RgbImage>,
    /// Clipped to the image. Objects that are mostly hidden or outside are to be ignored.
    pub labels: Vec<Label>,
    /// Regions that the labels said to ignore, with whatever is in them.
    pub crowds: Vec<Rect>,
    /// The angle of the planes that its objects belong to.
    pub angle: Option<u16>,
}

impl Scene {
    pub fn new([w, h]: [f32; 2]) -> Self {
        Self { image: RgbImage::new(w.max(1.0) as u32, h.max(1.0) as u32), ..Self::default() }
    }

    pub fn bounds(&self) -> Rect {
        crate::images::bounds(&self.image)
    }

    pub fn objects(&self) -> impl Iterator<Item = &Label> {
        self.labels.iter().filter(|label| !label.ignore)
    }

    /// Whether a box that matches no object may still not be called background.
    pub fn is_doubtful(&self, rect: Rect) -> bool {
        self.crowds.iter().any(|crowd| crowd.intersection(&rect).area() > IN_CROWD * rect.area())
            || self.labels.iter().any(|label| label.ignore && label.rect.iou(&rect) > NEAR_IGNORED)
    }

    /// The share of a region that the mask calls object. With no mask, all of it is.
    pub fn content(&self, rect: Rect) -> f32 {
        let Some(mask) = &self.mask else { return 1.0 };
        let [left, top, right, bottom] = rect.intersection(&self.bounds()).edges().map(|edge| edge as u32);
        let pixels = (top..bottom).flat_map(|y| (left..right).map(move |x| f32::from(mask[(x, y)][0])));
        pixels.sum::<f32>() / 255.0 / rect.area()
    }

    fn pictures(&mut self) -> impl Iterator<Item = &mut RgbImage> {
        [&mut self.image].into_iter().chain(&mut self.mask)
    }

    /// A quarter turn clockwise.
    pub fn turn(&mut self) {
        let height = self.bounds().h;
        for picture in self.pictures() {
            *picture = imageops::rotate90(picture);
        }
        for rect in self.labels.iter_mut().map(|label| &mut label.rect).chain(&mut self.crowds) {
            *rect = Rect::new(height - rect.y - rect.h, rect.x, rect.h, rect.w);
        }
    }

    /// Turns it clockwise about its centre. Its corners are lost.
    pub fn rotate(&mut self, degrees: f32) {
        let bounds = self.bounds();
        let (sin, cos) = degrees.to_radians().sin_cos();
        for picture in self.pictures() {
            *picture = warp::rotated(picture, degrees);
        }
        let moved = |rect: Rect| {
            let [x, y] = [0, 1].map(|axis| rect.centre()[axis] - bounds.centre()[axis]);
            turned(Rect { x: rect.x + x * cos - y * sin - x, y: rect.y + x * sin + y * cos - y, ..rect }, degrees)
        };
        for crowd in self.crowds.iter_mut() {
            *crowd = moved(*crowd);
        }
        for label in std::mem::take(&mut self.labels) {
            self.add(Label { rect: moved(label.rect), ..label }, bounds, VISIBLE);
        }
    }

    /// Adds the part of a label that is `shown`.
    fn add(&mut self, label: Label, shown: Rect, least: f32) {
        let rect = label.rect.intersection(&shown);
        if rect.area() > TRACE * label.rect.area() {
            self.labels.push(Label { rect, ignore: label.ignore || rect.area() < least * label.rect.area(), ..label });
        }
    }

    pub fn draw(&mut self, area: Rect, source: &Source, placement: &Placement, feather: Option<Feather>) {
        warp::draw(&mut self.image, area, source, placement, feather);
        if let Some(mask) = &source.mask {
            let canvas = self.mask.get_or_insert_with(|| RgbImage::new(self.image.width(), self.image.height()));
            warp::draw(canvas, area, mask, placement, feather);
        }
        let shown = area.intersection(&self.bounds());
        for label in &mut self.labels {
            label.ignore |= label.rect.intersection(&shown).area() > HIDDEN * label.rect.area();
        }
        for label in &source.labels {
            let rect = placement.rect(label.rect);
            if label.ignore {
                self.crowds.extend(Some(rect.intersection(&shown)).filter(|crowd| crowd.area() > 0.0));
            } else {
                self.add(Label { rect, ..*label }, shown, if feather.is_some() { VISIBLE_PASTED } else { VISIBLE });
            }
        }
    }
}
