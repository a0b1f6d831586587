//! Detections as a column for each field, and back.

use houghforest::{Detection, Rect};
use numpy::ndarray::{Array2, Array3};
use numpy::prelude::*;
use numpy::{PyArray1, PyArray2, PyArray3};
use pyo3::prelude::*;

/// It goes to Python as a dict.
#[derive(IntoPyObject)]
pub struct Columns<'py> {
    xyxy: Bound<'py, PyArray2<f32>>,
    confidence: Bound<'py, PyArray1<f32>>,
    class_id: Bound<'py, PyArray1<i64>>,
    angle: Option<Bound<'py, PyArray1<f32>>>,
    sides: Option<Bound<'py, PyArray2<f32>>>,
    corners: Option<Bound<'py, PyArray3<f32>>>,
}

/// What a model tells of how objects are turned. Even a frame with no objects has the columns for that.
#[derive(Clone, Copy)]
pub struct Turns {
    pub angles: bool,
    pub sides: bool,
}

impl<'py> Columns<'py> {
    pub fn new(py: Python<'py>, rows: &[Detection], turns: Turns) -> Self {
        let outlines = || rows.iter().map(Detection::outline);
        let sides = || Array2::from(Vec::from_iter(outlines().map(|outline| outline.sides())));
        let corners = || Array3::from(Vec::from_iter(outlines().map(|outline| outline.corners())));
        Self {
            xyxy: Array2::from(Vec::from_iter(rows.iter().map(|row| row.rect.edges()))).into_pyarray(py),
            confidence: PyArray1::from_iter(py, rows.iter().map(|row| row.score)),
            class_id: PyArray1::from_iter(py, rows.iter().map(|row| row.class as i64)),
            angle: turns.angles.then(|| PyArray1::from_iter(py, rows.iter().map(|row| row.angle.unwrap_or(0.0)))),
            sides: turns.sides.then(|| sides().into_pyarray(py)),
            corners: turns.sides.then(|| corners().into_pyarray(py)),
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
    sides: Option<Vec<[f32; 2]>>,
}

impl GivenColumns {
    pub fn turns(&self) -> Turns {
        Turns { angles: self.angle.is_some(), sides: self.sides.is_some() }
    }

    pub fn to_rows(&self) -> Vec<Detection> {
        let mut rows = Vec::new();
        for (index, ((&edges, &score), &class)) in
            self.xyxy.iter().zip(&self.confidence).zip(&self.class_id).enumerate()
        {
            let angle = self.angle.as_ref().and_then(|angles| angles.get(index).copied());
            let sides = self.sides.as_ref().and_then(|sides| sides.get(index).copied());
            rows.push(Detection { class, score, rect: Rect::from_edges(edges), angle, sides });
        }
        rows
    }
}
