//! The boxes that enclose other shapes.

/// Left, top, right and bottom.
pub type Edges = [f64; 4];

/// A shape's enclosing box, or why it has none.
pub type Outline = Result<Edges, Flaw>;

/// Why a shape gives no box, which decides what becomes of its image.
#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    /// It marks nothing, as a slip of the mouse does. The text says what it is.
    Void(&'static str),
    /// Points or a line, which lie within these edges and tell nothing of an object's size.
    Sizeless(Edges),
    /// It marks an object, but nothing tells where. The text says what it is.
    Unread(&'static str),
}

pub const FLAT: Flaw = Flaw::Void("a box with no area");
pub const UNKNOWN: Flaw = Flaw::Unread("a shape of an unknown kind");

impl Flaw {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Void(what) | Self::Unread(what) => what,
            Self::Sizeless(_) => "a bare point or line, which has no size",
        }
    }
}

/// Around points given as x, y, x, y and so on.
pub fn points(coordinates: &[f64]) -> Outline {
    match coordinates.as_chunks() {
        ([[x, y]], []) => Err(Flaw::Sizeless([*x, *y, *x, *y])),
        ([[x, y], rest @ ..], []) => {
            Ok(rest.iter().fold([*x, *y, *x, *y], |[l, t, r, b], &[x, y]| [l.min(x), t.min(y), r.max(x), b.max(y)]))
        }
        _ => Err(Flaw::Unread("a shape without whole points")),
    }
}

/// What points give that are each a mark of their own, and no outline.
pub fn keypoints(coordinates: &[f64]) -> Outline {
    Err(Flaw::Sizeless(points(coordinates)?))
}

/// Around an open line. One that is level or upright marks its object all the same.
pub fn line(coordinates: &[f64]) -> Outline {
    let edges @ [left, top, right, bottom] = points(coordinates)?;
    if left == right || top == bottom { Err(Flaw::Sizeless(edges)) } else { Ok(edges) }
}

pub fn centre([left, top, right, bottom]: Edges) -> [f64; 2] {
    [left.midpoint(right), top.midpoint(bottom)]
}

/// The corners of a box that is turned clockwise about `pivot`, as x, y, x, y and so on, from its own top left.
pub fn turned_corners([left, top, right, bottom]: Edges, [px, py]: [f64; 2], degrees: f64) -> [f64; 8] {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let corners = [[left, top], [right, top], [right, bottom], [left, bottom]];
    let turn = |[x, y]: [f64; 2]| [px + (x - px) * cos - (y - py) * sin, py + (x - px) * sin + (y - py) * cos];
    bytemuck::cast(corners.map(turn))
}

/// Around an ellipse that is turned about its centre.
pub fn ellipse([x, y]: [f64; 2], [rx, ry]: [f64; 2], degrees: f64) -> Outline {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let across = (rx * cos).hypot(ry * sin);
    let down = (rx * sin).hypot(ry * cos);
    Ok([x - across, y - down, x + across, y + down])
}

/// Around a mask given row by row, as runs of unset and set pixels in turn.
pub fn runs(lengths: &[f64], width: f64) -> Outline {
    points(&run_corners(lengths, width)).or(Err(Flaw::Void("an empty mask")))
}

/// The corners of each run of set pixels, as x, y, x, y and so on.
pub fn run_corners(lengths: &[f64], width: f64) -> Vec<f64> {
    let mut start = 0.0;
    let mut corners = Vec::new();
    for (index, &length) in lengths.iter().enumerate() {
        if index % 2 == 1 && length > 0.0 {
            let last = start + length - 1.0;
            let top = (start / width).floor();
            let bottom = (last / width).floor();
            let (left, right) = if top == bottom { (start % width, last % width) } else { (0.0, width - 1.0) };
            corners.extend([left, top, right + 1.0, top, right + 1.0, bottom + 1.0, left, bottom + 1.0]);
        }
        start += length;
    }
    corners
}
