//! Training, updating and evaluating.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use houghforest::eval::{ClassMap, Scores, evaluate_mapped};
use houghforest::render::html;
use houghforest::{Error, files};
use pyo3::prelude::*;

use crate::dataset::Dataset;
use crate::detector::Options;
use crate::errors::{detached, json};
use crate::job;
use crate::model::Model;
use crate::template::Template;

#[pyclass(frozen, module = "houghforest._native")]
pub struct Settings(houghforest::Settings);

#[pymethods]
impl Settings {
    /// Applies a preset, then a file, then each name and value.
    #[new]
    fn new(
        py: Python,
        preset: Option<&str>,
        config: Option<PathBuf>,
        changes: Vec<(String, String)>,
    ) -> PyResult<Self> {
        detached(py, || {
            let mut settings = preset.map_or(Ok(Default::default()), houghforest::Settings::preset)?;
            if let Some(path) = config {
                settings.read(path)?;
            }
            for (name, value) in &changes {
                settings.set(name, value)?;
            }
            Ok(Self(settings))
        })
    }
}

/// Scores as JSON, and as a table.
fn both_forms(scores: &Scores) -> PyResult<(String, String)> {
    Ok((json(scores)?, scores.to_string()))
}

#[derive(IntoPyObject)]
pub struct Trained {
    model: Model,
    validation: Option<(String, String)>,
    warnings: Vec<String>,
    /// What an update says of false alarms and drift.
    notes: Vec<String>,
}

impl TryFrom<houghforest::Trained> for Trained {
    type Error = PyErr;

    fn try_from(trained: houghforest::Trained) -> PyResult<Self> {
        let false_alarms = trained.false_alarms.map(|counts| counts.to_string());
        let drift = trained.drift.map(|drift| drift.to_string());
        Ok(Self {
            model: Model(trained.model),
            validation: trained.validation.as_ref().map(both_forms).transpose()?,
            warnings: trained.warnings,
            notes: false_alarms.into_iter().chain(drift).collect(),
        })
    }
}

#[pyfunction]
pub fn train(
    py: Python,
    dataset: &Dataset,
    settings: &Settings,
    threads: Option<NonZeroUsize>,
    progress: Option<&Bound<PyAny>>,
) -> PyResult<Trained> {
    let dataset = dataset.0.clone();
    let settings = settings.0.clone();
    let trained = job::run(py, threads, progress, move |reporter| {
        houghforest::train_with(&dataset, &settings, |now| reporter.report(now.stage, now.done))
    });
    trained?.try_into()
}

#[pyfunction]
pub fn train_templates(
    py: Python,
    templates: Vec<PyRef<Template>>,
    settings: &Settings,
    threads: Option<NonZeroUsize>,
    progress: Option<&Bound<PyAny>>,
) -> PyResult<Trained> {
    let templates = Vec::from_iter(templates.iter().map(|template| template.0.clone()));
    let settings = settings.0.clone();
    let trained = job::run(py, threads, progress, move |reporter| {
        houghforest::train_templates_with(&templates, &settings, |now| reporter.report(now.stage, now.done))
    });
    trained?.try_into()
}

#[pyfunction]
pub fn update(
    py: Python,
    model: &Model,
    dataset: &Dataset,
    threads: Option<NonZeroUsize>,
    progress: Option<&Bound<PyAny>>,
) -> PyResult<Trained> {
    let model = model.0.clone();
    let dataset = dataset.0.clone();
    let trained = job::run(py, threads, progress, move |reporter| {
        houghforest::update_with(&model, &dataset, |now| reporter.report(now.stage, now.done))
    });
    trained?.try_into()
}

/// Gives the scores and the warnings. `report` is a page to write, and its title.
#[pyfunction]
pub fn evaluate(
    py: Python,
    model: &Model,
    options: Options,
    dataset: &Dataset,
    renames: Vec<(String, String)>,
    report: Option<(PathBuf, String)>,
    progress: Option<&Bound<PyAny>>,
) -> PyResult<((String, String), Vec<String>)> {
    let model = model.0.clone();
    let options = options.try_into()?;
    let dataset = dataset.0.clone();
    let mut map = ClassMap::default();
    for (from, to) in renames {
        map.insert(from, to);
    }
    // The evaluation starts threads of its own.
    let (scores, warnings) = job::run(py, Some(NonZeroUsize::MIN), progress, move |reporter| {
        if let Some((page, _)) = &report {
            files::create_folder(&page.with_file_name(""))?;
            files::check_result(page, &[], &[html::OPENING])?;
        }
        let listener = |done| reporter.report("evaluating", done as f32 / dataset.images.len() as f32);
        let evaluation = evaluate_mapped(&model, &options, &dataset, &map, listener)?;
        if evaluation.scores.overall.boxes == 0 {
            return Err(Error::Invalid("the data has no boxes to score against".into()));
        }
        if let Some((page, title)) = &report {
            files::write_atomic(page, evaluation.report(title)?.as_bytes())?;
        }
        Ok((evaluation.scores, evaluation.warnings))
    })?;
    Ok((both_forms(&scores)?, warnings))
}
