//! COCO's run-length encoding of a mask.
//!
//! Runs go down the columns, outside and inside the mask in turn. Compressed, each is a signed number in groups of five
//! bits, the lowest first and a letter each. From the fourth on, that number is the change from the run two before.

use serde::Serialize;

/// The letter of a group of no bits.
const ZERO: u8 = b'0';
const GROUP_BITS: u32 = 5;
const GROUP_MASK: u8 = (1 << GROUP_BITS) - 1;
/// The bit of a letter that says that another follows.
const MORE: u8 = 1 << GROUP_BITS;
/// The bit of a number's last group that says that it is negative.
const SIGN: u8 = MORE / 2;

/// The `segmentation` of an annotation that has a mask.
#[derive(Serialize)]
pub struct Rle {
    /// The image's height and width.
    size: [u32; 2],
    counts: String,
    /// How many pixels are in the mask.
    #[serde(skip)]
    pub area: u64,
}

impl Rle {
    /// `pixels` are x and y, column by column from the left and downwards in each.
    pub fn new((width, height): (u32, u32), pixels: impl Iterator<Item = [u32; 2]>) -> Self {
        let mut runs = Vec::<i64>::new();
        let mut end = 0;
        for place in pixels.map(|[x, y]| i64::from(x) * i64::from(height) + i64::from(y)) {
            match runs.last_mut() {
                Some(run) if place == end => *run += 1,
                _ => runs.extend([place - end, 1]),
            }
            end = place + 1;
        }
        runs.extend(Some(i64::from(width) * i64::from(height) - end).filter(|&rest| rest > 0));
        let area = runs.iter().skip(1).step_by(2).sum::<i64>() as u64;
        Self { size: [height, width], counts: compress(&runs), area }
    }
}

fn compress(runs: &[i64]) -> String {
    let one_group = -i64::from(SIGN)..i64::from(SIGN);
    let mut counts = String::new();
    for (index, run) in runs.iter().enumerate() {
        let mut rest = run - if index > 2 { runs[index - 2] } else { 0 };
        while !one_group.contains(&rest) {
            counts.push(char::from(ZERO + MORE + (rest as u8 & GROUP_MASK)));
            rest >>= GROUP_BITS;
        }
        counts.push(char::from(ZERO + (rest as u8 & GROUP_MASK)));
    }
    counts
}

/// The runs of compressed `counts`, as floats so that no text overflows them.
pub fn decompress(counts: &str) -> Vec<f64> {
    let mut runs = Vec::new();
    let mut run = 0.0;
    let mut scale = 1.0;
    for group in counts.bytes().map(|letter| letter.wrapping_sub(ZERO)) {
        run += f64::from(group & GROUP_MASK) * scale;
        scale *= f64::from(1 << GROUP_BITS);
        if group & MORE == 0 {
            let base = if runs.len() > 2 { runs[runs.len() - 2] } else { 0.0 };
            runs.push(base + run - if group & SIGN == 0 { 0.0 } else { scale });
            run = 0.0;
            scale = 1.0;
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_are_written_as_pycocotools_writes_them() {
        let pixels = (0..90u32).flat_map(|x| (0..70).map(move |y| [x, y]));
        let rle = Rle::new(
            (90, 70),
            pixels.filter(|&[x, y]| x + y == 0 || (40..44).contains(&x) && y * x % 97 < 60 && y > 60),
        );
        assert_eq!(
            (rle.size, &*rle.counts, rle.area),
            ([70, 90], "01\\i21eVMO0001m1OSN10O00l10TN003m1NSNO0001cT3", 24)
        );
    }
}
