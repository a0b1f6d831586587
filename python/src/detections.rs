//! Detections as a column for each field, and back.

use houghforest::{Detection, Rect};
use numpy::ndarray::Array2;
use numpy::prelude::*;
use numpy::{PyArray1, PyArray2};
use pyo3::prelude::*;

/// It goes to Python as a dict.
#[derive(IntoPyObject)]
pub struct Columns<'py> {
    xyxy: Bound<'py, PyArray2<f32>>,
    confidence: Bound<'py, PyArray1<f32>>,
    class_id: Bound<'py, PyArray1<i64>>,
    angle: Option<Bound<'py, PyArray1<f32>>>,
}

impl<'py> Columns<'py> {
    pub fn new(py: Python<'py>, rows: &[Detection], with_angles: bool) -> Self {
        Self {
            xyxy: Array2::from(Vec::from_iter(rows.iter().map(|row| row.rect.edges()))).into_pyarray(py),
            confidence: PyArray1::from_iter(py, rows.iter().map(|row| row.score)),
            class_id: PyArray1::from_iter(py, rows.iter().map(|row| row.class as i64)),
            angle: with_angles.then(|| PyArray1::from_iter(py, rows.iter().map(|row| row.angle.unwrap_or(0.0)))),
        }
    }
}

/// Columns that come back, as the attributes of an object. A user may have changed them, so any numbers will do.
#[derive(FromPyObject)]
pub struct GivenColumns {
    xyxy: Vec<[f32; 4]>,
    confidence: Vec<f32>,
    class_id: Vec<usize>,
    angle: Option<Vec<f32>>,
}

impl GivenColumns {
    pub fn has_angles(&self) -> bool {
        self.angle.is_some()
    }

    pub fn to_rows(&self) -> Vec<Detection> {
        let mut rows = Vec::new();
        for (index, ((&edges, &score), &class)) in
            self.xyxy.iter().zip(&self.confidence).zip(&self.class_id).enumerate()
        {
            let angle = self.angle.as_ref().and_then(|angles| angles.get(index).copied());
            rows.push(Detection { class, score, rect: Rect::from_edges(edges), angle });
        }
        rows
    }
}
