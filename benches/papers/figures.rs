//! Draws the figures of many classes as SVG. Lengths are in pixels.

use std::path::{Path, PathBuf};

use houghforest::Summary;
use maud::{Markup, html};

use crate::common::Outcome;

/// How far below its middle a line of text has its baseline.
const BASELINE: f32 = 4.0;

pub fn path(name: &str) -> Outcome<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/figures");
    std::fs::create_dir_all(&folder)?;
    Ok(folder.join(name))
}

fn save(name: &str, [width, height]: [usize; 2], shapes: &[Markup]) -> Outcome<()> {
    let figure = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) font-family="sans-serif" font-size="12" {
            rect width="100%" height="100%" fill="white" {}
            @for shape in shapes { "\n" (shape) }
        }
        "\n"
    };
    Ok(std::fs::write(path(name)?, figure.into_string())?)
}

fn text([x, y]: [f32; 2], anchor: &str, colour: &str, words: &str) -> Markup {
    html! { text x=(x.round()) y=(y.round()) text-anchor=(anchor) fill=(colour) { (words) } }
}

fn line(points: impl IntoIterator<Item = [f32; 2]>, colour: &str) -> Markup {
    let points = String::from_iter(points.into_iter().map(|[x, y]| format!("{x:.0},{y:.0} ")));
    html! { polyline points=(points) fill="none" stroke=(colour) stroke-width="1.5" {} }
}

/// Figure 12: the sharing matrix in percent, with rows and columns in the order of the taxonomy beside it.
pub fn sharing(summary: &Summary) -> Outcome<()> {
    const MARGIN: f32 = 10.0;
    const CELL: f32 = 32.0;
    const NAME_WIDTH: f32 = 70.0;
    /// From the names to the first branching, and from there to the root.
    const STEM: f32 = 30.0;
    const TREE_WIDTH: f32 = 200.0;
    /// The shares that are drawn white and in full colour. Those of ten classes lie around a tenth.
    const PALEST: f32 = 0.06;
    const DARKEST: f32 = 0.26;

    let root = summary.taxonomy.last().ok_or("there is one class")?;
    let order = root.groups.concat();
    let place = |index: usize| MARGIN + CELL * (index as f32 + 0.5);
    let far_side = place(order.len());
    let mut shapes = Vec::new();
    let mut tips = vec![[0.0; 2]; order.len()];
    for (row, &class) in order.iter().enumerate() {
        let y = place(row);
        for (column, &other) in order.iter().enumerate() {
            let x = place(column);
            let share = summary.sharing[class][other];
            let opacity = format!("{:.2}", ((share - PALEST) / (DARKEST - PALEST)).clamp(0.0, 1.0));
            shapes.push(html! {
                rect x=(x - CELL / 2.0) y=(y - CELL / 2.0) width=(CELL) height=(CELL) fill="#e8590c" opacity=(opacity) {}
            });
            shapes.push(text([x, y + BASELINE], "middle", "black", &format!("{:.0}", 100.0 * share)));
        }
        shapes.push(text([far_side, y + BASELINE], "start", "black", &summary.classes[class]));
        tips[class] = [far_side + NAME_WIDTH, y];
    }
    let start = far_side + NAME_WIDTH + STEM;
    let nearest = summary.taxonomy[0].distance;
    for branching in &summary.taxonomy {
        let [a, b] = branching.groups.each_ref().map(|group| tips[group[0]]);
        let x = start + TREE_WIDTH * (branching.distance - nearest) / (root.distance - nearest);
        shapes.push(line([a, [x, a[1]], [x, b[1]], b], "black"));
        tips[branching.groups[0][0]] = [x, a[1].midpoint(b[1])];
    }
    save("sharing.svg", [(start + TREE_WIDTH + 2.0 * MARGIN) as usize, far_side as usize], &shapes)
}

/// Figure 13. Each point has a number of classes, then leaves and votes for each method.
pub fn growth(points: &[(usize, [Vec<usize>; 2])]) -> Outcome<()> {
    /// The room for each chart, and where its axes lie in that.
    const PANEL: [usize; 2] = [380, 285];
    const LEFT: f32 = 60.0;
    const BOTTOM: f32 = 240.0;
    const WIDTH: f32 = 290.0;
    const HEIGHT: f32 = 200.0;
    const LINE_HEIGHT: f32 = 16.0;

    let methods = [("one-vs-rest", "#c92a2a"), ("multi-class, 1/C", "#1864ab"), ("multi-class, taxonomy", "#2b8a3e")];
    let titles = ["Leaves, in thousands", "Votes for an image, in thousands"];
    let (most_classes, last) = points.last().ok_or("there are no points")?;
    let top = BOTTOM - HEIGHT;
    let mut shapes = Vec::new();
    for (chart, title) in titles.into_iter().enumerate() {
        let left = LEFT + (PANEL[0] * chart) as f32;
        let most = last[chart].iter().copied().fold(1, usize::max);
        let at = |classes: usize, value: usize| {
            [left + WIDTH * classes as f32 / *most_classes as f32, BOTTOM - HEIGHT * value as f32 / most as f32]
        };
        shapes.push(text([left, top / 2.0], "start", "black", title));
        shapes.push(line([at(0, most), at(0, 0), at(*most_classes, 0)], "grey"));
        shapes.push(text([left + WIDTH / 2.0, BOTTOM + 35.0], "middle", "black", "Classes"));
        for value in [0, most / 2, most] {
            shapes.push(text([left - 6.0, at(0, value)[1] + BASELINE], "end", "black", &(value / 1000).to_string()));
        }
        for (classes, _) in points {
            shapes.push(text([at(*classes, 0)[0], BOTTOM + LINE_HEIGHT], "middle", "black", &classes.to_string()));
        }
        for (method, (name, colour)) in methods.into_iter().enumerate().take(last[chart].len()) {
            shapes.push(line(points.iter().map(|(classes, values)| at(*classes, values[chart][method])), colour));
            shapes.push(text([left + 10.0, top + 10.0 + LINE_HEIGHT * method as f32], "start", colour, name));
        }
    }
    save("growth.svg", [titles.len() * PANEL[0], PANEL[1]], &shapes)
}
