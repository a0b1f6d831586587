//! A small labelled picture to learn from.

use image::{RgbImage, imageops};

use super::warp::{self, Feather, Placement};
use crate::dataset::{Label, Marks, Pose};
use crate::train::data::sources::Source;
use crate::{OrientedBox, Rect};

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
    /// Upright ones are clipped to the image. Objects that are mostly hidden or outside are to be ignored.
    pub labels: Vec<Label>,
    /// Regions that the labels said to ignore, with whatever is in them.
    pub crowds: Vec<OrientedBox>,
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
    pub fn is_doubtful(&self, found: OrientedBox) -> bool {
        self.crowds.iter().any(|crowd| crowd.shared_area(&found) > IN_CROWD * found.area())
            || self.labels.iter().any(|label| label.ignore && label.outline().iou(&found) > NEAR_IGNORED)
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

    /// A quarter turn clockwise, of a scene whose boxes are upright.
    pub fn turn(&mut self) {
        let height = self.bounds().h;
        for picture in self.pictures() {
            *picture = imageops::rotate90(picture);
        }
        let crowds = self.crowds.iter_mut().map(|crowd| &mut crowd.unturned);
        for rect in self.labels.iter_mut().map(|label| &mut label.rect).chain(crowds) {
            *rect = Rect::new(height - rect.y - rect.h, rect.x, rect.h, rect.w);
        }
    }

    /// Adds a label of which so much area shows.
    fn add(&mut self, label: Label, shown: f32, whole: f32, least: f32) {
        if shown > TRACE * whole {
            self.labels.push(Label { ignore: shown < least * whole, ..label });
        }
    }

    pub fn draw(&mut self, area: OrientedBox, source: &Source, placement: &Placement, feather: Option<Feather>) {
        warp::draw(&mut self.image, area, source, placement, feather);
        if let Some(mask) = &source.mask {
            let canvas = self.mask.get_or_insert_with(|| RgbImage::new(self.image.width(), self.image.height()));
            warp::draw(canvas, area, mask, placement, feather);
        }
        let bounds = self.bounds();
        let shown = if area.angle == 0.0 { area.unturned.intersection(&bounds).into() } else { area };
        for label in &mut self.labels {
            label.ignore |= label.outline().shared_area(&shown) > HIDDEN * label.outline().area();
        }
        let least = if feather.is_some() { VISIBLE_PASTED } else { VISIBLE };
        for label in &source.labels {
            match label.pose {
                None if label.ignore && placement.is_upright() => {
                    let crowd = placement.rect(label.rect).intersection(&shown.bounds());
                    self.crowds.extend((crowd.area() > 0.0).then_some(OrientedBox::from(crowd)));
                }
                _ if label.ignore => {
                    let crowd = placement.outline(label.outline());
                    self.crowds.extend((crowd.shared_area(&shown) > 0.0).then_some(crowd));
                }
                None => {
                    let whole = placement.rect(label.rect);
                    let rect = whole.intersection(&shown.unturned);
                    self.add(Label { rect, ..*label }, rect.area(), whole.area(), least);
                }
                Some(Pose { oriented, marks }) => {
                    let whole = oriented.mapped(|point| placement.point(point));
                    // Nothing says which way the mirror image of an object faces.
                    let marks = if placement.is_mirrored() { Marks::Corners } else { marks };
                    let visible = whole.shared_area(&shown).min(whole.shared_area(&bounds.into()));
                    self.add(Label::turned(label.class, whole, marks), visible, whole.area(), least);
                }
            }
        }
    }
}
