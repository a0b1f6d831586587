//! Reads tables with a row a box: Open Images, `filename,class,xmin,ymin,xmax,ymax` and their kin.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use csv::{ReaderBuilder, StringRecord, Trim};

use super::separators::{self, Separators};
use crate::dataset::annotations::{Annotations, Entry, FRACTION_LIMIT, FRACTIONS, Parsed, Shape, UNNAMED, check_boxes};
use crate::dataset::discovery::paths::folder_of;
use crate::dataset::discovery::split::Split;
use crate::dataset::geometry::Geometry;
use crate::dataset::outline;
use crate::dataset::text::{self, flag, number, quote};
use crate::images;

/// How many rows of titles and notes may come before the header.
const PREAMBLE: usize = 20;

/// Where each field is in a row.
struct Columns {
    header: StringRecord,
    file: usize,
    /// Two corners, a corner with a width and a height, or the four corners of a turned box.
    corners: Vec<usize>,
    /// Whether the last two are a width and a height.
    sized: bool,
    class: Option<usize>,
    frame: [Option<usize>; 2],
    ignore: Option<usize>,
    split: Option<usize>,
}

/// Reads a table of boxes, or nothing from a table of something else.
pub fn read(path: &Path, text: &str) -> Parsed<Option<Annotations>> {
    let found = b",;\t|".iter().copied().find_map(|delimiter| {
        let mut preamble = rows(text, delimiter).take(PREAMBLE).enumerate();
        preamble.find_map(|(at, row)| Some((delimiter, at, Columns::find(row.ok()?)?)))
    });
    let Some((delimiter, header_at, columns)) = found else { return Ok(None) };
    check_boxes(text::lines(text).count().saturating_sub(1))?;
    columns.check_class()?;
    let body =
        || rows(text, delimiter).skip(header_at + 1).filter(|row| !row.as_ref().is_ok_and(|row| columns.is_note(row)));

    let mut separators = Separators::new(delimiter);
    let mut subsets = HashSet::new();
    for row in body().flatten() {
        for &column in &columns.corners {
            separators.note(row.get(column).unwrap_or_default());
        }
        subsets.extend(columns.split.and_then(|column| row.get(column)).map(String::from));
    }

    let mut entries = Vec::new();
    let mut index = HashMap::new();
    for row in body() {
        let row = row.map_err(|cause| cause.to_string())?;
        let line = row.position().map_or(0, csv::Position::line);
        let shape = columns.shape(&row, &separators).map_err(|cause| format!("line {line}: {cause}"))?;
        let field = |column: Option<usize>| column.and_then(|column| row.get(column)).unwrap_or_default();
        let name = field(Some(columns.file));
        let at = *index.entry(name.to_owned()).or_insert_with(|| {
            let [width, height] = columns.frame.map(|column| separators::whole_number(field(column)));
            let split = Split::among(field(columns.split), &subsets);
            entries.push(Entry { split, ..Entry::new(path, name) }.sized(width, height));
            entries.len() - 1
        });
        entries[at].shapes.extend(shape);
    }

    // Boxes that all lie within a pixel or so of the corner are not in pixels.
    let fractions = entries
        .iter()
        .flat_map(|entry| &entry.shapes)
        .flat_map(|shape| shape.edges)
        .flatten()
        .all(|edge| edge < FRACTION_LIMIT);
    let names = class_names(path)?;
    for entry in &mut entries {
        entry.frame = if fractions { FRACTIONS } else { entry.frame };
        for shape in &mut entry.shapes {
            shape.class = names.get(&shape.class).unwrap_or(&shape.class).clone();
        }
    }
    Ok(Some(Annotations::of(entries)))
}

fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
    builder.from_reader(text.as_bytes()).into_records()
}

/// The names of Open Images' class codes, from the `class-descriptions` files beside the boxes.
fn class_names(path: &Path) -> Parsed<HashMap<String, String>> {
    let mut names = HashMap::new();
    for file in
        images::walk(folder_of(path), 1).flatten().filter(|file| text::stem(file).contains("class-descriptions"))
    {
        let text = text::read(&file).map_err(|error| error.to_string())?;
        names.extend(rows(&text, b',').flatten().filter_map(|row| Some((row.get(0)?.into(), row.get(1)?.into()))));
    }
    Ok(names)
}

impl Columns {
    fn find(header: StringRecord) -> Option<Self> {
        // `X min (px)` is `xmin`.
        let plain =
            |title: &str| title.chars().take_while(|c| !"([".contains(*c)).filter(|c| c.is_alphanumeric()).collect();
        let titles: Vec<String> = header.iter().map(|title| plain(&title.to_lowercase())).collect();
        let any = |names: &str| names.split(' ').find_map(|name| titles.iter().position(|title| title == name));
        let left = any("xmin x1 left xtl bboxx")?;
        let top = any("ymin y1 top ytl bboxy")?;
        let far = any("xmax x2 right xbr").zip(any("ymax y2 bottom ybr"));
        let (right, bottom) = far.or_else(|| any("bboxwidth w width").zip(any("bboxheight h height")))?;
        let turned = super::CORNER_TITLES.split(',').map(any).collect::<Option<Vec<_>>>();
        let frame =
            if far.is_some() { ["imagewidth width", "imageheight height"] } else { ["imagewidth", "imageheight"] };
        Some(Self {
            file: any("filename file imagepath filepath path imagename image img imageid source frame")?,
            corners: turned.unwrap_or(vec![left, top, right, bottom]),
            sized: far.is_none(),
            class: any("class classname label labelname labels category categoryname name type classid categoryid"),
            frame: frame.map(any),
            ignore: any("isgroupof iscrowd difficult ignore"),
            split: any("split subset set"),
            header,
        })
    }

    /// A table may leave out the class, but then no other column may be left that could hold it.
    fn check_class(&self) -> Parsed<()> {
        let optional = self.frame.iter().chain([&self.ignore, &self.split]).flatten();
        let known: Vec<_> = self.corners.iter().chain([&self.file]).chain(optional).collect();
        match self.header.iter().enumerate().find(|(column, title)| !title.is_empty() && !known.contains(&column)) {
            Some((_, title)) if self.class.is_none() => {
                Err(format!("no column is titled class: rename {} if it is that, or add one", quote(title)))
            }
            _ => Ok(()),
        }
    }

    /// Whether a row is blank, repeats the titles, or has neither a file nor a number, as a row of units has.
    fn is_note(&self, row: &StringRecord) -> bool {
        let field = |column: usize| row.get(column).unwrap_or_default();
        let has_number = || self.corners.iter().any(|&column| number(field(column)).is_ok());
        *row == self.header || (field(self.file).is_empty() && !has_number())
    }

    /// A row's box. A row with no class and no corners names a background image.
    fn shape(&self, row: &StringRecord, separators: &Separators) -> Parsed<Option<Shape>> {
        let field = |column: usize| row.get(column).unwrap_or_default();
        if row.iter().skip(self.header.len()).any(|extra| !extra.is_empty()) {
            return Err(format!(
                "{} fields under {} titles: quote those that hold commas",
                row.len(),
                self.header.len()
            ));
        } else if field(self.file).is_empty() {
            return Err("no file name".into());
        } else if self.corners.iter().chain(&self.class).all(|&column| field(column).is_empty()) {
            return Ok(None);
        }
        let mut corners = Vec::new();
        for &column in &self.corners {
            let blame = |cause| format!("{cause}, under {}", quote(&self.header[column]));
            corners.push(separators.number(field(column)).map_err(blame)?);
        }
        let geometry = match corners[..] {
            [x, y, w, h] if self.sized => outline::points(&[x, y, x + w, y + h]).into(),
            [_, _, _, _] => outline::points(&corners).into(),
            _ => Geometry::polygon(&corners),
        };
        let ignore = self.ignore.is_some_and(|column| flag(field(column)));
        let class = self.class.map_or(UNNAMED, field);
        // An apostrophe keeps a spreadsheet from running a name as a formula, and is no part of the name.
        let class = class.strip_prefix('\'').filter(|name| name.starts_with(['=', '+', '-', '@'])).unwrap_or(class);
        Ok(Some(Shape { ignore, ..Shape::new(class, geometry) }))
    }
}
