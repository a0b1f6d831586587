//! Learning from one tight picture a class.
//!
//! The forest and heads learn from drawn [`pictures`] of copies among clutter, and only have to find a copy roughly.
//! Its [`edges`] then give the pose and the score.

mod edges;
mod pictures;

use std::path::Path;

use image::RgbaImage;

use super::progress::ProgressSpan;
use super::random::Seed;
use super::settings::{Choice, Settings, Trees};
use super::{Trained, run};
use crate::dataset::text;
use crate::model::head::{BLOCK, HEADING_OUTPUTS, Head, ONE};
use crate::model::template::USUAL_SCALES;
use crate::model::{Calibration, Contents, Orientation, TrainingState, check};
use crate::{Error, Model, Result, images};

/// The least side of a template, in pixels. A smaller one has too few edges to fit.
const LEAST_SIDE: u32 = 16;
/// A longer one than this many times its width fits no plane.
const MOST_ASPECT: u32 = 24;
/// The share of the usual effort and of the verifier's trees that one class takes, since it has only one look.
const EFFORT: f32 = 0.3;
const VERIFY_SHARE: usize = 5;
/// Real copies differ more than drawn ones, and the edges have the last word. So a peak needs only this share of the
/// usual votes, and the verifier passes log odds this much lower.
const FLOOR_SHARE: f32 = 0.75;
const LENIENCE: i32 = 2 * ONE;

/// One tight picture of a rigid object, to find at any angle.
#[derive(Clone, Debug)]
pub struct Template {
    name: String,
    pixels: RgbaImage,
}

impl Template {
    /// Reads an image file. Its class is the file's name without the extension.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::checked(text::stem(path), images::load_with_alpha(path)?).map_err(|cause| Error::file(path, cause))
    }

    /// A template of the class `name`. Transparent pixels are no part of the object.
    pub fn new(name: impl Into<String>, pixels: RgbaImage) -> Result<Self> {
        let name = name.into();
        Self::checked(name.clone(), pixels).map_err(|cause| Error::Invalid(format!("{name}: {cause}")))
    }

    fn checked(name: String, mut pixels: RgbaImage) -> Result<Self, String> {
        let (w, h) = pixels.dimensions();
        images::check_size((w, h))?;
        if w.min(h) < LEAST_SIDE || w.max(h) > MOST_ASPECT * w.min(h) {
            return Err(format!(
                "a template is at least {LEAST_SIDE} pixels a side and at most {MOST_ASPECT} times as long as wide, not {w}x{h}"
            ));
        }
        // Some programs write a fourth channel and leave it empty.
        if pixels.pixels().all(|pixel| pixel[3] == 0) {
            for pixel in pixels.pixels_mut() {
                pixel[3] = u8::MAX;
            }
        }
        Ok(Self { name, pixels })
    }

    fn sides(&self) -> [f32; 2] {
        [self.pixels.width() as f32, self.pixels.height() as f32]
    }

    fn size(&self) -> f32 {
        self.sides().iter().product::<f32>().sqrt()
    }
}

pub(super) fn train(templates: &[Template], settings: &Settings, progress: ProgressSpan) -> Result<Trained> {
    settings.check()?;
    if templates.is_empty() {
        return Err(Error::Invalid("there is no template".into()));
    } else if settings.oriented == Choice::Never {
        return Err(Error::Invalid("a template is found at any angle, which oriented=never rules out".into()));
    }
    let edges = templates.iter().map(edges::trace).collect::<Result<Vec<_>>>()?;
    let dataset = pictures::draw(templates, Seed(settings.seed).of("pictures"))?;
    let settings = Settings {
        effort: (settings.effort * EFFORT * (templates.len() as f32).sqrt()).clamp(0.01, 16.0),
        validate: false,
        screen: false,
        context: false,
        oriented: Choice::Always,
        flip: Choice::Never,
        // Real copies differ more from drawn ones than a gate or a wider gap between levels would bear.
        gate_trees: 0,
        levels: if settings.levels == 0 { 4 } else { settings.levels },
        verify_trees: (settings.verify_trees / VERIFY_SHARE).next_multiple_of(BLOCK),
        refine_trees: Trees::Exactly(0),
        name_trees: if templates.len() == 1 { Trees::Exactly(0) } else { settings.name_trees },
        ..settings.clone()
    };
    let trained = run::train(&dataset, &settings, progress)?;

    let mut serving = trained.model.serving().clone();
    let least = templates.iter().map(Template::size).fold(f32::MAX, f32::min);
    serving.smallest = (USUAL_SCALES.start() * least).max(f32::from(serving.spec.unit) / 2.0);
    for floor in &mut serving.forest.floors {
        *floor = ((FLOOR_SHARE * *floor as f32) as u32).max(1);
    }
    for least in &mut serving.heads.keep_above {
        *least -= LENIENCE;
    }
    serving.templates = edges;
    serving.spec.orientation = Orientation::FullTurn;
    serving.heads.refine = Head::new(HEADING_OUTPUTS);
    serving.calibration = Calibration::NONE;
    serving.set_threshold(0.5);
    let contents = Contents { serving, training: TrainingState { memory: None, ..trained.model.training().clone() } };
    check::all(&contents)
        .map_err(|cause| Error::Untrainable(format!("these templates give no valid model: {cause}")))?;
    Ok(Trained { model: Model::from_contents(contents), ..trained })
}
