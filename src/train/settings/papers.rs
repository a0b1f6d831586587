//! The settings that only the papers' variants change, and each paper's own choice of them.

use serde::{Deserialize, Serialize};

use super::{
    Balance, Boxes, Channels, ClassThreshold, Combine, Leaves, Measure, Objective, Regression, Selection, Settings,
    SplitKind,
};
use crate::{Error, Result};

/// The methods that the two papers compare. Equation numbers are those of Gall, Razavi and Van Gool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PaperSettings {
    /// Whether splits are chosen on a sample of each node's patches, which is much faster.
    pub budget: bool,
    /// What of a box [`Settings::unit`] gives.
    pub measure: Measure,
    /// What the cells hold.
    pub channels: Channels,
    /// With masks, the least share of an object's patch that lies inside its mask.
    pub content: f32,
    /// The steps of depth that the trees grow in, each on new patches.
    pub stages: u8,
    /// Whether patches from every image are then added to the leaves.
    pub refill: bool,
    /// What a node measures.
    pub split: SplitKind,
    /// Thresholds tried for each test.
    pub thresholds: u8,
    /// What a split is chosen for.
    pub objective: Objective,
    /// How the spread of offsets is measured.
    pub regression: Regression,
    /// α of equation 19.
    pub alpha: f32,
    /// What gets as much weight as the background.
    pub balance: Balance,
    /// Whether the weight updates only lower weights, and are not normalised. Otherwise they compound from layer to layer.
    pub lower_only: bool,
    /// λ for the squared weights of a weighted sum.
    pub weight_penalty: f32,
    /// Whether splits should keep a patch and its slightly changed copy together: equation 20.
    pub transforms: bool,
    /// λ of equation 20.
    pub pair_weight: f32,
    /// λ of equation 21.
    pub unlabelled_weight: f32,
    /// A node whose best split gains no more than this is a leaf.
    pub min_gain: f32,
    /// What a leaf keeps of its offsets.
    pub leaves: Leaves,
    /// A leaf whose offsets spread over more pixels than this casts no vote. 0 sets no limit.
    pub max_spread: f32,
    /// Which classes a leaf votes for.
    pub class_threshold: ClassThreshold,
    /// How the probabilities of trees and patches add up.
    pub combine: Combine,
    /// How the hypotheses for one object are told from those for another.
    pub select: Selection,
    /// Where a reported box comes from.
    pub boxes: Boxes,
}

impl Default for PaperSettings {
    fn default() -> Self {
        Self {
            budget: true,
            measure: Measure::Area,
            channels: Channels::Standard,
            content: 0.4,
            stages: 1,
            refill: false,
            split: SplitKind::Pair,
            thresholds: 15,
            objective: Objective::Random,
            regression: Regression::Variance,
            alpha: 2.0,
            balance: Balance::Objects,
            lower_only: false,
            weight_penalty: 0.0,
            transforms: false,
            pair_weight: 0.1,
            unlabelled_weight: 0.1,
            min_gain: 0.0,
            leaves: Leaves::Modes,
            max_spread: 0.0,
            class_threshold: ClassThreshold::None,
            combine: Combine::Average,
            select: Selection::Merge,
            boxes: Boxes::Mean,
        }
    }
}

/// What both presets change: no heads, augmentation, early exit or budget, and a vote for every offset.
const PAPERS: &str = "regress_trees=0 verify_trees=0 refine_trees=0 name_trees=0 detail=never augment=false screen=false \
    early_exit=false context=false budget=false unit=100 measure=longer patch=16 stride=2 levels=4 planes=class balance=classes \
    patches=50000 depth=15 min_leaf=10 thresholds=10 purity=0 leaves=parzen min_probability=0 select=greedy";

const PRESETS: [(&str, &str); 2] = [
    ("gall", "channels=gall trees=15 tests=2000 weighting=0"),
    ("weighted", "split=template objective=alternate weighting=1 lower_only=true trees=10 tests=256"),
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
}
