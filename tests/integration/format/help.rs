//! Help for opcodes and operands.

use crate::common::parse_program;
use crate::common::screen::assert_snapshot;
use vsmdb::internal::format::{describe_opcode, explain_statement};
use vsmdb::internal::source::SourceText;
use vsmdb::internal::syntax::list_mnemonics;

#[test]
fn every_opcode_has_one_short_line_of_help() {
    for mnemonic in list_mnemonics() {
        assert!((10..=96).contains(&describe_opcode(mnemonic).unwrap().chars().count()), "{mnemonic}");
    }
    assert_eq!(describe_opcode("add"), None);
}

#[test]
fn explains_each_operand() {
    let text = "uiadd/1100 $peid $r36v2 $lln0v/1100p $omr2/1100\n\
                imm f\"1.5\" $s9/$imr2; hvfma -$llr0vr $t $mauf $nowrite;noforward\n\
                dmmulu $lx $lmt8 $lnb; dmwrite $ln[0,4,2,6]j1 $ly2\n\
                l1bmp $llb8 $t; l2bmb@[2,6] $lc32 $lb16\n\
                l1bmr4ffadd $lr0v $lbi; l2bmdars $lc64@.1 $dar8\n\
                mvb4/n128i01 $d64 $lc0\nnop; wait i01\nd get $lr2m3 4";
    let source = SourceText::new("test.vsm", text);
    let mut listing = String::new();
    for statement in parse_program(text).statements() {
        for (span, help) in explain_statement(&source, statement) {
            listing += &format!("{:18} {help}\n", source.slice(span));
        }
    }
    assert_snapshot("check_explanations", &listing);
}
