//! Applies the editor's changes to the text of a document.

use super::position::{PositionEncoding, PositionMap};
use crate::source::{Edit, SourceText, apply_edits};
use lsp_types::TextDocumentContentChangeEvent;

/// Returns `source` with `changes` applied in order. The range of each change refers to the text after the
/// previous change.
pub fn apply_changes(
    source: &SourceText,
    encoding: PositionEncoding,
    changes: Vec<TextDocumentContentChangeEvent>,
) -> SourceText {
    let mut changed: Option<SourceText> = None;
    for batch in changes.chunk_by(is_independent) {
        let map = PositionMap { source: changed.as_ref().unwrap_or(source), encoding };
        let to_edit = |change: &TextDocumentContentChangeEvent| Edit {
            span: change.range.map_or((0..map.source.text().len()).into(), |range| map.to_span(range)),
            replacement: change.text.clone(),
        };
        let edits: Vec<Edit> = batch.iter().rev().map(to_edit).collect();
        changed = Some(SourceText::new(source.name(), apply_edits(map.source.text(), &edits)));
    }
    changed.unwrap_or_else(|| source.clone())
}

/// Whether `next` lies on earlier lines than `previous`, so that both refer to the same text. Editors send a
/// reformatted file as thousands of such changes, which are then applied in one pass.
fn is_independent(previous: &TextDocumentContentChangeEvent, next: &TextDocumentContentChangeEvent) -> bool {
    previous.range.zip(next.range).is_some_and(|(previous, next)| {
        next.start.line.max(next.end.line) < previous.start.line.min(previous.end.line)
    })
}
