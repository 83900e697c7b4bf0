//! Publishes the diagnostics, the score and the verdict of a document.

use crate::check::is_hazard;
use crate::debug::CommandResult;
use crate::format::format_verdict_line;
use crate::lsp::client::{Client, create_notification};
use crate::lsp::snapshot::Snapshot;
use crate::lsp::testcase_cache::LoadedTestcase;
use crate::source::{Diagnostic, Severity, Span};
use lsp_types::notification::PublishDiagnostics;
use lsp_types::{
    DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, Location, NumberOrString,
    PublishDiagnosticsParams, Uri,
};
use std::thread;
use std::time::Duration;

/// The statement count above which errors are published before the dead-code analysis starts.
const MAX_SINGLE_STAGE_STATEMENTS: usize = 2000;

/// Debounce delay before the dead code analysis of a large program, since the analysis is not cancellable.
const IDLE_DELAY: Duration = Duration::from_millis(200);

/// Publishes in up to three stages, each a superset of the previous: checks, dead code, verdict.
pub fn publish_diagnostics(client: &Client, snapshot: &Snapshot) -> CommandResult<()> {
    let publish = |diagnostics: &[lsp_types::Diagnostic], summary: &lsp_types::Diagnostic| {
        let diagnostics = std::iter::once(summary).chain(diagnostics).cloned().collect();
        let params =
            PublishDiagnosticsParams::new(snapshot.context.uri.clone(), diagnostics, Some(snapshot.version));
        client.send_message_if(create_notification::<PublishDiagnostics>(params), || !snapshot.is_stale());
    };
    let program = snapshot.get_program()?;
    let score = format!("score {}", program.score().total());
    let score_summary = create_summary(snapshot, DiagnosticSeverity::INFORMATION, score.clone());
    let mut diagnostics = convert_diagnostics(snapshot, &snapshot.get_report()?.diagnostics);
    if program.statements().len() > MAX_SINGLE_STAGE_STATEMENTS {
        publish(&diagnostics, &score_summary);
        thread::sleep(IDLE_DELAY);
    }
    diagnostics.extend(convert_diagnostics(snapshot, &snapshot.get_dead_code()?.diagnostics));
    publish(&diagnostics, &score_summary);
    if let Some((severity, message)) = judge_snapshot(snapshot, &score)? {
        publish(&diagnostics, &create_summary(snapshot, severity, message));
    }
    Ok(())
}

pub fn clear_diagnostics(client: &Client, uri: Uri) {
    client.send_message(create_notification::<PublishDiagnostics>(PublishDiagnosticsParams::new(
        uri,
        Vec::new(),
        None,
    )));
}

/// The severity and message of the verdict; `None` without a testcase.
fn judge_snapshot(snapshot: &Snapshot, score: &str) -> CommandResult<Option<(DiagnosticSeverity, String)>> {
    let Some(LoadedTestcase { path, result }) = snapshot.get_loaded_testcase() else { return Ok(None) };
    if let Err(reason) = result {
        return Ok(Some((
            DiagnosticSeverity::WARNING,
            format!("{score}; the testcase is not used: {reason}"),
        )));
    }
    let Some(session) = snapshot.get_session()? else { return Ok(None) };
    session.wait_for_outcome()?;
    Ok(session.get_verdict().map(|verdict| {
        let severity =
            if verdict.is_accepted() { DiagnosticSeverity::INFORMATION } else { DiagnosticSeverity::WARNING };
        let name = path.file_name().unwrap_or_default().display();
        (severity, format!("{} ({name})", format_verdict_line(&verdict)))
    }))
}

/// Creates a whole-program diagnostic, positioned at the start of the document.
fn create_summary(
    snapshot: &Snapshot,
    severity: DiagnosticSeverity,
    message: String,
) -> lsp_types::Diagnostic {
    create_diagnostic(snapshot, Span::default(), severity, "score", message)
}

fn convert_diagnostics(snapshot: &Snapshot, diagnostics: &[Diagnostic]) -> Vec<lsp_types::Diagnostic> {
    let mut converted = Vec::with_capacity(diagnostics.len());
    for diagnostic in diagnostics {
        converted.push(convert_diagnostic(snapshot, diagnostic));
        // Many editors do not display related information, so the write of a hazard gets a hint of its own.
        if is_hazard(diagnostic)
            && let Some(write) = diagnostic.related.first()
        {
            let message = format!("{}; line {} reads it too early", write.text, diagnostic.line);
            converted.push(lsp_types::Diagnostic {
                related_information: Some(vec![create_related_information(
                    snapshot,
                    diagnostic.primary.span,
                    &diagnostic.primary.text,
                )]),
                ..create_diagnostic(snapshot, write.span, DiagnosticSeverity::HINT, &diagnostic.rule, message)
            });
        }
    }
    converted
}

pub fn convert_diagnostic(snapshot: &Snapshot, diagnostic: &Diagnostic) -> lsp_types::Diagnostic {
    let severity = match diagnostic.severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
        Severity::Note => DiagnosticSeverity::HINT,
    };
    let mut message = diagnostic.message.clone();
    for note in &diagnostic.notes {
        message += &format!("\nnote: {note}");
    }
    // A fix without edits cannot be a code action.
    for advice in diagnostic.fixes.iter().filter(|fix| fix.edits.is_empty()) {
        message += &format!("\nhelp: {}", advice.title);
    }
    let related: Vec<_> = diagnostic
        .related
        .iter()
        .map(|label| create_related_information(snapshot, label.span, &label.text))
        .collect();
    lsp_types::Diagnostic {
        related_information: Some(related).filter(|related| !related.is_empty()),
        tags: diagnostic.rule.is_dead_code().then(|| vec![DiagnosticTag::UNNECESSARY]),
        ..create_diagnostic(snapshot, diagnostic.primary.span, severity, &diagnostic.rule, message)
    }
}

fn create_diagnostic(
    snapshot: &Snapshot,
    span: Span,
    severity: DiagnosticSeverity,
    code: &str,
    message: String,
) -> lsp_types::Diagnostic {
    lsp_types::Diagnostic {
        range: snapshot.get_position_map().to_range(span),
        severity: Some(severity),
        code: Some(NumberOrString::String(code.to_owned())),
        source: Some("vsmdb".to_owned()),
        message,
        ..Default::default()
    }
}

fn create_related_information(
    snapshot: &Snapshot,
    span: Span,
    message: &str,
) -> DiagnosticRelatedInformation {
    let location = Location::new(snapshot.context.uri.clone(), snapshot.get_position_map().to_range(span));
    DiagnosticRelatedInformation { location, message: message.to_owned() }
}
