//! Stores up to [`MAX_PER_RULE`] diagnostics of each rule, and counts all diagnostics.

use crate::source::{Diagnostic, RuleId, Severity, format_count};

/// The maximum number of diagnostics that are listed for one rule and severity.
pub const MAX_PER_RULE: usize = 1000;

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The listed diagnostics, sorted by line and then by severity.
    pub diagnostics: Vec<Diagnostic>,
    rule_counts: Vec<RuleCount>,
}

#[derive(Clone, Copy, Debug)]
struct RuleCount {
    severity: Severity,
    rule: RuleId,
    count: usize,
}

impl Report {
    pub fn merge(reports: Vec<Report>) -> Report {
        let mut merged = Report::default();
        for report in reports {
            merged.diagnostics.extend(report.diagnostics);
            merged.rule_counts.extend(report.rule_counts);
        }
        merged
            .diagnostics
            .sort_by_key(|diagnostic| (diagnostic.line, diagnostic.severity, diagnostic.primary.span.start));
        merged
    }

    pub fn with_parse_diagnostics(self, diagnostics: Vec<Diagnostic>) -> Report {
        let mut parse_report = Report::default();
        for diagnostic in &diagnostics {
            parse_report.increment_count(diagnostic.severity, diagnostic.rule);
        }
        parse_report.diagnostics = diagnostics;
        Report::merge(vec![parse_report, self])
    }

    /// Removes the warnings and notes of `allowed_rules`. Errors are retained, since the assembler rejects
    /// the program regardless.
    pub fn without_rules(mut self, allowed_rules: &[RuleId]) -> Report {
        let is_retained = |severity, rule| severity == Severity::Error || !allowed_rules.contains(&rule);
        self.diagnostics.retain(|diagnostic| is_retained(diagnostic.severity, diagnostic.rule));
        self.rule_counts.retain(|rule_count| is_retained(rule_count.severity, rule_count.rule));
        self
    }

    /// The number of diagnostics of each rule and severity, including those that are not listed.
    pub fn iter_rule_counts(&self) -> impl Iterator<Item = (RuleId, Severity, usize)> {
        self.rule_counts.iter().map(|entry| (entry.rule, entry.severity, entry.count))
    }

    /// The number of diagnostics of `severity`, including those that are not listed.
    pub fn count_severity(&self, severity: Severity) -> usize {
        let counts = self.rule_counts.iter().filter(|rule_count| rule_count.severity == severity);
        counts.map(|rule_count| rule_count.count).sum()
    }

    /// Increments the diagnostic count for `severity` and `rule`, and returns the new count.
    pub(super) fn increment_count(&mut self, severity: Severity, rule: RuleId) -> usize {
        match self.rule_counts.iter_mut().find(|entry| (entry.severity, entry.rule) == (severity, rule)) {
            Some(entry) => {
                entry.count += 1;
                entry.count
            }
            None => {
                self.rule_counts.push(RuleCount { severity, rule, count: 1 });
                1
            }
        }
    }

    /// Adds a note to the last listed diagnostic of each rule that exceeds [`MAX_PER_RULE`].
    pub(super) fn add_truncation_notes(&mut self) {
        for &RuleCount { severity, rule, count } in &self.rule_counts {
            if count > MAX_PER_RULE
                && let Some(last) =
                    self.diagnostics.iter_mut().rfind(|last| (last.severity, last.rule) == (severity, rule))
            {
                let omitted = format_count((count - MAX_PER_RULE) as u64, severity.name());
                last.notes.push(format!("not listed: {omitted} of this rule on later lines"));
            }
        }
    }
}
