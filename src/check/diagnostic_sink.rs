//! Collects the diagnostics of one pass. A diagnostic beyond the limit is counted but never built, so that a
//! program with an error on every line is still checked quickly.

use super::report::{MAX_PER_RULE, Report};
use crate::source::{Diagnostic, RuleId, Severity, SourceText, Span};

pub struct DiagnosticSink<'a> {
    pub source: &'a SourceText,
    min_severity: Severity,
    report: Report,
}

impl<'a> DiagnosticSink<'a> {
    pub fn new(source: &'a SourceText, min_severity: Severity) -> DiagnosticSink<'a> {
        DiagnosticSink { source, min_severity, report: Report::default() }
    }

    pub fn is_enabled(&self, severity: Severity) -> bool {
        severity <= self.min_severity
    }

    /// Counts a diagnostic at `span`. If the count is within [`MAX_PER_RULE`], calls `build` to add the
    /// message, labels and fixes, and stores the result.
    pub fn add_diagnostic(
        &mut self,
        severity: Severity,
        rule: RuleId,
        span: Span,
        build: impl FnOnce(Diagnostic) -> Diagnostic,
    ) {
        if self.is_enabled(severity) && self.report.increment_count(severity, rule) <= MAX_PER_RULE {
            let line = self.source.find_line(span.start);
            self.report.diagnostics.push(build(Diagnostic::new(severity, rule, line, span, "")));
        }
    }

    pub fn into_report(mut self) -> Report {
        self.report.add_truncation_notes();
        self.report
    }
}
