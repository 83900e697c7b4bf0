//! The expression language, through `print`.

use crate::common::console::{open_console, run_lines};
use crate::common::screen::make_testcase;
use vsmdb::internal::console::Console;
use vsmdb::internal::debug::{DebugExpression, Evaluation, EvaluationOptions, evaluate_expression};

/// `$lr0` has the floats 1.5 and -2, `$lr2` the ints 7 and -1, `$lr4` the double 3, and `$lr6` untyped bits.
const PROGRAM: &str = "#@name $lm0..8 sums double\n\
                       d set $lm0 4 3ff0000000000000400000000000000040080000000000004010000000000000\n\
                       d set $lr6 1 4000000000000000\n\
                       imm f\"1.5\" $r0\nimm f\"-2\" $r1\nimm i\"7\" $r2\nimm i\"-1\" $r3\n\
                       dvpassa $lm4 $lr4\nimmu i\"0\" $nowrite\nlpassa $subpeid $omr1\nnop\n";

fn open_at_end(program: &str, testcase: Option<&str>) -> Console {
    let mut console = open_console(program, testcase);
    run_lines(&mut console, &["goto end"]);
    console
}

/// Checks what follows the first ` = ` on each line that a command prints.
#[track_caller]
fn assert_values(console: &mut Console, cases: &[(&str, &str)]) {
    for &(command, expected) in cases {
        let output = run_lines(console, &[command]);
        let values: Vec<&str> =
            output.lines().map(|line| line.split_once(" = ").map_or(line, |(_, value)| value)).collect();
        assert_eq!(values.join(" | "), expected, "{command}");
    }
}

#[test]
fn evaluates_operators_by_precedence() {
    assert_values(
        &mut open_at_end(PROGRAM, None),
        &[
            ("p 1 + 2 * 3 == 7", "true"),
            ("p (1 + 2) * 3 - 7 / 2 - 7 % 2 == 5", "true"),
            ("p 1 << 4 | 3 & 1 ^ 2 == 19", "true"),
            ("p 1 < 2 and not 2 < 1 or 0", "true"),
            ("p 1 > 2 || !(3 >= 3) && 1", "false"),
            ("p 1 < 3 < 2", "false"),
            ("p 0.25 + 1. + .5 + 1e-10 * 0 == 1.75", "true"),
            ("p 7 / 2.0", "3.5 (double, 400c0000_00000000)"),
            ("p -$r2 >> 1", "-4 (long, ffffffff_fffffffc)"),
            ("p $r3 >> 1", "-1 (int, 0xffffffff)"),
            ("p $r3 as uint >> 31", "1 (uint, 0x00000001)"),
            ("p ~$r2", "-8 (int, 0xfffffff8)"),
            ("p $r2/10000 + $r2 / 1000 + $r2/7 == 1", "true"),
            ("p $r2 / 0", "undefined (it reads an idle unit, or divides by zero)"),
            ("p 0 and $r2 / 0", "false"),
        ],
    );
}

#[test]
fn casts_between_bits_and_values() {
    assert_values(
        &mut open_at_end(PROGRAM, None),
        &[
            ("p 0x3f800000 as float", "1.0 (float, 0x3f800000)"),
            ("p 0x3fc00000_c0000000 as float", "1.5, -2.0 (float, 0x3fc00000 0xc0000000)"),
            ("p 0x3f80 << 16 as float", "1.0 (float, 0x3f800000)"),
            ("p f\"1.5\", h\"1\"", "1.5 (float, 0x3fc00000) | 1.0 (half, 0x3e00)"),
            ("p d\"3\" us\"65535\"", "3.0 (double, 40080000_00000000) | 65535 (ushort, 0xffff)"),
            ("p f\"0x1.8p0\" as int", "1069547520 (int, 0x3fc00000)"),
            ("p -1.5 as half", "-1.5 (half, 0xbf00)"),
            ("p posit\"1\" as hex", "40000000_00000000"),
            ("p -2147483648 as int", "-2147483648 (int, 0x80000000)"),
            ("p ($r1 & 0x7fffffff) as float", "2.0 (float, 0x40000000)"),
            ("p $r1 & 0x7fffffff as float", "2.0 (float, 0x40000000)"),
            ("p $lr0 >> 32", "00000000_3fc00000"),
            ("p int($r0 * 3)", "4 (int, 0x00000004)"),
            ("p float($r2)", "7.0 (float, 0x40e00000)"),
            ("p/x $r0, 1.5", "0x3fc00000 | 3ff80000_00000000"),
            ("p/d $r1", "-1073741824 (int, 0xc0000000)"),
            ("p/u $lr2", "7, 4294967295 (uint, 00000007_ffffffff)"),
            ("p/f 0x3e00", "1.0 (half, 0x3e00)"),
            ("p/t $r2", "00000000_00000000_00000000_00000111 (bits, 0x00000007)"),
            ("p/c 0x4142", "\"AB\""),
        ],
    );
}

#[test]
fn applies_operators_and_functions_to_each_lane() {
    assert_values(
        &mut open_at_end(PROGRAM, None),
        &[
            ("p abs($lr0)", "1.5, 2.0 (float, 0x3fc00000 0x40000000)"),
            ("p $lr0 > 0", "true, false"),
            ("p $lr0 * $lr2 == 2", "false, true"),
            ("p isinf($lr0 / 0), isinf($lr4)", "true, true | false"),
            ("p ($lr0)[1] == -2, all($lr2 != 0), any($lr2 > 7)", "true | true | false"),
            ("p sum(sums) == 10 and min(sums, $lr0) == -2 and max($lm0v) == 4", "true"),
            ("p sqrt(sums[3]) == 2", "true"),
            ("p $lr0 > 1 and $lr0 < 0", "false, false"),
            ("p $lr0 < 0 and $lr2 == 7", "true"),
            ("p $lr0 == 0x3fc00000_c0000000", "true"),
            ("p $omr1 == 15, $omr1 == 0b1111", "true | true"),
        ],
    );
}

#[test]
fn compares_literal_in_type_of_other_operand() {
    let mut console =
        open_at_end("imm f\"0.1\" $r0\nimm h\"1\" $r1\nimm i\"1\" $r2\nimm ui\"4294967295\" $r3", None);
    assert_values(
        &mut console,
        &[
            ("p $r0 == 0.1, $r0 == 0x3dcccccd", "true | true"),
            ("p $r1 < 1e30", "true, true"),
            ("p $r2 > 0.5, $r2 > 0.5 as int, $r2 < 0.5 as float", "true | true | true"),
            ("p $r3 > -1, $r3 == -1 as hex", "true | true"),
        ],
    );
}

#[test]
fn resolves_operands_as_the_program_writes_them() {
    let program = "d set $lm0 6 l1l2l3l4l5l6\nd set $t 1 l4\nd set $lb2 1 l9\nnop";
    let mut console = open_at_end(program, None);
    let mut list_locations = |command| {
        let output = run_lines(&mut console, &[command]);
        output
            .lines()
            .map(|line| line.split(' ').next().unwrap().replace("n0c0b0m0p0", ""))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(list_locations("p $lm2v"), "$lm2 $lm4 $lm6 $lm8");
    assert_eq!(list_locations("p $m1v2e"), "$m1 $m3 $m5 $m7");
    assert_eq!(list_locations("p $lm[6,0,2,2]"), "$lm6 $lm0 $lm2 $lm2");
    assert_eq!(list_locations("p $lm0v[2]m3p1"), "$lm4n0c0b0m3p1");
    assert_eq!(list_locations("p $lm2/1000 $lm4/$imr1 as int"), "$lm2 $lm4");
    assert_eq!(list_locations("p $lmt2"), "$lm6");
    assert_eq!(list_locations("p $lm0j0 $lm0j0p1"), "$lm2 $lm0n0c0b0m0p1");
    assert_eq!(list_locations("p $lc0@1.1 $d4@2 $lmb"), "$lc0n1c1 $d4n2 $mb");
    assert_eq!(list_locations("p $r").split(' ').count(), 256);
    run_lines(&mut console, &["pe m5p2"]);
    assert_values(
        &mut console,
        &[("p $mabid * 4 + $subpeid == $peid", "true"), ("p $mabid", "5 (long, 00000000_00000005)")],
    );
}

#[test]
fn resolves_labels_and_tensor_elements() {
    let testcase = make_testcase(&[10, 20], &[11, 22]);
    let mut console =
        open_at_end("#@name $lm0..4 inputs\nlinc $lm0v $ln0v\nnop/2\nzero $lm2", Some(&testcase));
    assert_eq!(
        run_lines(&mut console, &["p out", "p in[1]", "p inputs[0]", "p out[1] - expected(out[1])"]),
        "out[0]: $ln0n0c0b0m0p0 = 11 (long, 00000000_0000000b); matches the expected 11\n\
         out[1]: $ln2n0c0b0m0p0 = 21 (long, 00000000_00000015); expected 22\n\
         in[1]: $lm2n0c0b0m0p0 = 0 (long, 00000000_00000000); the input was 20\n\
         inputs[0]: $lm0n0c0b0m0p0 = 10 (long, 00000000_0000000a)\n\
         out[1] - expected(out[1]) = -1 (long, ffffffff_ffffffff)\n"
    );
}

#[test]
fn merges_words_into_address_ranges() {
    let console = open_at_end("#@name $lr0..8 sums\nnop", Some(&make_testcase(&[], &[1, 2, 3])));
    for (text, expected) in [
        ("$lr0v", "$lr0..8"),
        ("$r1v2", "$r1 $r3 $r5 $r7"),
        ("$lm[0,2,8,8]p1", "$lm0..4p1 $lm8p1"),
        ("$s", "$ls0..512"),
        ("sums[1..3]", "$lr2..6"),
        ("out", "$ln0..6n0c0b0m0p0"),
    ] {
        let locations = text.parse::<DebugExpression>().unwrap().resolve_locations(&console.session).unwrap();
        assert_eq!(
            locations.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "),
            expected,
            "{text}"
        );
    }
}

#[test]
fn marks_offending_token_of_syntax_error() {
    for (text, token, message) in [
        ("$lr0 + * 2", "*", "expected a location, a name or a number"),
        ("($lr0 + 1", "", "expected `)`"),
        ("$r0/1000 > 1", "/1000", "this is a write mask"),
        ("$lr0 = 1", "=", "`=` is not an operator: `==` compares"),
        ("1 + $lr1", "$lr1", "even address"),
        ("$lr0q > 1", "$lr0q", "unexpected `q` after `$lr0`"),
        ("$lm[0,2] + 1", "$lm[0,2]", "four numbers"),
        ("$lr0 as flaot", "flaot", "unknown type `flaot`"),
        ("1 + 0x1g", "0x1g", "is not a number"),
        ("i\"1.5\" + 1", "i\"1.5\"", "unexpected `.5`"),
        ("cos($r0)", "cos", "unknown function `cos`"),
        ("abs(1, 2)", "abs", "takes one argument"),
        ("out[1,]", "]", "expected an index"),
        ("$r0 $r1", "$r1", "unexpected `$r1`"),
    ] {
        let error = text.parse::<DebugExpression>().unwrap_err();
        assert_eq!(&error.text[error.span.clone()], token, "{text}");
        assert!(error.to_string().contains(message), "{text}: {error}");
    }
}

#[test]
fn explains_errors_of_names_and_types() {
    let mut console = open_at_end(PROGRAM, None);
    for (command, message) in [
        ("p sumz", "unknown name `sumz`; did you mean `sums`?"),
        ("p lr0", "did you mean `$lr0`?"),
        ("p sums[4]", "index 4 is out of range: the length is 4"),
        ("p sums[0,0]", "`sums` takes at most 1 index"),
        ("p new", "only in the condition of a watchpoint"),
        ("p $lr6 * 0.5", "no line gives `$lr6` a type; add one, as in `$lr6 as float`"),
        ("p $lr6 == 2", "no line gives `$lr6` a type"),
        ("p $lr0 + sums", "the operands have 2 and 4 lanes"),
        ("p 1.5 as int", "`1.5` is not a value of type int"),
        ("p $r2 & 1.5", "`1.5` is not an integer"),
        ("p $omr1 == 1111", "1111 is 15"),
        ("p $d", "at most 131072 values"),
        ("p $r2 fields", "the type int has no fields"),
        ("uses $lr0 + 1", "`$lr0 + 1` is not a location"),
        ("uses sums", "name one, such as `sums[0]`"),
        ("p/z $r0", "unknown format `/z`"),
    ] {
        let output = run_lines(&mut console, &[command]);
        assert!(output.starts_with("error: ") && output.contains(message), "{command}: {output}");
    }
}

#[test]
fn rejects_deep_nesting_without_stack_overflow() {
    for text in ["(".repeat(100_000), "-".repeat(100_000), "not ".repeat(100_000), "1+".repeat(100_000)] {
        assert!(text.parse::<DebugExpression>().unwrap_err().to_string().contains("at most 64 operands"));
    }
    let longest = format!("{}$r0{}", "abs(".repeat(63), ")".repeat(63));
    let console = open_at_end(PROGRAM, None);
    let evaluation =
        evaluate_expression(&console.session, &longest.parse().unwrap(), EvaluationOptions::default());
    assert!(matches!(evaluation, Ok(Evaluation::Lanes(lanes)) if lanes[0].unwrap().to_f64() == 1.5));
}

#[test]
fn evaluates_random_token_sequences_without_panic() {
    let operands = [
        "$lr0",
        "$r1",
        "$lr2",
        "$lr4",
        "$lr6",
        "$omr1",
        "$aluf",
        "$mauf",
        "$lm0v",
        "$lmt0",
        "$mabid",
        "sums",
        "sums[1]",
        "0",
        "1",
        "-1",
        "64",
        "0.5",
        "1e999",
        "0xffff",
        "0xffffffffffffffff",
        "-9223372036854775808",
        "h\"1\"",
        "posit\"2\"",
        "\"é\"",
    ];
    let operators = ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "==", "<", "and", "or", ","];
    let functions =
        ["", "-", "~", "!", "abs", "isinf", "sqrt", "sum", "max", "all", "int", "half", "posit", "hex", "bh"];
    let suffixes = [
        "",
        "",
        "",
        " as float",
        " as short",
        " as ulong",
        " as bits",
        " as text",
        " as posit",
        " as bd",
        "[1]",
    ];
    let mut console = open_at_end(PROGRAM, None);
    let mut rng = fastrand::Rng::with_seed(1);
    let mut value_count = 0;
    for _ in 0..3000 {
        let mut text = rng.choice(operands).unwrap().to_owned();
        for _ in 0..rng.usize(1..4) {
            let [function, operator, suffix] =
                [&functions[..], &operators, &suffixes].map(|list| *rng.choice(list).unwrap());
            text = format!(
                "{function}({text}){suffix} {operator} {}{}",
                rng.choice(operands).unwrap(),
                rng.choice(suffixes).unwrap()
            );
        }
        let modifier = rng.choice(["", "", "/x", "/t", "/f", "/d", "/c"]).unwrap();
        value_count +=
            usize::from(!run_lines(&mut console, &[&format!("p{modifier} {text}")]).starts_with("error"));
    }
    assert!(value_count > 500, "only {value_count} expressions had a value");
}
