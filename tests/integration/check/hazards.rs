//! Hazards and their fixes.

use super::collect_diagnostics;
use crate::common::parse_program;
use vsmdb::internal::analysis::find_hazards;
use vsmdb::internal::check::{
    MAX_PER_RULE, assemble, check_program, compute_nop_edits, diagnose_hazard, is_hazard,
};
use vsmdb::internal::source::{RuleId, Severity, SourceText};

#[test]
fn offers_free_fixes_only_if_they_preserve_values() {
    let cases: [(&str, &[&str]); 9] = [
        ("linc $lm0v $lr0v\nlinc $lr0v $ln0v", &["read $aluf (free)"]),
        ("dvpassa $lm0v $lr0v\nlinc $lr0v $ln0v", &["read $mauf (free)"]),
        // `$aluf` would have the 2 in its upper word too.
        ("imm i\"2\" $r1\nnop\nladd $lm0v $lr0 $ln0v", &["write $r1/1000 (free)"]),
        ("zero $llr0\ndvpassa $lm0v $ls0v\nlinc $lr2 $ln0v", &["write $llr0/ll1000 (free)"]),
        // Four different values are written to one address, and only the last remains.
        ("linc $lm0v $lr0\nnop\nlinc $lr0 $ln0v", &[]),
        ("linc $lm0v $lr0v\nlinc $lr[2,0,4,6] $ln0v", &[]),
        ("linc $lm0v $lr0v/$imr1\nlinc $lr0v $ln0v", &[]),
        // The low long word of `$aluf` would reach T.
        ("linc $llm0v $lr0v\nlinc $lr0v $t", &[]),
        ("linc $lm0v $lr0v\nd set $lr0 1 l7\nlinc $lr0v $ln0v", &[]),
    ];
    for (text, free_fixes) in cases {
        let hazard = collect_diagnostics(text).into_iter().find(is_hazard).unwrap();
        let titles: Vec<&str> = hazard.fixes.iter().map(|fix| fix.title.as_str()).collect();
        assert_eq!(titles, [free_fixes, &["insert nop (+1 line)"]].concat(), "{text}");
    }
}

#[test]
fn counts_lists_and_fixes_hazards_beyond_the_report_limit() {
    let hazard_count = MAX_PER_RULE + 5;
    let text = "linc $lr0v $lr0v\n".repeat(hazard_count + 1);
    let (source, program) = (SourceText::new("test.vsm", &text), parse_program(&text));
    let report = check_program(&source, &program, Severity::Error);
    assert_eq!(
        (report.diagnostics.len(), report.count_severity(Severity::Error)),
        (MAX_PER_RULE, hazard_count)
    );
    assert_eq!(
        report.diagnostics[MAX_PER_RULE - 1].notes[1],
        "not listed: 5 errors of this rule on later lines"
    );
    assert_eq!(compute_nop_edits(&source, &program, &[]).inserted_steps, hazard_count as u64);
    let hazards = find_hazards(&source, &program);
    assert_eq!(hazards.len(), hazard_count);
    let last = diagnose_hazard(&source, &program, &hazards[hazard_count - 1]);
    assert_eq!((last.line, last.fixes[0].title.as_str()), (source.line_count(), "read $aluf (free)"));
}

#[test]
fn checks_concatenated_programs_separately() {
    let list_error_lines = |texts: [&str; 2]| {
        let source =
            SourceText::concatenate_sources(texts.map(|text| SourceText::new("part.vsm", text)).into())
                .unwrap();
        assemble(&source).1.iter().map(|error| error.line).collect::<Vec<_>>()
    };
    assert_eq!(list_error_lines(["zero $lr0v", "linc $lr0v $ls0v\nlinc $ls0v $t"]), [3]);
    // In one file, the MV and the `nop` before it would make the assembler accept the early MV.
    assert_eq!(list_error_lines(["mvnop\nnop", "l2bm@0 $lb0 $lc0\nmvp/n64 $lc0@.0 $d0"]), [4]);
}

#[test]
fn parallel_passes_report_the_same_diagnostics() {
    let head =
        "maskr 24\nzero $lr0\nnop\nlinc $lr0 $ln0v\nmask 0\nzero $lr0\nnop\nlinc $lr0 $t\nlinc $lm0v $ls0\n";
    let block = head.to_owned() + &"zero $s64\n".repeat(91);
    let diagnostics = collect_diagnostics(&(block.repeat(100) + "quit\n" + &block));
    let actual: Vec<_> = diagnostics.iter().map(|diagnostic| (diagnostic.line, diagnostic.rule)).collect();
    let expected = (0..100)
        .flat_map(|copy| [(100 * copy + 8, RuleId::GrfRace), (100 * copy + 9, RuleId::MissingStride)]);
    assert_eq!(actual, expected.collect::<Vec<_>>());
}
