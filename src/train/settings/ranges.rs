//! The values that settings may take.

use super::{Channels, Choice, ClassThreshold, Planes, Settings, SplitKind, Trees};
use crate::{Error, Result};

impl Settings {
    pub(super) fn check_ranges(&self) -> Result<()> {
        let given = |trees| if let Trees::Exactly(count) = trees { count as f64 } else { 0.0 };
        let unless_zero = |value: f64, least: f64| if value == 0.0 { least } else { value };
        let ranges = [
            ("effort", self.effort.into(), 0.01, 16.0),
            ("unit", unless_zero(self.unit.into(), 16.0), 16.0, 128.0),
            ("patch", unless_zero(self.patch.into(), 4.0), 4.0, 32.0),
            ("stride", unless_zero(self.stride.into(), 2.0), 2.0, 32.0),
            ("trees", self.trees as f64, 1.0, 64.0),
            ("depth", self.depth.into(), 1.0, 32.0),
            ("patches", self.patches as f64, 1000.0, 1e6),
            ("tests", self.tests as f64, 1.0, 1e5),
            ("min_leaf", self.min_leaf as f64, 1.0, 1e4),
            ("weighting", self.weighting.into(), 0.0, 1.0),
            ("votes_a_leaf", self.votes_a_leaf as f64, 1.0, 255.0),
            ("gate_trees", self.gate_trees as f64, 0.0, 8192.0),
            ("regress_trees", self.regress_trees as f64, 0.0, 8192.0),
            ("verify_trees", self.verify_trees as f64, 0.0, 8192.0),
            ("refine_trees", given(self.refine_trees), 0.0, 8192.0),
            ("name_trees", given(self.name_trees), 0.0, 8192.0),
            ("paste", self.paste.into(), 0.0, 1.0),
            ("grey", self.grey.into(), 0.0, 1.0),
            ("content", self.papers.content.into(), 0.0, 1.0),
            ("angles", self.angles.into(), 1.0, 72.0),
            ("stages", self.papers.stages.into(), 1.0, 32.0),
            ("thresholds", self.papers.thresholds.into(), 1.0, 15.0),
            ("purity", self.purity.into(), 0.0, 1.0),
            ("alpha", self.papers.alpha.into(), 0.0, 100.0),
            ("weight_penalty", self.papers.weight_penalty.into(), 0.0, 1.0),
            ("pair_weight", self.papers.pair_weight.into(), 0.0, 100.0),
            ("unlabelled_weight", self.papers.unlabelled_weight.into(), 0.0, 100.0),
            ("min_gain", self.papers.min_gain.into(), 0.0, 1.0),
            ("min_probability", self.min_probability.into(), 0.0, 1.0),
            ("max_spread", self.papers.max_spread.into(), 0.0, 255.0),
        ];
        for (name, value, least, most) in ranges {
            if !(least as f32..=most as f32).contains(&(value as f32)) {
                return Err(Error::Invalid(format!("setting {name}: it must be from {least} to {most}")));
            }
        }
        if !matches!(self.levels, 0 | 2 | 4) {
            return Err(Error::Invalid("setting levels: it must be 2 or 4, or 0 to choose".into()));
        }
        Ok(())
    }

    /// Refuses settings that are out of range, or are each valid but do not go together.
    pub(crate) fn check(&self) -> Result<()> {
        self.check_ranges()?;
        let clashes = [
            (
                self.papers.split == SplitKind::Template && self.papers.channels == Channels::Gall,
                "split=template cannot use channels=gall",
            ),
            (
                self.papers.class_threshold != ClassThreshold::None && self.planes != Planes::Class,
                "class_threshold needs planes=class",
            ),
            (self.papers.weight_penalty > 0.0 && self.papers.split != SplitKind::Sum, "weight_penalty needs split=sum"),
            (
                self.oriented == Choice::Never && self.angles > 1,
                "angles needs turned boxes, which oriented=never rules out",
            ),
        ];
        clashes.into_iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, why)| Err(Error::Invalid(why.into())))
    }
}
