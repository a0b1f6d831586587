//! Convex polygons: hulls, bounds and areas.

use super::geometry::Rect;

pub(crate) type Point = [f32; 2];

/// Each corner with the next.
pub(crate) fn edges(corners: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    corners.iter().copied().zip(corners.iter().copied().cycle().skip(1))
}

/// The upright box around at least one point.
pub(crate) fn bounds(points: impl IntoIterator<Item = Point>) -> Rect {
    let grow =
        |[left, top, right, bottom]: [f32; 4], [x, y]: Point| [left.min(x), top.min(y), right.max(x), bottom.max(y)];
    Rect::from_edges(points.into_iter().fold([f32::MAX, f32::MAX, f32::MIN, f32::MIN], grow))
}

/// The corners of the least convex polygon around some points, by Andrew's monotone chain.
pub(crate) fn convex_hull(points: &[Point]) -> Vec<Point> {
    let mut sorted = points.to_vec();
    sorted.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    let mut hull = Vec::<Point>::new();
    for _ in 0..2 {
        let start = hull.len();
        for &point in &sorted {
            while let [.., a, b] = hull[start..]
                && (b[0] - a[0]) * (point[1] - a[1]) <= (b[1] - a[1]) * (point[0] - a[0])
            {
                hull.pop();
            }
            hull.push(point);
        }
        hull.pop();
        sorted.reverse();
    }
    hull
}

/// The area of a convex quadrilateral that lies within so far of the origin along each axis, by Sutherland–Hodgman.
pub(super) fn area_within(corners: [Point; 4], reach: [f32; 2]) -> f32 {
    // A cut adds one corner, and rounding at worst half as many again.
    let mut polygon = [[0.0; 2]; 20];
    polygon[..4].copy_from_slice(&corners);
    let mut count = 4;
    for (axis, sign) in [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0)] {
        let uncut = polygon;
        for (from, to) in edges(&uncut[..std::mem::take(&mut count)]) {
            let [near, far] = [from, to].map(|point| reach[axis] - sign * point[axis]);
            if near >= 0.0 {
                polygon[count] = from;
                count += 1;
            }
            if (near >= 0.0) != (far >= 0.0) {
                polygon[count] = [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * near / (near - far));
                count += 1;
            }
        }
    }
    edges(&polygon[..count]).map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum::<f32>().abs() / 2.0
}
