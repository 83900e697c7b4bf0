//! The warnings and notes on operands and values.

use super::collect_diagnostics;

#[track_caller]
fn assert_first_rules(cases: &[(&str, Option<&str>)]) {
    for &(text, expected) in cases {
        assert_eq!(
            collect_diagnostics(text).first().map(|diagnostic| diagnostic.rule.as_str()),
            expected,
            "{text}"
        );
    }
}

#[test]
fn tracks_value_types_through_memory_conservatively() {
    assert_first_rules(&[
        ("imm i\"3\" $lr0/1000\nnop\nladd $lm0v $lr0 $ln0v", Some("repeated-immediate")),
        ("imm i\"3\" $r1/1000\nnop\nladd $lm0v $lr0 $ln0v", None),
        ("imm i\"3\" $nowrite\nllsl $lm0v $aluf $ln0v", None),
        ("imm i\"-1\" $nowrite\nladd $lm0v $aluf $ln0v", None),
        ("imm i\"3\" $lr0/1000\nnop\nd set $lr0 1 l3\nladd $lm0v $lr0 $ln0v", None),
        ("imm i\"2\" $nowrite\nfvmul $lm0v $aluf $ln0v", Some("type-mismatch")),
        ("imm i\"0x3f800000\" $nowrite\nfvmul $lm0v $aluf $ln0v", None),
        ("hvpassa $lm0v $llr0v\nnop\nhvpassa $lr0v4 $lln0v", Some("type-mismatch")),
        ("hvpassa $lm0v $llr0v\nnop\nhvpassa $llr0vr $lln0v", None),
        ("imm f\"1.5\" $nowrite\ndvpassa $alufe $ln0v", None),
        ("linc $lm0v $nowrite\nlinc $aluf $ln0", Some("missing-stride")),
        ("linc $lm0v $ln0/0001", None),
    ]);
}

#[test]
fn warns_about_odd_half_precision_matrix_addresses() {
    assert_first_rules(&[
        ("hmread $llx1 $llr0v", Some("matrix-alignment")),
        ("hmread $llx2 $llr0v", None),
        ("hmwrite $llr0v $lly3", Some("matrix-alignment")),
        ("hmwrite $lr0v $ly3", None),
        ("fmread $lx1 $lr0v", None),
    ]);
}

#[test]
fn warns_about_unequal_lengths_in_hmwrite() {
    assert_first_rules(&[
        ("hmwrite $lr0v $llx0", Some("mwrite-length")),
        ("hmwrite $llr0v $lx0", Some("mwrite-length")),
        ("hmwrite $llr0vr $llx0", Some("mwrite-length")),
        ("hmwrite $llr0vr $lx0", None),
        ("hmwrite $llr0v $llx0", None),
        ("hmwrite $t $llx0", None),
        ("fmwrite $r0v $lx0", None),
    ]);
}

#[test]
fn warns_about_reductions_of_a_forbidden_length() {
    assert_first_rules(&[
        ("l1bmrdfadd $llr0v $llb0", Some("reduction-length")),
        ("l1bmr4iiadd $llr0v $llbi", Some("reduction-length")),
        ("l1bmrffaddr $llr0v $llb0", Some("reduction-length")),
        ("l1bmrffadd $lr0ve $lb0", Some("reduction-length")),
        ("l1bmrffadd $lr0ve $llb0", None),
        ("l1bmrfmax $llr0v $llb0", None),
        ("l1bmrlbor $llr0v $llb0", None),
        ("l1bmrdfadd $lr0v $lb0", None),
    ]);
}
