//! Code actions: quick fixes for the selected diagnostics, the whole-file `nop` fix, and `optimize`.

use super::diagnostics::convert_diagnostic;
use super::formatting::create_workspace_edit;
use super::optimize::create_optimize_action;
use crate::check::{NopEdits, allows_execution, compute_nop_edits, is_hazard};
use crate::lsp::request::{RequestContext, RequestResult};
use crate::lsp::snapshot::Snapshot;
use crate::source::{Diagnostic, Fix, RuleId, format_count};
use lsp_types::{CodeAction, CodeActionKind, CodeActionParams, CodeActionResponse};

/// Limits the code actions for a large selection, which can have thousands of diagnostics.
const MAX_DIAGNOSTICS_WITH_FIXES: usize = 20;

pub fn list_code_actions(
    context: &RequestContext,
    params: CodeActionParams,
) -> RequestResult<Option<CodeActionResponse>> {
    let snapshot = context.snapshot;
    let selection = snapshot.get_position_map().to_span(params.range);
    // A selection of whole lines ends at the start of the next line.
    let last_offset = selection.end.saturating_sub(1).max(selection.start);
    let lines = snapshot.source.find_line(selection.start)..=snapshot.source.find_line(last_offset);
    let is_selected = |diagnostic: &&Diagnostic| {
        let write = diagnostic.related.first().filter(|_| is_hazard(diagnostic));
        lines.contains(&diagnostic.line)
            || write.is_some_and(|write| lines.contains(&snapshot.source.find_line(write.span.start)))
    };
    let checked = &snapshot.get_report()?.diagnostics;
    let all = checked.iter().chain(&snapshot.get_dead_code()?.diagnostics);
    let selected: Vec<&Diagnostic> = all.filter(is_selected).take(MAX_DIAGNOSTICS_WITH_FIXES).collect();
    let mut actions = Vec::new();
    for diagnostic in &selected {
        for fix in diagnostic.fixes.iter().filter(|fix| !fix.edits.is_empty()) {
            let diagnostics = Some(vec![convert_diagnostic(snapshot, diagnostic)]);
            actions.push(CodeAction { diagnostics, ..create_quick_fix(snapshot, fix) });
        }
    }
    let concerns_nops =
        |diagnostic: &&Diagnostic| is_hazard(diagnostic) || diagnostic.rule == RuleId::NeedlessNop;
    if selected.iter().any(concerns_nops) && checked.iter().all(allows_execution) {
        actions.extend(create_nop_fix(snapshot)?);
    }
    if !checked.iter().any(Diagnostic::is_error) {
        if lines.start() < lines.end() {
            actions.push(create_optimize_action(snapshot, Some(lines)));
        }
        actions.push(create_optimize_action(snapshot, None));
    }
    if let Some(kinds) = &params.context.only {
        actions.retain(|action| {
            action
                .kind
                .as_ref()
                .is_some_and(|kind| kinds.iter().any(|prefix| kind.as_str().starts_with(prefix.as_str())))
        });
    }
    Ok(Some(actions.into_iter().map(Into::into).collect()))
}

/// The edits of `check --fix` as a code action; `None` if there are no edits.
fn create_nop_fix(snapshot: &Snapshot) -> RequestResult<Option<CodeAction>> {
    let NopEdits { edits, inserted_steps, removed_steps } =
        compute_nop_edits(&snapshot.source, snapshot.get_program()?, snapshot.context.config.allowed_rules);
    let title =
        format!("fix the whole file: insert {}, remove {removed_steps}", format_count(inserted_steps, "nop"));
    Ok((!edits.is_empty()).then(|| create_quick_fix(snapshot, &Fix { title, edits })))
}

fn create_quick_fix(snapshot: &Snapshot, fix: &Fix) -> CodeAction {
    CodeAction {
        title: fix.title.clone(),
        kind: Some(CodeActionKind::QUICKFIX),
        edit: Some(create_workspace_edit(snapshot, &fix.edits)),
        ..Default::default()
    }
}
