//! Runs the lint passes.

use super::diagnostic_sink::DiagnosticSink;
use super::lints::{LintPass, PASSES};
use super::report::Report;
use crate::isa::{LatencyRule, Program};
use crate::source::{Diagnostic, Severity, SourceText};
use crate::syntax::{ParseOutput, parse_source_text};
use rayon::iter::{IndexedParallelIterator, IntoParallelRefIterator, ParallelIterator};

/// The minimum statement count at which the passes run in parallel.
const MIN_PARALLEL_STATEMENTS: usize = 1 << 13;

/// Parses a program, and returns it with all errors that the official assembler would report, sorted by line.
pub fn assemble(source: &SourceText) -> (Program, Vec<Diagnostic>) {
    let (program, mut diagnostics) = assemble_with_warnings(source);
    diagnostics.retain(Diagnostic::is_error);
    (program, diagnostics)
}

/// Like [`assemble`], and also returns the parser's warnings about forms that the assembler may reject.
pub fn assemble_with_warnings(source: &SourceText) -> (Program, Vec<Diagnostic>) {
    let ParseOutput { program, mut diagnostics } = parse_source_text(source);
    diagnostics.extend(find_errors(source, &program));
    diagnostics.sort_by_key(|diagnostic| diagnostic.line);
    (program, diagnostics)
}

/// Returns the errors, warnings and notes of the lint passes, sorted by line. Parser diagnostics are
/// excluded.
pub fn find_diagnostics(source: &SourceText, program: &Program) -> Vec<Diagnostic> {
    check_program(source, program, Severity::Note).diagnostics
}

/// Returns the errors of the lint passes, sorted by line. Parser errors are excluded.
pub fn find_errors(source: &SourceText, program: &Program) -> Vec<Diagnostic> {
    check_program(source, program, Severity::Error).diagnostics
}

/// Runs the lint passes on `program`, and reports diagnostics of at least `min_severity`.
pub fn check_program(source: &SourceText, program: &Program, min_severity: Severity) -> Report {
    let run_pass = |pass: &LintPass| {
        let mut sink = DiagnosticSink::new(source, min_severity);
        if sink.is_enabled(pass.max_severity) {
            (pass.run)(program, &mut sink);
        }
        sink.into_report()
    };
    let reports = if program.statements().len() >= MIN_PARALLEL_STATEMENTS {
        PASSES.par_iter().with_max_len(1).map(run_pass).collect()
    } else {
        PASSES.iter().map(run_pass).collect()
    };
    Report::merge(reports)
}

/// False if `diagnostic` is an error that halts execution at its line. Hazards do not halt, since they never
/// change a simulated value.
pub fn allows_execution(diagnostic: &Diagnostic) -> bool {
    !diagnostic.is_error() || is_hazard(diagnostic)
}

/// Whether `diagnostic` is from a latency rule. If so, `primary` is the read and `related[0]` the write.
pub fn is_hazard(diagnostic: &Diagnostic) -> bool {
    LatencyRule::from_id(diagnostic.rule).is_some()
}
