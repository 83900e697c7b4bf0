//! Completes opcodes, operands, masks and directives.

use crate::format::{HelpEntry, list_directive_help, list_mask_help, list_opcode_help, list_operand_help};
use crate::lsp::request::{RequestContext, RequestResult};
use crate::source::Span;
use lsp_types::{CompletionItem, CompletionItemKind, CompletionParams, CompletionResponse, TextEdit};

pub fn list_completions(
    context: &RequestContext,
    params: CompletionParams,
) -> RequestResult<Option<CompletionResponse>> {
    let snapshot = context.snapshot;
    let map = snapshot.get_position_map();
    let position = params.text_document_position.position;
    let end = map.to_offset(position);
    let line_start = snapshot.source.line_span(position.line.saturating_add(1)).start;
    let Some((prefix, entries, kind)) =
        select_entries(snapshot.source.slice(Span { start: line_start, end }))
    else {
        return Ok(None);
    };
    // Editors do not count `$`, `/` and `#@` as part of a word, so the replaced range is explicit.
    let range = map.to_range(Span { start: end - prefix.len() as u32, end });
    let to_item = |HelpEntry { name, help }| CompletionItem {
        text_edit: Some(TextEdit::new(range, String::clone(&name)).into()),
        label: name,
        detail: Some(help),
        kind: Some(kind),
        ..Default::default()
    };
    Ok(Some(CompletionResponse::Array(entries.into_iter().map(to_item).collect())))
}

/// Given `text`, the line up to the cursor, returns the suffix of `text` to replace, the completion
/// candidates and their kind.
fn select_entries(text: &str) -> Option<(&str, Vec<HelpEntry>, CompletionItemKind)> {
    if let Some(comment_start) = text.find(['#', '!']) {
        let comment = &text[comment_start..];
        let is_directive_keyword = comment.starts_with("#@") && !comment.contains([' ', '\t']);
        return is_directive_keyword.then(|| (comment, list_directive_help(), CompletionItemKind::KEYWORD));
    }
    let expression = text.rsplit(';').next()?.trim_ascii_start();
    let word = expression.rsplit([' ', '\t']).next()?;
    let is_opcode = word.len() == expression.len();
    match word.rfind('/') {
        Some(slash) if word.starts_with('$') => {
            Some((&word[slash..], list_mask_help(), CompletionItemKind::CONSTANT))
        }
        Some(_) => None,
        None if is_opcode => {
            (!word.contains('@')).then(|| (word, list_opcode_help(), CompletionItemKind::FUNCTION))
        }
        None => {
            let operand = word.trim_start_matches('-');
            let is_operand = operand.is_empty() || operand.starts_with('$') && !operand.contains('@');
            is_operand.then(|| (operand, list_operand_help(), CompletionItemKind::VARIABLE))
        }
    }
}
