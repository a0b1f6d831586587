//! Boxes at any angle.

use super::geometry::Rect;
use super::polygon::{self, Point};

/// A box that is turned about its centre.
///
/// Its width lies along its own x axis, which points `angle` degrees clockwise from the image's.
///
/// ```
/// use houghforest::{OrientedBox, Rect};
///
/// let standing = OrientedBox::new([50.0, 50.0], [40.0, 10.0], 90.0);
/// assert!(standing.bounds().iou(&Rect::new(45.0, 30.0, 10.0, 40.0)) > 0.999);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct OrientedBox {
    /// The box as it lies before it is turned.
    pub unturned: Rect,
    /// How far it is turned clockwise, in degrees.
    pub angle: f32,
}

impl From<Rect> for OrientedBox {
    fn from(unturned: Rect) -> Self {
        Self { unturned, angle: 0.0 }
    }
}

/// A vector turned clockwise by so many degrees.
pub(crate) fn rotate([x, y]: Point, degrees: f32) -> Point {
    let (sin, cos) = degrees.to_radians().sin_cos();
    [x * cos - y * sin, x * sin + y * cos]
}

/// Where a vector points, in degrees clockwise from the x axis.
pub(crate) fn direction([x, y]: Point) -> f32 {
    wrap(y.atan2(x).to_degrees(), 360.0)
}

/// An angle from 0 up to, but not including, `period`.
pub(crate) fn wrap(degrees: f32, period: f32) -> f32 {
    // The first remainder of a tiny negative angle rounds to the period itself.
    degrees.rem_euclid(period) % period
}

/// The shortest turn from one angle to another, where angles repeat with `period`.
pub(crate) fn turn_between(from: f32, to: f32, period: f32) -> f32 {
    wrap(to - from + period / 2.0, period) - period / 2.0
}

impl OrientedBox {
    /// A box from its centre, its own width and height, and its angle in degrees clockwise.
    pub fn new([x, y]: [f32; 2], [w, h]: [f32; 2], angle: f32) -> Self {
        Self { unturned: Rect::new(x - w / 2.0, y - h / 2.0, w, h), angle }
    }

    /// The rectangle of least area around some points, with its longer side as its width. There is none if they lie
    /// on one line.
    pub fn around(points: &[[f32; 2]]) -> Option<Self> {
        let hull = polygon::convex_hull(points);
        let along_edge = |(from, to): (Point, Point)| {
            let angle = direction([to[0] - from[0], to[1] - from[1]]);
            let (sin, cos) = angle.to_radians().sin_cos();
            let relative = hull.iter().map(|point| [point[0] - from[0], point[1] - from[1]]);
            let own = polygon::bounds(relative.map(|[x, y]| [x * cos + y * sin, y * cos - x * sin]));
            let [x, y] = rotate(own.centre(), angle);
            Self::new([from[0] + x, from[1] + y], [own.w, own.h], angle)
        };
        let least = polygon::edges(&hull).map(along_edge).min_by(|a, b| a.area().total_cmp(&b.area()))?;
        (hull.len() > 2 && least.area() > 0.0 && least.area().is_finite()).then(|| least.lengthwise())
    }

    /// The rectangle of least area around four corners in any order. Its x axis is the one that runs most nearly
    /// from the first to the second, so this undoes [`corners`](Self::corners).
    pub fn from_corners(corners: [[f32; 2]; 4]) -> Option<Self> {
        let [first, second, ..] = corners;
        Some(Self::around(&corners)?.facing(direction([second[0] - first[0], second[1] - first[1]])))
    }

    /// The centre, as x and y.
    pub fn centre(&self) -> [f32; 2] {
        self.unturned.centre()
    }

    /// Its own width and height.
    pub fn sides(&self) -> [f32; 2] {
        [self.unturned.w, self.unturned.h]
    }

    /// Width times height.
    pub fn area(&self) -> f32 {
        self.unturned.area()
    }

    /// The side of a square of the same area.
    pub fn size(&self) -> f32 {
        self.unturned.size()
    }

    /// Its own top left, top right, bottom right and bottom left corners.
    pub fn corners(&self) -> [[f32; 2]; 4] {
        let [x, y] = self.sides().map(|side| side / 2.0);
        [[-x, -y], [x, -y], [x, y], [-x, y]].map(|corner| self.to_image(corner))
    }

    /// The upright box that encloses it.
    pub fn bounds(&self) -> Rect {
        if self.angle == 0.0 { self.unturned } else { polygon::bounds(self.corners()) }
    }

    /// Where a point lies that is given from the box's centre, along its own axes.
    pub fn to_image(&self, own: [f32; 2]) -> [f32; 2] {
        let [x, y] = rotate(own, self.angle);
        let centre = self.centre();
        [centre[0] + x, centre[1] + y]
    }

    /// A point of the image, from the box's centre and along its own axes.
    pub fn to_own(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        let centre = self.centre();
        rotate([x - centre[0], y - centre[1]], -self.angle)
    }

    /// Whether a point lies inside.
    pub fn contains(&self, point: [f32; 2]) -> bool {
        if self.angle == 0.0 {
            return self.unturned.contains(point);
        }
        let [x, y] = self.to_own(point);
        2.0 * x.abs() < self.unturned.w && 2.0 * y.abs() < self.unturned.h
    }

    /// The area that it shares with `other`.
    pub fn shared_area(&self, other: &Self) -> f32 {
        if self.angle == 0.0 && other.angle == 0.0 {
            return self.unturned.intersection(&other.unturned).area();
        }
        let [x, y] = [0, 1].map(|axis| other.centre()[axis] - self.centre()[axis]);
        let [own, others] = [self, other].map(|one| one.sides()).map(|[w, h]| (w * w + h * h).sqrt() / 2.0);
        if x * x + y * y >= (own + others).powi(2) {
            return 0.0;
        }
        let seen = Self::new(rotate([x, y], -self.angle), other.sides(), other.angle - self.angle);
        polygon::area_within(seen.corners(), self.sides().map(|side| side / 2.0))
    }

    /// Intersection over union, from 0 to 1.
    pub fn iou(&self, other: &Self) -> f32 {
        let shared = self.shared_area(other);
        if shared > 0.0 { (shared / (self.area() + other.area() - shared)).min(1.0) } else { 0.0 }
    }

    /// The same rectangle, with that of its four sides as its x axis which points nearest `angle`.
    pub fn facing(&self, angle: f32) -> Self {
        let quarters = (turn_between(self.angle, angle, 360.0) / 90.0).round();
        let [w, h] = self.sides();
        let sides = if quarters.abs() == 1.0 { [h, w] } else { [w, h] };
        Self::new(self.centre(), sides, wrap(self.angle + 90.0 * quarters, 360.0))
    }

    /// The same rectangle with no heading: its longer side is its width, and its angle is from 0 up to 180.
    pub fn lengthwise(&self) -> Self {
        let lying = if self.unturned.h > self.unturned.w { self.facing(self.angle + 90.0) } else { *self };
        Self { angle: wrap(lying.angle, 180.0), ..lying }
    }

    /// Where it lies once every point has gone through `change`, which scales, mirrors, turns or moves the image.
    /// Its x axis follows. Under an uneven scale it is the nearest rectangle.
    pub fn mapped(&self, change: impl Fn([f32; 2]) -> [f32; 2]) -> Self {
        let centre = change(self.centre());
        let [across, down] = [[self.unturned.w, 0.0], [0.0, self.unturned.h]]
            .map(|side| change(self.to_image(side)))
            .map(|[x, y]| [x - centre[0], y - centre[1]]);
        Self::new(centre, [across, down].map(|[x, y]| x.hypot(y)), direction(across))
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg64Mcg;

    use super::*;

    fn any(rng: &mut Pcg64Mcg) -> OrientedBox {
        let centre = [(); 2].map(|()| rng.random_range(40.0..60.0));
        OrientedBox::new(centre, [(); 2].map(|()| rng.random_range(10.0..50.0)), rng.random_range(0.0..360.0))
    }

    #[test]
    fn overlap_matches_a_count_of_the_points_in_both() {
        let rng = &mut Pcg64Mcg::seed_from_u64(0);
        for _ in 0..30 {
            let [a, b] = [any(rng), any(rng)];
            let points = (0..40_000).map(|index| [index % 200, index / 200].map(|at| at as f32 / 2.0));
            let counted = points.filter(|&point| a.contains(point) && b.contains(point)).count() as f32 / 4.0;
            assert!((a.shared_area(&b) - counted).abs() < 3.0 + 0.02 * counted, "{a:?}, {b:?}: {counted}");
            assert!(a.iou(&a.facing(a.angle + 100.0)) > 0.9999);
        }
    }

    #[test]
    fn corners_give_the_box_back_and_in_any_order_its_rectangle() {
        let rng = &mut Pcg64Mcg::seed_from_u64(1);
        for _ in 0..100 {
            let own = any(rng);
            let [a, b, c, d] = own.corners();
            let back = OrientedBox::from_corners([a, b, c, d]).unwrap();
            assert!(turn_between(own.angle, back.angle, 360.0).abs() < 0.01 && back.iou(&own) > 0.999);
            let shuffled = OrientedBox::from_corners([c, a, d, b]).unwrap().lengthwise();
            assert!(turn_between(own.lengthwise().angle, shuffled.angle, 180.0).abs() < 0.01);
            assert!(shuffled.unturned.w >= shuffled.unturned.h && (0.0..180.0).contains(&shuffled.angle));
        }
        assert_eq!(OrientedBox::around(&[[0.0, 0.0], [1.0, 1.0], [3.0, 3.0]]), None);
    }

    #[test]
    fn a_positive_angle_turns_the_x_axis_down() {
        let [first, second, ..] = OrientedBox::new([0.0; 2], [20.0, 4.0], 90.0).corners().map(|at| at.map(f32::round));
        assert_eq!([first, second], [[2.0, -10.0], [2.0, 10.0]]);
    }
}
