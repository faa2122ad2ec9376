//! Where an operation ends in the source, since its site says only where it starts.

/// The length of the operation that `code` starts with: a call up to its closing bracket, or a
/// whole dereferenced place. It is at least one character, and ends with the line.
pub(super) fn expression_len(code: &str) -> usize {
    let mut rest = code.trim_start_matches(['*', '&']);
    let is_place = rest.len() < code.len();
    if is_place {
        rest = rest
            .strip_prefix("mut ")
            .unwrap_or(rest)
            .trim_start_matches('*');
    }
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    loop {
        rest = rest.trim_start_matches(is_word);
        if rest.starts_with(['(', '[']) {
            rest = after_brackets(rest);
            if !is_place {
                break;
            }
        } else if let Some(next) = rest.strip_prefix("::").or(rest.strip_prefix('.'))
            && next.starts_with(is_word)
        {
            rest = next;
        } else {
            break;
        }
    }
    let first = code.chars().next().map_or(0, char::len_utf8);
    code[..code.len() - rest.len()].trim_end().len().max(first)
}

/// What follows the bracketed group that `code` starts with.
fn after_brackets(code: &str) -> &str {
    let (mut depth, mut in_string) = (0, false);
    let mut chars = code.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => _ = chars.next(),
            '"' => in_string = !in_string,
            _ if in_string => {}
            '\'' if chars.clone().nth(1) == Some('\'') => _ = chars.nth(1),
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth == 1 => break,
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
    }
    chars.as_str()
}
