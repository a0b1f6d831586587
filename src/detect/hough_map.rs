//! A picture of the Hough space.

use image::GrayImage;

use super::cpu::{Cpu, peaks};

use super::plan::Plan;
use crate::Frame;
use crate::model::ServingModel;

/// Frame pixels along the side of a square that gets one shade.
const GRAIN: usize = 2;

/// Shades each pixel by the most votes over it at any level and plane.
pub(super) fn draw(cpu: &mut Cpu, model: &ServingModel, frame: &Frame, plan: &Plan) -> GrayImage {
    let [width, height] = plan.size.map(|side| (side as usize).div_ceil(GRAIN));
    let mut most = vec![0; width * height];
    let mut smooth = Vec::new();
    cpu.revisit(model, frame, plan, |cpu, tiles| {
        for (tile, layer) in tiles.iter().zip(&cpu.layers) {
            let own = tile.own_hough();
            let span = |cell: i32, size: usize| {
                let square = |cell: i32| ((i64::from(cell) * tile.level.pitch() / 64) as usize / GRAIN).min(size);
                square(cell)..square(cell + 1)
            };
            for votes in layer.hough.chunks_exact(tile.hough.len()) {
                peaks::smooth(tile.hough, votes, &mut smooth);
                for [x, y] in own.points() {
                    let votes = smooth[tile.hough.grown(1).index(x, y)];
                    for row in span(y, height).filter(|_| votes > 0) {
                        for most in most[row * width..][span(x, width)].iter_mut() {
                            *most = votes.max(*most);
                        }
                    }
                }
            }
        }
    });
    // An empty frame stays dark: white is never less than a clear peak.
    let white =
        most.iter().copied().chain(model.forest.floors.iter().map(|floor| floor.saturating_mul(8))).fold(1, u32::max)
            as f32;
    GrayImage::from_fn(frame.width(), frame.height(), |x, y| {
        [(most[y as usize / GRAIN * width + x as usize / GRAIN] as f32 / white * 255.0) as u8].into()
    })
}
