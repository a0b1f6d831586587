//! A detector that threads may share, and its frames in flight.

use houghforest::{AsFrame, Detection, Error, Frame, Orientation};
use pyo3::prelude::*;

use crate::detections::{Columns, Turns};
use crate::errors::{detached, exception, json};
use crate::fork::ProcessLocal;
use crate::image::Image;
use crate::job::cores;
use crate::model::Model;

/// Read from the attributes of `houghforest._options.Options`.
#[derive(FromPyObject)]
pub struct Options {
    backend: String,
    adapter: Option<String>,
    threads: Option<usize>,
    threshold: Option<f32>,
    second_choices: bool,
    classes: Option<Vec<String>>,
    min_size: Option<f32>,
    max_size: Option<f32>,
    memory_budget: Option<usize>,
}

impl TryFrom<Options> for houghforest::Options {
    type Error = PyErr;

    fn try_from(options: Options) -> PyResult<Self> {
        Ok(Self {
            backend: options.backend.parse().map_err(exception)?,
            adapter: options.adapter,
            // With no number it would use rayon's global pool, whose threads are missing after a `fork`.
            threads: Some(options.threads.unwrap_or(cores().get())),
            threshold: options.threshold,
            second_choices: options.second_choices,
            classes: options.classes.unwrap_or_default(),
            min_size: options.min_size,
            max_size: options.max_size,
            memory_budget: options.memory_budget,
            ..Self::default()
        })
    }
}

/// Keeps an image alive while it is in flight.
struct Held(Py<Image>);

impl AsFrame for Held {
    fn as_frame(&self) -> Frame<'_> {
        self.0.get().as_frame()
    }
}

#[pyclass(frozen, module = "houghforest._native")]
pub struct Pending {
    /// There is none once it is collected.
    frame: ProcessLocal<Option<houghforest::Pending<Held>>>,
    #[pyo3(get)]
    is_on_gpu: bool,
}

#[pyclass(frozen, module = "houghforest._native")]
pub struct Detector {
    detector: ProcessLocal<houghforest::Detector>,
    turns: Turns,
    /// The threshold that was asked for, if any.
    chosen: Option<f32>,
    #[pyo3(get)]
    class_thresholds: Vec<f32>,
}

/// A frame's detections, and the detector's warnings.
type Found<'py> = (Columns<'py>, Vec<String>);

impl Detector {
    /// The threshold is set for each frame, since one thread may track, with a lower one, while another detects.
    fn find<'py>(
        &self,
        py: Python<'py>,
        lowered: Option<f32>,
        search: impl FnOnce(&mut houghforest::Detector) -> houghforest::Result<Vec<Detection>> + Send,
    ) -> PyResult<Found<'py>> {
        let (rows, warnings) = detached(py, || {
            self.detector.with(|detector| {
                detector.set_threshold(lowered.or(self.chosen));
                Ok((search(detector)?, detector.take_warnings()))
            })
        })?;
        Ok((Columns::new(py, &rows, self.turns), warnings))
    }
}

#[pymethods]
impl Detector {
    #[new]
    fn new(py: Python, model: &Model, options: Options) -> PyResult<Self> {
        let options = houghforest::Options::try_from(options)?;
        let detector = detached(py, || houghforest::Detector::new(&model.0, &options))?;
        Ok(Self {
            turns: Turns { angles: model.0.gives_angles(), sides: model.0.orientation() != Orientation::Upright },
            chosen: options.threshold,
            class_thresholds: detector.class_thresholds(),
            detector: ProcessLocal::new(detector),
        })
    }

    /// Whether it was made before this process forked, and so cannot be used.
    #[getter]
    fn is_inherited(&self) -> bool {
        self.detector.is_inherited()
    }

    #[getter]
    fn adapter(&self, py: Python) -> PyResult<String> {
        detached(py, || self.detector.with(|detector| Ok(detector.adapter())))
    }

    fn detect<'py>(&self, py: Python<'py>, image: &Image) -> PyResult<Found<'py>> {
        self.find(py, None, |detector| detector.detect(image.as_frame()))
    }

    fn submit(&self, py: Python, image: Py<Image>) -> PyResult<Pending> {
        let frame = detached(py, || self.detector.with(|detector| Ok(detector.submit(Held(image)))))?;
        Ok(Pending { is_on_gpu: frame.is_on_gpu(), frame: ProcessLocal::new(Some(frame)) })
    }

    fn collect<'py>(&self, py: Python<'py>, pending: &Pending, lowered: Option<f32>) -> PyResult<Found<'py>> {
        let frame = detached(py, || {
            let frame = pending.frame.with(|frame| Ok(frame.take()))?;
            let mut frame = frame.ok_or_else(|| Error::Invalid("the frame has been collected".into()))?;
            // Other threads may use the detector meanwhile.
            frame.wait();
            Ok(frame)
        })?;
        self.find(py, lowered, |detector| Ok(detector.collect(frame)?.1))
    }
}

/// The adapters, as JSON.
#[pyfunction]
pub fn adapters(py: Python) -> PyResult<String> {
    json(&detached(py, || Ok(houghforest::adapters()))?)
}
