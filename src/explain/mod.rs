//! Why a detector found what it found: the patches behind each box, its mask, and the training examples it resembles.

mod examples;
mod origin;
mod page;
mod peaks;
mod pictures;
mod sample_weights;
mod workload;

use std::path::Path;

use image::RgbImage;

pub use self::examples::Example;
use self::peaks::{Peak, Peaks};
pub use self::sample_weights::sample_weights;
pub use self::workload::{Workload, workload};
use crate::dataset::Dataset;
use crate::dataset::export::Record;
use crate::dataset::export::coco::{Coco, Rle};
pub use crate::detect::boxes::mask::Mask;
use crate::detect::boxes::refine::Candidate;
pub use crate::detect::boxes::support::Patch;
use crate::detect::boxes::support::Support;
use crate::model::head::ONE;
use crate::{Detection, Detector, Model, Options, OrientedBox, Result, files};

/// The best and the weakest this many findings get pictures and examples.
const DETAILED: usize = 12;
/// The most rejected peaks, and the most faint boxes, that are listed.
const LISTED: usize = 12;
/// They are chosen from this many of the strongest.
const CONSIDERED: usize = 2000;
/// One that overlaps a finding, or a stronger one of its kind, by more than this is not listed.
const SAME_PLACE: f32 = 0.2;

/// What a detector did with one image.
pub struct Explanation<'a> {
    /// Each box that a [`Detector`] with the same options reports, best first.
    pub findings: Vec<Finding<'a>>,
    /// The best boxes that passed the verifier but scored below the threshold, away from the findings.
    pub faint: Vec<Detection>,
    /// The strongest Hough peaks that the verifier rejected, away from the findings.
    pub rejected: Vec<Proposal>,
    /// Training images that could not be read, and what the detector had to say.
    pub warnings: Vec<String>,
    model: Model,
    options: Options,
    image: &'a RgbImage,
    /// Where the findings' examples are from.
    training: Option<&'a Dataset>,
    /// How many Hough peaks there were.
    peaks: usize,
    /// How many of them passed the verifier.
    verified: usize,
    /// The sizes that were searched, as a box's longer side.
    searched: [f32; 2],
    /// How many training boxes were compared, and how many there are of the classes found.
    compared: Option<[usize; 2]>,
}

/// A Hough peak, before any head has seen it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Proposal {
    /// The forest's box, after mean shift.
    pub outline: OrientedBox,
    /// Its votes, as a multiple of the fewest that make a peak.
    pub hough_score: f32,
    /// Its place among the image's peaks by votes, from 1.
    pub rank: usize,
}

/// A detection and how it came about. Of the candidates merged into it, the one with most votes is followed.
pub struct Finding<'a> {
    /// What is reported.
    pub detection: Detection,
    /// What the forest proposed.
    pub proposal: Proposal,
    /// The box after the first regressor, which is the one that the verifier saw.
    pub regressed: OrientedBox,
    /// The verifier's log odds, if the model has a verifier.
    pub logit: Option<f32>,
    /// The box after the second regressor, before it was averaged with its duplicates.
    pub refined: OrientedBox,
    /// The most similar training boxes of its class, best first. Only the 12 best and 12 weakest findings get them.
    pub examples: Vec<Example<'a>>,
    support: Support,
}

impl Finding<'_> {
    /// The patches that voted for it, the strongest first.
    pub fn patches(&self) -> impl ExactSizeIterator<Item = Patch> {
        self.support.patches()
    }

    /// Its backprojection.
    pub fn mask(&self) -> Mask {
        Mask::new(&self.support)
    }

    /// For each attribute of its examples, such as a viewpoint: its name, the value that holds most of their
    /// similarity, and that value's share.
    pub fn attributes(&self) -> Vec<(&str, &str, f32)> {
        examples::attributes(&self.examples)
    }
}

/// Detects in `image` and traces each box back to its votes. With `training`, it also finds similar training boxes.
pub fn explain<'a>(
    model: &Model,
    options: &Options,
    image: &'a RgbImage,
    training: Option<&'a Dataset>,
) -> Result<Explanation<'a>> {
    training.map(Dataset::check).transpose()?;
    let mut detector = Detector::new(model, options)?;
    let thresholds = detector.class_thresholds();
    let mut found = detector.detect_with_leaders(image.into())?;
    origin::trace_to_strongest(&mut found, detector.candidates());
    let Peaks { leaders, rejected, count: peaks, searched } =
        Peaks::new(&mut detector, model.serving(), image, &found)?;
    let verified = detector.candidates().len();
    let finding = |(&(detection, leader), (proposal, support)): (&(Detection, Candidate), Peak)| Finding {
        detection,
        proposal,
        regressed: leader.hypothesis.outline(leader.level),
        logit: (!model.serving().heads.keep_above.is_empty()).then(|| leader.hypothesis.logit as f32 / ONE as f32),
        refined: leader.outline(),
        examples: Vec::new(),
        support,
    };
    let mut findings: Vec<_> = found.iter().zip(leaders).map(finding).collect();

    detector.set_threshold(0.0);
    let faint = detector.detect(image)?.into_iter().filter(|found| found.score < thresholds[found.class]);
    let faint = apart(faint, Detection::outline, &findings);
    let rejected = apart(rejected, |one| one.outline, &findings);
    let mut warnings = detector.take_warnings();
    let compared =
        training.map(|data| examples::find(model, options, data, &mut findings, &mut warnings)).transpose()?;
    let model = model.clone();
    let options = options.clone();
    Ok(Explanation {
        findings,
        faint,
        rejected,
        warnings,
        model,
        options,
        image,
        training,
        peaks,
        verified,
        searched,
        compared,
    })
}

/// Whether the finding at `index`, of `count` in all, gets pictures and examples.
fn is_detailed(index: usize, count: usize) -> bool {
    index < DETAILED || index + DETAILED >= count
}

/// The first few of `ranked` that lie away from `findings` and from each other.
fn apart<T>(ranked: impl IntoIterator<Item = T>, outline: impl Fn(&T) -> OrientedBox, findings: &[Finding]) -> Vec<T> {
    let mut taken: Vec<_> = findings.iter().map(|finding| finding.detection.outline()).collect();
    let free = ranked.into_iter().take(CONSIDERED).filter(|item| {
        let is_free = taken.iter().all(|other| other.iou(&outline(item)) <= SAME_PLACE);
        taken.extend(is_free.then(|| outline(item)));
        is_free
    });
    free.take(LISTED).collect()
}

impl Explanation<'_> {
    /// How [`coco_masks`](Self::coco_masks) begins for these paths, which tells it from the masks of another image.
    pub fn masks_opening(image_path: &Path, output: &Path) -> String {
        Coco::opening(&describe(image_path, output).1)
    }

    /// The findings as a COCO label file, each with its mask as `segmentation`.
    ///
    /// It names the image, which is at `image_path`, by the way there from `output`, where the JSON is to be written.
    pub fn coco_masks(&self, image_path: &Path, output: &Path) -> String {
        let size = self.image.dimensions();
        let classes = self.model.classes();
        let detections: Vec<_> = self.findings.iter().map(|finding| finding.detection).collect();
        let (name, description) = describe(image_path, output);
        let mut coco = Coco::new(classes);
        coco.add_record(&Record::new("", 0, size, &detections, classes), name);
        coco.set_masks(self.findings.iter().map(|finding| Rle::new(size, finding.mask().pixels())));
        coco.describe(&description);
        coco.to_json()
    }
}

/// What a file of masks calls its image, and itself.
fn describe(image_path: &Path, output: &Path) -> (String, String) {
    let name = files::path_from(output, image_path).unwrap_or_else(|_| image_path.into()).display().to_string();
    (name.clone(), format!("houghforest masks of {name}"))
}
