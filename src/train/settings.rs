//! What training can be told. The defaults serve every data set.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::dataset::text;
use crate::{Error, Result};

/// Whether training uses something.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Choice {
    /// Where the data shows that it fits.
    Auto,
    Always,
    Never,
}

/// What shares a Hough plane.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Planes {
    /// Boxes of like shape, whatever their class.
    Shape,
    Class,
    One,
}

/// How a forest is trained. Change values by name with [`set`](Self::set); `docs/settings.md` lists them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The same seed, data and settings give the same model, with any number of threads.
    pub seed: u64,
    pub(super) effort: f32,
    pub(super) unit: u16,
    pub(super) patch: u8,
    pub(super) stride: u8,
    pub(super) planes: Planes,
    pub(super) trees: usize,
    pub(super) depth: u8,
    pub(super) patches: usize,
    pub(super) tests: usize,
    pub(super) min_leaf: usize,
    pub(super) weighting: f32,
    pub(super) votes_a_leaf: usize,
    pub(super) early_exit: bool,
    pub(super) regress_trees: usize,
    pub(super) verify_trees: usize,
    pub(super) refine_trees: usize,
    pub(super) name_trees: usize,
    pub(super) flip: Choice,
    pub(super) turn: Choice,
    pub(super) paste: f32,
    pub(super) grey: f32,
    pub(super) validate: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 0,
            effort: 1.0,
            unit: 0,
            patch: 0,
            stride: 0,
            planes: Planes::Shape,
            trees: 6,
            depth: 13,
            patches: 60_000,
            tests: 96,
            min_leaf: 16,
            weighting: 0.1,
            votes_a_leaf: 2,
            early_exit: true,
            regress_trees: 128,
            verify_trees: 640,
            refine_trees: 512,
            name_trees: 256,
            flip: Choice::Auto,
            turn: Choice::Auto,
            paste: 0.6,
            grey: 0.03,
            validate: true,
        }
    }
}

impl Settings {
    /// Changes the setting called `name`.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let value = value.trim().to_lowercase().replace(',', ".");
        self.set_value(name, serde_json::from_str(&value).unwrap_or(Value::String(value)))
    }

    /// Applies a YAML or JSON file of names and values.
    pub fn read(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let values: Option<Map<String, Value>> = text::parse_yaml(&text::read(path)?).map_err(|cause| Error::file(path, cause))?;
        let apply = |(name, value): (&String, &Value)| self.set(name, &text::plain(value));
        values.iter().flatten().try_for_each(apply).map_err(|cause| Error::file(path, cause))
    }

    fn values(&self) -> Map<String, Value> {
        let text = serde_json::to_string(self).expect("settings are plain values");
        serde_json::from_str(&text).expect("settings are a map")
    }

    fn set_value(&mut self, name: &str, value: Value) -> Result<()> {
        let (mut values, name) = (self.values(), name.trim().to_lowercase().replace('-', "_"));
        let Some(slot) = values.get_mut(&name) else {
            let names: Vec<_> = values.keys().map(String::as_str).collect();
            return Err(Error::Invalid(format!("no setting is called {name:?}: there are {}", names.join(", "))));
        };
        *slot = value;
        let invalid = |cause: String| Error::Invalid(format!("setting {name}: {cause}"));
        let changed: Self = serde_json::from_value(values.into()).map_err(|cause| invalid(cause.to_string()))?;
        changed.check().map_err(invalid)?;
        *self = changed;
        Ok(())
    }

    fn check(&self) -> Result<(), String> {
        let unless_zero = |value: f64, least: f64| if value == 0.0 { least } else { value };
        let ranges = [
            (self.effort.into(), 0.009, 16.0),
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
            (self.refine_trees as f64, 0.0, 8192.0),
            (self.name_trees as f64, 0.0, 8192.0),
            (self.paste.into(), 0.0, 1.0),
            (self.grey.into(), 0.0, 1.0),
        ];
        match ranges.into_iter().find(|(value, least, most)| !(least..=most).contains(&value)) {
            Some((_, least, most)) => Err(format!("it must be from {least} to {most}")),
            None => Ok(()),
        }
    }

    /// Every name and value, as the model file keeps them.
    pub(super) fn listed(&self) -> Vec<(String, String)> {
        self.values().into_iter().map(|(name, value)| (name, text::plain(&value))).collect()
    }
}
