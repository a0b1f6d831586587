//! Local maxima of the smoothed Hough planes: the best few of each block that reach their plane's floor.

use std::cmp::Reverse;

use crate::detect::hypothesis::{BLOCK, Hypothesis, PEAKS_A_BLOCK};
use crate::detect::plan::Tile;
use crate::features::Area;

/// Smooths `votes` by [1 2 1] each way into `smooth`, which gets a border of zeros.
#[inline(always)]
pub(crate) fn smooth(area: Area, votes: &[u32], smooth: &mut Vec<u32>) {
    let width = area.w as usize;
    let stride = area.w as usize + 2;
    smooth.clear();
    smooth.resize(area.grown(1).len() + stride, 0);
    let (rows, down) = smooth.split_at_mut(area.grown(1).len());
    for (y, middle) in votes.chunks_exact(width).enumerate() {
        for (sum, vote) in down[1..].iter_mut().zip(middle) {
            *sum = 2 * vote;
        }
        for next in [y.wrapping_sub(1), y + 1].into_iter().filter(|&next| next < area.h as usize) {
            for (sum, vote) in down[1..].iter_mut().zip(&votes[next * width..][..width]) {
                *sum += vote;
            }
        }
        for (out, three) in rows[(y + 1) * stride + 1..].iter_mut().zip(down.windows(3)) {
            *out = three[0] + 2 * three[1] + three[2];
        }
    }
}

/// Lists the peaks of the tile at `index` of its batch. Ties go to the earlier cell.
#[inline(always)]
pub(super) fn find(
    tile: &Tile,
    index: u32,
    hough: &[u32],
    floors: &[u32],
    scratch: &mut Vec<u32>,
    peaks: &mut Vec<Hypothesis>,
) {
    peaks.clear();
    let own = tile.own_hough();
    let padded = tile.hough.grown(1);
    let width = own.w as usize;
    for (plane, votes) in (0..).zip(hough.chunks_exact(tile.hough.len())).filter(|_| own.len() > 0) {
        let floor = floors[plane as usize];
        smooth(tile.hough, votes, scratch);
        for y in own.y..own.bottom() {
            let [above, row, below] = [-1, 0, 1].map(|dy| &scratch[padded.index(own.x - 1, y + dy)..][..width + 2]);
            for x in (0..width).filter(|&x| row[x + 1] >= floor) {
                let before = above[x].max(above[x + 1]).max(above[x + 2]).max(row[x]);
                let after = below[x].max(below[x + 1]).max(below[x + 2]).max(row[x + 2]);
                let votes = row[x + 1];
                if votes > before && votes >= after {
                    peaks.push(Hypothesis {
                        peak: [own.x + x as i32, y],
                        tile: index,
                        plane,
                        votes,
                        ..Default::default()
                    });
                }
            }
        }
    }
    let block = |peak: &Hypothesis| (peak.plane, peak.peak[1] / BLOCK, peak.peak[0] / BLOCK);
    peaks.sort_unstable_by_key(|peak| (block(peak), Reverse(peak.votes), peak.peak[1], peak.peak[0]));
    let mut current = None;
    let mut rank = 0;
    peaks.retain(|peak| {
        rank = if current.replace(block(peak)) == Some(block(peak)) { rank + 1 } else { 0 };
        rank < PEAKS_A_BLOCK
    });
}
