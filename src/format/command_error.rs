//! Errors of debugger commands as text.

use crate::debug::CommandError;
use crate::source::escape_controls;
use std::ops::Range;
use unicode_width::UnicodeWidthStr;

/// Formats `error`. An expression error also shows the expression, with carets under the invalid token.
pub fn format_command_error(error: &CommandError) -> String {
    match error {
        CommandError::Expression(cause) => {
            format!("{error}\n{}", format_marked_token(&cause.text, &cause.span))
        }
        _ => error.to_string(),
    }
}

/// Formats two lines: `text`, and carets under the byte range `span` of `text`.
pub fn format_marked_token(text: &str, span: &Range<usize>) -> String {
    let get_width = |range: Range<usize>| escape_controls(text.get(range).unwrap_or_default()).width();
    let indentation = " ".repeat(get_width(0..span.start));
    format!("  {}\n  {indentation}{}", escape_controls(text), "^".repeat(get_width(span.clone()).max(1)))
}
