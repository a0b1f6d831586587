//! Sizes and shapes, taken from the boxes.

use std::collections::BTreeSet;

use super::quantile::quantile;
use super::settings::{Boxes, Measure, Planes, Settings, SplitKind};
use crate::dataset::{Label, Marks};
use crate::features::Channels;
use crate::images::oriented::turn_between;
use crate::model::forest::Forest;
use crate::model::head::Heads;
use crate::model::scoring::Scoring;
use crate::model::spec::Plane;
use crate::model::{Calibration, MAX_CLASSES, Orientation, ServingModel, Spec};
use crate::{Dataset, Error, OrientedBox, Rect, Result};

/// The most planes for box shapes. Each one more splits the votes further.
const MAX_SHAPES: usize = 5;
/// The regressor easily changes the log of a box's aspect ratio by this much.
const EASY_STRETCH: f32 = 0.5;
/// The usual unit size in pixels, which holds the detail that the heads' window reads, and the least for small objects.
const USUAL_UNIT: f32 = 34.0;
const LEAST_UNIT: f32 = 20.0;
/// Small objects are enlarged by up to this much to reach the unit size. Detection time grows with its square.
const ENLARGEMENT: f32 = 1.5;
/// As shares of the unit size: a patch's side, large enough to tell where on an object it lies, and the step between
/// patches, which lays about 18 on an object.
const PATCH: f32 = 0.6;
const STRIDE: f32 = 0.23;
/// The step where a box is the extent of its patches, and so no finer than they lie.
const BACKPROJECTION_STRIDE: f32 = 0.15;
/// With two levels an octave, an object may be a fifth larger or smaller than the unit. So many boxes teach that at a
/// cost of under 0.01 in AP50, and fewer lose more.
const BOXES_FOR_TWO_LEVELS: usize = 1000;
/// The share of boxes that may be smaller than the default search reaches. A stray tiny box would slow every frame.
pub(crate) const TOO_SMALL: f32 = 0.02;
/// The share of odd shapes at either end that get no say in where the clusters start.
const ODD_SHAPES: f32 = 0.03;
/// Rounds of k-medians. In one dimension it settles in a few.
const CLUSTER_ROUNDS: usize = 8;

/// The coarse angles in a full turn. A box is then at most 15° off, which the regressor makes up for.
const USUAL_ANGLES: u16 = 12;
/// A box with a heading keeps its own axes up to this aspect ratio, so that one pose does not fall into two planes.
const NEARLY_SQUARE: f32 = 1.1;

/// An untrained model with its geometry settled.
pub(crate) struct Layout {
    pub blank: ServingModel,
}

/// A label's box as the planes take it. A turned one lies along its longer side.
fn body(label: &Label) -> OrientedBox {
    let Some(pose) = label.pose else { return label.rect.into() };
    let [w, h] = pose.oriented.sides();
    if pose.marks == Marks::Heading && h < NEARLY_SQUARE * w { pose.oriented } else { pose.oriented.lengthwise() }
}

fn aspect(rect: Rect) -> f32 {
    (rect.w / rect.h).ln()
}

/// A box's width and height at the unit size.
fn shape_at(unit: f32, rect: Rect) -> [u16; 2] {
    [rect.w, rect.h].map(|side| (unit * side / rect.size()).round().clamp(2.0, 254.0) as u16)
}

fn nearest(centres: &[f32], value: f32) -> usize {
    (0..centres.len()).min_by(|&a, &b| (centres[a] - value).abs().total_cmp(&(centres[b] - value).abs())).unwrap_or(0)
}

/// The fewest aspects that leave nine boxes in ten within the regressor's easy reach.
fn cluster(aspects: &[f32]) -> Vec<f32> {
    let at = |share| quantile(aspects.iter().copied(), share).unwrap_or(0.0);
    let least = at(ODD_SHAPES);
    let most = at(1.0 - ODD_SHAPES);
    let mut centres = Vec::new();
    for count in 1..=MAX_SHAPES {
        centres = (0..count).map(|index| least + (most - least) * (index as f32 + 0.5) / count as f32).collect();
        for _ in 0..CLUSTER_ROUNDS {
            let members =
                |index| aspects.iter().copied().filter(|&value| nearest(&centres, value) == index).collect::<Vec<_>>();
            centres = (0..count).map(|index| quantile(members(index), 0.5).unwrap_or(centres[index])).collect();
        }
        let errors = aspects.iter().map(|&value| (centres[nearest(&centres, value)] - value).abs());
        if quantile(errors, 0.9).is_none_or(|error| error < EASY_STRETCH) {
            break;
        }
    }
    centres
}

impl Layout {
    /// `labels` holds at least one box.
    pub fn new(dataset: &Dataset, labels: &[Label], settings: &Settings, orientation: Orientation) -> Result<Self> {
        let of = |measure: fn(Rect) -> f32, share| {
            quantile(labels.iter().map(|label| measure(body(label).unturned)), share).unwrap_or(1.0)
        };
        let size = |share| of(|rect| rect.size(), share);
        let or = |set: f32, chosen: f32| if set > 0.0 { set } else { chosen };
        let elongation = of(|rect| rect.w.max(rect.h) / rect.size(), 0.5).clamp(1.0, 1e3);
        let given =
            f32::from(settings.unit) / if settings.papers.measure == Measure::Longer { elongation } else { 1.0 };
        let unit = or(given, (ENLARGEMENT * size(0.05)).clamp(LEAST_UNIT, USUAL_UNIT)).round().max(8.0);
        let aspects = match settings.planes {
            Planes::Shape => cluster(&labels.iter().map(|label| aspect(body(label).unturned)).collect::<Vec<_>>()),
            Planes::One => vec![of(aspect, 0.5)],
            Planes::Class => (0..dataset.classes.len())
                .map(|class| {
                    labels.iter().filter(move |label| label.class == class).map(|label| aspect(body(label).unturned))
                })
                .map(|aspects| quantile(aspects, 0.5).unwrap_or(0.0))
                .collect(),
        };
        // A box is the same after a half turn, so a plane serves an angle and its opposite.
        let count = if settings.angles > 1 { settings.angles } else { USUAL_ANGLES } / 2;
        let turned = || (0..count).map(|step| Some((180 * step + count / 2) / count)).collect();
        let angles = if orientation == Orientation::Upright { vec![None] } else { turned() };
        let mut planes = Vec::new();
        for (index, aspect) in aspects.into_iter().enumerate() {
            let shape = shape_at(unit, Rect::new(0.0, 0.0, aspect.exp(), 1.0));
            let class = (settings.planes == Planes::Class).then_some(index as u8);
            planes.extend(angles.iter().map(|&angle| Plane { shape, class, angle }));
        }
        if planes.len() > MAX_CLASSES {
            let count = planes.len();
            return Err(Error::Invalid(format!(
                "a model has at most {MAX_CLASSES} planes, and these angles need {count}"
            )));
        }
        let levels = match settings.levels {
            0 if labels.len() >= BOXES_FOR_TWO_LEVELS => 2,
            0 => 4,
            given => given,
        };
        let stride = if settings.papers.boxes == Boxes::Backprojection { BACKPROJECTION_STRIDE } else { STRIDE };
        let spec = Spec {
            unit: unit as u16,
            radius: (or(settings.patch.into(), PATCH * unit) / 4.0).round().clamp(1.0, 8.0) as u8,
            stride: (or(settings.stride.into(), stride * unit) / 2.0).round().max(1.0) as u8,
            levels,
            channels: if settings.papers.split == SplitKind::Template {
                Channels::Dominant
            } else {
                settings.papers.channels
            },
            planes,
            orientation,
            boxes: settings.papers.boxes,
            selection: settings.papers.select,
        };
        let blank = ServingModel {
            classes: dataset.classes.iter().map(|class| class.name.clone()).collect(),
            spec,
            forest: Forest::default(),
            heads: Heads::empty(dataset.classes.len(), orientation),
            calibration: Calibration::NONE,
            threshold: 0.5,
            class_thresholds: vec![0.5; dataset.classes.len()],
            detail: None,
            templates: Vec::new(),
            scoring: Scoring::USUAL,
            smallest: size(TOO_SMALL).min(size(0.5) / 2.0).max(unit / 2.0),
            elongation,
            proportions: Vec::new(),
        };
        Ok(Self { blank })
    }

    /// The geometry of a trained model.
    pub fn of(model: &ServingModel) -> Self {
        Self {
            blank: ServingModel {
                forest: Forest::default(),
                heads: Heads::empty(model.heads.name.outputs, model.spec.orientation),
                ..model.clone()
            },
        }
    }

    pub fn unit(&self) -> f32 {
        self.blank.spec.unit.into()
    }

    /// A plane at each angle for the boxes of one class, unless some are within the regressor's easy reach of them.
    pub fn missing_planes(&self, labels: &[Label]) -> Vec<Plane> {
        let Some(usual) = quantile(labels.iter().map(|label| aspect(body(label).unturned)), 0.5) else {
            return Vec::new();
        };
        let planes = &self.blank.spec.planes;
        let class = planes[0].class.map(|_| labels[0].class as u8);
        let serves = |&Plane { shape: [w, h], class: own, .. }: &Plane| {
            own == class && ((f32::from(w) / f32::from(h)).ln() - usual).abs() < EASY_STRETCH
        };
        if planes.iter().any(serves) {
            return Vec::new();
        }
        let shape = shape_at(self.unit(), Rect::new(0.0, 0.0, usual.exp(), 1.0));
        let angles = BTreeSet::from_iter(planes.iter().map(|plane| plane.angle));
        angles.into_iter().map(|angle| Plane { shape, class, angle }).collect()
    }

    /// Of the planes for a box's class, the one nearest its shape and angle.
    pub fn plane(&self, label: &Label) -> Option<u8> {
        let own = body(label);
        let fits = |plane: &Plane| plane.class.is_none_or(|class| usize::from(class) == label.class);
        // Every shape has every angle, so the least sum has the least of each.
        let error = |&Plane { shape: [w, h], angle, .. }: &Plane| {
            let turn = angle.map_or(0.0, |angle| turn_between(own.angle, angle.into(), 180.0));
            ((f32::from(w) / f32::from(h)).ln() - aspect(own.unturned)).abs() + turn.abs()
        };
        let fitting = self.blank.spec.planes.iter().zip(0..=u8::MAX).filter(|(plane, _)| fits(plane));
        fitting.min_by(|a, b| error(a.0).total_cmp(&error(b.0))).map(|(_, index)| index)
    }
}
