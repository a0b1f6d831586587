//! A second, longer run for many classes that the usual one finds poorly.

use super::Trained;
use super::settings::{Choice, Settings, Trees};

/// Up to this many classes, the usual forest, samples and naming head are enough for each.
pub(super) const FEW_CLASSES: usize = 3;
/// Above this AP50, there is too little to gain for a run that takes several times as long.
const GOOD_ENOUGH: f32 = 0.7;
/// Such classes share few parts, so the forest gets more trees and patches, and every level is searched.
const TREES: usize = 10;
const PATCHES: usize = 120_000;

fn validated_ap50(trained: &Trained) -> Option<f32> {
    trained.validation.as_ref().map(|scores| scores.overall.ap50)
}

/// The settings of a second run, if `first` calls for one. What the user has changed stays.
pub(super) fn settings_after(first: &Trained, given: &Settings) -> Option<Settings> {
    let is_open = given.one_vs_rest == Choice::Auto && given.name_trees == Trees::Auto;
    if !is_open || first.model.classes().len() <= FEW_CLASSES || validated_ap50(first)? >= GOOD_ENOUGH {
        return None;
    }
    let usual = Settings::default();
    let needs_detail = first.model.serving().detail.is_some();
    Some(Settings {
        one_vs_rest: Choice::Always,
        detail: if needs_detail { Choice::Always } else { Choice::Never },
        trees: if given.trees == usual.trees { TREES } else { given.trees },
        patches: if given.patches == usual.patches { PATCHES } else { given.patches },
        levels: if given.levels == usual.levels { 4 } else { given.levels },
        ..given.clone()
    })
}

/// The run that did better in validation.
pub(super) fn better(first: Trained, second: Trained) -> Trained {
    if validated_ap50(&second) > validated_ap50(&first) { second } else { first }
}
