//! Handles formatting requests, and converts `Edit` values to LSP edits.

use crate::lsp::request::{RequestContext, RequestResult};
use crate::lsp::snapshot::Snapshot;
use crate::source::Edit;
use crate::syntax::compute_format_edits;
use lsp_types::{
    DocumentChanges, DocumentFormattingParams, OneOf, OptionalVersionedTextDocumentIdentifier,
    TextDocumentEdit, TextEdit, WorkspaceEdit,
};

pub fn format_document(
    context: &RequestContext,
    _: DocumentFormattingParams,
) -> RequestResult<Option<Vec<TextEdit>>> {
    let snapshot = context.snapshot;
    Ok(Some(snapshot.get_position_map().to_text_edits(&compute_format_edits(&snapshot.source))))
}

/// Converts `edits` to a workspace edit with the version of `snapshot`, so the editor rejects it if stale.
pub fn create_workspace_edit(snapshot: &Snapshot, edits: &[Edit]) -> WorkspaceEdit {
    let edit = TextDocumentEdit {
        text_document: OptionalVersionedTextDocumentIdentifier::new(
            snapshot.context.uri.clone(),
            snapshot.version,
        ),
        edits: snapshot.get_position_map().to_text_edits(edits).into_iter().map(OneOf::Left).collect(),
    };
    WorkspaceEdit { document_changes: Some(DocumentChanges::Edits(vec![edit])), ..Default::default() }
}
