//! Tracks, and the lines and zones that count them.

use std::collections::BTreeMap;

use houghforest::track::{self, ZoneEvent};
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::detections::{Columns, GivenColumns};
use crate::errors::{detached, exception};

#[pyclass(module = "houghforest._native")]
pub struct Tracker(track::Tracker);

/// How one frame's objects moved.
#[pyclass(frozen, module = "houghforest._native")]
pub struct Tracks(track::Tracks);

#[pymethods]
impl Tracker {
    #[new]
    fn new(thresholds: Vec<f32>) -> Self {
        Self(track::Tracker::by_class(&thresholds))
    }

    #[getter]
    fn least_score(&self) -> f32 {
        self.0.least_score()
    }

    /// Gives the tracks' boxes, their ids, and the tracks themselves.
    fn update<'py>(
        &mut self,
        py: Python<'py>,
        detections: GivenColumns,
        size: (u32, u32),
        time: f64,
    ) -> PyResult<(Columns<'py>, Bound<'py, PyArray1<i64>>, Tracks)> {
        let tracks = detached(py, || {
            self.0.set_frame_size(size.0, size.1);
            Ok(self.0.update(&detections.to_rows(), time))
        })?;
        let rows = Vec::from_iter(tracks.iter().map(|track| track.detection));
        let ids = PyArray1::from_iter(py, tracks.iter().map(|track| track.id as i64));
        Ok((Columns::new(py, &rows, detections.turns()), ids, Tracks(tracks)))
    }
}

/// A track's id, its class, what it did, when, and the length of a visit that ended.
type Event = (u64, usize, &'static str, f64, Option<f64>);

#[pyclass(module = "houghforest._native")]
pub struct Line(track::Line);

#[pymethods]
impl Line {
    #[new]
    fn new(start: [f32; 2], end: [f32; 2]) -> PyResult<Self> {
        track::Line::new(start, end).map(Self).map_err(exception)
    }

    fn update(&mut self, tracks: &Tracks) -> Vec<Event> {
        let crossings = self.0.update(&tracks.0);
        crossings.iter().map(|one| (one.id, one.class, one.direction.name(), one.time, None)).collect()
    }

    fn counts(&self, class_id: usize) -> BTreeMap<&'static str, u64> {
        self.0.directions().map(|direction| (direction.name(), self.0.count(class_id, direction))).into()
    }
}

#[pyclass(module = "houghforest._native")]
pub struct Zone(track::Zone);

#[pymethods]
impl Zone {
    #[new]
    fn new(corners: Vec<[f32; 2]>) -> PyResult<Self> {
        track::Zone::new(&corners).map(Self).map_err(exception)
    }

    fn update(&mut self, tracks: &Tracks) -> Vec<Event> {
        let event = |event| match event {
            ZoneEvent::Enter(visit) => (visit.id, visit.class, "enter", visit.start, None),
            ZoneEvent::Exit(visit) => (visit.id, visit.class, "exit", visit.end, Some(visit.seconds())),
        };
        self.0.update(&tracks.0).into_iter().map(event).collect()
    }

    fn contains(&self, detections: GivenColumns) -> Vec<bool> {
        detections.to_rows().iter().map(|detection| self.0.contains(detection)).collect()
    }

    fn visits(&self, class_id: usize) -> u64 {
        self.0.visits(class_id)
    }

    fn mean_seconds(&self, class_id: usize) -> Option<f64> {
        self.0.mean_seconds(class_id)
    }
}
