//! Parses and checks a source text, and optionally fixes its `nop`s.

use super::fixes::{NopEdits, compute_nop_edits};
use super::lints::check_dead_code;
use super::passes::{allows_execution, check_program, is_hazard};
use super::report::Report;
use crate::analysis::dataflow::{DataflowGraph, LiveOut};
use crate::isa::Program;
use crate::source::{RuleId, Severity, SourceText, apply_edits};
use crate::syntax::{ParseOutput, parse_source_text};

#[derive(Clone, Debug)]
pub struct CheckOptions {
    pub min_severity: Severity,
    /// The rules whose warnings and notes are neither reported nor fixed.
    pub allowed_rules: Vec<RuleId>,
    /// The live-out words of a testcase, for dead-code analysis. If `None`, all memory is live-out.
    pub outputs: Option<LiveOut>,
    /// The statement limit for dead-code analysis, which takes several times as long as all other checks.
    pub max_dead_code_statements: usize,
}

pub struct CheckedProgram {
    pub source: SourceText,
    pub program: Program,
    /// All diagnostics, including those of the parser.
    pub report: Report,
    /// Whether the program was searched for dead code.
    pub has_dead_code_notes: bool,
}

pub enum FixOutcome {
    /// The `nop`s were fixed by applying `edits` to the source text `original`.
    Fixed { original: Box<SourceText>, edits: NopEdits },
    /// The program has an error that is not a hazard.
    OtherError,
    /// A hazard lies between adjacent `l2bmdars`, where a `nop` would change values.
    HazardInDarLoad,
}

impl CheckedProgram {
    pub fn new(source: SourceText, options: &CheckOptions) -> CheckedProgram {
        let ParseOutput { program, diagnostics } = parse_source_text(&source);
        let run_passes = || check_program(&source, &program, options.min_severity);
        let find_dead_code =
            || check_dead_code(&source, &program, &DataflowGraph::build(&program), options.outputs.as_ref());
        let has_dead_code_notes = options.min_severity == Severity::Note
            && program.statements().len() <= options.max_dead_code_statements;
        let reports = if has_dead_code_notes {
            let (pass_report, dead_code_report) = rayon::join(run_passes, find_dead_code);
            vec![pass_report, dead_code_report]
        } else {
            vec![run_passes()]
        };
        let report =
            Report::merge(reports).with_parse_diagnostics(diagnostics).without_rules(&options.allowed_rules);
        CheckedProgram { source, program, report, has_dead_code_notes }
    }

    /// Inserts missing `nop`s and removes needless ones. If an error would remain, `source` is checked unchanged.
    pub fn with_fixed_nops(source: SourceText, options: &CheckOptions) -> (CheckedProgram, FixOutcome) {
        let error_options = CheckOptions { min_severity: Severity::Error, ..options.clone() };
        let CheckedProgram { source, program, report, .. } = CheckedProgram::new(source, &error_options);
        let is_fixable = report.diagnostics.iter().all(allows_execution);
        let edits = is_fixable.then(|| compute_nop_edits(&source, &program, &options.allowed_rules));
        // Keeping two parsed programs would double the peak memory.
        drop(program);
        let Some(edits) = edits else {
            return (CheckedProgram::new(source, options), FixOutcome::OtherError);
        };
        let fixed = CheckedProgram::new(
            SourceText::new(source.name(), apply_edits(source.text(), &edits.edits)),
            options,
        );
        let outcome = match fixed.report.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
            None => return (fixed, FixOutcome::Fixed { original: Box::new(source), edits }),
            Some(error) if is_hazard(error) => FixOutcome::HazardInDarLoad,
            Some(_) => FixOutcome::OtherError,
        };
        drop(fixed);
        (CheckedProgram::new(source, options), outcome)
    }
}
