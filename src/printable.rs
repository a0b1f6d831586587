//! Users' text, made safe for one line of a terminal.

/// `text` with its control characters spelled out, so that a name cannot break a line or steer a terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_control() { shown.extend(letter.escape_default()) } else { shown.push(letter) }
    }
    shown
}
