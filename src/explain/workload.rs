//! How much work each stage has in an image, for comparing methods.

use image::RgbImage;

use crate::{Detector, Model, Options, Result};

/// How much work an image takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Workload {
    /// Cells of channels, over all levels.
    pub cells: usize,
    /// Patches that enter the forest.
    pub patches: usize,
    /// Votes cast. On a GPU, each is an atomic addition.
    pub votes: usize,
    /// Places and sizes at which an object could be reported: the windows of a sliding detector.
    pub windows: usize,
    /// Hough peaks. The gate or the verifier judges each once.
    pub peaks: usize,
    /// Peaks that pass both.
    pub verified: usize,
}

/// Counts the work of detecting in `image`.
pub fn workload(model: &Model, options: &Options, image: &RgbImage) -> Result<Workload> {
    let mut detector = Detector::new(model, options)?;
    detector.detect(image)?;
    let mut workload = Workload { verified: detector.candidates().len(), ..Workload::default() };
    detector.on_cpu(image.dimensions().into(), |model, cpu, plan| {
        cpu.revisit(model, &image.into(), plan, |cpu, tiles| {
            cpu.peaks(model, tiles);
            for (tile, layer) in tiles.iter().zip(&cpu.layers) {
                workload.cells += tile.cells.len();
                workload.patches += tile.patches.len();
                workload.votes += layer.hits.iter().flatten().map(|hit| usize::from(hit.leaf.votes)).sum::<usize>();
                workload.windows += tile.own_hough().len();
                workload.peaks += layer.peaks.len();
            }
        })
    })?;
    Ok(workload)
}
