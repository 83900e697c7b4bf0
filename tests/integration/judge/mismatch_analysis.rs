use super::{make_tensor_spec, parse_testcase, write_testcase};
use itertools::Itertools;
use serde_json::{Value as Json, json};
use vsmdb::internal::format::format_mismatch_pattern;
use vsmdb::internal::judge::{MismatchPattern, analyze_mismatches, judge_program};
use vsmdb::{Options, SourceText};

fn iter_squares() -> impl Iterator<Item = i32> {
    (1..=16).map(|value| value * value)
}

/// The patterns of `program`, whose input in LM0 is the first 16 squares and whose output is in LM1.
fn describe_mismatches(dtype: &str, expected: Json, program: &str) -> String {
    let layout = "((4_PE:1), (4:1))";
    let input = make_tensor_spec("$lm0", layout, dtype, iter_squares().collect());
    let spec = json!({ "inputs": [input], "output": make_tensor_spec("$ln0", layout, dtype, expected) });
    let testcase = parse_testcase(&write_testcase(spec).unwrap()).unwrap();
    let (judgement, program) =
        judge_program(&testcase, &SourceText::new("p.vsm", program), Options::default(), None).unwrap();
    let patterns = analyze_mismatches(&judgement.verdict.unwrap(), &testcase, Some(&program));
    patterns.iter().map(|pattern| format_mismatch_pattern(pattern, testcase.output())).join("; ")
}

/// Whether `actual` is reported as a rearrangement of `expected`, a square matrix.
fn is_reported_as_moved(actual: &[f64], expected: &[f64], atol: f64) -> bool {
    let size = actual.len().isqrt();
    let make_spec = |values: &[f64]| {
        make_tensor_spec("$d0", &format!("(({size}:{size}), ({size}:1))"), "Double", values.into())
    };
    let spec = json!({ "inputs": [make_spec(actual)], "output": make_spec(expected), "atol": atol });
    let testcase = parse_testcase(&write_testcase(spec).unwrap()).unwrap();
    let patterns = analyze_mismatches(&testcase.verdict(&testcase.board(), None), &testcase, None);
    patterns
        .iter()
        .any(|pattern| matches!(pattern, MismatchPattern::Misplaced { .. } | MismatchPattern::Transposed))
}

#[test]
fn identifies_patterns_of_incorrect_copy() {
    let cases = [
        ("Long", "lpassa $lm0v $ln0v", ""),
        ("Long", "immu i\"2\" $nowrite\nladd $lm0v $aluf $ln0v", "all off by the same amount: +8589934592"),
        (
            "Long",
            "lpassa $lm[0,4,2,6] $ln0v",
            "right value, wrong place: out[0,1] holds what out[0,2] expects",
        ),
        (
            "Long",
            "lpassa $lm[0,0,4,4] $ln0v",
            "right value, wrong place: out[0,1] holds what out[0,0] expects",
        ),
        ("Long", "ldec $lr0 $ln0v", "all the same value: -1"),
        ("Double", "dvpassa -$lm0v $ln0v", "sign flipped"),
        ("Double", "dvadd $lm0v $lm0v $ln0v", "all scaled by the same factor: 2"),
        ("Double", "dmwrite $lm0v $lx0\ndmread $lx0 $ln0v", "right values, but transposed"),
        ("Double", "linc $lm0v $ln0v", "nearly right: the largest relative error is 2.2e-16"),
    ];
    for (dtype, program, expected) in cases {
        assert_eq!(describe_mismatches(dtype, iter_squares().collect(), program), expected, "{program}");
    }
}

#[test]
fn identifies_mismatch_locations() {
    let signed = iter_squares().map(|value| if value % 3 == 0 { -value } else { value }).collect();
    assert_eq!(
        describe_mismatches("Long", signed, "lpassa $lm0v $ln0v"),
        "sign flipped; wrong exactly where a negative value is expected"
    );
    let squared = iter_squares().map(|value| value * value).collect();
    assert_eq!(
        describe_mismatches("Double", squared, "dvmulu $lm0v $lm0v $ln0v"),
        "all 0; wrong only in p2 and p3 of n0c0b0m0"
    );
}

#[test]
fn reports_zeros_as_never_written_only_if_no_line_can_write_them() {
    let cases = [
        ("lpassa $lm0v $ln8v", true),
        ("lpassa $lm0v $ln0v/1100", true),
        ("zero $ln0v", false),
        ("zero $ln4090v", false),
        ("lpassa $lm0v $ln0v/$imr1", false),
        ("imm i\"4088\" $nb\nnop/2\nzero $ln8v", false),
    ];
    for (program, is_never_written) in cases {
        let patterns = describe_mismatches("Long", iter_squares().collect(), program);
        assert_eq!(
            patterns,
            if is_never_written { "all 0: no line writes them" } else { "all 0" },
            "{program}"
        );
    }
}

#[test]
fn ignores_coincidental_matches() {
    let mut random = fastrand::Rng::with_seed(2);
    for (count, atol, lattice) in
        [(4, 0.2, 1e9), (16, 0.1, 1e9), (256, 0.01, 1e9), (1024, 1e-3, 1e9), (64, 0.0, 80.0)]
    {
        for _ in 0..10 {
            let [actual, expected] = [(); 2]
                .map(|()| (0..count).map(|_| (random.f64() * lattice).round() / lattice).collect_vec());
            assert!(!is_reported_as_moved(&actual, &expected, atol), "{count} values, atol={atol}");
        }
    }
}

#[test]
fn finds_rearrangements_under_a_tolerance() {
    let mut random = fastrand::Rng::with_seed(3);
    let expected = (0..1024).map(|_| random.f64()).collect_vec();
    let (mut shuffled, mut shifted) = (expected.clone(), expected.clone());
    random.shuffle(&mut shuffled);
    shifted.rotate_left(3);
    let noisy = |values: &[f64]| values.iter().map(|value| value + 1e-5 * (value * 1e4).sin()).collect_vec();
    assert!(is_reported_as_moved(&shuffled, &expected, 1e-3));
    assert!(is_reported_as_moved(&noisy(&shifted), &expected, 1e-3));
}
