//! The window of a turned box, sampled along the box's own axes. The gradient channels turn with it, so that the heads
//! see an object the same at any angle.

use std::sync::LazyLock;

use fearless_simd::{prelude::*, u8x32, u16x16};

use super::window::{self, SIDE, Window, store_two, wide};
use super::{CHANNELS, Grid};

/// Steps in a full turn. One moves the end of the longest box by under a pixel.
pub(crate) const TURN: u32 = 1024;

/// The sine of each step, in 1/4096.
pub(crate) static SINES: LazyLock<[i32; TURN as usize]> = LazyLock::new(|| {
    std::array::from_fn(|step| ((std::f64::consts::TAU * step as f64 / f64::from(TURN)).sin() * 4096.0).round() as i32)
});

/// The channels of the signed gradients, clockwise from the one that points right.
const SIGNED: [u8; 4] = [4, 6, 5, 7];
/// The first of the eight orientations, which cover a half turn clockwise.
const ORIENTATIONS: u8 = 8;

/// The cosine and sine of so many steps, in 1/4096.
#[inline(always)]
pub(crate) fn axis(angle: u32) -> [i32; 2] {
    [SINES[((angle + TURN / 4) % TURN) as usize], SINES[(angle % TURN) as usize]]
}

/// For each channel of two cells, the one that lies so many orientations, or quarter turns, further clockwise.
#[inline(always)]
fn shifted(orientations: u32, quarters: u32) -> [u8; 2 * CHANNELS] {
    let mut from: [u8; CHANNELS] = std::array::from_fn(|channel| channel as u8);
    for place in 0..4 {
        from[usize::from(SIGNED[place])] = SIGNED[(place + quarters as usize) % 4];
    }
    for bin in 0..8 {
        from[usize::from(ORIENTATIONS + bin)] = ORIENTATIONS + (bin + orientations as u8) % 8;
    }
    bytemuck::cast([from; 2])
}

/// Reads each gradient channel of the finest grid from the two directions that lie `angle` further clockwise.
#[inline(always)]
fn turn_channels<S: Simd>(simd: S, angle: u32, window: &mut Window) {
    let before = u8x32::from_slice(simd, &shifted(angle >> 6, angle >> 8));
    let after = u8x32::from_slice(simd, &shifted((angle >> 6) + 1, (angle >> 8) + 1));
    // A lane holds two channels. Its share of the later direction is in 1/16.
    let shares = [0, (angle >> 4) & 15, (angle >> 2) & 15, (angle >> 2) & 15];
    let far = u16x16::from_fn(simd, |lane| shares[lane / 2 % 4] as u16);
    let near = u16x16::splat(simd, 16) - far;
    for two in window[..SIDE * SIDE].as_flattened_mut().as_chunks_mut::<{ 2 * CHANNELS }>().0 {
        let cells = u8x32::from_slice(simd, two);
        let a: u16x16<S> = cells.swizzle_dyn_within_blocks(before).bitcast();
        let b: u16x16<S> = cells.swizzle_dyn_within_blocks(after).bitcast();
        let even = ((a & 255) * near + (b & 255) * far + 8) >> 4;
        let odd = ((a >> 8) * near + (b >> 8) * far + 8) >> 4;
        (even | (odd << 8)).to_bytes().store_slice(two);
    }
}

/// Fills the grids of `window` for a box whose `edges` are in 1/16 of a level pixel, turned by `angle` steps.
#[inline(always)]
pub(crate) fn sample<S: Simd>(simd: S, grid: &Grid, edges: [i32; 4], angle: u32, window: &mut Window) {
    let [cos, sin] = axis(angle);
    let [left, top, right, bottom] = edges;
    let area = grid.area;
    let pitch = grid.pitch() as i32;
    for (y, row) in (0..).zip(window[..SIDE * SIDE].as_chunks_mut::<SIDE>().0) {
        let down = window::spread(y, bottom - top);
        // For each sample: its four cells, and the shares of the right and the lower ones in 1/16.
        let mut places = [[0; SIDE]; 4];
        let mut shares = [[0; SIDE]; 2];
        for x in 0..SIDE {
            let across = window::spread(x as i32, right - left);
            let column = ((left + right + ((across * cos - down * sin) >> 12)) >> 2) - 8;
            let line = ((top + bottom + ((across * sin + down * cos) >> 12)) >> 2) - 8;
            for (corner, places) in (0..).zip(&mut places) {
                let column = ((column >> 4) + corner % 2 - area.x).min(area.w - 1).max(0);
                let line = ((line >> 4) + corner / 2 - area.y).min(area.h - 1).max(0);
                places[x] = (line * pitch + column) as u32;
            }
            shares[0][x] = (column & 15) as u16;
            shares[1][x] = (line & 15) as u16;
        }
        for first in (0..SIDE).step_by(2) {
            let mut values = [u16x16::splat(simd, 0); 2];
            for (x, value) in (first..).zip(&mut values) {
                let far = u16x16::splat(simd, shares[0][x]);
                let near = u16x16::splat(simd, 16) - far;
                let cell = |corner: usize| &grid.cells[places[corner][x] as usize];
                let upper = wide(simd, cell(0)) * near + wide(simd, cell(1)) * far;
                let lower = wide(simd, cell(2)) * near + wide(simd, cell(3)) * far;
                *value = (upper * (16 - shares[1][x]) + lower * shares[1][x] + 128) >> 8;
            }
            store_two(values[0], values[1], &mut row[first..]);
        }
    }
    // The channels of the first paper lie in another order, and stay as they are.
    if grid.banks == 1 {
        turn_channels(simd, angle, window);
    }
    window::pool(simd, window);
}

#[cfg(test)]
mod tests {
    use image::{Rgb, RgbImage};

    use super::*;
    use crate::OrientedBox;
    use crate::features::descriptor;
    use crate::features::window::{BLANK, GRIDS};
    use crate::parallel::vectorised;

    /// The middle grid of the window of a bright wedge, which is turned by `steps` in a box that is turned by `seen`.
    fn window_of(steps: u32, seen: u32) -> Vec<u8> {
        let wedge = OrientedBox::new([48.0; 2], [48.0, 32.0], steps as f32 * 360.0 / TURN as f32);
        let picture = RgbImage::from_fn(96, 96, |x, y| {
            let [x, y] = wedge.to_own([x as f32 + 0.5, y as f32 + 0.5]);
            let depth = (24.0 - x).min(16.0 - y).min(0.55 * x + 0.83 * y);
            Rgb([(60.0 + 140.0 * (0.5 + depth / 2.0).clamp(0.0, 1.0)) as u8; 3])
        });
        let grid = descriptor::cells(&picture);
        let mut window = BLANK;
        vectorised!(simd => sample(simd, &grid, [24, 32, 72, 64].map(|edge| 16 * edge), seen, &mut window));
        window[GRIDS[1].0..GRIDS[2].0].as_flattened().to_vec()
    }

    #[test]
    fn a_turned_object_looks_much_the_same_in_its_own_window() {
        let upright = window_of(0, 0);
        let distance = |other: Vec<u8>| upright.iter().zip(other).map(|(a, b)| u32::from(a.abs_diff(b))).sum::<u32>();
        let unlike = distance(window_of(TURN / 4, 0));
        for steps in [40, 128, 256, 345, 512, 700, 1000] {
            let own = distance(window_of(steps, steps));
            assert!(3 * own < unlike, "{own} against {unlike} at {steps}");
        }
    }
}
