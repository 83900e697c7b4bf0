//! Makes each line independent of `mask` statements so that expressions can move, and removes trivially
//! redundant steps.

use super::line_editor::LineEditor;
use crate::analysis::is_mask_statement;
use crate::check::format_nop;
use crate::isa::{MAX_LATENCY_STEPS, StatementKind};
use crate::optimize::analyzed_program::AnalyzedProgram;
use crate::optimize::spelling::{delete_code, get_whole_lines, has_inherited_mask};
use crate::source::{Edit, strip_comment};

const NO_MASK: &str = "mask 0";

/// Moves the masks of `mask` statements to their operands, removes `mvnop`, and shortens `nop/N` to the longest
/// latency.
pub fn normalize_program(analyzed: &AnalyzedProgram) -> Vec<Edit> {
    let mut editor = LineEditor::new(analyzed);
    let mut edits = remove_mask_statements(analyzed);
    for index in analyzed.get_editable_statements() {
        let statement = &analyzed.statements()[index];
        match statement.kind {
            StatementKind::MvNop => edits.push(delete_code(&analyzed.source, statement.line)),
            StatementKind::Nop { count, .. } if u64::from(count) > MAX_LATENCY_STEPS => {
                edits.push(Edit { span: statement.span, replacement: format_nop(MAX_LATENCY_STEPS) });
            }
            _ => {}
        }
        for (node, expression) in analyzed.iter_expressions(index) {
            if expression.destinations.iter().any(has_inherited_mask) {
                editor.update_expression(node, |expression| {
                    expression
                        .destinations
                        .iter_mut()
                        .for_each(|output| output.has_explicit_mask = output.mask.is_some());
                });
            }
        }
    }
    edits.extend(editor.into_edits());
    edits
}

/// Disables `mask` statements within the editable range, and restores the active mask after that range.
fn remove_mask_statements(analyzed: &AnalyzedProgram) -> Vec<Edit> {
    let (source, editable) = (&analyzed.source, analyzed.get_editable_statements());
    let statements = &analyzed.statements()[editable.clone()];
    let Some(last) = statements.last() else { return Vec::new() };
    let first_line = source.find_line(analyzed.get_editable_span().start);
    let get_code = |line| strip_comment(source.line(line));
    let find_setting = |end| {
        (1..end).rfind(|&line| is_mask_statement(source, line)).map(get_code).filter(|&code| code != NO_MASK)
    };
    let mut edits = Vec::new();
    let insert = |line, code: &str| Edit {
        span: get_whole_lines(source, line, line - 1),
        replacement: format!("{code}\n"),
    };
    if find_setting(first_line).is_some() {
        edits.push(insert(first_line, NO_MASK));
    }
    let mask_lines = (first_line..last.line).filter(|&line| is_mask_statement(source, line));
    edits.extend(mask_lines.map(|line| delete_code(source, line)));
    if let Some(setting) = find_setting(last.line).filter(|_| editable.end < analyzed.statements().len()) {
        edits.push(insert(last.line + 1, setting));
    }
    edits
}
