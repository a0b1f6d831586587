//! A trained model.

use std::path::PathBuf;

use houghforest::files;
use pyo3::prelude::*;

use crate::errors::{detached, json};

#[pyclass(frozen, module = "houghforest._native")]
pub struct Model(pub houghforest::Model);

#[pymethods]
impl Model {
    #[staticmethod]
    fn open(py: Python, path: PathBuf) -> PyResult<Self> {
        detached(py, || houghforest::Model::open(path).map(Self))
    }

    #[staticmethod]
    fn from_bytes(py: Python, data: &[u8]) -> PyResult<Self> {
        detached(py, || houghforest::Model::from_bytes(data).map(Self))
    }

    fn to_bytes(&self, py: Python) -> PyResult<Vec<u8>> {
        detached(py, || Ok(self.0.to_bytes()))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        detached(py, || {
            files::check_result(&path, &[], &[houghforest::Model::OPENING])?;
            self.0.save(path)
        })
    }

    #[getter]
    fn classes(&self) -> Vec<String> {
        self.0.classes().to_vec()
    }

    #[getter]
    fn class_thresholds(&self) -> Vec<f32> {
        self.0.class_thresholds().to_vec()
    }

    fn with_threshold(&self, py: Python, class_name: Option<&str>, threshold: f32) -> PyResult<Self> {
        detached(py, || self.0.with_threshold(class_name, threshold).map(Self))
    }

    fn summary_json(&self, py: Python) -> PyResult<String> {
        json(&detached(py, || Ok(self.0.summary()))?)
    }
}
