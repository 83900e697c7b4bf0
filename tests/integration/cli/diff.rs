//! `vsmdb diff`: exit codes, JSON and options.

use crate::common::process::{build_command, capture_output, create_directory_with, run_vsmdb};
use serde_json::{Value, json};
use tempfile::TempDir;

const TESTCASE: &str = include_str!("../../../testcases/plus2.vsm");
const OLD_PROGRAM: &str = include_str!("../../../assets/examples/plus2-grf.vsm");

fn create_files(new: &str) -> TempDir {
    create_directory_with(&[("testcase.vsm", TESTCASE), ("old.vsm", OLD_PROGRAM), ("new.vsm", new)])
}

fn run_json(new: &str, options: &str) -> (i32, Value) {
    let directory = create_files(new);
    let (code, stdout, _) =
        capture_output(&mut build_command(&directory, &format!("diff old.vsm new.vsm --json {options}")));
    (code, serde_json::from_str(&stdout).unwrap())
}

#[test]
fn reports_equality_in_exit_code_and_json() {
    let summarize = |(code, json): (i32, Value)| {
        (code, json!([json["equal"], json["equivalent"], json["causes"].as_array().unwrap().len()]))
    };
    let renamed = OLD_PROGRAM.replace("$lr0v", "$ls8v");
    assert_eq!(summarize(run_json(&renamed, "-t testcase.vsm")), (0, json!([true, true, 0])));
    assert_eq!(
        summarize(run_json(&format!("{OLD_PROGRAM}nop/2\nladd $ln0v $lr64 $ln0v\n"), "-t testcase.vsm")),
        (0, json!([true, false, 0]))
    );
    // Without a testcase the registers count too.
    assert_eq!(run_json(&renamed, "").0, 1);
    assert_eq!(summarize(run_json(&renamed, "--live-out '$ln0..40'")), (0, json!([true, true, 0])));
    // With zeroed memory, the changed source address gives the same result.
    let misread = OLD_PROGRAM.replace("$lm8v", "$lm64v");
    assert_eq!([run_json(&misread, "").0, run_json(&misread, "--dirty").0], [0, 1]);
}

#[test]
fn json_names_the_line_its_generator_and_its_region() {
    let new = OLD_PROGRAM
        .replace("linc $lm16v $lr0v", "#@clock third\n#@loc gen.py:7\nldec $lm16v $lr0v\n#@clock end");
    let (code, json) = run_json(&new, "-t testcase.vsm");
    let cause = &json["causes"][0];
    assert_eq!((code, &json["equal"], &json["equivalent"]), (1, &json!(false), &json!(false)));
    assert_eq!(
        json!([
            cause["line"],
            cause["old_line"],
            cause["message"],
            cause["origin"],
            cause["region"],
            cause["output_count"]
        ]),
        json!([12, 10, "line 12 has `ldec` instead of `linc`", "gen.py:7", "third", 4])
    );
}

#[test]
fn exits_with_2_on_comparison_error() {
    let cases = [
        ("linc $lm0v", "old.vsm new.vsm", "the assembler rejects new.vsm"),
        ("nop; wait i10", "new.vsm old.vsm", "new.vsm does not run to its end"),
        ("", "old.vsm missing.vsm", "missing.vsm"),
        ("", "old.vsm new.vsm -t old.vsm", "not a testcase"),
        ("", "- -", "only one file can be standard input"),
    ];
    for (new, arguments, message) in cases {
        let (code, output) = run_vsmdb(create_files(new), &format!("diff {arguments}"));
        assert!(code == 2 && output.contains(message), "{arguments}: {code}, {output}");
    }
}

#[test]
fn runs_both_programs_with_the_host() {
    let old = "nop; wait i10\nmvp/n64 $p0@0 $d0@0\nmvp/n64 $d0@0 $p64@0\n";
    let new = old.replace("$d0@0 $p64", "$d64@0 $p64");
    let directory = create_directory_with(&[
        ("old.vsm", old.as_bytes()),
        ("new.vsm", new.as_bytes()),
        ("a.bin", &[7; 8]),
    ]);
    let (code, output) = run_vsmdb(&directory, "diff old.vsm new.vsm --raise i10 --load '$p0n0=a.bin'");
    assert!(code == 1 && output.contains("line 3 reads `$d64@0` instead of `$d0@0`"), "{output}");
}
