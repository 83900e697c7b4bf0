//! `optimize` as a code action. It is a command, so that the search runs only when the user selects it.

use super::formatting::create_workspace_edit;
use crate::format::format_optimization_report;
use crate::lsp::request::{RequestContext, RequestError, RequestResult};
use crate::lsp::snapshot::Snapshot;
use crate::optimize::{OptimizeOptions, optimize};
use lsp_types::request::ApplyWorkspaceEdit;
use lsp_types::{
    ApplyWorkspaceEditParams, CodeAction, CodeActionKind, Command, ExecuteCommandParams,
    VersionedTextDocumentIdentifier,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::ops::RangeInclusive;

pub const OPTIMIZE_COMMAND: &str = "vsmdb.optimize";

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct OptimizeArgument {
    text_document: VersionedTextDocumentIdentifier,
    /// One-based line numbers; `None` for the whole program.
    lines: Option<RangeInclusive<u32>>,
}

pub fn create_optimize_action(snapshot: &Snapshot, lines: Option<RangeInclusive<u32>>) -> CodeAction {
    let title = match &lines {
        Some(lines) => format!("optimize lines {} to {}", lines.start(), lines.end()),
        None => "optimize the program".to_owned(),
    };
    let text_document = VersionedTextDocumentIdentifier::new(snapshot.context.uri.clone(), snapshot.version);
    let arguments = vec![json!(OptimizeArgument { text_document, lines })];
    CodeAction {
        command: Some(Command::new(title.clone(), OPTIMIZE_COMMAND.to_owned(), Some(arguments))),
        title,
        kind: Some(CodeActionKind::REFACTOR_REWRITE),
        ..Default::default()
    }
}

pub fn execute_optimize(
    context: &RequestContext,
    params: ExecuteCommandParams,
) -> RequestResult<Option<Value>> {
    if params.command != OPTIMIZE_COMMAND {
        return Err(RequestError::InvalidParams(format!("unknown command `{}`", params.command)));
    }
    let snapshot = context.snapshot;
    let argument: OptimizeArgument =
        serde_json::from_value(params.arguments.into_iter().next().unwrap_or_default())?;
    let is_cancelled = || {
        argument.text_document.version != snapshot.version
            || snapshot.is_stale()
            || context.cancellation.is_cancelled()
    };
    let testcase = snapshot.get_testcase().map(|testcase| &**testcase);
    let options = OptimizeOptions { lines: argument.lines.clone(), ..OptimizeOptions::new(testcase) };
    let optimization = optimize(&snapshot.source, &options, &is_cancelled)
        .map_err(|error| RequestError::Failed(error.to_string()))?;
    if is_cancelled() {
        return Err(RequestError::ContentModified);
    }
    if optimization.is_shorter() {
        let edit = create_workspace_edit(snapshot, &optimization.to_edits(&snapshot.source));
        context.client.send_request::<ApplyWorkspaceEdit>(ApplyWorkspaceEditParams {
            label: Some("optimize".to_owned()),
            edit,
        });
    }
    context.client.show_message(format_optimization_report(&optimization).join("; "));
    Ok(None)
}
