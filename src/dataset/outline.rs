//! The boxes that enclose other shapes.

/// Left, top, right and bottom.
pub type Edges = [f64; 4];

/// A shape's enclosing box, or what the shape is if it has none.
pub type Outline = Result<Edges, &'static str>;

/// What a keypoint gives.
pub const POINT: Outline = Err("a bare point, which has no size");

/// Around points given as x, y, x, y and so on.
pub fn points(coordinates: &[f64]) -> Outline {
    match coordinates.as_chunks() {
        ([_], []) => POINT,
        ([[x, y], rest @ ..], []) => {
            Ok(rest.iter().fold([*x, *y, *x, *y], |[l, t, r, b], &[x, y]| [l.min(x), t.min(y), r.max(x), b.max(y)]))
        }
        _ => Err("a shape without whole points"),
    }
}

/// Around a box that is turned clockwise about `pivot`.
pub fn turned([left, top, right, bottom]: Edges, [px, py]: [f64; 2], degrees: f64) -> Outline {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let corners = [[left, top], [right, top], [right, bottom], [left, bottom]];
    let turn = |[x, y]: [f64; 2]| [px + (x - px) * cos - (y - py) * sin, py + (x - px) * sin + (y - py) * cos];
    points(corners.map(turn).as_flattened())
}

/// Around an ellipse that is turned about its centre.
pub fn ellipse([x, y]: [f64; 2], [rx, ry]: [f64; 2], degrees: f64) -> Outline {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let (across, down) = ((rx * cos).hypot(ry * sin), (rx * sin).hypot(ry * cos));
    Ok([x - across, y - down, x + across, y + down])
}

/// Around a mask given row by row, as runs of unset and set pixels in turn.
pub fn runs(lengths: &[f64], width: f64) -> Outline {
    let (mut start, mut corners) = (0.0, Vec::new());
    for (index, &length) in lengths.iter().enumerate() {
        if index % 2 == 1 && length > 0.0 {
            let last = start + length - 1.0;
            let (top, bottom) = ((start / width).floor(), (last / width).floor());
            let (left, right) = if top == bottom { (start % width, last % width) } else { (0.0, width - 1.0) };
            corners.extend([left, top, right + 1.0, bottom + 1.0]);
        }
        start += length;
    }
    points(&corners).or(Err("an empty mask"))
}
