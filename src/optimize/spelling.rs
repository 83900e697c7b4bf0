//! Formats changed expressions and lines, preserving the original text of the unchanged parts.

use crate::isa::{Destination, Expression, Output, Tag};
use crate::source::{Edit, SourceText, Span, apply_edits};
use crate::syntax::printer::{format_destination, format_expression, format_source};
use itertools::Itertools;

/// Formats `new`, an edited copy of `old`, reusing the source text of unchanged operands. Those operands must
/// have the same spans as in `old`.
pub fn format_changed_expression(source: &SourceText, old: &Expression, new: &Expression) -> String {
    if (old.op, old.flush) != (new.op, new.flush) {
        return format_expression(new);
    }
    let mut edits = Vec::new();
    let mut replace = |span: Span, replacement| {
        let span = Span { start: span.start - old.span.start, end: span.end - old.span.start };
        edits.push(Edit { span, replacement });
    };
    for (old, new) in old.sources.iter().zip(&new.sources).filter(|(old, new)| old != new) {
        replace(old.span, format_source(new));
    }
    let is_reusable = |output: &Destination| old.destinations.contains(output) && !has_inherited_mask(output);
    if let (Some(first), Some(last)) = (old.destinations.first(), old.destinations.last())
        && (old.destinations != new.destinations || !new.destinations.iter().all(is_reusable))
    {
        let mut operands = new.destinations.iter().map(|output| {
            if is_reusable(output) {
                source.slice(output.span).to_owned()
            } else {
                format_destination(output)
            }
        });
        replace(first.span.extend_to(last.span), operands.join(" "));
    }
    apply_edits(source.slice(old.span), &edits)
}

/// Whether the mask comes from a `mask` statement, so that the operand's text does not show it.
pub fn has_inherited_mask(destination: &Destination) -> bool {
    destination.mask.is_some() && !destination.has_explicit_mask
}

/// Replaces the destinations of `expression`. An empty list becomes `$nowrite`.
pub fn set_destinations(expression: &mut Expression, destinations: impl IntoIterator<Item = Destination>) {
    let original = expression.destinations.iter().find(|output| output.output == Output::Nowrite).copied();
    expression.destinations =
        destinations.into_iter().filter(|output| output.output != Output::Nowrite).collect();
    if expression.destinations.is_empty() {
        let nowrite = Destination {
            output: Output::Nowrite,
            mask: None,
            has_explicit_mask: false,
            span: Span::default(),
        };
        expression.destinations.push(original.unwrap_or(nowrite));
    }
}

/// Formats `expressions`, `noforward` and `wait` as one step, without indentation or comment.
pub fn format_step(mut expressions: Vec<String>, noforward: bool, wait: Option<Tag>) -> String {
    if expressions.is_empty() {
        expressions.push("nop".to_owned());
    } else if noforward {
        expressions.push("noforward".to_owned());
    }
    if let Some(tag) = wait {
        expressions.push(format!("wait {tag}"));
    }
    expressions.join("; ")
}

/// The span of lines `first..=last`, including the final line end.
pub fn get_whole_lines(source: &SourceText, first: u32, last: u32) -> Span {
    Span { start: source.line_span(first).start, end: source.line_span(last + 1).start }
}

/// Deletes the code on `line`. Retains a comment if there is one, and otherwise deletes the whole line.
pub fn delete_code(source: &SourceText, line: u32) -> Edit {
    let text = source.line(line);
    match text.find('#') {
        Some(start) => Edit {
            span: source.line_span(line),
            replacement: format!("{}{}", get_indentation(text), &text[start..]),
        },
        None => Edit { span: get_whole_lines(source, line, line), replacement: String::new() },
    }
}

pub fn get_indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

pub fn get_line_end(source: &SourceText) -> &'static str {
    if source.text().contains("\r\n") { "\r\n" } else { "\n" }
}
