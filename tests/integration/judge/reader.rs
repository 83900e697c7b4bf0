use super::{PAIR_TESTCASE, judge_text, parse_cell, parse_testcase};
use crate::common::screen::assert_snapshot;
use vsmdb::internal::isa::{Cell, Lanes, Pe};
use vsmdb::internal::judge::{Dtype, Element, Tensor};

#[test]
fn finds_broadcast_elements_from_every_pe() {
    let testcase = parse_testcase(PAIR_TESTCASE).unwrap();
    let describe = |element: Element| {
        (element.format_label(), element.get_half_words(), element.format_value().unwrap())
    };
    assert_eq!(
        testcase.find_inputs_at(parse_cell("$lm0n3c1b2m7p1")).map(describe).collect::<Vec<_>>(),
        [("in[2]".into(), Lanes::HIGH_WORD, "10".into()), ("in[3]".into(), Lanes::LOW_WORD, "0".into())]
    );
    assert_eq!(
        ["$lm0m9p0", "$lm0p2", "$lm2", "$ln0"].map(|location| testcase.has_input_at(parse_cell(location))),
        [true, false, false, false]
    );
    assert_eq!(
        ["$ln0p1", "$ln0m1p1"].map(|location| testcase.find_outputs_at(parse_cell(location)).count()),
        [2, 0]
    );
    assert_eq!(testcase.inputs()[0].layout(), Some("((2_PE:1, 2_W:1))@LM0"));
}

#[test]
fn reports_cause_and_line_of_invalid_testcases() {
    let edits = [
        ("\n=====\n", "\n"),
        ("\n=====\n", "\n=====\n\n=====\n"),
        (" # values=[10, 0] / Int @[2],[3]", ""),
        ("0000000A", "A"),
        ("[4, 0] / Int @[0],[1]", "[4, 0] / Int @[0,0],[0,1]"),
        ("-1] / Int", "-1] / In\u{1b}t"),
        ("0] / Int @[2],[3]", "0] / Int @[2],[3,0]"),
        ("1] / Int @[2],[3]", "1] / Int @[2],[1000000000000]"),
        ("1] / Int @[2],[3]", "1] / Int @[2],[3] atol=x"),
        ("[11, 1]", "[11, one]"),
        ("[11, 1]", "11"),
        ("$ln0n0c0b0m0p0", "$ln0p0"),
        ("d getd $ln0n0c0b0m0p0", "# two\nd getd $ln0n0c0b0m0p0"),
        ("d getd", "# d getd"),
        ("\n=====\n", "\n=====\nnop\nnpo\n-----\n"),
    ];
    let texts = edits
        .map(|(from, to)| PAIR_TESTCASE.replace(from, to))
        .into_iter()
        .chain([" \n".into(), "\x7fELF\0".into()]);
    assert_snapshot(
        "testcase_errors",
        &texts.map(|text| format!("{}\n", parse_testcase(&text).unwrap_err())).collect::<String>(),
    );
}

#[test]
fn handles_mutated_testcases_and_layouts_without_panic() {
    let mut random = fastrand::Rng::with_seed(3);
    let pieces = [
        "",
        ",",
        "[",
        "]",
        "(",
        ")",
        "0",
        "99999",
        "4294967295",
        "\\",
        "\"",
        "é",
        "\n",
        "#",
        " / ",
        "@",
        "_W",
        "-",
    ];
    let mut mutated = |text: &str| {
        let mut characters: Vec<String> = text.chars().map(String::from).collect();
        for _ in 0..random.usize(1..3) {
            *random.choice(&mut characters).unwrap() = random.choice(pieces).unwrap().into();
        }
        characters.concat()
    };
    let text = PAIR_TESTCASE.replace("Int @[0],[1]\n", "Int @[0],[1] atol=1\n");
    let strings =
        "\n=====\nd getd $d0n0 1 # expect=\"\\x41\\101\\u0041\\n\" / String @[0,0],[0,1],[1,0],[1,1]";
    let (mut testcases, mut layouts) = (0, 0);
    for _ in 0..1500 {
        for testcase in [&text, strings].into_iter().flat_map(|text| parse_testcase(&mutated(text))) {
            testcases += usize::from(
                !testcase.verdict(&testcase.board(), None).patterns(testcase.output()).is_empty(),
            );
        }
        let start = Cell { pe: Pe::new(4095), ..parse_cell("$lm0") };
        let layout = mutated("(3,4)/((2_L2B:0, 2:2), (2:1, 2_W:1); B@[MAB])").parse();
        layouts += usize::from(
            layout.is_ok_and(|layout| Tensor::from_layout("a", start, &layout, Dtype::Byte).is_ok()),
        );
    }
    assert!(testcases > 100 && layouts > 10, "only {testcases} testcases and {layouts} layouts were valid");
}

#[test]
fn starts_a_new_input_where_dtype_or_rank_changes() {
    let inputs = "r 0 000000000 001 3F80000040000000 # values=[1, 2] / Float @[0],[1]
                  r 0 000000001 001 4040000040800000 # values=[3, 4] / Float @[0],[1]
                  r 0 000000002 001 0000000500000006 # values=[5, 6] / Int @[0],[1]
                  d set $lm0 1 0000000700000008 # values=[7, 8] / Int @[0,0],[0,1]";
    let testcase =
        parse_testcase(&format!("{inputs}\n=====\nd getd $d0n0 1 # expect=[1, 2] / Float @[0],[1]")).unwrap();
    let describe = |tensor: &Tensor| format!("{} {} {:?}", tensor.name(), tensor.dtype(), tensor.shape());
    let actual: Vec<String> = testcase.inputs().iter().map(describe).collect();
    assert_eq!(actual, ["in0 Float [2]", "in1 Int [2]", "in2 Int [1, 2]"]);
    assert!(judge_text(&testcase, "nop").is_accepted() && testcase.warnings().is_empty());
}

#[test]
fn reads_inputs_of_a_word_or_of_several_long_words() {
    let inputs = "d set $m1 1 s7_0 # values=[7] / Int @[0]\nd set $lm2 2 s8_9sa_b # values=[8, 9, 10] / Int @[1],[2],[3]";
    let testcase =
        parse_testcase(&format!("{inputs}\n=====\nd getd $d0n0 1 # expect=[0] / Long @[0]")).unwrap();
    let describe =
        |element: Element| format!("{}={}", element.format_location(), element.format_value().unwrap());
    let actual: Vec<String> = testcase.inputs()[0].iter_elements().map(describe).collect();
    assert_eq!(actual, ["$m1=7", "$m2=8", "$m3=9", "$m4=10"]);
}

#[test]
fn warns_about_suspicious_output_lines_and_matches_official_judge() {
    let cases = [
        ("[11, 1] / Int @[2],[3]", "[11, 1] / Int @[2],[3] atol=-1", "is negative", 0),
        ("[11, 1] / Int @[2],[3]", "[12, 1] / Int @[2],[3] rtol=0 atol=5", "`atol=5` is ignored", 1),
        ("[11, 1]", "[11, 2147483648]", "no value of type Int", 1),
        ("[4, 0] / Int @[0],[1]", "[0, 4] / Short @[0],[1]", "from Int to Short", 0),
    ];
    for (from, to, warning, mismatch_count) in cases {
        let testcase = parse_testcase(&PAIR_TESTCASE.replace(from, to)).unwrap();
        assert!(testcase.warnings()[0].to_string().contains(warning), "{to}: {:?}", testcase.warnings());
        assert_eq!(judge_text(&testcase, "iinc $lm0 $ln0").verdict.unwrap().wrong(), mismatch_count, "{to}");
    }
}
