//! Line ends and comments, as the contest's judge defines them.

/// Splits `text` into lines at LF, CR LF and CR.
pub fn split_lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    let mut rest = text;
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let length = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
        let (line, after) = rest.split_at(length);
        rest = after.strip_prefix("\r\n").or(after.get(1..)).unwrap_or(after);
        Some(line)
    })
}

/// Returns `line` without its comment and surrounding whitespace. A comment starts at `#` or `!`.
pub fn strip_comment(line: &str) -> &str {
    line[..memchr::memchr2(b'#', b'!', line.as_bytes()).unwrap_or(line.len())].trim_ascii()
}
