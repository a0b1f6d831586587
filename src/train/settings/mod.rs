//! What training can be told. The defaults serve every data set.

mod effect;
mod methods;
mod papers;
mod ranges;
mod typed;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::methods::{
    Balance, Choice, ClassThreshold, Combine, Leaves, Measure, Objective, Planes, Regression, SplitKind,
};
pub use self::papers::PaperSettings;
use self::typed::Kind;
use crate::dataset::text;
pub use crate::features::Channels;
pub use crate::model::spec::{Boxes, Selection};
use crate::{Error, Result};

/// How a detector is trained. Change fields, or [`set`](Self::set) them by name; `docs/settings.md` gives their ranges.
///
/// ```
/// use houghforest::{Settings, settings::Choice};
///
/// let mut settings = Settings::default();
/// settings.effort = 2.0;
/// settings.flip = Choice::Never;
/// settings.set("trees", "8")?;
/// # Ok::<(), houghforest::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// The same seed, data and settings give the same model, with any number of threads.
    pub seed: u64,
    /// Scales the samples of every step. More is slower, and a little more accurate.
    pub effort: f32,
    /// Whether to cross-validate, which calibrates scores and chooses the threshold for a third of the time.
    pub validate: bool,
    /// Whether to search images with no boxes for unlabelled objects and look-alikes.
    pub screen: bool,
    /// The size that objects are scaled to, in pixels, or 0 to choose it. Larger sees more detail and misses small ones.
    pub unit: u16,
    /// A patch's side in pixels, or 0 to choose it. Larger aims better, and suffers more from occlusion.
    pub patch: u8,
    /// Pixels between patches, or 0 to choose them. More is faster, and casts fewer votes.
    pub stride: u8,
    /// The sizes that are searched in each octave: 2, 4, or 0 to choose. With 4, detection takes 1.7 times as long.
    pub levels: u8,
    /// What shares a Hough plane.
    pub planes: Planes,
    /// Whether boxes turn with their objects. With `auto` they do if the labels are turned boxes.
    pub oriented: Choice,
    /// The coarse angles in a full turn that an oriented model's leaves vote for, or 1 to choose them. Any more make a
    /// model oriented.
    pub angles: u16,
    /// Whether to learn from changed views of the images.
    pub augment: bool,
    /// Whether those are mirrored.
    pub flip: Choice,
    /// Whether they get quarter turns.
    pub turn: Choice,
    /// The share of objects that are pasted over other backgrounds. More suits new places, and loses context.
    pub paste: f32,
    /// The share of scenes that lose their colour.
    pub grey: f32,
    /// Trees in the Hough forest. More propose better and detect more slowly.
    pub trees: usize,
    /// Patches that the forest learns from, at an effort of one.
    pub patches: usize,
    /// Random tests tried at each node. More give stronger trees that are more alike.
    pub tests: usize,
    /// The share of objects in a node from which its split may be chosen for offsets.
    pub purity: f32,
    /// How far object patches that look like background lose weight: 0 for not at all, 1 as published.
    pub weighting: f32,
    /// The most splits on the way to a leaf.
    pub depth: u8,
    /// A node with under twice this many patches is a leaf. Fewer fit the training images more closely.
    pub min_leaf: usize,
    /// The most votes that a leaf casts.
    pub votes_a_leaf: usize,
    /// A leaf votes only if an object is likelier than this.
    pub min_probability: f32,
    /// Whether a patch stops once its trees agree on background.
    pub early_exit: bool,
    /// Whether a box is judged by the others in its frame.
    pub context: bool,
    /// Boosted trees that stop a peak which is plainly no object, and so spare the rest their time.
    pub gate_trees: usize,
    /// Boosted trees that move a proposal's edges.
    pub regress_trees: usize,
    /// Boosted trees that score it.
    pub verify_trees: usize,
    /// Boosted trees that move its edges again.
    pub refine_trees: Trees,
    /// Boosted trees that choose its class.
    pub name_trees: Trees,
    /// Whether classes that look alike are named from fine detail, which takes a closer look at each box.
    pub detail: Choice,
    /// Whether each class gets naming trees of its own, which takes several times as long to train.
    pub one_vs_rest: Choice,
    /// What only the papers' variants change.
    #[serde(flatten)]
    pub papers: PaperSettings,
}

/// How many trees a head gets.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trees {
    /// As many as the examples can feed.
    Auto,
    /// This many. With none, the head is left out.
    #[serde(untagged)]
    Exactly(usize),
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 0,
            effort: 1.0,
            validate: true,
            screen: true,
            unit: 0,
            patch: 0,
            stride: 0,
            levels: 0,
            planes: Planes::Shape,
            oriented: Choice::Auto,
            angles: 1,
            augment: true,
            flip: Choice::Auto,
            turn: Choice::Auto,
            paste: 0.6,
            grey: 0.03,
            trees: 6,
            patches: 55_000,
            tests: 96,
            purity: 0.3,
            weighting: 0.1,
            depth: 13,
            min_leaf: 16,
            votes_a_leaf: 2,
            min_probability: 0.5,
            early_exit: true,
            context: true,
            gate_trees: 32,
            regress_trees: 128,
            verify_trees: 640,
            refine_trees: Trees::Auto,
            name_trees: Trees::Auto,
            detail: Choice::Auto,
            one_vs_rest: Choice::Auto,
            papers: PaperSettings::default(),
        }
    }
}

impl Settings {
    /// Those that a model was trained with.
    pub(crate) fn of(listed: &[(String, String)]) -> Result<Self> {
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
        changed.check_ranges()?;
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

    /// Every name and value, as the model file keeps them.
    pub(crate) fn listed(&self) -> Vec<(String, String)> {
        self.values().into_iter().map(|(name, value)| (name, text::plain(&value))).collect()
    }
}

fn plain_name(name: &str) -> String {
    name.trim().to_lowercase().replace('-', "_")
}
