//! Boxed images, from files and from memory.

use std::path::PathBuf;

use houghforest::Rect;
use houghforest::dataset::{Purpose, ReadOptions};
use pyo3::prelude::*;

use crate::errors::{detached, exception};
use crate::image::Image;
use crate::job;

#[pyclass(module = "houghforest._native")]
#[derive(Default)]
pub struct Dataset(pub houghforest::Dataset);

impl Dataset {
    /// Runs a step that reads many files. After an error the dataset is empty.
    fn read(
        &mut self,
        py: Python,
        step: impl FnOnce(&mut houghforest::Dataset) -> houghforest::Result<()> + Send + 'static,
    ) -> PyResult<()> {
        let mut dataset = std::mem::take(&mut self.0);
        self.0 = job::run(py, None, None, |_| step(&mut dataset).map(|()| dataset))?;
        Ok(())
    }
}

#[pymethods]
impl Dataset {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    #[staticmethod]
    fn open(py: Python, path: PathBuf, images: Option<PathBuf>, for_training: bool) -> PyResult<Self> {
        let options = ReadOptions { images, purpose: if for_training { Purpose::Train } else { Purpose::Eval } };
        job::run(py, None, None, move |_| houghforest::Dataset::open_with(path, &options).map(Self))
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.0.warnings.clone()
    }

    fn set_partial(&mut self, partial: bool) {
        self.0.partial = partial;
    }

    fn add_class(&mut self, name: &str) -> PyResult<usize> {
        self.0.add_class(name).map_err(exception)
    }

    fn add_image(
        &mut self,
        py: Python,
        name: &str,
        image: &Image,
        xyxy: Vec<[f32; 4]>,
        labels: Vec<String>,
    ) -> PyResult<()> {
        let boxes = Vec::from_iter(labels.iter().map(String::as_str).zip(xyxy.into_iter().map(Rect::from_edges)));
        detached(py, || self.0.add_image(name, image.to_rgb(), &boxes))
    }

    fn add_turned_image(
        &mut self,
        py: Python,
        name: &str,
        image: &Image,
        corners: Vec<[[f32; 2]; 4]>,
        labels: Vec<String>,
    ) -> PyResult<()> {
        let boxes = Vec::from_iter(labels.iter().map(String::as_str).zip(corners));
        detached(py, || self.0.add_turned_image(name, image.to_rgb(), &boxes))
    }

    fn add_background_image(&mut self, py: Python, name: &str, image: &Image) -> PyResult<()> {
        detached(py, || self.0.add_background_image(name, image.to_rgb()))
    }

    fn add_background(&mut self, py: Python, folder: PathBuf) -> PyResult<()> {
        self.read(py, |dataset| dataset.add_background(folder))
    }

    fn add_masks(&mut self, py: Python, folder: PathBuf) -> PyResult<()> {
        self.read(py, |dataset| dataset.add_masks(folder))
    }

    fn add_unlabelled(&mut self, py: Python, folder: PathBuf) -> PyResult<()> {
        self.read(py, |dataset| dataset.add_unlabelled(folder))
    }

    fn add_video(&mut self, py: Python, path: PathBuf) -> PyResult<()> {
        self.read(py, |dataset| dataset.add_video(path))
    }
}

#[pyfunction]
pub fn remove_temporary_folders() {
    houghforest::dataset::remove_temporary_folders();
}
