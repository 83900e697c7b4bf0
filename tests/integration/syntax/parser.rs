use vsmdb::internal::source::{RuleId, Severity, SourceText, apply_edits};
use vsmdb::internal::syntax::{Location, ParseOutput, parse_location, parse_source_text};

use crate::common::parse_program;
use crate::common::screen::assert_snapshot;
use vsmdb::internal::format::render;
use vsmdb::internal::isa::{
    Address, AluFunction, AluOp, Cell, Cycle, Expression, Lanes, Memory, Op, Pe, Score, Statement,
    StatementKind,
};
use vsmdb::internal::syntax::printer::format_statement;

fn parse_last_expression(code: &str) -> Expression {
    parse_program(code).statements().last().and_then(Statement::as_instruction).unwrap().expressions[0]
        .clone()
}

fn parse_immediate_word(literal: &str) -> u32 {
    match parse_last_expression(&format!("imm {literal} $nowrite")).op {
        Op::Alu(AluOp { function: AluFunction::Imm(immediate), .. }) => immediate.word,
        other => panic!("{other:?}"),
    }
}

#[test]
fn parses_immediates_to_one_word() {
    let cases = [
        (r#"i"-3""#, 0xffff_fffd),
        (r#"ui"0xFF000000""#, 0xff00_0000),
        (r#"s"-3""#, 0xfffd_fffd),
        (r#"us"0b101""#, 0x0005_0005),
        (r#"f"0.1""#, 0x3dcc_cccd),
        (r#"h"0.1""#, 0x3733_3733),
        (r#"f"-inf""#, 0xff80_0000),
        (r#"f"0x3.p+22""#, 0x4b40_0000),
        // Just above a tie, which rounding through a double would miss.
        (r#"f"0x1.00000100000000000001p0""#, 0x3f80_0001),
        (r#"f"1.00000005960464477539062500000001""#, 0x3f80_0001),
    ];
    for (literal, word) in cases {
        assert_eq!(parse_immediate_word(literal), word, "{literal}");
    }
}

#[test]
fn expands_and_wraps_word_addresses() {
    let cases = [
        ("$lr6", [6, 6, 6, 6]),
        ("$r6v", [6, 7, 8, 9]),
        ("$llr8v", [8, 12, 16, 20]),
        ("$m1v2", [1, 3, 5, 7]),
        ("$ln[8,0,8,2]", [8, 0, 8, 2]),
        ("$ln4090v", [4090, 4092, 4094, 0]),
        ("$lmt", [0; 4]),
    ];
    for (operand, addresses) in cases {
        let source = parse_last_expression(&format!("lpassa {operand} $nowrite")).sources[0];
        assert_eq!(source.as_region().unwrap().addresses, addresses.map(Address), "{operand}");
    }
}

#[test]
fn applies_mask_statement_unless_line_has_explicit_mask() {
    let masks = |code| {
        parse_last_expression(code)
            .destinations
            .iter()
            .map(|output| Some(output.mask?.entry))
            .collect::<Vec<_>>()
    };
    assert_eq!(masks("maskrk 3\nzero $lr0 $ls0 $omr1"), [Some(3), None, Some(3)]);
    assert_eq!(masks("maskr 3\nzero $lr0 $ls0/1000"), [None, Some(24)]);
    assert_eq!(masks("maskr 3\nmask 0\nzero $lr0"), [None]);
}

#[test]
fn scores_only_emitted_instructions() {
    let text = "maskn 24\nlinc $lm0v $ln0v ! note\r\nnop/2\rnop/0\nmvnop\nd get $ln0 1\nquit\nnonsense";
    assert_eq!(parse_program(text).score(), Score { steps: 3, mvs: 1 });
}

#[test]
fn reports_every_error_with_a_suggestion() {
    let lines = [
        "add $lr0 $ls0 $ln0",
        "fadd $lr0 $ls0 $ln0; LINC $lm0 $ls0",
        "dvfma $lr0 $ls0 $lm0 $ln0",
        "lpasa $lr0 $ln0",
        "ladd $lr0, $ls0, $ln0",
        "ladd $lr0 $ls0",
        "linc\u{3000}$lr0 $ln0",
        "imm i“5” $r0",
        "imm 5 $r0",
        "imm i\"0xffffffff\" $r0",
        "linc $lm1 $ln0",
        "linc $alfu $lln0v/1000",
        "linc $lr0 $lln0v/1000",
        "ladd $lr0 $peid $ln0",
        "l2bmb@[1,2] $lc0 $lb0",
        "mvb2/n64 $p0 $lc0",
        "wait i01",
        "d GET $lm0 1",
        "d set $lm0 2 l1",
        "zero $r0\x1b[31m",
        "main_kernel0:",
        ".text",
        "@distribute _a from_param 8 size 4 $lm0",
        "c 0 0 16",
        "d set $p0 1 l1",
        ";",
    ];
    let source = SourceText::new("mistakes.vsm", lines.join("\n"));
    let ParseOutput { program, diagnostics } = parse_source_text(&source);
    assert!(program.statements().iter().all(|statement| statement.kind == StatementKind::Invalid));
    let report: Vec<String> = diagnostics.iter().map(|diagnostic| render(diagnostic, &source)).collect();
    assert_snapshot("syntax_errors", &anstream::adapter::strip_str(&report.join("\n\n")).to_string());
}

fn format_statements(output: &ParseOutput) -> Vec<Option<String>> {
    output.program.statements().iter().map(|statement| format_statement(&statement.kind)).collect()
}

#[test]
fn accepts_forms_of_official_assembler() {
    let text = "; linc $lm0v $ln0v\n;zero $lr0;\nc 0 0 i10 i00 0 000022000 001 0000000000000000";
    let program = parse_program(text);
    assert_eq!(program.score(), Score { steps: 2, mvs: 0 });
    assert_eq!(program.statements()[2].get_raised_tag().map(|tag| tag.0), Some(0x10));
}

#[test]
fn warns_about_nonstandard_forms_and_offers_the_standard_one() {
    let cases = [
        ("linc $lm[0, 4 ,2,\t6 ] $ln0v", "linc $lm[0,4,2,6] $ln0v"),
        ("l2bmb@[0, 1] $lc0 $lb0", "l2bmb@[0,1] $lc0 $lb0"),
        ("linc $lm0v $ln0v /$imr1", "linc $lm0v $ln0v/$imr1"),
        ("linc /1000 $lm0v $ln0v", "linc/1000 $lm0v $ln0v"),
        ("nop /2", "nop/2"),
        ("imm f\"1.0\"$r0", "imm f\"1.0\" $r0"),
        ("imm ui\"+5\" $r0", "imm ui\"5\" $r0"),
        ("zero $lr0;; dvpassa $lm0 $ln0", "zero $lr0; dvpassa $lm0 $ln0"),
        ("zero $lr0v/1000t", "zero $lr0v/1000"),
        ("maskr 24;\nzero $lr0", "maskr 24\nzero $lr0"),
        ("d get $lr0 1;", "d get $lr0 1"),
    ];
    for (nonstandard, standard) in cases {
        let output = parse_source_text(&SourceText::new("test.vsm", nonstandard));
        let [warning] = &output.diagnostics[..] else { panic!("{nonstandard}: {:?}", output.diagnostics) };
        assert_eq!((warning.severity, warning.rule), (Severity::Warning, RuleId::NonstandardSyntax));
        assert_eq!(apply_edits(nonstandard, &warning.fixes[0].edits), standard);
        assert_eq!(
            format_statements(&output),
            format_statements(&parse_source_text(&SourceText::new("test.vsm", standard)))
        );
    }
}

#[test]
fn scopes_mask_and_quit_to_one_file() {
    let sources =
        ["maskr 24\nzero $lr0\nquit\nnonsense", "zero $lr2"].map(|text| SourceText::new("test.vsm", text));
    let output = parse_source_text(&SourceText::concatenate_sources(sources.into()).unwrap());
    assert_eq!(format_statements(&output), ["zero $lr0/1000", "zero $lr2"].map(|text| Some(text.to_owned())));
}

#[test]
fn round_trips_locations() {
    for text in [
        "$lr0",
        "$r5p1",
        "$ln4..16m3p1",
        "$aluf[2].lo",
        "$llt",
        "$omr1[3]",
        "$lb64n1b2",
        "$d16n1",
        "$mb",
        "$dar3",
    ] {
        assert_eq!(parse_location(text).unwrap().to_string(), text);
    }
    for memory in Memory::ALL {
        let cell = Cell::new(memory, Pe::new(1234), 5);
        let location = Location::from_cell(cell, Lanes::ALL);
        assert_eq!(location.iter_cells(cell.pe, Cycle::FIRST).collect::<Vec<_>>(), [(cell, Lanes::ALL)]);
        assert_eq!(location.get_overlapping_lanes(cell), Lanes::ALL);
    }
}
