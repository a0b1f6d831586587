//! Draws the figures of many classes as SVG.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use houghforest::Summary;
use houghforest::render::html::escape;

use crate::common::Outcome;

pub fn path(name: &str) -> Outcome<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/figures");
    std::fs::create_dir_all(&folder)?;
    Ok(folder.join(name))
}

fn save(name: &str, [width, height]: [usize; 2], body: &str) -> Outcome<()> {
    let opening = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="12">"#
    );
    Ok(std::fs::write(
        path(name)?,
        format!("{opening}\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{body}</svg>\n"),
    )?)
}

fn text([x, y]: [f32; 2], anchor: &str, colour: &str, words: &str) -> String {
    format!("<text x=\"{x:.0}\" y=\"{y:.0}\" text-anchor=\"{anchor}\" fill=\"{colour}\">{}</text>\n", escape(words))
}

fn line(points: impl IntoIterator<Item = [f32; 2]>, colour: &str) -> String {
    let points = String::from_iter(points.into_iter().map(|[x, y]| format!("{x:.0},{y:.0} ")));
    format!("<polyline points=\"{points}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"1.5\"/>\n")
}

/// Figure 12: the sharing matrix in percent, with rows and columns in the order of the taxonomy beside it.
pub fn sharing(summary: &Summary) -> Outcome<()> {
    const CELL: f32 = 32.0;
    let (root, mut body) = (summary.taxonomy.last().ok_or("there is one class")?, String::new());
    let order = root.groups.concat();
    let place = |index: usize| 10.0 + CELL * (index as f32 + 0.5);
    let mut tips = vec![[0.0; 2]; order.len()];
    for (row, &class) in order.iter().enumerate() {
        for (column, &other) in order.iter().enumerate() {
            let (share, x, y) = (summary.sharing[class][other], place(column), place(row));
            let square =
                format!("x=\"{}\" y=\"{}\" width=\"{CELL}\" height=\"{CELL}\"", x - CELL / 2.0, y - CELL / 2.0);
            writeln!(
                body,
                "<rect {square} fill=\"#e8590c\" opacity=\"{:.2}\"/>",
                (5.0 * (share - 0.06)).clamp(0.0, 1.0)
            )?;
            body += &text([x, y + 4.0], "middle", "black", &format!("{:.0}", 100.0 * share));
        }
        body += &text([place(order.len()), place(row) + 4.0], "start", "black", &summary.classes[class]);
        tips[class] = [place(order.len()) + 70.0, place(row)];
    }
    let (start, nearest) = (place(order.len()) + 100.0, summary.taxonomy[0].distance);
    for branching in &summary.taxonomy {
        let ([a, b], x) = (
            branching.groups.each_ref().map(|group| tips[group[0]]),
            start + 200.0 * (branching.distance - nearest) / (root.distance - nearest),
        );
        body += &line([a, [x, a[1]], [x, b[1]], b], "black");
        tips[branching.groups[0][0]] = [x, a[1].midpoint(b[1])];
    }
    save("sharing.svg", [start as usize + 220, place(order.len()) as usize], &body)
}

/// Figure 13. Each point has a number of classes, then leaves and votes for each method.
pub fn growth(points: &[(usize, [Vec<usize>; 2])]) -> Outcome<()> {
    let methods = [("one-vs-rest", "#c92a2a"), ("multi-class, 1/C", "#1864ab"), ("multi-class, taxonomy", "#2b8a3e")];
    let ((most_classes, last), mut body) = (points.last().ok_or("there are no points")?, String::new());
    for (chart, title) in ["Leaves, in thousands", "Votes for an image, in thousands"].into_iter().enumerate() {
        let (left, most) = (60.0 + 380.0 * chart as f32, last[chart].iter().copied().fold(1, usize::max));
        let at = |classes: usize, value: usize| {
            [left + 290.0 * classes as f32 / *most_classes as f32, 240.0 - 200.0 * value as f32 / most as f32]
        };
        body += &(text([left, 20.0], "start", "black", title)
            + &line([at(0, most), at(0, 0), at(*most_classes, 0)], "grey"));
        body += &text([left + 145.0, 275.0], "middle", "black", "Classes");
        body.extend(
            [0, most / 2, most]
                .map(|value| text([left - 6.0, at(0, value)[1] + 4.0], "end", "black", &(value / 1000).to_string())),
        );
        body.extend(
            points
                .iter()
                .map(|(classes, _)| text([at(*classes, 0)[0], 256.0], "middle", "black", &classes.to_string())),
        );
        for (method, (name, colour)) in methods.into_iter().enumerate().take(last[chart].len()) {
            body += &line(points.iter().map(|(classes, values)| at(*classes, values[chart][method])), colour);
            body += &text([left + 10.0, 50.0 + 16.0 * method as f32], "start", colour, name);
        }
    }
    save("growth.svg", [760, 285], &body)
}
