//! The notes on results and stores that have no effect.

use vsmdb::internal::analysis::dataflow::{LiveOut, WordRange};
use vsmdb::internal::check::{CheckOptions, CheckedProgram};
use vsmdb::internal::isa::Memory;
use vsmdb::internal::source::{Diagnostic, Severity, SourceText, apply_edits};

fn find_dead_code(text: &str, outputs: Option<LiveOut>) -> Vec<Diagnostic> {
    let options = CheckOptions {
        min_severity: Severity::Note,
        allowed_rules: Vec::new(),
        outputs,
        max_dead_code_statements: usize::MAX,
    };
    let mut diagnostics = CheckedProgram::new(SourceText::new("test.vsm", text), &options).report.diagnostics;
    diagnostics.retain(|diagnostic| diagnostic.rule.is_dead_code());
    diagnostics
}

/// The rule and the dead text of each note.
fn list_dead_code(text: &str, outputs: Option<LiveOut>) -> Vec<(&'static str, &str)> {
    let diagnostics = find_dead_code(text, outputs);
    diagnostics
        .iter()
        .map(|diagnostic| (diagnostic.rule.as_str(), &text[diagnostic.primary.span.to_range()]))
        .collect()
}

#[test]
fn notes_unread_results_and_overwritten_stores() {
    let cases: [(&str, &[(&str, &str)]); 6] = [
        ("linc $lm0v $nowrite\nzero $lr0", &[("unused-result", "linc $lm0v $nowrite")]),
        ("linc $lm0v $lr0v\nzero $lr0v", &[("dead-store", "linc $lm0v $lr0v")]),
        ("linc $lm0v $lr0v $ls0v\nzero $ls0v", &[("dead-store", "$ls0v")]),
        (
            "linc $lm0v $nowrite\nlinc $aluf $nowrite",
            &[("no-output", "linc $lm0v $nowrite"), ("unused-result", "linc $aluf $nowrite")],
        ),
        // The old value remains where the mask is clear.
        ("linc $lm0v $lr0v\nzero $lr0v/$imr1", &[]),
        ("linc $lm0v $lr0v\nd getd $lr0n0c0b0m0p0 1\nzero $lr0v", &[]),
    ];
    for (text, expected) in cases {
        assert_eq!(list_dead_code(text, None), expected, "{text}");
    }
}

#[test]
fn notes_stores_that_reach_no_output_only_with_a_testcase() {
    let text = "linc $lm0v $lr0v\nlinc $lm0v $ln0v\nlinc $lr0v $ls0v";
    assert_eq!(list_dead_code(text, None), []);
    let outputs = LiveOut::from_ranges([WordRange::from_memory(Memory::Lm1)]);
    let expected = [("no-output", "linc $lm0v $lr0v"), ("unused-result", "linc $lr0v $ls0v")];
    assert_eq!(list_dead_code(text, Some(outputs)), expected);
}

#[test]
fn omits_notes_after_syntax_error() {
    assert_eq!(list_dead_code("linc $lm0v $lr0v\nlinc $lr0v,\nzero $lr0v", None), []);
}

#[test]
fn removes_a_dead_destination() {
    let cases = [
        ("linc $lm0v $lr0v $ls0v\nzero $ls0v", "linc $lm0v $lr0v\nzero $ls0v"),
        ("linc $lm0v $lr0v $ls0v\nzero $lr0v", "linc $lm0v $ls0v\nzero $lr0v"),
        ("linc $lm0v $lr0v\nlinc $aluf $lr0v", "linc $lm0v $nowrite\nlinc $aluf $lr0v"),
    ];
    for (text, expected) in cases {
        assert_eq!(apply_edits(text, &find_dead_code(text, None)[0].fixes[0].edits), expected);
    }
}
