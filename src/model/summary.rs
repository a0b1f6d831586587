//! A model's description of itself.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::head::HeadKind;
use super::template::USUAL_SCALES;
use super::{Branching, Contents, Orientation, ServingModel, taxonomy};

/// What a model holds. It prints as text and serialises as JSON.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The format of the file that it was read from, or else the one that it would be saved in.
    pub format: u32,
    /// The class names.
    pub classes: Vec<String>,
    /// The best threshold for all classes together.
    pub threshold: f32,
    /// The default threshold of each class.
    pub class_thresholds: Vec<f32>,
    /// The classes that look alike, and are named from fine detail.
    pub look_alikes: Vec<String>,
    /// The longer side, in pixels, of the smallest box that is found by default: the default `--min-size`.
    pub min_size: f32,
    /// Whether its boxes are turned, and how far their angle reaches.
    pub orientation: Orientation,
    /// The width and height of each class's template in pixels, if it was learned from templates.
    pub templates: Vec<[f32; 2]>,
    /// The size that objects are scaled to: the root of their area, in pixels.
    pub unit: u16,
    /// The side of a patch at that scale, in pixels.
    pub patch: u16,
    /// The width and height of each Hough plane's box at that scale.
    pub planes: Vec<[u16; 2]>,
    /// Trees in the Hough forest.
    pub trees: usize,
    /// Leaves in all those trees.
    pub leaves: usize,
    /// Votes in all those leaves.
    pub votes: usize,
    /// Boosted trees in each head.
    pub heads: BTreeMap<&'static str, usize>,
    /// The settings it was trained with.
    pub settings: BTreeMap<String, String>,
    /// For each class, how the leaves that its patches reach divide among the classes. A row sums to one.
    pub sharing: Vec<Vec<f32>>,
    /// How the classes group by that sharing, the closest first.
    pub taxonomy: Vec<Branching>,
}

impl Summary {
    pub(super) fn of(Contents { serving: model, training }: &Contents, format: u32) -> Self {
        let ServingModel { spec, forest, heads, .. } = model;
        let look_alikes = model.detail.iter().flat_map(|detail| &detail.classes);
        let gate = heads.gate.as_ref().map(|gate| ("gate", gate.head.trees.len()));
        Self {
            format,
            classes: model.classes.clone(),
            threshold: model.threshold,
            class_thresholds: model.class_thresholds.clone(),
            look_alikes: look_alikes.map(|&class| model.classes[usize::from(class)].clone()).collect(),
            min_size: model.min_size(),
            orientation: spec.orientation,
            templates: model.templates.iter().map(|template| template.sides).collect(),
            unit: spec.unit,
            patch: 4 * u16::from(spec.radius),
            planes: spec.planes.iter().map(|plane| plane.shape).collect(),
            trees: forest.trees.len(),
            leaves: forest.trees.iter().map(|tree| tree.leaf_count()).sum(),
            votes: forest.votes.len(),
            heads: HeadKind::ALL.map(|kind| (kind.name(), heads[kind].trees.len())).into_iter().chain(gate).collect(),
            settings: training.settings.iter().cloned().collect(),
            sharing: training.sharing.clone(),
            taxonomy: taxonomy::cluster(&training.sharing),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fn list<T>(items: impl IntoIterator<Item = T>, show: impl Fn(T) -> String) -> String {
            items.into_iter().map(show).collect::<Vec<_>>().join(", ")
        }
        writeln!(out, "format     {}", self.format)?;
        writeln!(out, "classes    {}", list(&self.classes, |name| name.escape_debug().to_string()))?;
        writeln!(out, "threshold  {:.2}", self.threshold)?;
        if self.class_thresholds.iter().any(|&own| own != self.threshold) {
            let by_class = self.classes.iter().zip(&self.class_thresholds);
            writeln!(out, "by class   {}", list(by_class, |(name, own)| format!("{} {own:.2}", name.escape_debug())))?;
        }
        if !self.look_alikes.is_empty() {
            writeln!(out, "by detail  {}", list(&self.look_alikes, |name| name.escape_debug().to_string()))?;
        }
        if self.templates.is_empty() {
            writeln!(out, "sizes      from {} px up to the whole frame", self.min_size)?;
        } else {
            writeln!(out, "templates  {}", list(&self.templates, |[w, h]| format!("{w}x{h}")))?;
            writeln!(out, "sizes      {} to {} times those", USUAL_SCALES.start(), USUAL_SCALES.end())?;
        }
        match self.orientation {
            Orientation::Upright => {}
            Orientation::HalfTurn => writeln!(out, "angles     0 to 180°, along the longer side")?,
            Orientation::FullTurn => writeln!(out, "angles     0 to 360°")?,
        }
        writeln!(out, "unit       {} px, with patches of {} px", self.unit, self.patch)?;
        writeln!(out, "planes     {}", list(&self.planes, |[w, h]| format!("{w}x{h}")))?;
        writeln!(out, "forest     {} trees, {} leaves, {} votes", self.trees, self.leaves, self.votes)?;
        writeln!(out, "heads      {}", list(&self.heads, |(name, trees)| format!("{name} {trees} trees")))?;
        write!(out, "settings   {}", list(&self.settings, |(name, value)| format!("{name}={value}")))?;
        if self.classes.len() > 1 {
            let name = |&class: &usize| self.classes[class].escape_debug().to_string();
            write!(out, "\n\nsharing, in percent: a row and a column for each class")?;
            for (class, row) in self.sharing.iter().enumerate() {
                let shares = String::from_iter(row.iter().map(|share| format!("{:4.0}", 100.0 * share)));
                write!(out, "\n{shares}  {}", name(&class))?;
            }
            write!(out, "\n\ntaxonomy: the distance at which groups join")?;
            for Branching { groups: [a, b], distance } in &self.taxonomy {
                write!(out, "\n  {distance:.3}  {} + {}", list(a, name), list(b, name))?;
            }
        }
        Ok(())
    }
}
