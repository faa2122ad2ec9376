//! Keeps users' text from acting on a terminal or a log.

/// `text` on one line, with control and direction-changing characters written as escapes.
pub fn inert(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            out.extend(c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}

/// As [`inert`], for text whose line breaks are meant. Later lines are indented.
pub(super) fn inert_lines(text: &str) -> String {
    let mut lines = text.lines();
    let mut out = inert(lines.next().unwrap_or_default());
    for line in lines {
        out += "\n  ";
        out += &inert(line);
    }
    out
}
