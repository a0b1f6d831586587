//! A set of pixels in COCO's compressed run-length form.

use serde::Serialize;

/// The `segmentation` of a COCO annotation.
#[derive(Serialize)]
pub(crate) struct Outline {
    /// The image's height and width.
    size: [u32; 2],
    counts: String,
    /// How many pixels are in the set.
    #[serde(skip)]
    pub area: u64,
}

impl Outline {
    /// `pixels` are x and y, column by column from the left and downwards in each.
    pub fn new((width, height): (u32, u32), pixels: impl Iterator<Item = [u32; 2]>) -> Self {
        // Runs outside and inside the set take turns, and the first is outside.
        let (mut runs, mut end) = (Vec::<i64>::new(), 0);
        for place in pixels.map(|[x, y]| i64::from(x) * i64::from(height) + i64::from(y)) {
            match runs.last_mut() {
                Some(run) if place == end => *run += 1,
                _ => runs.extend([place - end, 1]),
            }
            end = place + 1;
        }
        runs.extend(Some(i64::from(width) * i64::from(height) - end).filter(|&rest| rest > 0));
        let mut counts = String::new();
        for (index, run) in runs.iter().enumerate() {
            // Five bits a letter, the lowest first, of the change from the last run of the same kind.
            let mut rest = run - if index > 2 { runs[index - 2] } else { 0 };
            while !(-16..16).contains(&rest) {
                counts.push(char::from(48 + 32 + (rest & 31) as u8));
                rest >>= 5;
            }
            counts.push(char::from(48 + (rest & 31) as u8));
        }
        Self { size: [height, width], counts, area: runs.iter().skip(1).step_by(2).sum::<i64>() as u64 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_are_written_as_pycocotools_writes_them() {
        let pixels = (0..90u32).flat_map(|x| (0..70).map(move |y| [x, y]));
        let outline = Outline::new(
            (90, 70),
            pixels.filter(|&[x, y]| x + y == 0 || (40..44).contains(&x) && y * x % 97 < 60 && y > 60),
        );
        assert_eq!(
            (outline.size, &*outline.counts, outline.area),
            ([70, 90], "01\\i21eVMO0001m1OSN10O00l10TN003m1NSNO0001cT3", 24)
        );
    }
}
