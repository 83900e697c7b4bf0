//! The output of `vsmdb check`.

use super::diagnostic::render;
use super::diagnostic_json::serialize_diagnostic;
use crate::analysis::{NopReport, NopUsage};
use crate::check::{CheckedProgram, FixOutcome, format_nop_usage, is_hazard};
use crate::source::{
    Diagnostic, DiagnosticGroup, RuleId, Severity, Span, escape_controls, format_count, group_by_origin,
};
use serde::Serialize;
use serde_json::Value;
use std::io::{self, Write};

/// Maximum number of diagnostics rendered with their source, since rendering is much slower than checking.
pub const MAX_RENDERED_DIAGNOSTICS: usize = 100;

/// One checked program, and the parts of its report that were requested.
pub struct CheckOutput<'a> {
    pub checked: &'a CheckedProgram,
    pub fix_outcome: Option<&'a FixOutcome>,
    pub shows_notes: bool,
    pub nop_report: Option<&'a NopReport>,
}

/// The result of `check --json`, for any number of programs.
#[derive(Default, Serialize)]
pub struct CheckJson {
    diagnostics: Vec<Value>,
    programs: Vec<ProgramJson>,
}

#[derive(Serialize)]
struct ProgramJson {
    file: String,
    score: u64,
    errors: usize,
    warnings: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    notes: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fixed: Option<FixJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nops: Option<Vec<NopJson>>,
}

#[derive(Serialize)]
struct FixJson {
    inserted: u64,
    removed: u64,
}

#[derive(Serialize)]
struct NopJson {
    line: u32,
    steps: u32,
    needed: u32,
    reason: String,
}

impl CheckOutput<'_> {
    /// Writes each diagnostic with its source excerpt, then a summary line.
    pub fn write_human_report(&self, output: &mut impl Write) -> io::Result<()> {
        let source = &self.checked.source;
        let mut groups = group_by_origin(self.iter_visible_diagnostics(), source);
        if groups.len() > MAX_RENDERED_DIAGNOSTICS {
            groups.sort_by_key(|group| group.first.severity);
            groups.truncate(MAX_RENDERED_DIAGNOSTICS);
            groups.sort_by_key(|group| group.first.line);
        }
        for group in &groups {
            writeln!(output, "{}\n", render(&group.to_diagnostic(), source))?;
        }
        self.write_nops(output)?;
        let rendered_count = groups.iter().map(DiagnosticGroup::count_members).sum();
        writeln!(output, "{}: {}", source.name(), self.format_summary(rendered_count))
    }

    /// Writes one `file:line:column` line per diagnostic. A generated line reports its generator's position.
    pub fn write_short_report(&self, output: &mut impl Write) -> io::Result<()> {
        let source = &self.checked.source;
        for group in group_by_origin(self.iter_visible_diagnostics(), source) {
            let Diagnostic { severity, rule, line, message, primary, .. } = &*group.to_diagnostic();
            let position = match source.find_origin(*line) {
                Some(origin) => format!("{origin}:1"),
                None => self.format_position(*line, primary.span),
            };
            writeln!(output, "{position}: {}: {} [{rule}]", severity.name(), escape_controls(message))?;
        }
        self.write_nops(output)
    }

    pub fn append_json(&self, json: &mut CheckJson) {
        let CheckedProgram { source, program, report, .. } = self.checked;
        json.diagnostics.extend(
            self.iter_visible_diagnostics().map(|diagnostic| serialize_diagnostic(diagnostic, source)),
        );
        let nop_to_json = |usage: &NopUsage| NopJson {
            line: program.statements()[usage.statement].line,
            steps: usage.step_count,
            needed: usage.needed_steps,
            reason: format_nop_usage(source, usage),
        };
        json.programs.push(ProgramJson {
            file: source.name().to_owned(),
            score: program.score().total(),
            errors: report.count_severity(Severity::Error),
            warnings: report.count_severity(Severity::Warning),
            notes: self.shows_notes.then(|| report.count_severity(Severity::Note)),
            fixed: self.get_fix_counts(),
            nops: self.nop_report.map(|nop_report| nop_report.iter_nops().map(nop_to_json).collect()),
        });
    }

    fn iter_visible_diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        let diagnostics = self.checked.report.diagnostics.iter();
        diagnostics.filter(|diagnostic| self.shows_notes || diagnostic.severity != Severity::Note)
    }

    fn get_fix_counts(&self) -> Option<FixJson> {
        let FixOutcome::Fixed { edits, .. } = self.fix_outcome? else { return None };
        Some(FixJson { inserted: edits.inserted_steps, removed: edits.removed_steps })
    }

    fn format_position(&self, line: u32, span: Span) -> String {
        let source = &self.checked.source;
        format!("{}:{line}:{}", source.name(), source.find_column(span.start))
    }

    fn write_nops(&self, output: &mut impl Write) -> io::Result<()> {
        let CheckedProgram { source, program, .. } = self.checked;
        for usage in self.nop_report.into_iter().flat_map(NopReport::iter_nops) {
            let statement = &program.statements()[usage.statement];
            let position = self.format_position(statement.line, statement.span);
            let code = escape_controls(source.slice(statement.span));
            writeln!(output, "{position}: {code}: {}", format_nop_usage(source, usage))?;
        }
        Ok(())
    }

    fn format_summary(&self, rendered_count: usize) -> String {
        let [error_count, warning_count, note_count] = [Severity::Error, Severity::Warning, Severity::Note]
            .map(|severity| self.checked.report.count_severity(severity));
        let score = self.checked.program.score().total();
        let mut summary = match self.get_fix_counts() {
            _ if error_count > 0 => format_count(error_count as u64, "error"),
            Some(FixJson { inserted: 0, removed: 0 }) => format!("nothing to fix, score {score}"),
            Some(FixJson { inserted, removed }) => {
                let old_score = score + removed - inserted;
                format!(
                    "inserted {}, removed {removed}, score {old_score} → {score}",
                    format_count(inserted, "nop")
                )
            }
            None => format!("ok, score {score}"),
        };
        if warning_count > 0 {
            summary += &format!(", {}", format_count(warning_count as u64, "warning"));
        }
        if note_count > 0 {
            let hint = if self.shows_notes { "" } else { " (see --notes)" };
            let bound = if self.checked.has_dead_code_notes { "" } else { "at least " };
            summary += &format!(", {bound}{}{hint}", format_count(note_count as u64, "note"));
        }
        let shown_note_count = if self.shows_notes { note_count } else { 0 };
        if rendered_count < error_count + warning_count + shown_note_count {
            summary += &format!("; {rendered_count} shown, and `--format short` lists more");
        }
        summary + self.get_fix_remark()
    }

    fn get_fix_remark(&self) -> &'static str {
        let diagnostics = &self.checked.report.diagnostics;
        let is_fixable = |diagnostic: &Diagnostic| {
            diagnostic.is_error() && is_hazard(diagnostic) || diagnostic.rule == RuleId::L2bmWriteToMv
        };
        let has_other_error =
            diagnostics.iter().any(|diagnostic| diagnostic.is_error() && !is_hazard(diagnostic));
        match self.fix_outcome {
            Some(FixOutcome::OtherError) => "; not fixed, since `nop`s cannot remove every error",
            Some(FixOutcome::HazardInDarLoad) => {
                "; not fixed, since a `nop` between two adjacent `l2bmdars` would change what they load"
            }
            None if !has_other_error && diagnostics.iter().any(is_fixable) => {
                "; try `--fix`, which inserts `nop`s"
            }
            None | Some(FixOutcome::Fixed { .. }) => "",
        }
    }
}
