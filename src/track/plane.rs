//! Points and segments.

/// A position or a displacement, as x and y in pixels.
pub(super) type Point = [f32; 2];

/// The displacement from one point to another.
pub(super) fn between(from: Point, to: Point) -> Point {
    [to[0] - from[0], to[1] - from[1]]
}

/// `start` moved by `times` the displacement `by`.
pub(super) fn moved(start: Point, by: Point, times: f32) -> Point {
    [start[0] + times * by[0], start[1] + times * by[1]]
}

pub(super) fn dot(a: Point, b: Point) -> f32 {
    a[0] * b[0] + a[1] * b[1]
}

pub(super) fn length(displacement: Point) -> f32 {
    dot(displacement, displacement).sqrt()
}

/// The length of a displacement in box widths, or heights if it is vertical.
pub(super) fn length_in(sides: [f32; 2], displacement: Point) -> f32 {
    length([displacement[0] / sides[0], displacement[1] / sides[1]])
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    pub from: Point,
    pub to: Point,
}

impl Segment {
    /// Twice the signed area of the triangle that `point` makes with it.
    pub fn turn(&self, point: Point) -> f32 {
        let along = between(self.from, self.to);
        let away = between(self.from, point);
        along[0] * away[1] - along[1] * away[0]
    }

    /// Which side of its line `point` is on. The line itself belongs to one side, so that touching is not crossing.
    pub fn side(&self, point: Point) -> bool {
        self.turn(point) > 0.0
    }

    /// How far along `path`, from 0 to 1, that crosses it.
    pub fn crossed_by(&self, path: Segment) -> Option<f32> {
        if self.side(path.from) == self.side(path.to) || path.turn(self.from) * path.turn(self.to) > 0.0 {
            return None;
        }
        Some(self.turn(path.from) / (self.turn(path.from) - self.turn(path.to)))
    }

    /// The shortest displacement from it to `point`.
    pub fn offset(&self, point: Point) -> Point {
        let along = between(self.from, self.to);
        let share = dot(between(self.from, point), along) / dot(along, along);
        between(moved(self.from, along, share.clamp(0.0, 1.0)), point)
    }
}
