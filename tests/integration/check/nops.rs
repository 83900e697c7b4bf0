//! The reasons for `nop`s, and the edits that insert and remove them.

use super::assert_snapshot;
use crate::common::parse_program;
use vsmdb::internal::analysis::NopReport;
use vsmdb::internal::check::compute_nop_edits;
use vsmdb::internal::format::{format_nop_label, format_nop_usage};
use vsmdb::internal::source::{RuleId, SourceText, apply_edits};
use vsmdb::internal::syntax::parse_source_text;

fn fix_nops(text: &str, allowed_rules: &[RuleId]) -> String {
    let source = SourceText::new("test.vsm", text);
    apply_edits(text, &compute_nop_edits(&source, &parse_program(text), allowed_rules).edits)
}

#[test]
fn reports_the_reason_for_each_nop() {
    let text = "linc $lm0v $ln0v\nzero $ls0v\nnop/3\nlinc $ln0v $lr0v\nnop\nlinc $lr0v $ls8v\nnop\n\
                l2bmdars $lc0@.0 $dar0\nnop\nl2bmdars $lc0@.0 $dar8\nnop; wait i10\nnop/4000000000";
    let source = SourceText::new("test.vsm", text);
    let report = NopReport::new(&parse_program(text));
    let rows = text.lines().enumerate().map(|(index, line)| match report.get_usage(index) {
        Some(usage) => {
            format!("{line:24}{:18}{}\n", format_nop_label(&source, usage), format_nop_usage(&source, usage))
        }
        None => format!("{line}\n"),
    });
    assert_snapshot("check_gaps", &rows.collect::<String>());
}

#[test]
fn retains_nops_near_unparsed_lines() {
    let source =
        SourceText::new("test.vsm", "zero $lr0\nnop/2\nlinc $lr0, $t\nzero $t\nzero $t\nzero $t\nnop");
    let report = NopReport::new(&parse_source_text(&source).program);
    let labels: Vec<_> = report.iter_nops().map(|usage| format_nop_label(&source, usage)).collect();
    assert_eq!(labels, ["maybe for 3", "not needed"]);
}

#[test]
fn nop_edits_change_only_nops() {
    let cases = [
        ("zero $ln0v\n  # next\n  linc $ln0v $lr0v", "zero $ln0v\n  nop/2\n  # next\n  linc $ln0v $lr0v"),
        ("zero $ln0v\nnop # why\nlinc $ln0v $lr0v\n", "zero $ln0v\nnop/2 # why\nlinc $ln0v $lr0v\n"),
        ("\tnop  # why\r\nnop/0\r\nzero $lr0\r\nnop", "\t# why\r\nzero $lr0\r\n"),
        ("zero $lr0\rnop; wait i10\rlinc $lr0 $ln0v", "zero $lr0\rnop; wait i10\rnop\rlinc $lr0 $ln0v"),
        (
            "zero $ln0v\nl2bmdars $lc0@.0 $dar0\nl2bmdars $lc0@.0 $dar0; linc $ln0v $t",
            "zero $ln0v\nnop\nl2bmdars $lc0@.0 $dar0\nl2bmdars $lc0@.0 $dar0; linc $ln0v $t",
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(fix_nops(text, &[]), expected);
    }
}

#[test]
fn removes_mv_hazards_that_the_assembler_accepts_unless_allowed() {
    let (write, mv) = ("l2bm@0 $lb0 $lc0\n", "mvp/n64 $lc0@.0 $d0\n");
    // Each prefix makes the assembler accept the early MV.
    for (prefix, fixed_prefix, allowed_prefix) in
        [("nop/2\n", "", "nop\n"), ("mvnop\n", "mvnop\n", "mvnop\n")]
    {
        let text = [prefix, write, mv, mv].concat();
        assert_eq!(fix_nops(&text, &[]), [fixed_prefix, write, "nop\n", mv, mv].concat());
        assert_eq!(fix_nops(&text, &[RuleId::L2bmWriteToMv]), [allowed_prefix, write, mv, mv].concat());
    }
    // An error cannot be allowed.
    assert_eq!(fix_nops(&[write, mv].concat(), &[RuleId::L2bmWriteToMv]), [write, "nop\n", mv].concat());
}

#[test]
fn only_inserts_if_needless_nops_are_allowed() {
    let text = "nop/3\nzero $lr0v\nlinc $lr0v $t\nnop";
    assert_eq!(fix_nops(text, &[RuleId::NeedlessNop]), "nop/3\nzero $lr0v\nnop\nlinc $lr0v $t\nnop");
}
