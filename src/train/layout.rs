//! Sizes and shapes, taken from the boxes.

use super::settings::{Planes, Settings};
use crate::dataset::Label;
use crate::model::forest::Forest;
use crate::model::head::Heads;
use crate::model::{Calibration, Parts, Spec};
use crate::{Dataset, Rect};

const MAX_SHAPES: usize = 5;

/// An untrained model with its geometry settled, and the rule that gives a box its plane.
pub(super) struct Layout {
    pub blank: Parts,
    by_class: bool,
    /// Each plane's log of width over height.
    aspects: Vec<f32>,
}

/// The value that `share` of `values` lie below.
pub(super) fn quantile(values: impl IntoIterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values: Vec<f32> = values.into_iter().collect();
    let rank = (values.len().checked_sub(1)? as f32 * share).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}

fn aspect(rect: Rect) -> f32 {
    (rect.w / rect.h).ln()
}

fn nearest(centres: &[f32], value: f32) -> usize {
    (0..centres.len()).min_by(|&a, &b| (centres[a] - value).abs().total_cmp(&(centres[b] - value).abs())).unwrap_or(0)
}

/// The fewest aspects that leave nine boxes in ten within the regressor's easy reach.
fn cluster(aspects: &[f32]) -> Vec<f32> {
    let at = |share| quantile(aspects.iter().copied(), share).unwrap_or(0.0);
    let mut centres = Vec::new();
    for count in 1..=MAX_SHAPES {
        centres =
            (0..count).map(|index| at(0.03) + (at(0.97) - at(0.03)) * (index as f32 + 0.5) / count as f32).collect();
        for _ in 0..8 {
            let members =
                |index| aspects.iter().copied().filter(|&value| nearest(&centres, value) == index).collect::<Vec<_>>();
            centres = (0..count).map(|index| quantile(members(index), 0.5).unwrap_or(centres[index])).collect();
        }
        let errors = aspects.iter().map(|&value| (centres[nearest(&centres, value)] - value).abs());
        if quantile(errors, 0.9).is_none_or(|error| error < knob!("aspect", 0.5)) {
            break;
        }
    }
    centres
}

impl Layout {
    /// `labels` holds at least one box.
    pub fn new(dataset: &Dataset, labels: &[Label], settings: &Settings) -> Self {
        let of = |measure: fn(Rect) -> f32, share| {
            quantile(labels.iter().map(|label| measure(label.rect)), share).unwrap_or(1.0)
        };
        let size = |share| of(|rect| rect.size(), share);
        let or = |set: f32, chosen: f32| if set > 0.0 { set } else { chosen };
        let unit = or(settings.unit.into(), (1.5 * size(0.05)).clamp(20.0, knob!("unit", 34.0)).round());
        let by_class = settings.planes == Planes::Class;
        let aspects = match settings.planes {
            Planes::Shape => cluster(&labels.iter().map(|label| aspect(label.rect)).collect::<Vec<_>>()),
            Planes::One => vec![of(aspect, 0.5)],
            Planes::Class => (0..dataset.classes.len())
                .map(|class| labels.iter().filter(move |label| label.class == class).map(|label| aspect(label.rect)))
                .map(|aspects| quantile(aspects, 0.5).unwrap_or(0.0))
                .collect(),
        };
        let shape =
            |&aspect: &f32| [aspect, -aspect].map(|log| (unit * (log / 2.0).exp()).round().clamp(2.0, 254.0) as u16);
        let spec = Spec {
            unit: unit as u16,
            radius: (or(settings.patch.into(), 0.6 * unit) / 4.0).round().clamp(1.0, 8.0) as u8,
            stride: (or(settings.stride.into(), 0.15 * unit) / 2.0).round() as u8,
            shapes: aspects.iter().map(shape).collect(),
        };
        let blank = Parts {
            classes: dataset.classes.iter().map(|class| class.name.clone()).collect(),
            spec,
            forest: Forest::default(),
            heads: Heads::empty(dataset.classes.len()),
            calibration: Calibration::NONE,
            threshold: 0.5,
            smallest: size(0.02).min(size(0.5) / 2.0).max(unit / 2.0),
            elongation: of(|rect| rect.w.max(rect.h) / rect.size(), 0.5).clamp(1.0, 1e3),
            settings: settings.listed(),
        };
        Self { blank, by_class, aspects }
    }

    pub fn unit(&self) -> f32 {
        self.blank.spec.unit.into()
    }

    pub fn plane(&self, label: &Label) -> usize {
        if self.by_class { label.class } else { nearest(&self.aspects, aspect(label.rect)) }
    }
}
