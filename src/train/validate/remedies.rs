//! What a fit may be given afterwards, at a cost in time, where the settings ask for it or validation gains from it.

use std::collections::BTreeSet;

use crate::Result;
use crate::eval::{self, ImageResult};
use crate::model::Contents;
use crate::train::augment::sampler::SceneSampler;
use crate::train::detail;
use crate::train::heads::one_vs_rest;
use crate::train::progress::ProgressSpan;
use crate::train::random::Seed;
use crate::train::settings::{Choice, Settings};

/// Classes are confused if this share of the objects that were found, and this many, got another's name.
const CONFUSED_SHARE: f32 = 0.02;
const LEAST_CONFUSED: usize = 4;
/// Detail must gain this much AP50 in validation, since it costs time, and a model the use of textures.
pub(super) const WORTH_DETAIL: f32 = 0.02;

#[derive(Clone)]
pub(crate) enum Remedy {
    /// Names these classes from fine detail.
    Detail(Vec<usize>),
    /// Gives each class naming trees of its own.
    OneVsRest,
}

impl Remedy {
    /// Those that the settings ask for, whatever validation shows.
    pub fn required(settings: &Settings, classes: usize) -> Vec<Self> {
        let all = [(settings.detail, Self::Detail((0..classes).collect())), (settings.one_vs_rest, Self::OneVsRest)];
        all.into_iter().filter(|(choice, _)| *choice == Choice::Always).map(|(_, remedy)| remedy).collect()
    }

    /// Detail is worth a trial if classes are confused.
    pub(super) fn for_confusion(settings: &Settings, results: &[ImageResult]) -> Option<Self> {
        let names = Vec::from_iter(results.iter().flat_map(given_names));
        let wrong = Vec::from_iter(names.iter().filter(|[right, given]| right != given));
        let is_confused = wrong.len() >= LEAST_CONFUSED && wrong.len() as f32 >= CONFUSED_SHARE * names.len() as f32;
        let classes = BTreeSet::from_iter(wrong.into_iter().flatten().copied());
        (settings.detail == Choice::Auto && is_confused).then(|| Self::Detail(classes.into_iter().collect()))
    }

    /// Changes a model that `sampler` was fitted on.
    pub fn apply(
        &self,
        sampler: &SceneSampler,
        contents: &mut Contents,
        effort: f32,
        seed: Seed,
        progress: ProgressSpan,
    ) -> Result<()> {
        match self {
            Self::Detail(classes) => {
                let progress = progress.part("learning fine detail", 1.0);
                contents.serving.detail = detail::learn(sampler, classes, effort, seed.of("detail"), progress)?;
                Ok(())
            }
            Self::OneVsRest => {
                let progress = progress.part("learning class by class", 1.0);
                one_vs_rest::retrain(sampler, contents, effort, seed.of("one vs rest"), progress)
            }
        }
    }
}

/// For each object that a box fits: its class, and that of the best such box.
fn given_names(image: &ImageResult) -> Vec<[usize; 2]> {
    let found = eval::first_choices(&image.detections);
    let objects = image.labels.iter().filter(|label| !label.ignore);
    objects
        .filter_map(|label| Some([label.class, found.iter().find(|found| found.rect.iou(&label.rect) > 0.5)?.class]))
        .collect()
}
