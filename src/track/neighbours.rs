//! Finding the points near a place without looking at them all.

use super::plane::Point;

/// Numbered points, sorted by x.
pub(super) struct Neighbours(Vec<(usize, Point)>);

impl Neighbours {
    pub fn new(points: impl Iterator<Item = (usize, Point)>) -> Self {
        let mut points = Vec::from_iter(points);
        points.sort_unstable_by(|a, b| a.1[0].total_cmp(&b.1[0]));
        Self(points)
    }

    /// The numbers of the points that are at most `reach` from `centre` along each axis.
    pub fn within(&self, centre: Point, reach: f32) -> impl Iterator<Item = usize> {
        let first = self.0.partition_point(|(_, [x, _])| *x < centre[0] - reach);
        let column = self.0[first..].iter().take_while(move |(_, [x, _])| *x <= centre[0] + reach);
        column.filter(move |(_, [_, y])| (y - centre[1]).abs() <= reach).map(|&(number, _)| number)
    }
}
