//! What training can be told. The defaults serve every data set.

mod effect;
mod typed;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::typed::Kind;
use super::methods::{
    Balance, Choice, ClassThreshold, Combine, Leaves, Measure, Objective, Planes, Regression, SplitKind,
};
use crate::dataset::text;
use crate::features::Channels;
use crate::model::spec::{Boxes, Selection};
use crate::{Error, Result};

/// How a forest is trained. Change values by name with [`set`](Self::set); `docs/settings.md` lists them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The same seed, data and settings give the same model, with any number of threads.
    pub seed: u64,
    pub(super) effort: f32,
    pub(super) budget: bool,
    pub(super) validate: bool,
    pub(super) screen: bool,
    pub(super) unit: u16,
    pub(super) measure: Measure,
    pub(super) patch: u8,
    pub(super) stride: u8,
    pub(super) planes: Planes,
    pub(super) angles: u16,
    pub(super) channels: Channels,
    pub(super) augment: bool,
    pub(super) flip: Choice,
    pub(super) turn: Choice,
    pub(super) paste: f32,
    pub(super) grey: f32,
    pub(super) content: f32,
    pub(super) trees: usize,
    pub(super) patches: usize,
    pub(super) stages: u8,
    pub(super) refill: bool,
    pub(super) split: SplitKind,
    pub(super) tests: usize,
    pub(super) thresholds: u8,
    pub(super) objective: Objective,
    pub(super) regression: Regression,
    pub(super) purity: f32,
    pub(super) alpha: f32,
    pub(super) balance: Balance,
    pub(super) weighting: f32,
    pub(super) weight_penalty: f32,
    pub(super) transforms: bool,
    pub(super) pair_weight: f32,
    pub(super) unlabelled_weight: f32,
    pub(super) depth: u8,
    pub(super) min_leaf: usize,
    pub(super) min_gain: f32,
    pub(super) leaves: Leaves,
    pub(super) votes_a_leaf: usize,
    pub(super) min_probability: f32,
    pub(super) max_spread: f32,
    pub(super) class_threshold: ClassThreshold,
    pub(super) combine: Combine,
    pub(super) early_exit: bool,
    pub(super) select: Selection,
    pub(super) boxes: Boxes,
    pub(super) context: bool,
    pub(super) regress_trees: usize,
    pub(super) verify_trees: usize,
    pub(super) refine_trees: Trees,
    pub(super) name_trees: Trees,
}

/// How many trees a head gets.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Trees {
    /// As many as the examples can feed.
    Auto,
    #[serde(untagged)]
    Exactly(usize),
}

impl Trees {
    fn given(self) -> f64 {
        if let Self::Exactly(count) = self { count as f64 } else { 0.0 }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 0,
            effort: 1.0,
            budget: true,
            validate: true,
            screen: true,
            unit: 0,
            measure: Measure::Area,
            patch: 0,
            stride: 0,
            planes: Planes::Shape,
            angles: 1,
            channels: Channels::Standard,
            augment: true,
            flip: Choice::Auto,
            turn: Choice::Auto,
            paste: 0.6,
            grey: 0.03,
            content: 0.4,
            trees: 6,
            patches: 55_000,
            stages: 1,
            refill: false,
            split: SplitKind::Pair,
            tests: 96,
            thresholds: 15,
            objective: Objective::Random,
            regression: Regression::Variance,
            purity: 0.3,
            alpha: 2.0,
            balance: Balance::Objects,
            weighting: 0.1,
            weight_penalty: 0.0,
            transforms: false,
            pair_weight: 0.1,
            unlabelled_weight: 0.1,
            depth: 13,
            min_leaf: 16,
            min_gain: 0.0,
            leaves: Leaves::Modes,
            votes_a_leaf: 2,
            min_probability: 0.5,
            max_spread: 0.0,
            class_threshold: ClassThreshold::None,
            combine: Combine::Average,
            early_exit: true,
            select: Selection::Merge,
            boxes: Boxes::Mean,
            context: true,
            regress_trees: 128,
            verify_trees: 640,
            refine_trees: Trees::Auto,
            name_trees: Trees::Auto,
        }
    }
}

/// What both presets change: no heads, augmentation, early exit or budget, and a vote for every offset.
const PAPERS: &str = "regress_trees=0 verify_trees=0 refine_trees=0 name_trees=0 augment=false screen=false \
    early_exit=false context=false budget=false unit=100 measure=longer patch=16 stride=2 planes=class balance=classes \
    patches=50000 depth=15 min_leaf=10 thresholds=10 purity=0 leaves=parzen min_probability=0 select=greedy";

const PRESETS: [(&str, &str); 2] = [
    ("gall", "channels=gall trees=15 tests=2000 weighting=0"),
    ("weighted", "split=template objective=alternate weighting=1 trees=10 tests=256"),
];

impl Settings {
    /// A paper's own method: `gall` or `weighted`.
    pub fn preset(name: &str) -> Result<Self> {
        let unknown = || Error::Invalid(format!("no preset is called {name:?}: there are gall and weighted"));
        let (_, own) = PRESETS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim())).ok_or_else(unknown)?;
        let mut settings = Self::default();
        [PAPERS, own].iter().flat_map(|list| list.split_whitespace()).try_for_each(|pair| settings.apply(pair))?;
        Ok(settings)
    }

    /// Those that a model was trained with.
    pub(super) fn of(listed: &[(String, String)]) -> Result<Self> {
        let mut settings = Self::default();
        listed.iter().try_for_each(|(name, value)| settings.set(name, value))?;
        Ok(settings)
    }

    /// Changes a setting given as `name=value`.
    pub fn apply(&mut self, pair: &str) -> Result<()> {
        let wrong = || Error::Invalid(format!("a setting is given as KEY=VALUE, not {pair:?}"));
        pair.split_once('=').ok_or_else(wrong).and_then(|(name, value)| self.set(name, value))
    }

    /// Changes the setting called `name`.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let name = plain_name(name);
        let mut values = self.values();
        let kind = match Self::default().values().get(&name) {
            Some(Value::Bool(_)) => Kind::Flag,
            Some(Value::Number(usual)) if usual.is_f64() => Kind::Fraction,
            Some(Value::String(_)) if !name.ends_with("_trees") => Kind::Word,
            Some(_) => Kind::Count,
            None => {
                let names: Vec<_> = values.keys().map(String::as_str).collect();
                return Err(Error::Invalid(format!("no setting is called {name:?}: there are {}", names.join(", "))));
            }
        };
        let invalid = |cause: String| Error::Invalid(format!("setting {name}: {cause}"));
        values[&name] = typed::read(value, kind).map_err(invalid)?;
        let changed: Self = serde_json::from_value(values.into()).map_err(|cause| invalid(cause.to_string()))?;
        changed.check().map_err(invalid)?;
        *self = changed;
        Ok(())
    }

    /// Applies a YAML or JSON file of names and values.
    pub fn read(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        // Values stay text, since YAML would take `2.000` for 2 before anyone could ask.
        let values: Option<BTreeMap<String, Option<String>>> =
            text::parse_yaml(&text::read(path)?).map_err(|cause| Error::file(path, cause))?;
        let mut seen = HashSet::new();
        for (name, value) in values.iter().flatten() {
            if !seen.insert(plain_name(name)) {
                return Err(Error::file(path, format!("setting {} is given twice", plain_name(name))));
            }
            self.set(name, value.as_deref().unwrap_or_default()).map_err(|cause| Error::file(path, cause))?;
        }
        Ok(())
    }

    fn values(&self) -> Map<String, Value> {
        let text = serde_json::to_string(self).expect("settings are plain values");
        serde_json::from_str(&text).expect("settings are a map")
    }

    fn check(&self) -> Result<(), String> {
        let unless_zero = |value: f64, least: f64| if value == 0.0 { least } else { value };
        let ranges = [
            (self.effort.into(), 0.01, 16.0),
            (unless_zero(self.unit.into(), 16.0), 16.0, 128.0),
            (unless_zero(self.patch.into(), 4.0), 4.0, 32.0),
            (unless_zero(self.stride.into(), 2.0), 2.0, 32.0),
            (self.trees as f64, 1.0, 64.0),
            (self.depth.into(), 1.0, 32.0),
            (self.patches as f64, 1000.0, 1e6),
            (self.tests as f64, 1.0, 1e5),
            (self.min_leaf as f64, 1.0, 1e4),
            (self.weighting.into(), 0.0, 1.0),
            (self.votes_a_leaf as f64, 1.0, 255.0),
            (self.regress_trees as f64, 0.0, 8192.0),
            (self.verify_trees as f64, 0.0, 8192.0),
            (self.refine_trees.given(), 0.0, 8192.0),
            (self.name_trees.given(), 0.0, 8192.0),
            (self.paste.into(), 0.0, 1.0),
            (self.grey.into(), 0.0, 1.0),
            (self.content.into(), 0.0, 1.0),
            (self.angles.into(), 1.0, 72.0),
            (self.stages.into(), 1.0, 32.0),
            (self.thresholds.into(), 1.0, 15.0),
            (self.purity.into(), 0.0, 1.0),
            (self.alpha.into(), 0.0, 100.0),
            (self.weight_penalty.into(), 0.0, 1.0),
            (self.pair_weight.into(), 0.0, 100.0),
            (self.unlabelled_weight.into(), 0.0, 100.0),
            (self.min_gain.into(), 0.0, 1.0),
            (self.min_probability.into(), 0.0, 1.0),
            (self.max_spread.into(), 0.0, 255.0),
        ];
        match ranges.into_iter().find(|&(value, least, most)| !(least as f32..=most as f32).contains(&(value as f32))) {
            Some((_, least, most)) => Err(format!("it must be from {least} to {most}")),
            None => Ok(()),
        }
    }

    /// Refuses settings that are each valid but do not go together.
    pub(super) fn check_together(&self) -> Result<()> {
        let clashes = [
            (
                self.split == SplitKind::Template && self.channels == Channels::Gall,
                "split=template cannot use channels=gall",
            ),
            (
                self.class_threshold != ClassThreshold::None && self.planes != Planes::Class,
                "class_threshold needs planes=class",
            ),
            (self.weight_penalty > 0.0 && self.split != SplitKind::Sum, "weight_penalty needs split=sum"),
            (self.turn == Choice::Always && self.angles > 1, "turn=always would hide the angles"),
        ];
        clashes.into_iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, why)| Err(Error::Invalid(why.into())))
    }

    /// Every name and value, as the model file keeps them.
    pub(super) fn listed(&self) -> Vec<(String, String)> {
        self.values().into_iter().map(|(name, value)| (name, text::plain(&value))).collect()
    }
}

fn plain_name(name: &str) -> String {
    name.trim().to_lowercase().replace('-', "_")
}
