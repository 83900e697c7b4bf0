//! Handles hover requests: help for the opcode or operand at the cursor, and its simulated values.

use crate::debug::read_operand_values;
use crate::format::{explain_statement, format_nop_usage, format_operand_values};
use crate::lsp::request::{RequestContext, RequestResult};
use lsp_types::{Hover, HoverContents, HoverParams, MarkupContent, MarkupKind};

pub fn create_hover(context: &RequestContext, params: HoverParams) -> RequestResult<Option<Hover>> {
    let snapshot = context.snapshot;
    let source = &snapshot.source;
    let offset = snapshot.get_position_map().to_offset(params.text_document_position_params.position);
    let line = source.find_line(offset);
    let program = snapshot.get_program()?;
    let index = program.index_of_line(line);
    let Some(statement) = program.statements().get(index) else { return Ok(None) };
    let mut explanations = explain_statement(source, statement).into_iter();
    let Some((span, help)) = explanations.find(|(span, _)| (span.start..=span.end).contains(&offset)) else {
        return Ok(None);
    };
    let mut paragraphs = vec![help];
    if statement.as_instruction().is_none()
        && let Some(usage) = snapshot.get_nop_report()?.get_usage(index)
    {
        paragraphs.push(format_nop_usage(source, usage));
    }
    if let Some(session) = snapshot.get_session()? {
        let rows = format_operand_values(&read_operand_values(session, line, span)?);
        if !rows.is_empty() {
            paragraphs.push(format!("In PE {}:\n```text\n{}\n```", session.focus(), rows.join("\n")));
        }
    }
    let contents = MarkupContent { kind: MarkupKind::Markdown, value: paragraphs.join("\n\n") };
    Ok(Some(Hover {
        contents: HoverContents::Markup(contents),
        range: Some(snapshot.get_position_map().to_range(span)),
    }))
}
