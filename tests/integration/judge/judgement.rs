use super::{PAIR_TESTCASE, judge_text, parse_testcase};
use vsmdb::internal::number::posit;
use vsmdb::{Comparison, Options, Outcome, Severity, SourceText, Verdict, judge};

/// The verdict on a board whose first long word of LM0 is `payload`.
fn compare_payload(payload: u64, expectation: &str) -> Verdict {
    let input = format!("d set $lm0 1 {payload:016X} # values=[0] / Long @[0]");
    let testcase =
        parse_testcase(&format!("{input}\n=====\nd getd $lm0n0c0b0m0p0 1 # expect={expectation}")).unwrap();
    testcase.verdict(&testcase.board(), None)
}

#[test]
fn judges_and_scores_both_file_generations() {
    for text in [PAIR_TESTCASE.to_owned(), PAIR_TESTCASE.replace("=====\nd getd", "=====\n-----\nd getd")] {
        let judgement = judge_text(
            &parse_testcase(&text).unwrap(),
            "maskn 24  # none\n\n iinc $lm0v $ln0v ! one\nnop/2\nmvnop",
        );
        assert_eq!(judgement.outcome, Outcome::Accepted);
        assert_eq!((judgement.score.steps, judgement.score.mvs, judgement.bytes), (3, 1, 37));
    }
}

#[test]
fn reports_each_outcome_with_its_line() {
    let testcase = parse_testcase(PAIR_TESTCASE).unwrap();
    let with_sets = "d set $ln0p0 1 s4_0\nd set $ln0p1 1 sb_1";
    let outcomes = [
        (with_sets, Outcome::WrongAnswer, None),
        ("nop\niinc $lm0", Outcome::Rejected, Some(2)),
        ("iinc $lm0 $lr0\nipassa $lr0 $ln0", Outcome::Rejected, Some(2)),
        ("iinc $mauf $ln0", Outcome::Aborted, Some(1)),
        ("iinc $lm0 $ln0\nnop; wait i01\nzero $ln0", Outcome::Accepted, Some(2)),
    ];
    for (program, outcome, line) in outcomes {
        let judgement = judge_text(&testcase, program);
        assert_eq!(
            (judgement.outcome, judgement.diagnostics.first().map(|diagnostic| diagnostic.line)),
            (outcome, line)
        );
    }
    let build =
        |program: &str, options| judge(&testcase, &SourceText::new("p.vsm", program), options).outcome;
    assert_eq!(build(with_sets, Options { enable_set: true, dirty: None }), Outcome::Void);
    let relies_on_zero = "iinc $lr0 $nowrite\niadd $lm0 $aluf $ln0";
    assert_eq!(build(relies_on_zero, Options::default()), Outcome::Accepted);
    assert_eq!(build(relies_on_zero, Options { enable_set: false, dirty: Some(1) }), Outcome::WrongAnswer);
}

#[test]
fn runs_suffix_program_last_without_scoring_it() {
    let build = |suffix: &str| {
        parse_testcase(&PAIR_TESTCASE.replace("=====\nd getd", &format!("=====\n{suffix}\n-----\nd getd")))
    };
    let judgement = judge_text(&build("iinc $lr0 $ln0").unwrap(), "ipassa $lm0 $lr0");
    assert_eq!((judgement.outcome, judgement.score.total()), (Outcome::Accepted, 1));
    let verdict = judge_text(&build("nop\niinc $mauf $lr0").unwrap(), "iinc $lm0 $ln0").verdict.unwrap();
    assert_eq!((verdict.is_correct(), verdict.suffix_abort.map(|abort| abort.line)), (false, Some(7)));
}

#[test]
fn compares_values_like_the_official_judge() {
    let (one, infinity) = (1f64.to_bits(), f64::INFINITY.to_bits());
    let cases = [
        (one, "[1.5] / Double @[0] atol=0.5", 1, 0),
        (one, "[1.5] / Double @[0] atol=0.25 rtol=0.25", 0, 1),
        (one, "[2.0] / Double @[0] atol=0.25 rtol=0.5", 1, 0),
        (1 << 63 | 5, "[0.0] / Double @[0]", 1, 0),
        (one, "[-inf] / Double @[0]", 1, 0),
        (infinity | 1, "[1e+300] / Double @[0] atol=1e+300", 0, 1),
        (0x3dcc_cccd << 32, "[0.1] / Float @[0]", 0, 1),
        (0x3e00 << 48, "[1.0, 7.0] / Half @[0]", 1, 0),
        (u64::MAX, "[18446744073709551614] / ULong @[0]", 0, 1),
        (0xff80 << 48, "[-1, -128] / Byte @[1,0],[2,3]", 12, 0),
        (0x0000_0001_0000_0002, "[7, 2] / Int @[0],[0]", 1, 0),
        (
            u64::from_be_bytes(*b"a / \n\xe9\0?"),
            r#""a / \n\xe9\0" / String @[0],[1],[2],[3],[4],[5],[6],[7]"#,
            8,
            0,
        ),
        (u64::from_be_bytes(*b"ab......"), "'ac' / String @[0],[1] atol=5", 1, 1),
        (posit::NAR, "[1] / Posit64 @[0] rtol=1", 0, 1),
        (0, "[NaR] / Posit64 @[0]", 0, 1),
        // One ULP of the posit 1 is 3.5e-18, which is below the precision of a double.
        (1 << 62 | 1, "[1] / Posit64 @[0] atol=3e-18", 0, 1),
        (1 << 62 | 1, "[1.000000000000000003] / Posit64 @[0] atol=1e-18", 1, 0),
    ];
    for (payload, expectation, correct, wrong) in cases {
        let verdict = compare_payload(payload, expectation);
        assert_eq!((verdict.correct, verdict.wrong()), (correct, wrong), "{expectation}");
    }
    let largest =
        compare_payload(0x3e00_4000_4200_0000, "[1.5, 1.0, inf] / Half @[0],[1],[2] atol=1").largest_error;
    assert_eq!(largest, Some(Comparison { element: 1, actual: 0x4000, error: 1.0 }));
}

#[test]
fn accepts_nonstandard_syntax_with_a_warning() {
    let judgement = judge_text(&parse_testcase(PAIR_TESTCASE).unwrap(), "; iinc $lm[0, 2, 4, 6] $ln0v");
    let severities: Vec<Severity> =
        judgement.diagnostics.iter().map(|diagnostic| diagnostic.severity).collect();
    assert_eq!((judgement.outcome, severities), (Outcome::Accepted, vec![Severity::Warning]));
}

#[test]
fn drops_host_commands_like_the_official_judge() {
    let program = "c 0 0 i10 i00 0 000022000 001 0000000000000000\nnop; wait i10\niinc $lm0 $ln0";
    let judgement = judge_text(&parse_testcase(PAIR_TESTCASE).unwrap(), program);
    assert_eq!((judgement.outcome, judgement.diagnostics[0].rule.as_str()), (Outcome::WrongAnswer, "stall"));
}
