//! A diagnostic as a JSON object.

use crate::source::{Diagnostic, Fix, Label, SourceText, Span};
use serde_json::{Value, json};

pub fn serialize_diagnostic(diagnostic: &Diagnostic, source: &SourceText) -> Value {
    let label_to_json = |label: &Label| serialize_span(source, label.span, "label", &label.text);
    let mut object = label_to_json(&diagnostic.primary);
    object["file"] = source.locate_line(diagnostic.line.max(1)).name.into();
    object["severity"] = diagnostic.severity.name().into();
    object["rule"] = diagnostic.rule.as_str().into();
    object["message"] = diagnostic.message.as_str().into();
    object["related"] = diagnostic.related.iter().map(label_to_json).collect();
    object["notes"] = diagnostic.notes.as_slice().into();
    object["diagram"] = diagnostic.diagram.as_slice().into();
    object["fixes"] = diagnostic.fixes.iter().map(|fix| serialize_fix(fix, source)).collect();
    if let Some(origin) = source.find_origin(diagnostic.line) {
        object["origin"] = json!({ "file": origin.file.name(), "line": origin.line });
    }
    object
}

fn serialize_fix(fix: &Fix, source: &SourceText) -> Value {
    let edits =
        fix.edits.iter().map(|edit| serialize_span(source, edit.span, "replacement", &edit.replacement));
    json!({ "title": fix.title, "edits": Value::from_iter(edits) })
}

/// Returns a JSON object with the start and end of `span`, and with `text` under the key `text_key`.
fn serialize_span(source: &SourceText, span: Span, text_key: &str, text: &str) -> Value {
    json!({
        "line": source.locate_line(source.find_line(span.start)).line,
        "column": source.find_column(span.start),
        "end_line": source.locate_line(source.find_line(span.end)).line,
        "end_column": source.find_column(span.end),
        text_key: text,
    })
}
