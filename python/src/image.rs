//! Pixels: borrowed from an array, or read from a file.

use std::path::PathBuf;

use houghforest::image::RgbImage;
use houghforest::images::{self, Samples};
use houghforest::render::{self, Encoding};
use houghforest::video::{self, FileFrames};
use houghforest::{AsFrame, Frame, Picture, PixelFormat};
use numpy::prelude::*;
use numpy::{PyArray1, PyArray3, PyReadonlyArray3, PyUntypedArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::detections::GivenColumns;
use crate::errors::{detached, exception};
use crate::fork::ProcessLocal;

enum Pixels {
    /// The frame's bytes are the array's, and live only as long as it does.
    Borrowed {
        frame: Frame<'static>,
        _array: Py<PyArray3<u8>>,
    },
    Owned(Picture),
}

#[pyclass(frozen, module = "houghforest._native")]
pub struct Image(Pixels);

impl AsFrame for Image {
    fn as_frame(&self) -> Frame<'_> {
        match &self.0 {
            Pixels::Borrowed { frame, .. } => *frame,
            Pixels::Owned(picture) => picture.as_frame(),
        }
    }
}

/// A contiguous array of height, width and channels.
#[derive(FromPyObject)]
enum Array<'py> {
    U8(PyReadonlyArray3<'py, u8>),
    U16(PyReadonlyArray3<'py, u16>),
    I64(PyReadonlyArray3<'py, i64>),
    F32(PyReadonlyArray3<'py, f32>),
    F64(PyReadonlyArray3<'py, f64>),
}

/// The format in which a detector can read these samples as they are.
fn direct_format(bytes: &[u8], channels: usize, bgr: bool) -> Option<PixelFormat> {
    let is_opaque = || bytes.as_chunks().0.iter().fold(u8::MAX, |least, &[_, _, _, alpha]| least & alpha) == u8::MAX;
    match (channels, bgr) {
        (1, _) => Some(PixelFormat::Grey),
        (3, false) => Some(PixelFormat::Rgb),
        (3, true) => Some(PixelFormat::Bgr),
        (4, false) if is_opaque() => Some(PixelFormat::Rgba),
        _ => None,
    }
}

impl Image {
    fn owned(picture: impl Into<Picture>) -> Self {
        Self(Pixels::Owned(picture.into()))
    }

    pub fn to_rgb(&self) -> RgbImage {
        self.as_frame().to_image()
    }
}

#[pymethods]
impl Image {
    /// Borrows an 8-bit array where it can, and converts any other as its image file would be.
    #[staticmethod]
    fn from_array(py: Python, array: &Bound<PyUntypedArray>, bgr: bool) -> PyResult<Self> {
        let (&[height, width, channels], true) = (array.shape(), array.is_c_contiguous()) else {
            return Err(PyValueError::new_err("expected a contiguous array of height, width and channels"));
        };
        let [width, height] = [width, height].map(|side| u32::try_from(side).unwrap_or(u32::MAX));
        images::check_size((width, height)).map_err(PyValueError::new_err)?;
        let array: Array = array.extract()?;
        let samples = match &array {
            Array::U8(array) => {
                let bytes = array.as_slice()?;
                if let Some(format) = direct_format(bytes, channels, bgr) {
                    // SAFETY: the array is kept beside the frame, and NumPy does not move the data of an array that is
                    // referred to. `as_frame` shortens the lifetime again.
                    let bytes = unsafe { std::slice::from_raw_parts(bytes.as_ptr(), bytes.len()) };
                    let frame = Frame::new(bytes, width, height, format).map_err(exception)?;
                    return Ok(Self(Pixels::Borrowed { frame, _array: Bound::clone(array).unbind() }));
                }
                Samples::U8(bytes)
            }
            Array::U16(array) => Samples::U16(array.as_slice()?),
            Array::I64(array) => Samples::I64(array.as_slice()?),
            Array::F32(array) => Samples::F32(array.as_slice()?),
            Array::F64(array) => Samples::F64(array.as_slice()?),
        };
        detached(py, || {
            let image = images::from_samples(samples, (width, height), channels)?;
            let format = if bgr { PixelFormat::Bgr } else { PixelFormat::Rgb };
            Picture::new(image.into_raw(), width, height, format, Default::default()).map(Self::owned)
        })
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        detached(py, || images::load(path).map(Self::owned))
    }

    /// The width and height.
    #[getter]
    fn size(&self) -> (u32, u32) {
        (self.as_frame().width(), self.as_frame().height())
    }

    /// A copy in RGB.
    fn to_array<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray3<u8>>> {
        let image = detached(py, || Ok(self.to_rgb()))?;
        let shape = [image.height() as usize, image.width() as usize, 3];
        PyArray1::from_vec(py, image.into_raw()).reshape(shape)
    }

    fn to_jpeg(&self, py: Python) -> PyResult<Vec<u8>> {
        detached(py, || render::encode(&self.to_rgb(), Encoding::Jpeg))
    }

    /// A copy with boxes drawn on it.
    fn draw(&self, py: Python, detections: GivenColumns, ids: Vec<u64>, names: Vec<String>) -> PyResult<Self> {
        detached(py, || {
            let mut image = self.to_rgb();
            render::draw_tracks(&mut image, &detections.to_rows(), &ids, &names);
            Ok(Self::owned(image))
        })
    }
}

/// A frame's pixels, its index and its time. A lone image's pixels are left to be loaded.
type Item = (Option<Image>, u64, Option<f64>);

/// The frames of a video, a stack or a lone image.
#[pyclass(frozen, module = "houghforest._native")]
pub struct Frames(ProcessLocal<FileFrames>);

#[pymethods]
impl Frames {
    #[new]
    fn new(py: Python, path: PathBuf) -> PyResult<Self> {
        detached(py, || Ok(Self(ProcessLocal::new(video::frames(&path)?))))
    }

    fn __iter__(this: PyRef<Self>) -> PyRef<Self> {
        this
    }

    fn __next__(&self, py: Python) -> PyResult<Option<Item>> {
        let frame = detached(py, || self.0.with(|frames| frames.next().transpose()))?;
        Ok(frame.map(|frame| (frame.picture.map(Image::owned), frame.index, frame.time)))
    }
}

#[pyfunction]
pub fn list_images(py: Python, folder: PathBuf, as_frames: bool) -> PyResult<Vec<PathBuf>> {
    detached(py, || {
        let mut paths = images::list(folder)?;
        if as_frames {
            video::sort_as_frames(&mut paths);
        }
        Ok(paths)
    })
}

#[pyfunction]
pub fn is_video(py: Python, path: PathBuf) -> PyResult<bool> {
    detached(py, || Ok(video::is_video(&path) && !images::is_still_gif(&path)))
}
