//! Pieces of a self-contained HTML page. Templates escape all text; only [`Markup`] goes in as it is.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::RgbImage;
use maud::{Markup, PreEscaped, html};

use super::{Encoding, encode, printable};
use crate::Result;

/// How every page begins.
pub const OPENING: &str = "<!doctype html>\n<html lang=\"en\" data-generator=\"houghforest\">";

/// A page may load nothing and run nothing.
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/// A whole page, headed by `title`.
pub(crate) fn page(title: &str, sections: &[Markup]) -> String {
    let content = html! {
        meta charset="utf-8";
        meta name="viewport" content="width=device-width, initial-scale=1";
        meta http-equiv="Content-Security-Policy" content=(POLICY);
        title { (printable(title)) }
        style { (PreEscaped(include_str!("page.css"))) }
        h1 { (printable(title)) }
        @for section in sections { (section) "\n" }
    };
    format!("{OPENING}\n{}</html>\n", content.into_string())
}

/// A heading, a line that says how to read what follows, and `content`.
pub(crate) fn section(heading: &str, help: &str, content: Markup) -> Markup {
    html! {
        section {
            h2 { (printable(heading)) }
            (paragraph(help))
            (content)
        }
    }
}

pub(crate) fn paragraph(text: &str) -> Markup {
    html! { p { (printable(text)) } }
}

/// A table whose first row is its heading.
pub(crate) fn table(rows: &[impl AsRef<[String]>]) -> Markup {
    html! {
        table {
            @for (index, row) in rows.iter().enumerate() {
                tr {
                    @for cell in row.as_ref() {
                        @if index == 0 { th { (printable(cell)) } } @else { td { (printable(cell)) } }
                    }
                }
            }
        }
    }
}

/// An `<img>` that holds its own pixels.
pub(crate) fn image(picture: &RgbImage, description: &str) -> Result<Markup> {
    let data = BASE64_STANDARD.encode(encode(picture, Encoding::Jpeg)?);
    Ok(html! { img alt=(printable(description)) src={ "data:image/jpeg;base64," (data) }; })
}

/// `content` above a caption of one or more lines.
pub(crate) fn figure(content: Markup, caption: &[&str]) -> Markup {
    html! {
        figure {
            (content)
            figcaption {
                @for (index, line) in caption.iter().enumerate() {
                    @if index > 0 { br; }
                    (printable(line))
                }
            }
        }
    }
}

/// A [`figure`] of a picture, which the caption's first line describes.
pub(crate) fn picture(picture: &RgbImage, caption: &[&str]) -> Result<Markup> {
    Ok(figure(image(picture, caption[0])?, caption))
}

/// Figures side by side, in as many rows as they need.
pub(crate) fn gallery(figures: &[Markup]) -> Markup {
    html! { div.gallery { @for figure in figures { (figure) } } }
}
