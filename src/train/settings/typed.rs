//! The value of a setting, as people type it.

use serde_json::Value;

/// What people put between thousands.
const GROUPING: [char; 7] = [',', '_', '\'', '’', ' ', '\u{a0}', '\u{202f}'];

/// What a setting takes.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Flag,
    /// A whole number, or a word such as `auto`.
    Count,
    Fraction,
    Word,
}

/// Reads `text` as JSON for serde, which then refuses a value of the wrong type.
pub(crate) fn read(text: &str, kind: Kind) -> Result<Value, String> {
    let text = text.trim().to_lowercase();
    match kind {
        _ if text.is_empty() => Err("it has no value".into()),
        Kind::Flag => match text.as_str() {
            "true" | "yes" | "on" | "1" => Ok(true.into()),
            "false" | "no" | "off" | "0" => Ok(false.into()),
            _ => Err(format!("{text:?} is neither true nor false")),
        },
        Kind::Count if text != "auto" => count(&text).map(Value::from),
        Kind::Fraction => number(&text).map(Value::from),
        Kind::Count | Kind::Word => Ok(text.into()),
    }
}

/// No fraction may reach a thousand, so a comma in one is a decimal comma.
fn number(text: &str) -> Result<f64, String> {
    crate::dataset::text::number(text)
}

fn count(text: &str) -> Result<u64, String> {
    let digits = text.strip_prefix('+').unwrap_or(text);
    if let Some(thousands) = ungrouped(digits, &['.']) {
        let whole = digits.split('.').next().unwrap_or_default();
        return Err(format!("{text:?} could be {whole} or {thousands}: write it without the point"));
    }
    let wrong = || format!("{text:?} is not a whole number of 0 or more");
    ungrouped(digits, &GROUPING).as_deref().unwrap_or(digits).parse().or_else(|_| {
        // Such as `5.5e4` or `6.0`. Past 2⁵³, a float is no longer the number that was typed.
        let exact = |value: &f64| value.fract() == 0.0 && (0.0..2f64.powi(53)).contains(value);
        number(digits).ok().filter(exact).map(|value| value as u64).ok_or_else(wrong)
    })
}

/// The digits of a number whose thousands are set apart by one of `marks`.
fn ungrouped(text: &str, marks: &[char]) -> Option<String> {
    let groups = Vec::from_iter(text.split(marks));
    let (first, rest) = groups.split_first()?;
    let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
    let follow = !rest.is_empty() && rest.iter().all(|group| group.len() == 3);
    Some(groups.concat()).filter(|digits| leads && follow && digits.bytes().all(|digit| digit.is_ascii_digit()))
}
