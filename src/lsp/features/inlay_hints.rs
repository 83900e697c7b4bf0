//! Inlay hints that show the reason for each `nop`.

use crate::analysis::NopUsage;
use crate::format::{format_nop_label, format_nop_usage};
use crate::lsp::request::{RequestContext, RequestResult};
use lsp_types::{InlayHint, InlayHintParams};

pub fn list_inlay_hints(
    context: &RequestContext,
    params: InlayHintParams,
) -> RequestResult<Option<Vec<InlayHint>>> {
    let snapshot = context.snapshot;
    let map = snapshot.get_position_map();
    let lines = map.to_lines(params.range);
    let statements = snapshot.get_program()?.statements();
    let to_hint = |usage: &NopUsage| InlayHint {
        position: map.to_position(statements[usage.statement].span.end),
        label: format_nop_label(&snapshot.source, usage).into(),
        tooltip: Some(format_nop_usage(&snapshot.source, usage).into()),
        padding_left: Some(true),
        padding_right: None,
        kind: None,
        text_edits: None,
        data: None,
    };
    let usages = snapshot.get_nop_report()?.iter_nops();
    Ok(Some(usages.filter(|usage| lines.contains(&statements[usage.statement].line)).map(to_hint).collect()))
}
