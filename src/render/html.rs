//! Pieces of a self-contained HTML page. Parameters named `html` are markup; all other text is escaped.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::RgbImage;

use super::{Encoding, encode};

/// How every page begins.
pub const OPENING: &str = "<!doctype html>\n<html lang=\"en\" data-generator=\"houghforest\">";

/// `text` made safe between tags and inside a quoted attribute.
pub fn escape(text: &str) -> String {
    quick_xml::escape::escape(super::printable(text)).into_owned()
}

/// A whole page, headed by `title`. It may load nothing and run nothing.
pub fn page(title: &str, html: &str) -> String {
    let title = escape(title);
    let style = include_str!("page.css");
    format!(
        r#"{OPENING}
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style>
<h1>{title}</h1>
{html}
</html>
"#
    )
}

/// A heading, a line that says how to read what follows, and `html`.
pub fn section(heading: &str, help: &str, html: &str) -> String {
    format!("<section>\n<h2>{}</h2>\n<p>{}</p>\n{html}\n</section>\n", escape(heading), escape(help))
}

/// A table whose first row is its heading.
pub fn table(rows: &[impl AsRef<[String]>]) -> String {
    let row = |(index, cells): (usize, &[String])| {
        let tag = if index == 0 { "th" } else { "td" };
        format!("<tr>{}</tr>\n", String::from_iter(cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escape(cell)))))
    };
    format!("<table>\n{}</table>", String::from_iter(rows.iter().map(AsRef::as_ref).enumerate().map(row)))
}

/// An `<img>` that holds its own pixels.
pub fn image(picture: &RgbImage, encoding: Encoding, description: &str) -> crate::Result<String> {
    let data = BASE64_STANDARD.encode(encode(picture, encoding)?);
    let kind = if encoding == Encoding::Jpeg { "jpeg" } else { "png" };
    Ok(format!(r#"<img alt="{}" src="data:image/{kind};base64,{data}">"#, escape(description)))
}

/// `html` above a caption of one or more lines.
pub fn figure(html: &str, caption: &[&str]) -> String {
    let lines: Vec<_> = caption.iter().map(|line| escape(line)).collect();
    format!("<figure>{html}<figcaption>{}</figcaption></figure>\n", lines.join("<br>"))
}

/// Figures side by side, in as many rows as they need.
pub fn gallery(html: &str) -> String {
    format!("<div class=\"gallery\">\n{html}</div>")
}
