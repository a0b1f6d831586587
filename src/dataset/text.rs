//! Text and numbers as label files hold them.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::annotations::Parsed;
use crate::{Error, Result};

/// The largest label file, in bytes.
const MAX_BYTES: u64 = 1 << 30;
/// The most of a user's text that a message quotes: about a line.
const QUOTED_LETTERS: usize = 120;
/// How many lines tell a label file from other text: enough to pass a heading and a few damaged rows.
pub const SNIFFED_LINES: usize = 20;

/// Reads UTF-8, or UTF-16 with a byte order mark.
pub fn read(path: &Path) -> Result<String> {
    let file = File::open(path).map_err(|source| Error::io(path, source))?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_BYTES) {
        return Err(Error::file(path, "larger than the limit of 1 GiB for a label file"));
    }
    let mut text = String::new();
    let mut decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file.take(MAX_BYTES));
    decoder.read_to_string(&mut text).map_err(|source| Error::io(path, source))?;
    Ok(text)
}

/// The trimmed lines that are not blank or comments, each with its number.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().flat_map(|line| line.trim_end().split('\r')).map(str::trim);
    (1..).zip(lines).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

/// The values in a row of a text file, which spaces, semicolons or commas separate.
pub fn fields(line: &str) -> Vec<&str> {
    let line = line.split('#').next().unwrap_or(line);
    let fields = line.split(|c: char| c.is_whitespace() || c == ';').map(|field| field.trim_end_matches(','));
    match fields.filter(|field| !field.is_empty()).collect::<Vec<_>>()[..] {
        [only] => only.split(',').collect(),
        ref several => several.to_vec(),
    }
}

/// A file's extension in lower case.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// A file's name less its extension.
pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// `name` with each accent joined to its letter. Some systems store the two apart.
pub fn compose(name: &str) -> String {
    if name.is_ascii() { name.into() } else { name.nfc().collect() }
}

/// What two spellings of one name have in common.
pub fn fold(name: &str) -> String {
    compose(&name.to_lowercase())
}

/// A path as any system writes it.
pub fn path(text: &str) -> PathBuf {
    text.trim().replace('\\', "/").into()
}

pub fn parse_yaml<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, String> {
    // The first line says what and where; the rest is a picture of it.
    serde_saphyr::from_str(text)
        .map_err(|cause| cause.to_string().lines().next().unwrap_or_default().replacen("error: ", "", 1))
}

/// A finite number, with a decimal point or a decimal comma, and with thousands marks that can be nothing else.
pub fn number(text: &str) -> Parsed<f64> {
    let parsed = text.trim().parse().or_else(|_| ungrouped(text).replace(',', ".").parse());
    parsed.ok().filter(|value: &f64| value.is_finite()).ok_or_else(|| format!("{} is not a number", quote(text)))
}

/// A number in ASCII, less a thousands mark that is a space or an apostrophe or that comes before a decimal mark.
pub fn ungrouped(text: &str) -> String {
    let text = text.trim().nfkc().collect::<String>().replace('\u{2212}', "-").replace('\u{2019}', "'");
    let Some(at) = text.find([' ', '\'', ',', '.']) else { return text };
    let (thousands, rest) = text.split_at(at);
    let (mark, rest) = rest.split_at(1);
    let decimals = rest.trim_start_matches(|digit: char| digit.is_ascii_digit());
    let is_grouped = rest.len() - decimals.len() == 3
        && (1..=3).contains(&thousands.trim_start_matches('-').len())
        && if decimals.is_empty() {
            [" ", "'"].contains(&mark)
        } else {
            decimals.starts_with([',', '.']) && !decimals.starts_with(mark)
        };
    if is_grouped { [thousands, rest].concat() } else { text }
}

/// Whether a flag such as `difficult` is set.
pub fn flag(text: &str) -> bool {
    ["true", "yes"].contains(&text.trim().to_lowercase().as_str()) || number(text).is_ok_and(|value| value > 0.0)
}

/// A JSON value as text, without the quotes of a string.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A JSON number, which may be quoted.
pub fn json_number(value: &Value) -> Parsed<f64> {
    value.as_f64().map_or_else(|| number(&plain(value)), Ok)
}

/// Every number in a JSON list, or in a list of lists.
pub fn json_numbers(value: &Value) -> Parsed<Vec<f64>> {
    match value {
        Value::Null => Ok(Vec::new()),
        Value::Array(items) => Ok(items.iter().map(json_numbers).collect::<Parsed<Vec<_>>>()?.concat()),
        _ => Ok(vec![json_number(value)?]),
    }
}

/// The names and values of a JSON object of attributes.
pub fn json_attributes(value: &Value) -> impl Iterator<Item = (String, String)> {
    value.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), plain(value)))
}

/// The start of `text`, quoted so that a message stays on one line.
pub fn quote(text: &str) -> String {
    format!("{:?}", text.chars().take(QUOTED_LETTERS).collect::<String>())
}
